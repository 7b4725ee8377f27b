"""How many threads work gets, and sharing it among them with results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import chain, islice
from threading import Lock
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_blas_lock, _blas_limit, _blas_users = Lock(), ExitStack(), 0


def processor_threads() -> int:
    """How many threads heavy work may use: `OMP_NUM_THREADS`, or else one for each processor."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


THREADS = min(8, processor_threads())
"""For kernels, which wait on memory and gain little from more."""


def in_order(
    submit: Callable[[Item], Callable[[], Result]], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """The results of `items`, with a few under way at a time. `submit` returns what waits for one."""
    under_way: deque[Callable[[], Result]] = deque()
    for item in items:
        under_way.append(submit(item))
        if len(under_way) > ahead:
            yield under_way.popleft()()
    while under_way:
        yield under_way.popleft()()


def in_threads(
    step: Callable[[Item], Result], items: Iterable[Item], threads: int = THREADS, ahead: int = 2
) -> Iterator[Result]:
    """Like `map`, up to `ahead` items a thread in advance. Even one thread lets the caller work on."""
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if len(first) < 2:
        yield from map(step, first)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from in_order(
            lambda item: pool.submit(step, item).result, chain(first, remaining), ahead * threads
        )
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Products as small as ours gain little from its threads, and on a busy machine wait long for them.

    The setting is the whole process's, so the last of several callers restores it.
    """
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()

"""Running the tasks of `sharding` on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from fewgram.errors import FewgramError, InputError, require_extra
from fewgram.threads import in_order

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
"""How long a cluster may be without any worker."""


class Cluster:
    """Arguments travel with each task, so workers need no shared files, and any can take over."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._wait_for_a_worker()
        self.threads = max(sum(client.nthreads().values()), 1)

    def run(self, task: Callable[..., Any], arguments: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        return in_order(partial(self._submit, task), arguments, self.threads)

    def _submit(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Callable[[], Any]:
        with warnings.catch_warnings():
            # Dask suggests scattering large arguments, but those are lost with their worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self._client.submit(task, *arguments, pure=False, retries=2)
        return partial(self._result, future)

    def _result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                self._wait_for_a_worker()
            except Exception as error:
                raise FewgramError(
                    f"the cluster at {self._address} could not finish a task: {error!r}. "
                    "Each worker needs this version of fewgram, and about 1 GB for each of its threads"
                ) from error

    def _wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except OSError as error:
            message = f"no worker answers at {self._address}. Start one with: dask worker {self._address}"
            raise FewgramError(message) from error


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    require_extra("cluster", "distributed")
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        message = f"no Dask scheduler answers at {address} ({error}). Start one with: dask scheduler"
        raise InputError(message) from error
    with client:
        yield Cluster(client, address)

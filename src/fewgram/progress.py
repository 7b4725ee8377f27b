"""Progress of long work. The library reports it here; only the command line draws it."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

Item = TypeVar("Item")
Advance = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[Advance]]

_display: Display | None = None


def show_with(display: Display | None) -> None:
    global _display
    _display = display


def task(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """A piece of work. Call the context's value with each amount that is done."""
    return _display(description, total) if _display else nullcontext(lambda _amount: None)


def track(items: Iterable[Item], description: str) -> Iterator[Item]:
    with task(description, len(items) if isinstance(items, Sized) else None) as advance:
        for item in items:
            yield item
            advance(1)

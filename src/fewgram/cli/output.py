"""Results on standard output; notes, errors and progress on standard error."""

import json
import logging
import math
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewgram.errors import InputError, Place
from fewgram.progress import Advance

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LOG_LINES = 10
_JSON = json.JSONEncoder(ensure_ascii=False)


def print_json(record: dict[str, Any]) -> None:
    """One object on one line. JSON has no infinity, so such a field is null."""
    finite = {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in record.items()
    }
    print(_JSON.encode(finite))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    # Users' words must not be read as markup.
    Console(markup=False, emoji=False, highlight=False).print(table, "")


def require_folder(file: str, *inputs: object) -> str:
    """Refuse, before any long work, an output file that has nowhere to go or would replace an input."""
    if not Path(file).parent.is_dir():
        raise InputError("cannot be written: there is no such folder", Place(file))
    if Path(file).is_dir():
        raise InputError("cannot be written: it is a folder", Place(file))
    if Path(file).is_file() and any(
        Path(str(one)).exists() and Path(str(one)).samefile(file) for one in inputs
    ):
        raise InputError("is also an input, and would be lost. Write to another file", Place(file))
    return file


def report_error(error: Exception | str) -> None:
    print(f"error: {error}", file=sys.stderr)


class NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up for each note: a progress bar replaces the stream while it is drawn.
        print(record.getMessage(), file=sys.stderr)


@contextmanager
def progress_bar(description: str, total: float | None) -> Iterator[Advance]:
    """A bar on a terminal; elsewhere, a line now and then."""
    if not sys.stderr.isatty():
        yield _progress_lines(description, total)
        return
    bars = _bars()
    bar = bars.add_task(description, total=total)
    bars.start()
    try:
        yield lambda amount: bars.advance(bar, amount)
    finally:
        bars.remove_task(bar)
        if not bars.tasks:
            bars.stop()


@cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )


def _progress_lines(description: str, total: float | None) -> Advance:
    done, last_line = 0.0, time.monotonic()

    def advance(amount: float) -> None:
        nonlocal done, last_line
        done += amount
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LOG_LINES:
            last_line = time.monotonic()
            print(f"{description}: {f'{done / total:.0%}' if total else f'{done:,.0f}'}", file=sys.stderr)

    return advance

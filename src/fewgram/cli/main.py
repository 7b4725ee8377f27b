"""The `fewgram` command."""

import atexit
import gc
import logging
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from fewgram import progress
from fewgram.cli.output import NoteHandler, progress_bar, report_error
from fewgram.errors import FewgramError

_PANELS = {
    "From a domain to speech": ["init", "build", "transcribe", "listen", "serve", "evaluate", "align"],
    "Grammars": ["check", "parse", "export"],
    "Language models": ["train", "score", "generate", "convert"],
    "Other models": ["neural", "topics", "hmm", "tag"],
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for panel, modules in _PANELS.items():
    for module in modules:
        group: typer.Typer = import_module(f"fewgram.cli.commands.{module}").app
        for command in group.registered_commands:
            command.rich_help_panel = panel
        for subgroup in group.registered_groups:
            subgroup.rich_help_panel = panel
        app.add_typer(group)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"fewgram {version('fewgram')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Language models for speech recognition where there is little or no data."""


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    logger = logging.getLogger("fewgram")
    logger.setLevel(logging.INFO)
    logger.handlers = [NoteHandler()]
    progress.show_with(progress_bar)
    # Unwinding removes temporary files, which the default action would leave behind.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    # Importing Numba makes many objects and little garbage.
    gc.set_threshold(50_000, 20, 100)
    # Spares the interpreter a last search through Numba's many objects.
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="fewgram")
    except (FewgramError, OSError) as error:
        report_error(error)
        sys.exit(1)

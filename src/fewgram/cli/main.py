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


def make_app(first_word: str = "") -> typer.Typer:
    """Setting up all commands takes time, so one that has a module of its name comes alone."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_options)
    panels = {module: panel for panel, modules in _PANELS.items() for module in modules}
    for module in [first_word] if first_word in panels else panels:
        group: typer.Typer = import_module(f"fewgram.cli.commands.{module}").app
        for command in group.registered_commands:
            command.rich_help_panel = panels[module]
        for subgroup in group.registered_groups:
            subgroup.rich_help_panel = panels[module]
        app.add_typer(group)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"fewgram {version('fewgram')}")
        raise typer.Exit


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
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        make_app(*arguments[:1])(arguments, prog_name="fewgram")
    except MemoryError:
        report_error("out of memory. Use a smaller input or a lower --order; `train` also has --memory")
        sys.exit(1)
    except (FewgramError, OSError) as error:
        report_error(error)
        sys.exit(1)

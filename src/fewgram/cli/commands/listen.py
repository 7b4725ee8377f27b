"""`fewgram listen`."""

import logging
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from fewgram.cli.options import AsJson, Encoding
from fewgram.cli.output import print_json
from fewgram.cli.recognizing import (
    Acoustic,
    Beam,
    Hotwords,
    Lists,
    Lm,
    LmWeight,
    SearchOptions,
    Strict,
    WordBonus,
)
from fewgram.errors import InputError

if TYPE_CHECKING:
    from fewgram.recognition.records import Record

app = typer.Typer()


@app.command()
def listen(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[-]", help="Read raw 16-bit little-endian samples from standard input, as a pipe does."
        ),
    ] = None,
    lm: Lm = None,
    strict: Strict = False,
    acoustic: Acoustic = None,
    lists: Lists = None,
    hotwords: Hotwords = None,
    device: Annotated[
        str | None, typer.Option(help="The microphone's number, or a part of its name.")
    ] = None,
    rate: Annotated[int, typer.Option(min=1, help="The sample rate of standard input.")] = 16_000,
    channels: Annotated[int, typer.Option(min=1, max=64, help="The channels of standard input.")] = 1,
    as_json: AsJson = False,
    lm_weight: LmWeight = None,
    word_bonus: WordBonus = None,
    beam: Beam = None,
    encoding: Encoding = None,
) -> None:
    """Caption the microphone, or raw audio on standard input, as it is spoken."""
    from fewgram.audio.capture import microphone, piped_blocks
    from fewgram.recognition.records import caption_record

    if source not in (None, "-"):
        raise InputError(f"listen takes the microphone or `-`. For a file, run: fewgram transcribe {source}")
    # Read from now on, or the recorder would drop what is said while the models load.
    is_piped = source or (device is None and _input_is_piped())
    blocks = piped_blocks(sys.stdin.fileno(), rate, channels) if is_piped else None
    options = SearchOptions(strict, lists, hotwords, lm_weight, word_bonus, beam, encoding)
    recognizer = options.recognizer(lm, acoustic)
    recognizer.warm_up()
    on_screen = sys.stdout.isatty() and not as_json
    with ExitStack() as stack:
        if blocks is None:
            blocks, rate = stack.enter_context(microphone(device))
            logging.getLogger(__name__).info("Listening. Press Ctrl-C to stop.")
        session = recognizer.listen(rate)
        show = stack.enter_context(_screen()) if on_screen else _print_record if as_json else _print_line
        with suppress(KeyboardInterrupt):
            for block in blocks:
                for caption in session.feed(block, partial=on_screen or as_json):
                    show(caption_record(recognizer, caption))
        for caption in session.finish():
            show(caption_record(recognizer, caption))


def _input_is_piped() -> bool:
    return not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)


def _print_record(record: "Record") -> None:
    print_json(record)
    sys.stdout.flush()


def _print_line(record: "Record") -> None:
    if record["written"]:
        print(record["written"], flush=True)


@contextmanager
def _screen() -> "Iterator[Callable[[Record], None]]":
    """Finished lines scroll up, and the one in progress is redrawn below them."""
    from rich.live import Live
    from rich.text import Text

    def show(record: "Record") -> None:
        line = Text(" ").join(
            Text(word["text"] + "(?)" * word["doubtful"], style="" if word["settled"] else "italic dim")
            for word in record["shown"]
        )
        is_final = record["type"] == "final"
        screen.update("" if is_final else line, refresh=True)
        if is_final and line:
            screen.console.print(line)

    with Live(auto_refresh=False, transient=True) as screen:
        yield show

"""Tables of recordings and what is said in them."""

import os
import unicodedata
from pathlib import Path
from typing import NamedTuple

from fewgram.errors import InputError, Place
from fewgram.files import StrPath, display_name
from fewgram.text.cells import checked
from fewgram.text.tables import read_table


class Recording(NamedTuple):
    path: Path
    transcript: str
    """As written, with single spaces. Empty where nothing is said."""
    speaker: str | None
    place: Place


def read_manifest(path: StrPath, encoding: str | None = None) -> list[Recording]:
    """The rows of a table with the columns `path`, `transcript` and optionally `speaker`.

    Paths are relative to the table. Whether they can be read is left to whoever opens them, so that
    one missing recording need not stop the rest.
    """
    table, recordings = read_table(path, ["path", "transcript"], encoding), []
    columns = map(table.column, ("path", "transcript", "speaker"))
    for (_, place), name, transcript, speaker in zip(table.rows, *columns, strict=True):
        if not name or "\0" in name:
            raise InputError("this row names no recording in the column 'path'", place)
        audio = _locate(Path(path).parent, name)
        recordings.append(
            Recording(audio, " ".join(checked(transcript, place).split()), speaker or None, place)
        )
    if not recordings:
        raise InputError("there are no recordings below the header", Place(display_name(path)))
    return recordings


def _locate(folder: Path, name: str) -> Path:
    """A table made on Windows has backslashes, and macOS stores accents decomposed."""
    portable = name.replace("\\", "/").replace("\xa0", " ")
    for spelling in (name, unicodedata.normalize("NFC", portable), unicodedata.normalize("NFD", portable)):
        if os.path.exists(folder / spelling):  # noqa: PTH110 (never raises)
            return folder / spelling
    return folder / name

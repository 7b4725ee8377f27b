"""Reading users' files, and writing ours so that a failure leaves the earlier file whole."""

import lzma
import os
import secrets
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from isal.isal_zlib import error as InflateError
from xopen import xopen

from fewgram.errors import InputError, Place

StrPath = str | os.PathLike[str]

STANDARD_STREAM = "-"


def display_name(path: StrPath) -> str:
    return "standard input" if str(path) == STANDARD_STREAM else str(path)


@contextmanager
def open_input(path: StrPath) -> Iterator[BinaryIO]:
    """The bytes of a file or of standard input (`-`), with gz, bz2 and xz unpacked."""
    try:
        source = sys.stdin.buffer if str(path) == STANDARD_STREAM else path
        with xopen(source, "rb", threads=0) as stream:
            yield stream
    except (OSError, EOFError, lzma.LZMAError, zlib.error, InflateError) as error:  # type: ignore[misc]
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"cannot be read: {cause}", Place(display_name(path))) from error


def read_text(path: StrPath, encoding: str | None = None) -> str:
    """A whole text file, UTF-8 unless `encoding` says otherwise, with LF line ends and no BOM."""
    with open_input(path) as stream:
        return decode(stream.read(), display_name(path), encoding)


def decode(data: bytes, file: str, encoding: str | None = None) -> str:
    """Like `read_text`, for bytes that were read from `file`."""
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeError as error:
        raise InputError(
            f"this is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its --encoding, "
            "such as cp1252 or utf-16",
            Place(file, data.count(b"\n", 0, getattr(error, "start", 0)) + 1),
        ) from error
    except (LookupError, ValueError) as error:
        raise InputError(f"there is no encoding called {encoding!r}", Place(file)) from error
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """A temporary path that takes the place of `path` only if the block ends without an error."""
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError("cannot be written: it is a folder", Place(str(path)))
    temporary = target.with_name(f".{secrets.token_hex(4)}.{target.name[-60:]}")
    try:
        temporary.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}", Place(str(path))) from error
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def open_output(path: StrPath) -> Iterator[BinaryIO]:
    """Write to standard output (`-`), or atomically to a file, packed as its extension says."""
    if str(path) == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif Path(path).is_fifo() or Path(path).is_char_device():
        with Path(path).open("wb") as device:
            yield device
    else:
        with atomic_path(path) as temporary, xopen(temporary, "wb", threads=0) as stream:
            yield stream

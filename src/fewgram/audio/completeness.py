"""Noticing that a recording was cut off. FFmpeg reads most such files as far as they go, without a word."""

import os
from typing import TYPE_CHECKING, BinaryIO

from fewgram.errors import InputError, Place
from fewgram.results import Seconds

if TYPE_CHECKING:
    from av.container import InputContainer

# Some programs miscount a header, and those that write to a pipe state about 2 GB or more.
_SLACK_BYTES, _UNKNOWN_SIZE = 1024, 0x7F00_0000
_OGG_HEADER, _LONGEST_OGG_PAGE = 27, 65_307


def check_size(file: BinaryIO, place: Place | None) -> None:
    """Refuse a file that has fewer bytes than it says, before any of it is heard."""
    start = file.tell()
    header, size = file.read(28), file.seek(0, os.SEEK_END) - start
    if not size:
        raise InputError("the file is empty", place)
    if size + _SLACK_BYTES < (stated := _stated_bytes(header)):
        raise InputError(f"the recording is cut off: it holds {size:,} of {stated:,} bytes", place)
    if header.startswith(b"OggS"):
        file.seek(-min(size, _LONGEST_OGG_PAGE), os.SEEK_END)
        if _ends_inside_ogg_page(file.read()):
            raise InputError("the recording is cut off: its last Ogg page is unfinished", place)
    file.seek(start)


def check_length(container: "InputContainer", heard: Seconds, place: Place | None) -> None:
    stated = stated_length(container)
    if _is_length_exact(container) and heard < 0.98 * stated - 0.2:
        raise InputError(f"the recording is cut off: it holds {heard:.1f} of {stated:.1f} seconds", place)


def stated_length(container: "InputContainer") -> Seconds:
    """0 if the file states none."""
    track = container.streams.audio[0]
    return max(float((track.duration or 0) * (track.time_base or 0)) or (container.duration or 0) / 1e6, 0)


def _stated_bytes(header: bytes) -> int:
    """Of a WAV or AIFF file."""
    if header.startswith(b"RF64"):
        return 8 + int.from_bytes(header[20:28], "little")
    if not header.startswith((b"RIFF", b"FORM")):
        return 0
    stated = int.from_bytes(header[4:8], "little" if header.startswith(b"RIFF") else "big")
    return 8 + stated if stated < _UNKNOWN_SIZE else 0


def _ends_inside_ogg_page(tail: bytes) -> bool:
    """A page's header ends with its number of segments, and their sizes follow (RFC 3533).

    The flag for a stream's last page is no sign, since not every recorder sets it.
    """
    _, found, rest = tail.rpartition(b"OggS\0")
    page = found + rest
    segments = sum(page[_OGG_HEADER - 1 : _OGG_HEADER])
    return bool(found) and len(page) < _OGG_HEADER + segments + sum(page[_OGG_HEADER:][:segments])


def _is_length_exact(container: "InputContainer") -> bool:
    form = container.format.name.partition(",")[0]
    if form == "mp3":
        # Without a header that counts the frames, FFmpeg guesses the length from the file's size.
        stated_bytes = stated_length(container) * (container.streams.audio[0].cctx.bit_rate or 0) / 8
        return 0 < (container.size or 0) < stated_bytes - _SLACK_BYTES
    # Matroska states only the length of its longest track.
    return form in ("flac", "mov") or (form == "matroska" and len(container.streams) == 1)

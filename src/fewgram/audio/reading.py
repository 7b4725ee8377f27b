"""Recordings in any ordinary format, as mono samples at the rate that a model wants."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from fewgram.arrays import Floats
from fewgram.errors import InputError, Place, require_extra
from fewgram.files import STANDARD_STREAM, StrPath, display_name
from fewgram.results import Seconds

if TYPE_CHECKING:
    from av.container import InputContainer

Source = StrPath | BinaryIO

MIN_RATE, MAX_RATE = 4_000, 768_000
_BLOCK_SAMPLES = 65_536
# Playlists are left out: FFmpeg would open the files and addresses that they name.
_FORMATS = "wav,w64,flac,mp3,mov,ogg,matroska,aac,aiff,au,caf,amr,asf,avi,mpeg,mpegts,nistsphere,wv"
# These state their length exactly, so a file that holds less was cut off.
_EXACT_LENGTH = ("flac", "mov")
# Some programs miscount a WAV file's header, and those that write to a pipe state about 2 GB or more.
_WAV_SLACK, _WAV_UNKNOWN_SIZE = 1024, 0x7F00_0000


def read_audio(path: Source, sample_rate: int) -> Floats:
    """A whole recording, with its channels mixed."""
    return np.concatenate(list(read_blocks(path, sample_rate)))


def read_blocks(source: Source, sample_rate: int) -> Iterator[Floats]:
    """A recording of any length, a few seconds at a time. `-` is standard input."""
    place = _place(source)
    with _opened(source) as container:
        resampler, heard = None, 0.0
        for samples, rate in _decoded(container):
            if not np.isfinite(samples).all():
                raise InputError("the recording is damaged: some of its samples are not numbers", place)
            if resampler is None or resampler.rate != rate:
                if resampler:
                    yield resampler.finish()
                resampler = Resampler(rate, sample_rate, place)
            heard += len(samples) / rate
            yield resampler.feed(samples)
        if resampler is None:
            raise InputError("the recording is empty", place)
        stated = _stated_seconds(container) if container.format.name.startswith(_EXACT_LENGTH) else 0
        if heard < 0.98 * stated - 0.2:
            raise InputError(f"the recording is cut off: it holds {heard:.1f} of {stated:.1f} seconds", place)
        yield resampler.finish()


def stated_seconds(path: StrPath) -> Seconds:
    """The length that a file's header gives, for showing progress; 0 if it gives none."""
    try:
        # A pipe can be read only once.
        if not Path(path).is_file():
            return 0
        with _opened(path) as container:
            return _stated_seconds(container)
    except InputError:
        return 0


def from_pcm16(data: bytes, channels: int = 1) -> Floats:
    """Mono samples from whole frames of signed 16-bit little-endian audio."""
    mixed: Floats = np.frombuffer(data, "<i2").reshape(-1, channels).mean(axis=1, dtype=np.float32)
    return mixed / np.float32(32768)


class Resampler:
    """Changes the sample rate of a stream, with no click between its blocks."""

    def __init__(self, rate: float, new_rate: float, place: Place | None = None) -> None:
        import soxr

        if not MIN_RATE <= rate <= MAX_RATE:
            raise InputError(f"the sample rate must be from {MIN_RATE:,} to {MAX_RATE:,}, not {rate}", place)
        self.rate = rate
        self._stream = None if rate == new_rate else soxr.ResampleStream(rate, new_rate, 1)

    def feed(self, samples: Floats) -> Floats:
        return self._stream.resample_chunk(samples) if self._stream else samples

    def finish(self) -> Floats:
        nothing = np.empty(0, np.float32)
        return self._stream.resample_chunk(nothing, last=True) if self._stream else nothing


def _place(source: Source) -> Place | None:
    return Place(display_name(source)) if isinstance(source, str | os.PathLike) else None


@contextmanager
def _opened(source: Source) -> Iterator["InputContainer"]:
    require_extra("speech", "av", "soxr")
    import av

    place = _place(source)
    try:
        with ExitStack() as stack:
            # Given a name, FFmpeg would read whatever stands before a colon as a protocol.
            if source == STANDARD_STREAM:
                source = sys.stdin.buffer
            elif isinstance(source, str | os.PathLike):
                source = stack.enter_context(Path(source).open("rb"))
            if source.seekable():
                _check_size(source, place)
            options = {"format_whitelist": _FORMATS}
            container = stack.enter_context(av.open(source, "r", options=options, metadata_errors="replace"))
            if not container.streams.audio:
                raise InputError("there is no sound track in this file", place)
            yield container
    except av.FFmpegError as error:
        raise InputError(
            "this is damaged, or is not audio in a format such as WAV, FLAC, MP3, M4A or Ogg", place
        ) from error
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", place) from error


def _check_size(file: BinaryIO, place: Place | None) -> None:
    """FFmpeg reads a WAV file that was cut off without a word."""
    start = file.tell()
    header, size = file.read(8), file.seek(0, os.SEEK_END) - start
    file.seek(start)
    if not size:
        raise InputError("the file is empty", place)
    stated = int.from_bytes(header[4:], "little")
    if header.startswith(b"RIFF") and size + _WAV_SLACK < stated < _WAV_UNKNOWN_SIZE:
        raise InputError(f"the recording is cut off: it holds {size:,} of {stated + 8:,} bytes", place)


def _stated_seconds(container: "InputContainer") -> Seconds:
    track = container.streams.audio[0]
    return float((track.duration or 0) * (track.time_base or 0)) or (container.duration or 0) / 1e6


def _decoded(container: "InputContainer") -> Iterator[tuple[Floats, int]]:
    """Blocks of mono samples, each with its rate, which may change where files were joined."""
    import av

    def form(frame: av.AudioFrame) -> tuple[int, int, str]:
        return frame.sample_rate, frame.layout.nb_channels, frame.format.name

    for (rate, channels, _), frames in groupby(container.decode(audio=0), form):
        as_floats = av.AudioResampler("flt", frame_size=_BLOCK_SAMPLES)
        for frame in chain(frames, [None]):
            for block in as_floats.resample(frame):
                yield block.to_ndarray().reshape(-1, channels).mean(axis=1, dtype=np.float32), rate

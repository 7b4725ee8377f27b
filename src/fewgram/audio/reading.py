"""Recordings in any ordinary format, as mono samples at the rate that a model wants."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import TextIOBase
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from fewgram.arrays import Floats
from fewgram.audio.completeness import check_length, check_size, stated_length
from fewgram.errors import InputError, Place, require_extra
from fewgram.files import STANDARD_STREAM, StrPath, display_name
from fewgram.results import Seconds

if TYPE_CHECKING:
    from av import AudioFrame
    from av.container import InputContainer

_log = logging.getLogger(__name__)

Source = StrPath | BinaryIO

MIN_RATE, MAX_RATE = 4_000, 768_000
BLOCK_SAMPLES = 65_536
# Playlists are left out: FFmpeg would open the files and addresses that they name.
_FORMATS = "wav,w64,flac,mp3,mov,ogg,matroska,aac,ac3,aiff,au,caf,amr,asf,avi,flv,mpeg,mpegts,nistsphere,wv"
_SHORTEST_GAP: Seconds = 0.25
_ALL_GAPS: Seconds = 3600
# Some programs store floats on the scale of integers. Far beyond that, a network's sums overflow.
_LOUDEST = 2.0**32


def read_audio(path: Source, sample_rate: int) -> Floats:
    """A whole recording, with its channels mixed."""
    return np.concatenate(list(read_blocks(path, sample_rate)))


def read_blocks(source: Source, sample_rate: int) -> Iterator[Floats]:
    """A recording of any length, a few seconds at a time. `-` is standard input."""
    place = _place(source)
    with _opened(source) as container:
        resampler, heard = None, 0.0
        for samples, rate in _decoded(_gaps_filled(container, place)):
            if not is_sound(samples):
                raise InputError("the recording is damaged: some of its samples are not numbers", place)
            if resampler is None or resampler.rate != rate:
                if resampler:
                    yield resampler.finish()
                resampler = Resampler(rate, sample_rate, place)
            heard += len(samples) / rate
            yield resampler.feed(samples)
        if resampler is None:
            raise InputError("the recording is empty", place)
        check_length(container, heard, place)
        yield resampler.finish()


def stated_seconds(source: Source) -> Seconds:
    """The length that a file's header gives, or 0. A pipe is left alone, as it can be read only once."""
    with suppress(InputError, OSError), ExitStack() as stack:
        if not (Path(source).is_file() if isinstance(source, str | os.PathLike) else source.seekable()):
            return 0
        if not isinstance(source, str | os.PathLike):
            stack.callback(source.seek, source.tell())
        return stated_length(stack.enter_context(_opened(source)))
    return 0


def is_sound(samples: Floats) -> bool:
    """Whether all samples are numbers of a size that a recording can have."""
    return bool(np.abs(samples).max(initial=0) <= _LOUDEST)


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
            if isinstance(source, TextIOBase):
                raise InputError("this file was opened as text; open it with the mode 'rb'")
            if source.seekable():
                check_size(source, place)
            options = {"format_whitelist": _FORMATS}
            container = stack.enter_context(av.open(source, "r", options=options))
            if not container.streams.audio:
                raise InputError("there is no sound track in this file", place)
            yield container
    except av.FFmpegError as error:
        raise InputError(
            "this is damaged, or is not audio in a format such as WAV, FLAC, MP3, M4A or Ogg", place
        ) from error
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", place) from error


def _frames(container: "InputContainer") -> Iterator["AudioFrame"]:
    """An MP3 file may have tags or padding after its sound, and tags where files were joined."""
    import av

    fault = None
    for packet in container.demux(audio=0):
        try:
            frames = packet.decode()
        except av.InvalidDataError as error:
            if container.format.name != "mp3":
                raise
            if not bytes(packet).startswith((b"ID3", b"TAG")):
                fault = error
            continue
        if fault and frames:
            raise fault
        yield from frames


def _gaps_filled(container: "InputContainer", place: Place | None) -> Iterator["AudioFrame"]:
    """With silence where the sound breaks off, as a call's does when muted, so that times stay true."""
    import av

    due, filled = (container.start_time or 0) / 1e6, 0.0
    # A FLAC file with a gap is damaged, and will be found too short.
    may_have_gaps = container.format.name != "flac"
    for frame in _frames(container):
        start = due if frame.time is None else frame.time
        if may_have_gaps and start - due > _SHORTEST_GAP:
            if place and not filled:
                _log.warning("%s: sound is missing from %.1f to %.1f s", place, due, start)
            filled += start - due
            if filled > _ALL_GAPS:
                raise InputError("the recording is damaged: more than an hour is missing inside it", place)
            for missing in range(round((start - due) * MIN_RATE), 0, -BLOCK_SAMPLES):
                zeros = np.zeros((1, min(missing, BLOCK_SAMPLES)), np.float32)
                silence = av.AudioFrame.from_ndarray(zeros, "flt", "mono")
                silence.sample_rate = MIN_RATE
                yield silence
        yield frame
        due = start + frame.samples / frame.sample_rate


def _decoded(frames: Iterator["AudioFrame"]) -> Iterator[tuple[Floats, int]]:
    """Blocks of mono samples, each with its rate, which may change where files were joined."""
    import av

    def form(frame: av.AudioFrame) -> tuple[int, str, str]:
        return frame.sample_rate, frame.layout.name, frame.format.name

    for (rate, _, _), alike in groupby(frames, form):
        as_floats = av.AudioResampler("flt", frame_size=BLOCK_SAMPLES)
        for frame in chain(alike, [None]):
            for block in as_floats.resample(frame):
                channels = block.to_ndarray().reshape(-1, block.layout.nb_channels)
                with np.errstate(all="ignore"):
                    mixed = channels.mean(axis=1, dtype=np.float32)
                yield mixed, rate

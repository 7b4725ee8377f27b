"""Sound as it arrives, from a microphone or a pipe. Each block holds all that came since the last."""

import os
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Queue
from typing import Any

from fewgram.arrays import Floats
from fewgram.audio.reading import from_pcm16
from fewgram.errors import FewgramError, InputError, require_extra

# With the pipe's reads, at most two megabytes wait in memory; beyond that the writer is held back.
_MOST_READS, _READ_BYTES = 256, 8192
_AUDIO_FILES = (b"RIFF", b"fLaC", b"OggS", b"ID3", b"\x1aE\xdf\xa3")


def piped_blocks(descriptor: int, rate: int, channels: int) -> Iterator[Floats]:
    """Raw signed 16-bit little-endian samples, until the pipe is closed."""
    arrived: Queue[bytes] = Queue(_MOST_READS)

    def read() -> None:
        try:
            while data := os.read(descriptor, _READ_BYTES):
                arrived.put(data)
        finally:
            arrived.put(b"")

    threading.Thread(target=read, daemon=True).start()
    return _blocks(_checked(_drained(arrived), rate, channels), channels)


@contextmanager
def microphone(device: str | None) -> Iterator[tuple[Iterator[Floats], int]]:
    """The blocks of a device, named by its number or a part of its name, and their rate."""
    require_extra("speech", "sounddevice")
    try:
        import sounddevice
    except OSError as error:
        raise FewgramError("the microphone needs PortAudio; on Debian: apt install libportaudio2") from error
    arrived: Queue[bytes] = Queue()

    def record(data: Any, *_details: object) -> None:
        arrived.put(bytes(data))

    try:
        with sounddevice.RawInputStream(
            device=int(device) if device and device.isdecimal() else device,
            channels=1,
            dtype="int16",
            callback=record,
            finished_callback=lambda: arrived.put(b""),
        ) as stream:
            yield _blocks(_drained(arrived), 1), round(stream.samplerate)
    except (sounddevice.PortAudioError, ValueError) as error:
        raise FewgramError(
            f"the microphone cannot be used ({error}). `python -m sounddevice` lists those for --device"
        ) from error


def _drained(arrived: Queue[bytes]) -> Iterator[bytes]:
    """Empty bytes end the queue."""
    ended = False
    while not ended:
        pieces = [arrived.get()]
        pieces += [arrived.get() for _ in range(arrived.qsize())]
        ended = not pieces[-1]
        yield b"".join(pieces)


def _checked(pieces: Iterator[bytes], rate: int, channels: int) -> Iterator[bytes]:
    """A file would be heard as noise, unless it is a WAV file of just these samples."""
    first = next(pieces)
    is_alike = len(first) >= 36 and struct.unpack_from("<22xHI6xH", first) == (channels, rate, 16)
    if first.startswith(_AUDIO_FILES) and not is_alike:
        raise InputError(
            "standard input is an audio file, and listen takes raw 16-bit samples. "
            "Have the recorder write those, or run: fewgram transcribe -"
        )
    yield first
    yield from pieces


def _blocks(pieces: Iterator[bytes], channels: int) -> Iterator[Floats]:
    rest = b""
    for piece in pieces:
        data = rest + piece
        whole = len(data) - len(data) % (2 * channels)
        rest = data[whole:]
        yield from_pcm16(data[:whole], channels)

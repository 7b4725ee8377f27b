"""Sound as it arrives, from a microphone or a pipe. Each block holds all that came since the last."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Queue
from typing import Any

from fewgram.arrays import Floats
from fewgram.audio.reading import from_pcm16
from fewgram.errors import FewgramError, require_extra

# With the pipe's reads, at most two megabytes wait in memory; beyond that the writer is held back.
_MOST_READS, _READ_BYTES = 256, 8192


def piped_blocks(descriptor: int, channels: int) -> Iterator[Floats]:
    """Raw signed 16-bit little-endian samples, until the pipe is closed."""
    arrived: Queue[bytes] = Queue(_MOST_READS)

    def read() -> None:
        try:
            while data := os.read(descriptor, _READ_BYTES):
                arrived.put(data)
        finally:
            arrived.put(b"")

    threading.Thread(target=read, daemon=True).start()
    return _drained(arrived, channels)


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
            yield _drained(arrived, 1), round(stream.samplerate)
    except (sounddevice.PortAudioError, ValueError) as error:
        raise FewgramError(
            f"the microphone cannot be used ({error}). `python -m sounddevice` lists those for --device"
        ) from error


def _drained(arrived: Queue[bytes], channels: int) -> Iterator[Floats]:
    rest, ended = b"", False
    while not ended:
        pieces = [arrived.get()]
        pieces += [arrived.get() for _ in range(arrived.qsize())]
        ended = not pieces[-1]
        data = rest + b"".join(pieces)
        whole = len(data) - len(data) % (2 * channels)
        rest = data[whole:]
        yield from_pcm16(data[:whole], channels)

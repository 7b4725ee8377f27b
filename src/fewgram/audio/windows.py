"""Cutting a stream into the stretches that an acoustic model hears at once, with the silence left out."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Floats
from fewgram.audio.voice import CHUNK_SECONDS, Chunk, VoiceDetector
from fewgram.results import Seconds

# Windows start a multiple of 0.16 s apart, so that their frames of 10, 20, 40 or 80 ms coincide.
_GRID = 5
_SHORTEST_CUT = 10


class Pacing(NamedTuple):
    longest: Seconds = 36.0
    overlap: Seconds = 4.8
    """What a window repeats of the one before."""
    margin: Seconds = 0.26
    """The silence that is kept on each side of speech."""
    pause: Seconds | None = None
    """The silence that ends a window at once. Without one, windows grow as long as they can."""


class Window(NamedTuple):
    chunks: tuple[Chunk, ...]
    repeated: int
    """How many of its first samples the window before had too."""
    shared: int
    """How many of its last samples the next will have to hear again, because the speech goes on."""

    @property
    def samples(self) -> Floats:
        return np.concatenate([chunk.samples for chunk in self.chunks])


class Windower:
    """The same samples give the same windows, however they are fed."""

    def __init__(self, sample_rate: int, pacing: Pacing) -> None:
        self._detector = VoiceDetector(sample_rate)
        self._longest = _GRID * round(pacing.longest / CHUNK_SECONDS / _GRID)
        self._overlap = _GRID * round(pacing.overlap / CHUNK_SECONDS / _GRID)
        self._margin = round(pacing.margin / CHUNK_SECONDS)
        self._pause = pacing.pause and max(round(pacing.pause / CHUNK_SECONDS), self._margin + 1)
        self._kept: list[Chunk] = []
        self._repeated = 0
        self._is_open = False
        self._waiting: deque[Chunk] = deque(maxlen=self._margin + 1)
        self._since_voice = float("inf")

    def feed(self, samples: Floats) -> list[Window]:
        return list(self._take(self._detector.feed(samples)))

    def finish(self) -> list[Window]:
        windows = list(self._take(self._detector.finish()))
        return [*windows, self._close(len(self._kept))] if self._is_open else windows

    def unfinished(self) -> Window | None:
        """The window as it would be if the stream ended now."""
        return self._window(len(self._kept), 0) if self._is_open else None

    @property
    def may_be_ending(self) -> bool:
        """Whether the voice has stopped, and the margin after it is still to come."""
        return 1 < self._since_voice < self._margin

    @property
    def is_paused(self) -> bool:
        """Whether the unfinished window will grow only if the voice comes back."""
        return self._since_voice >= self._margin

    def _take(self, chunks: Iterable[Chunk]) -> Iterator[Window]:
        for chunk in chunks:
            self._since_voice = 0 if chunk.voiced else self._since_voice + 1
            self._waiting.append(chunk)
            if self._since_voice <= self._margin:
                self._kept += self._waiting
                self._waiting.clear()
                self._is_open = True
            if self._since_voice == self._pause and self._is_open:
                yield self._close(len(self._kept), repeat=self._overlap)
            elif len(self._kept) > self._longest:
                yield self._cut()

    def _cut(self) -> Window:
        """End a full window in its longest late pause, or else let the next one overlap it."""
        length, middle = max(self._silences(), default=(0, 0))
        if length >= _SHORTEST_CUT and not self._pause:
            return self._close(middle)
        window = self._window(self._longest, self._overlap)
        del self._kept[: self._longest - self._overlap]
        self._repeated = self._overlap
        return window

    def _silences(self) -> Iterator[tuple[int, int]]:
        """The length and the middle of each run without voice in the window's later part."""
        late = range(self._longest // 3, self._longest - self._margin)
        for voiced, run in groupby(late, lambda index: self._kept[index].voiced):
            if not voiced:
                indices = list(run)
                yield len(indices), indices[len(indices) // 2]

    def _close(self, end: int, repeat: int = 0) -> Window:
        """End a window in silence. The next starts with up to `repeat` of its chunks, as context."""
        window = self._window(end, 0)
        self._repeated = min(repeat, end - end % _GRID)
        del self._kept[: end - self._repeated]
        self._is_open = len(self._kept) > self._repeated
        return window

    def _window(self, end: int, shared: int) -> Window:
        size = self._detector.chunk_size
        return Window(tuple(self._kept[:end]), self._repeated * size, shared * size)

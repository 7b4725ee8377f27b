"""Frame scores with their times, joined from overlapping windows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fewgram.acoustic.model import AcousticModel
from fewgram.arrays import Doubles, Floats
from fewgram.audio.windows import Window
from fewgram.recognition.seams import find_gap, find_seam
from fewgram.results import Seconds, Transcript, Word


@dataclass(frozen=True)
class Frames:
    scores: Floats
    """Frames by labels, for the search. Long silences are left out."""
    times: Doubles
    """Each frame's start and end in the recording."""

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, frames: slice) -> "Frames":
        return Frames(self.scores[frames], self.times[frames])

    @staticmethod
    def joined(parts: Sequence["Frames"]) -> "Frames":
        return Frames(np.concatenate([p.scores for p in parts]), np.concatenate([p.times for p in parts]))


def score_window(acoustic: AcousticModel, window: Window) -> Frames:
    scores = acoustic.scores(window.samples)
    first, last = window.chunks[0], window.chunks[-1]
    offsets = np.round(np.arange(len(scores)) * acoustic.frame_seconds * acoustic.sample_rate)
    chunks = np.minimum(offsets // len(first.samples), len(window.chunks) - 1).astype(int)
    positions = np.array([chunk.start for chunk in window.chunks])[chunks] + offsets % len(first.samples)
    times = positions[:, None] / acoustic.sample_rate + [0, acoustic.frame_seconds]
    return Frames(scores, np.minimum(times, (last.start + len(last.samples)) / acoustic.sample_rate))


def in_recording_time(transcript: Transcript, times: Doubles, frame_seconds: Seconds) -> Transcript:
    """The search counts frames; this puts the silences back between its words."""

    def moved(word: Word) -> Word:
        first = min(round(word.start / frame_seconds), len(times) - 1)
        last = min(max(round(word.end / frame_seconds) - 1, first), len(times) - 1)
        return word._replace(start=round(float(times[first, 0]), 3), end=round(float(times[last, 1]), 3))

    return replace(transcript, words=tuple(map(moved, transcript.words)))


class Joiner:
    """Turns scored windows into one run of frames, and says where the search should start afresh.

    That is after a window that ends in silence, once a passage is `shortest` seconds long; or between
    two words, once it is `longest`.
    """

    def __init__(self, acoustic: AcousticModel, shortest: Seconds, longest: Seconds) -> None:
        self._acoustic = acoustic
        self._shortest, self._longest = shortest, longest
        self._length = 0
        self.held: Frames | None = None
        """The last window's end, which the next may still replace."""

    def add(self, window: Window, frames: Frames) -> Iterator[tuple[Frames, bool]]:
        """The frames that can no longer change, in runs, each with whether it ends a passage."""
        ready = self.preview(window, frames)
        self.held = None
        if window.shared:
            # The edges of a window are heard worst, so the seam will lie in the overlap's middle.
            next_start = self._frames_in(sum(len(chunk.samples) for chunk in window.chunks) - window.shared)
            held = len(frames) - next_start - self._edge(window.shared)
            ready, self.held = ready[:-held], ready[-held:]
        self._length += len(ready)
        seconds = self._length * self._acoustic.frame_seconds
        if not window.shared and seconds >= self._shortest:
            self._length = 0
            yield ready, True
        elif seconds >= self._longest:
            gap = find_gap(ready.scores, self._acoustic.blank, self._acoustic.frame_seconds)
            self._length = len(ready) - gap
            yield ready[:gap], True
            yield ready[gap:], False
        else:
            yield ready, False

    def preview(self, window: Window, frames: Frames) -> Frames:
        """What would follow the frames given out so far, if `window` were the last."""
        if self.held is None:
            return frames[self._frames_in(window.repeated) :]
        edge = self._edge(window.repeated)
        later = frames[edge:]
        both = min(len(self.held) - edge, len(later))
        leave, enter = find_seam(
            self.held.scores[:both], later.scores[:both], self._acoustic.blank, self._acoustic.frame_seconds
        )
        in_order = np.maximum(later.times[enter:], self.held.times[leave, 0])
        return Frames.joined([self.held[:leave], Frames(later.scores[enter:], in_order)])

    def _frames_in(self, samples: int) -> int:
        return round(samples / self._acoustic.sample_rate / self._acoustic.frame_seconds)

    def _edge(self, overlap: int) -> int:
        return self._frames_in(overlap) // 4

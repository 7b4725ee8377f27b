"""Captions for speech as it arrives."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from fewgram.acoustic.model import AcousticModel
from fewgram.arrays import Floats
from fewgram.audio.reading import Resampler
from fewgram.audio.voice import CHUNK_SECONDS
from fewgram.audio.windows import Pacing, Window, Windower
from fewgram.errors import InputError
from fewgram.recognition.frames import Frames, Joiner, in_recording_time, score_window
from fewgram.recognition.passages import LONGEST_PASSAGE, checked_blocks
from fewgram.recognition.relistening import LONGEST_RELISTENED, is_shaky, relisten
from fewgram.results import Seconds, Transcript
from fewgram.search.decoder import Decoder

# The window is scored again for each caption, so its length sets the delay.
_PACING = Pacing(longest=5.6, overlap=2.56, pause=0.55)
# People stop to think in the middle of an order, and half of one is no match.
_STRICT_PACING = _PACING._replace(pause=2.0)
_BETWEEN_PARTIALS: Seconds = 0.55


@dataclass(frozen=True)
class Caption:
    """The line that is being spoken. Each caption replaces the one before, until one is final."""

    transcript: Transcript
    settled: int
    """How many of the first words will not change."""
    final: bool
    """The line has ended, and the next caption starts a new one."""


class LiveSession:
    """One stream of speech, for one thread at a time.

    A call to `feed` takes as long as the acoustic model does, so give it all that has arrived meanwhile.
    A slow machine then shows fewer partial captions, and the same final ones.
    """

    def __init__(self, acoustic: AcousticModel, decoder: Decoder, sample_rate: int) -> None:
        self._acoustic, self._decoder = acoustic, decoder
        self._resampler = Resampler(sample_rate, acoustic.sample_rate)
        self._windower = Windower(acoustic.sample_rate, _STRICT_PACING if decoder.strict else _PACING)
        self._joiner = Joiner(acoustic, 0, LONGEST_PASSAGE)
        self._scored: tuple[tuple[int, int], Frames] | None = None
        self._heard_until = 0
        self._is_finished = False
        # The latest speech, without its long silences, in case a match has to be heard again.
        may_relisten = decoder.strict and not acoustic.pronounce
        self._speech: deque[Floats] = deque(maxlen=may_relisten * round(LONGEST_RELISTENED / CHUNK_SECONDS))
        self._start_line()

    def feed(self, samples: Floats, *, partial: bool = True) -> list[Caption]:
        """The lines that these mono samples end, and then the one in progress if it is due."""
        if self._is_finished:
            raise InputError("this stream is finished; start another with listen()")
        blocks = map(self._resampler.feed, checked_blocks(samples))
        ended = [window for block in blocks for window in self._windower.feed(block)]
        captions, window = list(self._settle(ended)), self._windower.unfinished()
        if partial and window and self._is_due(window):
            captions.append(self._partial(self._joiner.preview(window, self._score(window))))
        elif partial and ended and self._joiner.held:
            captions.append(self._partial(self._joiner.held))
        return captions

    def finish(self) -> list[Caption]:
        """The lines that are left when the stream ends."""
        if self._is_finished:
            return []
        self._is_finished = True
        return list(self._settle(self._windower.feed(self._resampler.finish()) + self._windower.finish()))

    def _start_line(self) -> None:
        self._search = self._decoder.stream()
        self._line: list[Frames] = []

    def _is_due(self, window: Window) -> bool:
        fresh = (window.chunks[-1].start - self._heard_until) / self._acoustic.sample_rate
        # When the voice stops, the window is scored once its margin is in. If the pause then goes on,
        # those scores settle the line with no more work; a partial begun just before would delay them.
        if self._windower.is_paused:
            return fresh > 0
        is_nearly_full = len(window.chunks) * CHUNK_SECONDS > _PACING.longest - _BETWEEN_PARTIALS / 2
        return fresh >= _BETWEEN_PARTIALS * (1.5 if self._windower.may_be_ending or is_nearly_full else 1)

    def _settle(self, windows: Iterable[Window]) -> Iterator[Caption]:
        for window in windows:
            repeated = window.repeated // len(window.chunks[0].samples)
            self._speech.extend(chunk.samples for chunk in window.chunks[repeated:])
            for frames, ends_line in self._joiner.add(window, self._score(window)):
                self._search.feed(frames.scores)
                self._line.append(frames)
                if ends_line:
                    line = self._timed(self._relistened(self._search.finish()), self._line)
                    yield Caption(line, len(line.words), final=True)
                    self._start_line()

    def _relistened(self, line: Transcript) -> Transcript:
        """Like `line`, the result is timed by the line's frames, and not yet by the stream."""
        step = self._acoustic.frame_seconds
        seconds = sum(map(len, self._line)) * step
        if not (self._speech and seconds <= LONGEST_RELISTENED and is_shaky(line)):
            return line
        scores = Frames.joined(self._line).scores
        first = Frames(scores, (np.arange(len(scores))[:, None] + [0, 1]) * step)
        samples = np.concatenate(self._speech)[-round(seconds * self._acoustic.sample_rate) :]
        return next(iter(relisten(self._acoustic, self._decoder, samples, first)), line)

    def _partial(self, frames: Frames) -> Caption:
        trial = self._search.copy()
        trial.feed(frames.scores)
        line = self._timed(trial.partial()[0], [*self._line, frames])
        return Caption(line, self._search.partial()[1], final=False)

    def _timed(self, line: Transcript, parts: list[Frames]) -> Transcript:
        times = np.concatenate([part.times for part in parts])
        return in_recording_time(line, times, self._acoustic.frame_seconds)

    def _score(self, window: Window) -> Frames:
        span = (window.chunks[0].start, window.chunks[-1].start)
        self._heard_until = span[1]
        if self._scored is None or self._scored[0] != span:
            self._scored = span, score_window(self._acoustic, window)
        return self._scored[1]

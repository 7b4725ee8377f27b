"""Decoding piece by piece: start, feed frames, read, finish."""

import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from fewgram.arrays import Floats
from fewgram.errors import InputError
from fewgram.grammar.matching import Matcher
from fewgram.grammar.rules import Grammar
from fewgram.results import Match, Seconds, Transcript, Word
from fewgram.search.beam import BeamSearch, Reading
from fewgram.search.network import SearchSpace
from fewgram.search.referee import Referee
from fewgram.text.normalize import tokenize

_READINGS_OF_SUPERSET = 16
"""The best sentence of a grammar's superset may not parse."""


@dataclass(frozen=True)
class Plan:
    """What all streams of one decoder share."""

    guided: SearchSpace
    free: SearchSpace | None
    """What a strict search with an HMM is checked against; CTC's best labels need no search."""
    referee: Referee
    grammar: Grammar | None
    frame_seconds: Seconds

    @property
    def fewest_readings(self) -> int:
        return 1 if self.guided.language.exact else _READINGS_OF_SUPERSET

    @cached_property
    def _matcher(self) -> Matcher | None:
        return Matcher(self.grammar) if self.grammar else None

    @cached_property
    def _terminals(self) -> dict[str, str]:
        """A literal grammar has a case of its own."""
        return {word.lower(): word for word in self.grammar.word_places} if self.grammar else {}

    def match(self, words: list[Word]) -> Match | None:
        if not (self._matcher and self.grammar and words):
            return None
        spoken = [word.word for word in words]
        if self.grammar.language:
            return self._matcher.match(tokenize(" ".join(spoken), self.grammar.language))
        return self._matcher.match([self._terminals.get(word.lower(), word) for word in spoken])


class Stream:
    """One utterance. However its scores are cut into pieces, the result is the same."""

    def __init__(self, plan: Plan, readings: int) -> None:
        self._plan, self._readings = plan, readings
        # Several ways to spell one text take a place each.
        kept = max(2 * readings - 1, plan.fewest_readings)
        self._guided = BeamSearch(plan.guided, plan.frame_seconds, kept)
        self._free = BeamSearch(plan.free, plan.frame_seconds) if plan.free else None
        # What has settled is read only once, so that a long stream does not slow down.
        self._settled: tuple[Word, ...] = ()
        self._settled_frames = 0

    def copy(self) -> "Stream":
        """A stream that goes its own way from here, to try frames that may yet change."""
        twin = copy.copy(self)
        twin._guided, twin._free = self._guided.copy(), self._free and self._free.copy()
        return twin

    def feed(self, scores: ArrayLike) -> None:
        """Take further frames by labels, as logits or log probabilities."""
        frames = _as_frames(scores, len(self._plan.guided.alphabet))
        self._guided.feed(frames)
        if self._free:
            self._free.feed(frames)

    def partial(self) -> tuple[Transcript, int]:
        """The best reading so far, and how many of its words can no longer change."""
        if self._plan.guided.language.closed:
            heard = self._free.unfinished()[0] if self._free else self._guided.greedy()
            return Transcript(tuple(heard.words)), 0
        plan, start, earlier = self._plan, self._settled_frames, self._settled
        reading, frames = self._guided.unfinished(start)
        words, heard = reading.words, reading
        if plan.guided.can_mislead:
            heard = self._guided.greedy(start)
            words = plan.referee.faithful_words(reading, heard, self._guided.best_path["doubt"][start:])
            frames = plan.referee.last_agreement(reading, heard, frames)
        settled = sum(word.end <= (start + frames) * plan.frame_seconds for word in words)
        # The next reading can start afresh at a word that both begin in the same frame.
        if settled and all(
            words[settled - 1][:2] in (word[:2] for word in one.words) for one in (reading, heard)
        ):
            self._settled += tuple(words[: settled - 1])
            self._settled_frames = round(words[settled - 1].start / plan.frame_seconds)
        return Transcript(earlier + tuple(words), score=reading.score), len(earlier) + settled

    def finish(self) -> Transcript:
        return self.nbest()[0]

    def nbest(self) -> list[Transcript]:
        """The readings if the utterance ends here, best first; always at least one."""
        plan = self._plan
        readings = self._guided.finished(max(self._readings, plan.fewest_readings))
        if plan.guided.language.closed:
            free = _best(self._free) if self._free else self._guided.greedy()
            accepted = self._accepted(readings, free)[: self._readings]
            # A sentence with a wildcard cannot be searched for, but may have been heard.
            return accepted or [Transcript(tuple(free.words), plan.match(free.words))]
        best_logprobs = self._guided.best_path["logprob"]
        departs = any(not np.array_equal(reading.logprobs, best_logprobs) for reading in readings)
        heard = self._guided.greedy() if departs and plan.guided.can_mislead else None
        transcripts: dict[str, Transcript] = {}
        doubt = self._guided.best_path["doubt"]
        for reading in readings or [self._guided.unfinished()[0]]:
            words = plan.referee.faithful_words(reading, heard, doubt) if heard else reading.words
            transcript = Transcript(tuple(words), plan.match(words), reading.score)
            transcripts.setdefault(transcript.text, transcript)
        return list(transcripts.values())

    def _accepted(self, readings: list[Reading], heard: Reading) -> list[Transcript]:
        plan, doubt = self._plan, self._guided.best_path["doubt"]
        return [
            Transcript(tuple(reading.words), match, reading.score)
            for reading in readings
            if plan.referee.accepts(reading, heard, doubt) and (match := plan.match(reading.words))
        ]


def _best(search: BeamSearch) -> Reading:
    """An HMM's speech may break off inside a word; the words before it still count."""
    return (search.finished() or search.unfinished())[0]


def _as_frames(scores: ArrayLike, labels: int) -> Floats:
    frames: Floats = np.require(scores, np.float32, ["C_CONTIGUOUS", "WRITEABLE", "ALIGNED", "ENSUREARRAY"])
    if frames.shape == (0,):
        return frames.reshape(0, labels)
    if frames.ndim != 2 or frames.shape[1] != labels:
        lacks_blank = frames.shape[-1:] == (labels + 1,)
        advice = '. If the last column is the blank, add "" to the labels and give blank=-1' * lacks_blank
        raise InputError(
            f"scores must be frames by {labels} labels, but their shape is {frames.shape}{advice}"
        )
    if _are_probabilities(frames[:1]) and _are_probabilities(frames):
        with np.errstate(divide="ignore"):
            frames = np.log(frames)
    return frames


def _are_probabilities(frames: Floats) -> bool:
    # Rounding to half precision moves the sum a little.
    return bool(frames.size and frames.min() >= 0 and np.abs(frames.sum(axis=1) - 1).max() < 0.02)

"""One incremental search through one network."""

import copy
import math
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Floats
from fewgram.errors import InputError
from fewgram.ngram.phrases import OUTSIDE
from fewgram.results import Seconds, Word
from fewgram.search.hypotheses import HYPOTHESIS, NO_WORD, Record, Records, new_pool
from fewgram.search.layout import NO_CONTEXT
from fewgram.search.lexicon import BOUNDARY, FREE_OPEN, OPEN
from fewgram.search.network import SearchSpace
from fewgram.search.trace import (
    BEST_STEP,
    NO_STEP,
    SPAN,
    STEP,
    compact,
    follow,
    split_words,
    undecided_frames,
)
from fewgram.search.viterbi import ENDING, Beam, Frame, advance, conclude

_MOST_FOR_READINGS = 4096
_FREE_BEAM = 2.0
"""Free text has no context, so a worse reading of it can catch up by little more than one label."""


class Reading(NamedTuple):
    words: list[Word]
    spans: list[tuple[int, int]]
    """The first frame of each word, and the one after its last, counted from the reading's start."""
    logprobs: Floats
    """For each frame, the log probability of the label that the reading has there."""
    score: float


class BeamSearch:
    def __init__(self, space: SearchSpace, frame_seconds: Seconds, readings: int = 1) -> None:
        self._space, self._frame_seconds = space, frame_seconds
        settings, labels = space.settings, len(space.alphabet)
        free_beam = (
            settings.beam if readings > 1 else min(settings.beam, _FREE_BEAM + abs(settings.word_bonus))
        )
        most = max(settings.most_hypotheses, min(16 * readings, _MOST_FOR_READINGS))
        limits = settings.beam, free_beam, most, readings
        ended, grown = new_pool(*limits), new_pool(*limits)
        alive = np.empty(len(grown.hypotheses), HYPOTHESIS)
        heard_as, likely, arcs = (
            np.empty(size, np.int32) for size in (labels, labels, space.widest_node + 1)
        )
        frame = Frame(np.empty(labels, np.float32), heard_as, likely, arcs)
        self._beam = Beam(alive, ended, grown, np.empty(16 * len(alive), STEP), frame)
        self._best_path = np.empty(0, BEST_STEP)
        self.frames = 0

        first_node = OPEN if space.alphabet.spaced else BOUNDARY
        rest = (OUTSIDE, space.alphabet.blank, NO_STEP, NO_WORD, 0)
        alive[0] = (0.0, 0, first_node, space.language.start, *rest)
        alive[1] = (space.escape or 0.0, 0, FREE_OPEN, NO_CONTEXT, *rest)
        grown.tally["alive"] = 1 if space.escape is None else 2

    def copy(self) -> "BeamSearch":
        twin = copy.copy(self)
        twin._beam, twin._best_path = copy.deepcopy(self._beam), self._best_path.copy()
        return twin

    def feed(self, scores: Floats) -> None:
        """`scores` is contiguous and writable, with a column for each label."""
        if self.frames + len(scores) > len(self._best_path):
            earlier, self._best_path = self.best_path, np.empty(2 * self.frames + len(scores), BEST_STEP)
            self._best_path[: self.frames] = earlier
        while len(scores):
            status = advance(self._space.network, self._beam, scores, self._best_path[self.frames :])
            done = status if status >= 0 else -1 - status
            self.frames += done
            if status < 0:
                raise InputError(f"the scores of frame {self.frames} hold NaN or +inf, or nothing but -inf")
            scores = scores[done:]
            if len(scores):
                self._make_room()

    @property
    def best_path(self) -> Records:
        """Each frame's best label, and its entropy as `doubt`."""
        return self._best_path[: self.frames]

    def greedy(self, start: int = 0) -> Reading:
        """What CTC's best labels spell from frame `start`."""
        return self._read(self.best_path[start:].view(STEP), 0.0, NO_WORD)

    def finished(self, count: int = 1) -> list[Reading]:
        """Up to `count` different readings that may end here, best first."""
        space = self._space
        endings = np.empty(2 * len(self._beam.alive), ENDING)
        # Speech may break off anywhere, at the price of leaving the model.
        breaking_off = -np.inf if space.escape is None else space.escape
        endings = endings[: conclude(space.network, self._beam, space.end_bonus, breaking_off, endings)]
        readings: dict[tuple[str, ...], Reading] = {}
        for index in np.argsort(-endings["score"], kind="stable"):
            score, step, word = endings[index].item()
            reading = self._read(self._path(step), score, word)
            readings.setdefault(tuple(word.word for word in reading.words), reading)
            if len(readings) == count:
                break
        return list(readings.values())

    def unfinished(self, start: int = 0) -> tuple[Reading, int]:
        """The best reading from frame `start`, and how many of its frames hold no word that can change."""
        alive = self._alive
        path = self._path(int(alive["step"][0]), start)
        reading = self._read(path, float(alive["score"][0]), NO_WORD)
        agreed = len(path) - undecided_frames(self._beam.trace, alive)
        if agreed and not self._is_between_words(path[agreed - 1]):
            agreed = max((first for first, _ in reading.spans if first < agreed), default=0)
        return reading, int(agreed)

    def _is_between_words(self, step: Record) -> bool:
        alphabet = self._space.alphabet
        if alphabet.pronounce:
            return bool(step["label"] == alphabet.blank)
        # Until a space is heard, another piece or a punctuation mark may join the word.
        return step["node"] in (OPEN, FREE_OPEN)

    @property
    def _alive(self) -> Records:
        return self._beam.alive[: self._beam.grown.tally["alive"][0]]

    def _make_room(self) -> None:
        trace, tally = self._beam.trace, self._beam.grown.tally
        tally["traced"] = kept = compact(trace, self._alive, np.zeros(tally["traced"][0], np.int32))
        if 2 * kept > len(trace) - len(self._beam.alive):
            self._beam = self._beam._replace(trace=np.concatenate([trace, np.empty_like(trace)]))

    def _path(self, step: int, start: int = 0) -> Records:
        path = np.empty(self.frames - start, STEP)
        follow(self._beam.trace, step, path)
        return path

    def _read(self, path: Records, score: float, last_word: int) -> Reading:
        alphabet, skipped = self._space.alphabet, self.frames - len(path)
        spans, labels = np.empty(len(path), SPAN), np.empty(2 * len(path), np.int32)
        spacing = alphabet.begins_word, alphabet.is_space, alphabet.divided_by_model
        count, written = split_words(path, alphabet.alias, alphabet.blank, *spacing, spans, labels)
        found = spans[:count].tolist()
        if alphabet.pronounce:
            if last_word != NO_WORD:
                found[-1] = (*found[-1][:2], last_word, found[-1][3])
            # Many states sound alike, so none is ever likely. What tells is how near the best they stay.
            gaps = path["logprob"] - self.best_path["logprob"][skipped:]
            found = [(*span[:3], gaps[span[0] : span[1]].mean()) for span in found if span[2] != NO_WORD]
            texts = [self._space.language.vocabulary.words[span[2]].lower() for span in found]
        else:
            texts = "".join([alphabet.unspaced[label] for label in labels[:written].tolist()]).split("\n")[1:]
        seconds = self._frame_seconds
        words = [
            Word(text, (skipped + start) * seconds, (skipped + stop) * seconds, math.exp(logprob))
            for text, (start, stop, _, logprob) in zip(texts, found, strict=True)
        ]
        return Reading(words, [span[:2] for span in found], path["logprob"], score)

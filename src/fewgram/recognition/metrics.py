"""Comparing what was recognised with what was said."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

_RESAMPLES = 2000

Words = Sequence[str]


@dataclass(frozen=True)
class Errors:
    words: int = 0
    """In the reference."""
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    def __add__(self, other: "Errors") -> "Errors":
        return Errors(*map(int.__add__, astuple(self), astuple(other)))

    @property
    def total(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float:
        return self.total / max(self.words, 1)


def count_errors(said: Words, heard: Words) -> Errors:
    edits = Counter(edit.tag for edit in Levenshtein.editops(said, heard))
    return Errors(len(said), edits["replace"], edits["delete"], edits["insert"])


def stretches(said: Words, heard: Words) -> Iterator[tuple[bool, Words, Words]]:
    """The two side by side: whether a stretch is right, and its words in each."""
    at_said = at_heard = 0
    # The last block is empty, and lies at the end of both.
    for in_said, in_heard, length in Levenshtein.editops(said, heard).as_matching_blocks():
        if in_said > at_said or in_heard > at_heard:
            yield False, said[at_said:in_said], heard[at_heard:in_heard]
        at_said, at_heard = in_said + length, in_heard + length
        if length:
            yield True, said[in_said:at_said], heard[in_heard:at_heard]


class Terms:
    """Phrases to look for, such as the entries of a model's lists."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = frozenset(phrases)
        self._longest = max((phrase.count(" ") + 1 for phrase in self._phrases), default=0)

    def within(self, words: Words) -> Counter[str]:
        """Each word counts towards one term at most, the longest that begins first."""
        found: Counter[str] = Counter()
        start = 0
        while start < len(words):
            stops = range(min(start + self._longest, len(words)), start, -1)
            stop = next((stop for stop in stops if " ".join(words[start:stop]) in self._phrases), None)
            if stop:
                found[" ".join(words[start:stop])] += 1
            start = stop or start + 1
        return found


def bootstrap_interval(errors: Sequence[int], words: Sequence[int]) -> tuple[float, float]:
    """A 95% interval for all errors over all words, by resampling recordings (Bisani and Ney 2004)."""
    table, random = np.array([errors, words]), np.random.default_rng(0)
    sums = np.array(
        [table[:, random.integers(len(words), size=len(words))].sum(1) for _ in range(_RESAMPLES)]
    )
    low, high = np.percentile(sums[:, 0] / np.maximum(sums[:, 1], 1), [2.5, 97.5])
    return float(low), float(high)

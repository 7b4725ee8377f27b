"""Sentences as a lattice of n-grams, whose paths read them as plain words and list phrases."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Ints, Longs
from fewgram.jit import kernel
from fewgram.text.vocabulary import END, SPECIAL_WORDS, START, Vocabulary

_MAX_HISTORIES = 64


class Span(NamedTuple):
    """Words that one token can stand for."""

    token: str
    stop: int
    share: float
    """The probability of the words, given the token."""


Spans = Callable[[list[str], int], list[Span]]
"""The spans that begin at an index of a sentence's words."""


class Lattice(NamedTuple):
    """Arcs in the order of their words. Each sentence begins in the node where the one before ends."""

    vocabulary: Vocabulary
    ngrams: Ints
    """For each arc, its token after those before it. `<s>` pads the rows on the left."""
    source: Longs
    target: Longs
    logprob: Doubles
    """Of each arc's words, given its token."""
    words: int
    """With the sentence ends."""

    @classmethod
    def from_sentences(cls, sentences: Iterable[str], spans: Spans, order: int) -> "Lattice":
        ids = {word: number for number, word in enumerate(SPECIAL_WORDS)}
        arcs: list[tuple[float, ...]] = []
        last_node = length = 0
        for sentence in sentences:
            words = sentence.split()
            nodes: list[dict[tuple[int, ...], int]] = [{} for _ in range(len(words) + 1)]
            nodes[0][(START,) * (order - 1)] = last_node
            for start in range(len(words)):
                for token, stop, share in spans(words, start):
                    number = ids.setdefault(token, len(ids))
                    for history, node in nodes[start].items():
                        ngram = (*history, number)
                        if ngram[1:] not in nodes[stop] and len(nodes[stop]) < _MAX_HISTORIES:
                            nodes[stop][ngram[1:]] = last_node = last_node + 1
                        if reached := nodes[stop].get(ngram[1:]):
                            arcs.append((share, node, reached, *ngram))
            last_node += 1
            arcs += [(1, node, last_node, *history, END) for history, node in nodes[-1].items()]
            length += len(words) + 1
        table = np.array(arcs, float)
        source, target = table[:, 1].astype(np.int64), table[:, 2].astype(np.int64)
        ngrams = table[:, 3:].astype(np.int32)
        return cls(Vocabulary.from_words(ids), ngrams, source, target, np.log(table[:, 0]), length)

    def posteriors(self, token_logprob: Doubles) -> tuple[float, Doubles]:
        """The log probability of the sentences, and the probability that each arc is on the true path."""
        logprob = self.logprob + token_logprob
        before, after = np.full((2, self.target[-1] + 1), -np.inf)
        before[0] = after[-1] = 0
        _sum_paths(self.source, self.target, logprob, before)
        _sum_paths(self.target[::-1].copy(), self.source[::-1].copy(), logprob[::-1].copy(), after)
        return before[-1], np.exp(before[self.source] + logprob + after[self.target] - before[-1])


@kernel
def _sum_paths(source: Longs, target: Longs, logprob: Doubles, total: Doubles) -> None:
    for arc in range(len(source)):
        old, new = total[target[arc]], total[source[arc]] + logprob[arc]
        if new > -math.inf:
            total[target[arc]] = max(old, new) + math.log1p(math.exp(-abs(old - new)))

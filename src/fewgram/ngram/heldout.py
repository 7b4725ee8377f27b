"""The likelihood of held-out tokens as a function of a smoother's parameters, without making models."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Floats, Ints, Longs
from fewgram.ngram.counts import Counts
from fewgram.ngram.finding import ABSENT
from fewgram.ngram.smoothers import Rule, Smoother
from fewgram.ngram.smoothing import adjusted_counts, default_rules, smooth
from fewgram.ngram.tilting import Circumstances, features, tilted
from fewgram.ngram.trie import Trie
from fewgram.text.vocabulary import END, START

_STEP = 0.01


class _Order(NamedTuple):
    """The n-grams of the contexts that the tokens stand in. The first is a blank, for unseen ones."""

    rule: Rule
    tally: Floats
    rows: Floats
    """Their features, if the smoother has any."""
    context: Longs
    token_context: Longs
    listed: Longs
    """Each token's n-gram."""
    own: Longs
    """The same, or a copy of it that lacks the token if that is being left out."""

    def sums(self, values: Floats) -> Doubles:
        """For each token, the sum over its context."""
        sums = np.bincount(self.context, values).astype(np.float64, copy=False).take(self.token_context)
        return sums if self.own is self.listed else sums - values[self.listed] + values[self.own]


class HeldOut:
    """`tokens` under the interpolated model of `counts`. If those include them, each is left out in turn."""

    def __init__(self, counts: Counts, tokens: Ints, smoother: Smoother, *, leave_out: bool = False) -> None:
        self._smoother, self._words = smoother, len(counts.vocabulary)
        self.size = len(tokens)
        trie, adjusted = counts.trie, adjusted_counts(counts, smoother)
        pilot = np.exp(smooth(counts).automaton.logprob) if smoother.parameter == "tilt" else None
        contexts, found = _follow(trie, tokens)
        self._orders = []
        for length, rule in enumerate(default_rules(counts, adjusted, smoother), 1):
            states, token_context = np.unique(contexts[length - 1], return_inverse=True)
            arcs, context = _arcs_of(trie, states)
            listed = own = arcs.searchsorted(found[length - 1].clip(0))
            tally, rows = np.append(np.float32(0), adjusted[arcs[1:]]), np.empty((0, 0), np.float32)
            if pilot is not None:
                totals = np.bincount(context, tally)[context].astype(np.float32)
                raw = counts.count[arcs].astype(np.float32)
                rows = features(Circumstances(tally, raw, totals, pilot[trie.link[arcs]]), length)
            if leave_out:
                longer = found[length] if length < trie.order else np.full(len(tokens), ABSENT)
                is_counted = (
                    (smoother.lower_counts == "raw") | (longer == ABSENT) | (counts.count[longer] == 1)
                )
                own = len(tally) + np.arange(len(tokens))
                tally = np.append(tally, (tally[listed] - is_counted).clip(0))
                context = np.append(context, np.full(len(tokens), len(states)))
            self._orders.append(_Order(rule, tally, rows, context, token_context, listed, own))

    def logprobs(self, shifts: Doubles) -> Doubles:
        """`shifts[length - 1]` moves the parameters of that order."""
        return np.log(self._forward(shifts)[0][-1])

    def slopes(self, shifts: Doubles) -> Floats:
        """The derivatives of `logprobs`, as `[order, shift, token]`."""
        probabilities, denominators, reserves = self._forward(shifts)
        slopes = np.zeros((*shifts.shape, self.size), np.float32)
        influence = 1 / probabilities[-1]
        for index, order in reversed(list(enumerate(self._orders))):
            lower, mean = probabilities[index : index + 2]
            influence = influence / denominators[index]
            for shift, (kept, freed, prior) in enumerate(self._changes(order, shifts[index])):
                slope = 0 if kept is None else kept[order.own] - mean * order.sums(kept)
                slope += 0 if freed is None else (lower - mean) * (order.sums(freed) + prior)
                slopes[index, shift] = influence * slope
            influence *= reserves[index]
        return slopes

    def _forward(self, shifts: Doubles) -> tuple[list[Doubles], list[Doubles], list[Doubles]]:
        probabilities, denominators, reserves = [np.full(self.size, 1 / (self._words - 1))], [], []
        for order, shift in zip(self._orders, shifts, strict=False):
            kept, freed, prior = self._shares(order, shift)
            reserved = order.sums(freed) + prior
            reserved[reserved < 1e-9] = 1
            denominators.append(order.sums(kept) + reserved)
            reserves.append(reserved)
            probabilities.append((kept[order.own] + reserved * probabilities[-1]) / denominators[-1])
        return probabilities, denominators, reserves

    def _shares(self, order: _Order, shift: Doubles) -> tuple[Floats, Floats, float]:
        rule = order.rule.shifted(self._smoother.parameter, shift)
        kept, freed = rule.divide(order.tally, expected=False)
        if rule.tilt:
            kept, freed = tilted(kept, freed, rule.tilt, order.rows)
        return kept, freed, self._smoother.prior_of(rule, self._words)

    def _changes(self, order: _Order, shift: Doubles) -> Iterator[tuple[Floats | None, Floats | None, float]]:
        """The derivatives of `_shares` by each shift; None where they are zero."""
        kept, freed, prior = self._shares(order, shift)
        if len(order.rows):
            yield from ((kept * row, None, 0) for row in order.rows)
            yield from ((None, freed * row, 0) for row in order.rows)
            return
        for step in _STEP * np.eye(len(shift)):
            more_kept, more_freed, more_prior = self._shares(order, shift + step)
            yield (more_kept - kept) / _STEP, (more_freed - freed) / _STEP, (more_prior - prior) / _STEP


def _follow(trie: Trie, tokens: Ints) -> tuple[list[Ints], list[Ints]]:
    """For each length, the context of each token and the n-gram that it ends, or ABSENT."""
    begins_sentence = np.roll(tokens, 1) == END
    contexts, found = [np.zeros(len(tokens), np.int32)], [1 + tokens]
    for length in range(2, trie.order + 1):
        contexts.append(
            np.where(begins_sentence, 1 + START if length == 2 else ABSENT, np.roll(found[-1], 1))
        )
        found.append(trie.find(contexts[-1], tokens))
    return contexts, found


def _arcs_of(trie: Trie, states: Ints) -> tuple[Longs, Longs]:
    """The blank 0 and the arcs of `states`; and where the state of each stands in `states`, or past them."""
    sizes = np.where(states == ABSENT, 0, trie.first_arc[states + 1] - trie.first_arc[states])
    context = np.arange(len(states)).repeat(sizes)
    arcs = np.arange(len(context)) + (trie.first_arc[states] - (sizes.cumsum() - sizes))[context]
    return np.append(0, arcs), np.append(len(states), context)

"""From counts to a model."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fewgram.arrays import Bools, Doubles, Floats
from fewgram.errors import InputError
from fewgram.ngram.counts import Counts
from fewgram.ngram.dealing import add_within
from fewgram.ngram.model import NgramModel
from fewgram.ngram.recursion import Form, Shares, recurse, uniform
from fewgram.ngram.smoothers import (
    DEFAULT_SMOOTHER,
    Rule,
    Smoother,
    counts_of_counts,
    presence,
    smoother_named,
)
from fewgram.ngram.subsets import Subset
from fewgram.ngram.tilting import Circumstances, features, tilted
from fewgram.ngram.workspace import divide
from fewgram.text.vocabulary import END, START


def smooth(
    counts: Counts,
    name: str = DEFAULT_SMOOTHER,
    *,
    language: str | None = None,
    form: str | None = None,
    rules: Sequence[Rule] | None = None,
    shifts: Doubles | None = None,
    cutoffs: Sequence[float] = (),
) -> NgramModel:
    """A model of `counts`, which may be expected ones.

    `rules` has the parameters of each order from 1. By default they come from the counts, and are then
    moved by the `shifts` that `fitting` found. N-grams whose count is no more than their order's cut-off
    are left out, and their share goes to back-off. The last rule and cut-off hold for higher orders too.
    """
    smoother, trie = smoother_named(name), counts.trie
    values = adjusted_counts(counts, smoother)
    rules = rules or default_rules(counts, values, smoother)
    if shifts is not None:
        rules = [rule.shifted(smoother.parameter, by) for rule, by in zip(rules, shifts, strict=False)]
    listed = _above_cutoffs(counts, cutoffs) if any(cutoffs) else None
    base = uniform(len(counts.vocabulary))
    if listed is not None:
        base *= listed[trie.levels[1]] / (base @ listed[trie.levels[1]].astype(np.float64))

    def shares_of(length: int, arcs: slice) -> Shares:
        rule = rules[min(length, len(rules)) - 1]
        kept, freed = rule.divide(values[arcs], counts.expected)
        if rule.tilt and len(kept):
            circumstances = circumstances_of(
                counts, values[arcs], arcs, trie.space.take(values, trie.link[arcs])
            )
            kept, freed = tilted(kept, freed, rule.tilt, features(circumstances, length))
        if listed is not None:
            kept, freed = kept * listed[arcs], freed + kept * ~listed[arcs]
        return Shares(kept, freed, smoother.prior_of(rule, len(base)), rescue=float(name != "mle"))

    backoff = recurse(trie, values, shares_of, form_named(form or smoother.form), base)
    if listed is None:
        return NgramModel(counts.vocabulary, trie, values, backoff, language)
    subset = Subset(trie, listed)
    backoff = subset.of(backoff)[: len(subset.trie.first_arc) - 1]
    return NgramModel(
        counts.vocabulary.select(subset.words), subset.trie, subset.of(values), backoff, language
    )


def form_named(name: str) -> Form:
    forms = {"interpolated": Form.INTERPOLATED, "backoff": Form.BACKOFF}
    if name not in forms:
        raise InputError(f"the form is 'interpolated' or 'backoff', not '{name}'")
    return forms[name]


def adjusted_counts(counts: Counts, smoother: Smoother) -> Floats:
    """The counts that a smoother divides."""
    trie, space = counts.trie, counts.trie.space
    adjusted = space.zeros(len(trie), np.float32)

    def copy(arcs: slice) -> None:
        adjusted[arcs] = counts.count[arcs]

    def count_words_before(task: tuple[slice, slice]) -> None:
        suffixes, longer = task
        totals = np.zeros(suffixes.stop - suffixes.start, np.float32)
        for arcs in space.blocks(longer):
            seen = presence(counts.count[arcs].astype(np.float32), counts.expected)
            add_within(trie.link[arcs], seen, suffixes.start, totals)
        adjusted[suffixes] = totals

    if smoother.lower_counts == "continuation":
        pairs = reversed(list(pairwise(trie.levels[1:])))
        tasks = [(part, longer) for level, longer in pairs for part in divide(level, space.window_size)]
        list(space.map(count_words_before, tasks))
    for length, level in enumerate(trie.levels[1:], 1):
        is_raw = smoother.lower_counts == "raw" or length == trie.order
        space.run(copy, level if is_raw else trie.beginning_with(START, length))
    adjusted[1 + START] = 0
    return adjusted


def default_rules(counts: Counts, adjusted: Floats, smoother: Smoother) -> list[Rule]:
    def tally(arcs: slice) -> Doubles:
        return counts_of_counts(adjusted[arcs], counts.expected)

    return [smoother.rule(np.sum(counts.trie.space.run(tally, level), 0)) for level in counts.trie.levels[1:]]


def circumstances_of(counts: Counts, adjusted: Floats, arcs: slice, lower: Floats) -> Circumstances:
    """`arcs` are all those of some contexts; `adjusted` and `lower` are theirs."""
    _, sizes = counts.trie.parents_of(arcs)
    totals = np.diff(np.append(0, adjusted.cumsum(dtype=np.float64))[np.append(0, sizes.cumsum())])
    return Circumstances(
        adjusted, counts.count[arcs].astype(np.float32), totals.astype(np.float32).repeat(sizes), lower
    )


def check_cutoffs(cutoffs: Sequence[float], order: int) -> None:
    if len(cutoffs) > max(order, 1):
        raise InputError(f"there are {len(cutoffs)} count cut-offs, but the order is {order}")
    if not all(lower <= higher for lower, higher in pairwise([0, *cutoffs])):
        raise InputError("count cut-offs cannot be negative, or fall from one order to the next")


def _above_cutoffs(counts: Counts, cutoffs: Sequence[float]) -> Bools:
    trie = counts.trie
    listed: Bools = trie.space.zeros(len(trie), np.bool_)
    for length, level in enumerate(trie.levels[1:], 1):
        cutoff = cutoffs[min(length, len(cutoffs)) - 1]
        for arcs in trie.space.blocks(level):
            listed[arcs] = counts.count[arcs] > cutoff if cutoff else True
    listed[: 2 + END] = True
    return listed

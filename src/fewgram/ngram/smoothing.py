"""From counts to a model."""

from collections.abc import Sequence

import numpy as np

from fewgram.arrays import Floats
from fewgram.ngram.counts import Counts
from fewgram.ngram.model import NgramModel
from fewgram.ngram.recursion import Form, Shares, recurse, uniform
from fewgram.ngram.smoothers import DEFAULT_SMOOTHER, Rule, counts_of_counts, presence, smoother_named
from fewgram.ngram.workspace import MEMORY, Workspace, divide
from fewgram.text.vocabulary import START


def adjusted_counts(counts: Counts, lower_counts: str, space: Workspace) -> Floats:
    """The counts that a smoother divides."""
    trie = counts.trie
    adjusted = space.zeros(len(trie), np.float32)

    def copy(arcs: slice) -> None:
        adjusted[arcs] = counts.count[arcs]

    for length, level in enumerate(trie.levels[1:], 1):
        is_raw = lower_counts == "raw" or length == trie.order
        space.run(copy, level if is_raw else trie.beginning_with(START, length))
        if lower_counts == "continuation" and length > 1:
            for arcs in divide(level, space.block_size):
                seen = presence(counts.count[arcs].astype(np.float32), counts.expected)
                space.add_at(adjusted, trie.link[arcs], seen)
    adjusted[1 + START] = 0
    return adjusted


def smooth(
    counts: Counts,
    name: str = DEFAULT_SMOOTHER,
    *,
    language: str | None = None,
    form: str | None = None,
    rules: Sequence[Rule] | None = None,
    space: Workspace = MEMORY,
) -> NgramModel:
    """`rules` has the parameters of each order from 1; by default they come from the counts."""
    smoother, trie, words = smoother_named(name), counts.trie, len(counts.vocabulary)
    values = adjusted_counts(counts, smoother.lower_counts, space)
    if rules is None:
        rules = [
            smoother.rule(sum(space.run(lambda arcs: counts_of_counts(values[arcs], counts.expected), level)))
            for level in trie.levels[1:]
        ]

    def shares_of(length: int, arcs: slice) -> Shares:
        rule = rules[length - 1]
        prior = rule.prior * (words - 1 if smoother.lower_counts == "none" else 1)
        return Shares(*rule.divide(values[arcs], counts.expected), float(prior), float(name != "mle"))

    backoff = recurse(trie, values, shares_of, Form[(form or smoother.form).upper()], uniform(words), space)
    return NgramModel(counts.vocabulary, trie, values, backoff, language)

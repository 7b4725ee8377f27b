"""The one recursion that gives every context a distribution, from what its n-grams keep."""

import math
from collections.abc import Callable
from enum import IntEnum
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Floats, Ints
from fewgram.jit import kernel
from fewgram.ngram.trie import Trie
from fewgram.text.vocabulary import START

LOG_ZERO = np.float32(-99 * math.log(10))
"""What stands for the log of zero, as in ARPA files."""

# Single precision cannot tell a smaller share from none, and a larger weight would magnify its errors.
_LEAST_SHARE = 1e-7
_GREATEST_BACKOFF = 1e3


class Form(IntEnum):
    INTERPOLATED = 0
    """What a context reserves goes to all words."""
    BACKOFF = 1
    """It goes to the words that keep nothing."""
    REMAINDER = 2
    """The same, but what is kept is a probability already, and the rest of one is reserved."""


class Shares(NamedTuple):
    """How some n-grams divide their counts between themselves and the shorter context."""

    kept: Floats
    freed: Floats
    prior: float = 0.0
    """What each context reserves besides."""
    rescue: float = 0.0
    """What a context reserves if that would be nothing."""


@kernel
def _distribute(
    first_arc: Ints, shares: Shares, lower: Floats, form: int, probability: Floats, backoff: Floats
) -> None:
    """`first_arc` and `backoff` are those of some contexts; the other arrays are their arcs'."""
    kept, freed, prior, rescue = shares
    for context in range(len(backoff)):
        arcs = range(first_arc[context] - first_arc[0], first_arc[context + 1] - first_arc[0])
        total_kept, reserved = 0.0, prior
        for arc in arcs:
            total_kept += kept[arc]
            reserved += freed[arc]
        if form == Form.REMAINDER:
            reserved = max(1 - total_kept, _LEAST_SHARE)
        elif reserved <= 1e-9 * total_kept:
            reserved = rescue
        scale = 1 / (total_kept + reserved) if total_kept else 0.0
        weight = reserved * scale if total_kept else 1.0
        if form == Form.INTERPOLATED or not total_kept:
            for arc in arcs:
                probability[arc] = kept[arc] * scale + weight * lower[arc]
        else:
            listed = keeping_nothing = 0.0
            for arc in arcs:
                listed += lower[arc]
                keeping_nothing += 0.0 if kept[arc] else lower[arc]
            lists_every_word = first_arc[context] == 1
            unseen = keeping_nothing + (0.0 if lists_every_word else max(1 - listed, 0.0))
            weight = min(
                weight / max(unseen, _LEAST_SHARE), np.inf if lists_every_word else _GREATEST_BACKOFF
            )
            scale = (1 - weight * unseen) / total_kept
            for arc in arcs:
                probability[arc] = kept[arc] * scale if kept[arc] else weight * lower[arc]
        backoff[context] = weight


def recurse(
    trie: Trie,
    values: Floats,
    shares_of: Callable[[int, slice], Shares],
    form: Form,
    base: Floats,
) -> Floats:
    """Fill `values` with log probabilities, and return the log back-off weights.

    `shares_of(length, arcs)` may read `values[arcs]`. Below the unigrams lies `base`.
    """
    space = trie.space
    backoff = space.zeros(len(trie.first_arc) - 1, np.float32)

    def distribute(length: int, contexts: slice) -> None:
        arcs = trie.children(contexts)
        lower = base if length == 1 else space.take(values, trie.link[arcs])
        first_arc = trie.first_arc[contexts.start : contexts.stop + 1]
        # Backing off among the unigrams would give `<unk>` alone all that they reserve.
        used = Form.INTERPOLATED if length == 1 and form == Form.BACKOFF else form
        _distribute(first_arc, shares_of(length, arcs), lower, int(used), values[arcs], backoff[contexts])

    def take_logs(array: Floats, block: slice) -> None:
        with np.errstate(divide="ignore"):
            np.log(array[block], out=array[block]).clip(LOG_ZERO, None, out=array[block])

    for length, contexts in enumerate(trie.levels[:-1], 1):
        list(space.map(partial(distribute, length), trie.state_blocks(contexts, space.block_size)))
    for array in (values, backoff):
        array[0] = 1
        space.run(partial(take_logs, array), slice(0, len(array)))
    return backoff


def uniform(words: int) -> Floats:
    """The same probability for each word that can be predicted, which `<s>` cannot."""
    base = np.full(words, 1 / (words - 1), np.float32)
    base[START] = 0
    return base


def normalize(trie: Trie, probability: Floats) -> Floats:
    """Turn `probability` into logs, and return the back-off weights by which each context sums to one.

    An n-gram whose probability is zero gets what backing off gives it.
    """
    probability[1 + START] = 0

    def shares_of(_length: int, arcs: slice) -> Shares:
        kept = probability[arcs].copy()
        return Shares(kept, kept)

    return recurse(trie, probability, shares_of, Form.REMAINDER, uniform(trie.levels[1].stop - 1))


def fill_by_backing_off(trie: Trie, logprob: Floats, backoff: Floats) -> None:
    """Give the n-grams whose `logprob` is NaN what backing off gives them."""
    for states, level in pairwise(trie.levels):
        blank = np.flatnonzero(np.isnan(logprob[level]))
        if len(blank):
            logprob[level][blank] = backoff[trie.parents(states)[blank]] + logprob[trie.link[level][blank]]

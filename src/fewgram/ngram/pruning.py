"""Making a model smaller."""

from itertools import pairwise

import numpy as np

from fewgram.arrays import Bools, Doubles
from fewgram.errors import InputError
from fewgram.ngram.model import NgramModel
from fewgram.ngram.recursion import normalize
from fewgram.ngram.subsets import Subset
from fewgram.ngram.trie import Trie
from fewgram.text.vocabulary import END, START

_LEAST_MASS = 1e-9


def prune(
    model: NgramModel, *, threshold: float | None = None, size: int | None = None, order: int | None = None
) -> NgramModel:
    """What `fewgram.prune` does, once a model's word classes are expanded."""
    if threshold is None and size is None and order is None:
        raise InputError("say how far to prune: give --threshold, --size or --order")
    if order is not None and order < 1:
        raise InputError("the order must be at least 1")
    if threshold is not None and not threshold >= 0:
        raise InputError("the threshold cannot be negative")
    if size is not None and size < len(model.vocabulary):
        raise InputError(f"the size cannot be below the model's {len(model.vocabulary):,} unigrams")
    if order is not None:
        model = _keeping(model, np.arange(len(model.trie)) < model.trie.levels[min(order, model.order)].stop)
    if threshold is None and size is None:
        return model
    worth = _worth(model)
    kept = worth >= np.log1p(threshold or 0)
    if size is not None and np.count_nonzero(kept) > 1 + size:
        least = np.partition(worth, -1 - size)[-1 - size]
        kept = worth > least
        # Ties go to the lower numbers, which prefixes and suffixes have.
        kept[np.flatnonzero(worth == least)[: 1 + size - np.count_nonzero(kept)]] = True
    return _keeping(model, kept)


def frequencies(trie: Trie, probability: Doubles) -> Doubles:
    """How often each n-gram occurs per word of speech, by the chain rule."""
    frequency = probability.copy()
    frequency[0], frequency[1 + START] = 1, probability[1 + END]
    for states, arcs in pairwise(trie.levels[1:]):
        frequency[arcs] *= frequency[trie.parents(states)]
    return frequency


def _worth(model: NgramModel) -> Doubles:
    """The relative entropy that each n-gram's loss causes (Stolcke 1998), or that of one that needs it."""
    trie, (_, _, logprob, link, backoff) = model.trie, model.automaton
    probability = np.exp(logprob.clip(None, 0), dtype=np.float64)
    frequency, worth = frequencies(trie, probability), np.zeros(len(trie))
    for level in reversed(trie.levels[1:-1]):
        for states in trie.state_blocks(level, trie.space.block_size):
            arcs, parent = trie.children(states), trie.parents(states)
            own, lower, context = probability[arcs], probability[link[arcs]], parent - states.start
            left, lower_left = (
                (1 - np.bincount(context, p)).clip(_LEAST_MASS)[context] for p in (own, lower)
            )
            new_backoff = np.log((left + own) / (lower_left + lower))
            change = own * (logprob[link[arcs]] + new_backoff - logprob[arcs]) + left * (
                new_backoff - backoff[parent]
            )
            worth[arcs] = np.maximum(worth[arcs], -frequency[parent] * change)
            for needed in (parent, link[arcs]):
                np.maximum.at(worth, needed, worth[arcs].copy())
    worth[: trie.levels[1].stop] = np.inf
    return worth


def _keeping(model: NgramModel, kept: Bools) -> NgramModel:
    subset = Subset(model.trie, kept)
    probability = np.exp(subset.of(model.automaton.logprob).clip(None, 0))
    backoff = normalize(subset.trie, probability)
    pruned = NgramModel(model.vocabulary, subset.trie, probability, backoff, model.language, model.characters)
    return pruned.with_search_weights(model.search_weights)

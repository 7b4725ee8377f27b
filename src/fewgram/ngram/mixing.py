"""Several models as one."""

from collections.abc import Sequence

import numpy as np

from fewgram.arrays import Doubles, Floats, Ints, Longs
from fewgram.errors import InputError
from fewgram.ngram.assembling import add_level
from fewgram.ngram.model import NgramModel
from fewgram.ngram.recursion import fill_by_backing_off, normalize
from fewgram.ngram.trie import Trie
from fewgram.text.vocabulary import Vocabulary

_EM_ROUNDS = 2000


def mix(models: Sequence[NgramModel], weights: Sequence[float] | Doubles | None = None) -> NgramModel:
    """The weighted mean of `models`, exact for each n-gram that any of them lists.

    Other n-grams back off. A model gives nothing to a word that it lacks. The first model's words keep
    their numbers.
    """
    shares = checked_weights(weights, len(models))
    if len({model.characters for model in models}) > 1:
        raise InputError("a model of characters cannot be mixed with a model of words")
    vocabulary, trie, numbers = unite(models)
    probability = np.zeros(len(trie), np.float32)
    for model, share, own in zip(models, shares, numbers, strict=True):
        probability += np.float32(share) * _probabilities(model, trie, own)
    language = next((model.language for model in models if model.language), None)
    backoff = normalize(trie, probability)
    return NgramModel(vocabulary, trie, probability, backoff, language, models[0].characters)


def unite(models: Sequence[NgramModel]) -> tuple[Vocabulary, Trie, list[Ints]]:
    """All the words and n-grams of `models`, and for each model the new numbers of its n-grams."""
    vocabulary = Vocabulary.from_words(word for model in models for word in model.vocabulary.words)
    trie, numbers = Trie.of_words(len(vocabulary)), [np.zeros(len(model.trie), np.int32) for model in models]
    for model, own in zip(models, numbers, strict=True):
        own[model.trie.levels[1]] = 1 + vocabulary.encode(model.vocabulary.words)
    for length in range(2, max(model.order for model in models) + 1):
        parts = [
            (model.trie, own) for model, own in zip(models, numbers, strict=True) if model.order >= length
        ]
        rows = zip(*(_renumbered(part, own, length) for part, own in parts), strict=True)
        trie, places = add_level(trie, *map(np.concatenate, rows))
        for part, own in parts:
            arcs = part.levels[length]
            own[arcs], places = np.split(places, [arcs.stop - arcs.start])
    return vocabulary, trie, numbers


def _renumbered(trie: Trie, number: Ints, length: int) -> tuple[Ints, Longs]:
    """The n-grams of one length as rows for `add_level`, given the new `number` of all shorter ones."""
    states, arcs = trie.levels[length - 1 : length + 1]
    ending = (number[1:].take(trie.word[arcs]) - 1).astype(np.int64) << 32
    ending |= number.take(trie.link[arcs])
    return number.take(trie.parents(states)), ending


def best_weights(probabilities: Doubles) -> Doubles:
    """The weights under which some tokens are likeliest, by EM on `probabilities[model, token]`."""
    weights = np.full(len(probabilities), 1 / len(probabilities))
    probabilities = probabilities[:, probabilities.any(axis=0)]
    if not probabilities.size:
        raise InputError("there are no sentences to tune the weights on")
    for _ in range(_EM_ROUNDS):
        gain = (probabilities / np.einsum("m,mt", weights, probabilities)).mean(axis=1)
        weights *= gain
        # The mean log likelihood is within log(max(gain)) of its maximum.
        if gain.max() < 1 + 1e-6:
            break
    return weights


def checked_weights(weights: Sequence[float] | Doubles | None, models: int) -> Doubles:
    """Weights that sum to one; equal ones if none are given."""
    shares = np.ones(models) if weights is None else np.asarray(weights, np.float64)
    if not models or len(shares) != models:
        raise InputError(f"each model needs one weight, but there are {len(shares)} for {models}")
    if not (np.isfinite(shares).all() and shares.min() >= 0 and shares.sum() > 0):
        raise InputError("weights cannot be negative, and one must be above zero")
    return shares / shares.sum()  # type: ignore[no-any-return]


def _probabilities(model: NgramModel, trie: Trie, own: Ints) -> Floats:
    """What `model` gives each n-gram of `trie`, in which its own have the numbers `own`."""
    logprob, backoff = np.full(len(trie), np.nan, np.float32), np.zeros(len(trie.first_arc) - 1, np.float32)
    logprob[own] = model.automaton.logprob
    backoff[own[: len(model.automaton.backoff)]] = model.automaton.backoff
    logprob[0] = -np.inf
    fill_by_backing_off(trie, logprob, backoff)
    return np.exp(logprob.clip(None, 0, out=logprob), out=logprob)

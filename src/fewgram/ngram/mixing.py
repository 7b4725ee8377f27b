"""Several models as one."""

from collections.abc import Sequence

import numpy as np

from fewgram.arrays import Doubles, Floats, Ints
from fewgram.errors import InputError
from fewgram.ngram.assembling import build_trie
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
    tables: list[list[Ints]] = [[] for _ in range(max(model.order for model in models))]
    for model in models:
        renumber = vocabulary.encode(model.vocabulary.words)
        for table, ngrams in zip(tables, model.trie.ngrams(), strict=False):
            table.append(renumber[ngrams])
    trie, numbers = build_trie(len(vocabulary), [np.concatenate(table) for table in tables])
    result = []
    for model in models:
        own = [np.zeros(1, np.int32)]
        for index, size in enumerate(model.sizes):
            own.append(numbers[index][:size])
            numbers[index] = numbers[index][size:]
        result.append(np.concatenate(own))
    return vocabulary, trie, result


def best_weights(probabilities: Doubles) -> Doubles:
    """The weights under which some tokens are likeliest, by EM on `probabilities[model, token]`."""
    weights = np.full(len(probabilities), 1 / len(probabilities))
    probabilities = probabilities[:, probabilities.any(axis=0)]
    if not probabilities.size:
        raise InputError("there are no sentences to tune the weights on")
    for _ in range(_EM_ROUNDS):
        gain = probabilities @ (1 / (weights @ probabilities)) / probabilities.shape[1]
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
    logprob, backoff = np.full(len(trie), np.nan, np.float32), np.zeros(len(trie), np.float32)
    logprob[own] = model.automaton.logprob
    backoff[own[: len(model.automaton.backoff)]] = model.automaton.backoff
    logprob[0] = -np.inf
    fill_by_backing_off(trie, logprob, backoff)
    return np.exp(logprob)

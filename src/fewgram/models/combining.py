"""Mixing and pruning models of any kind."""

import logging
from collections.abc import Sequence
from typing import Any

from fewgram.errors import InputError
from fewgram.models.mixture import Mixture, part_probabilities
from fewgram.ngram import mixing, pruning
from fewgram.ngram.model import NgramModel
from fewgram.scoring import LanguageModel
from fewgram.text.corpus import Text, sentences_of


def mix(
    models: Sequence[LanguageModel[Any]],
    weights: Sequence[float] | None = None,
    *,
    dev: Text | None = None,
    encoding: str | None = None,
) -> LanguageModel[Any]:
    """One n-gram model if all are made of n-grams, else a `Mixture`.

    The weights are equal unless they are given, or tuned on the sentences of `dev`.
    """
    if not all(isinstance(model, LanguageModel) for model in models):
        raise InputError("mix takes models. Open each file with fewgram.load")
    as_ngrams = all(hasattr(model, "to_ngram") for model in models)
    parts = [as_ngram(model) for model in models] if as_ngrams else models
    if dev is not None:
        if weights is not None:
            raise InputError("weights can be given or tuned on --dev, but not both")
        weights = mixing.best_weights(part_probabilities(parts, list(sentences_of(dev, encoding)))).tolist()
        logging.getLogger(__name__).info("Weights: %s", " ".join(f"{weight:.4f}" for weight in weights or ()))
    return mixing.mix([as_ngram(part) for part in parts], weights) if as_ngrams else Mixture(parts, weights)


def prune(
    model: LanguageModel[Any],
    *,
    threshold: float | None = None,
    size: int | None = None,
    order: int | None = None,
) -> NgramModel:
    """`model` without the n-grams that matter least, and with new back-off weights. All words remain.

    An n-gram goes if it is longer than `order`, or if its loss would raise the model's perplexity on its
    own distribution by less than the fraction `threshold`. Of the rest, at most `size` remain.
    """
    return pruning.prune(as_ngram(model), threshold=threshold, size=size, order=order)


def as_ngram(model: LanguageModel[Any]) -> NgramModel:
    """`model` with its word classes expanded, if it has any."""
    if not hasattr(model, "to_ngram"):
        raise InputError(f"a {model.kind} model is not made of n-grams")
    return model.to_ngram()  # type: ignore[no-any-return]

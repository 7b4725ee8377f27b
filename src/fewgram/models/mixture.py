"""A weighted mean of any models, word by word."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from fewgram.arrays import Bools, Doubles, Longs
from fewgram.errors import InputError
from fewgram.modelfile import Stored
from fewgram.models.loading import from_stored
from fewgram.ngram.mixing import checked_weights
from fewgram.scoring import LanguageModel, TokenScores
from fewgram.text.vocabulary import Vocabulary

States = tuple[Any, ...]


class Mixture(LanguageModel[States]):
    """It knows the words of all its parts. A part gives nothing to a word that only the others know."""

    kind = "mixture"

    def __init__(
        self, models: Sequence[LanguageModel[Any]], weights: Sequence[float] | Doubles | None = None
    ) -> None:
        shares = checked_weights(weights, len(models))
        self.models = [model for model, share in zip(models, shares, strict=True) if share]
        self.weights = shares[shares > 0]
        self.language, self.characters = _common_form(self.models)
        self.remembers = any(model.remembers for model in self.models)
        self.vocabulary = Vocabulary.from_words(
            word for model in self.models for word in model.vocabulary.words
        )
        self._numbers = [self.vocabulary.encode(model.vocabulary.words) for model in self.models]

    def start(self) -> States:
        return tuple(model.start() for model in self.models)

    def state_after(self, words: Sequence[str], state: States | None = None) -> States:
        parts = zip(self.models, state or self.start(), strict=True)
        return tuple(model.state_after(words, own) for model, own in parts)

    def step(self, state: States, word: int) -> tuple[float, States]:
        spelled = self.vocabulary.words[word]
        logprobs = [
            model.step(own, model.vocabulary.ids[spelled])[0] if spelled in model.vocabulary else -np.inf
            for model, own in zip(self.models, state, strict=True)
        ]
        return float(np.logaddexp.reduce(np.log(self.weights) + logprobs)), self.state_after([spelled], state)

    def next_logprobs(self, state: States) -> Doubles:
        probabilities = np.zeros(len(self.vocabulary))
        for model, own, numbers, weight in zip(self.models, state, self._numbers, self.weights, strict=True):
            probabilities[numbers] += weight * np.exp(model.next_logprobs(own))
        with np.errstate(divide="ignore"):
            return np.log(probabilities)

    def token_scores(self, sentences: Sequence[str], *, threads: int = 1) -> TokenScores:
        return self._mean(*self._part_scores(sentences, threads, as_conversation=False))

    def conversation_scores(self, sentences: Sequence[str], *, threads: int = 1) -> TokenScores:
        return self._mean(*self._part_scores(sentences, threads, as_conversation=True))

    def _part_scores(
        self, sentences: Sequence[str], threads: int, *, as_conversation: bool
    ) -> tuple[Doubles, Bools, Longs]:
        texts = [" ".join(self.tokenize(sentence)) for sentence in sentences]
        parts = [
            (model.conversation_scores if as_conversation else model.token_scores)(texts, threads=threads)
            for model in self.models
        ]
        known = np.array([part.known for part in parts])
        known_to_any = np.logical_or.reduce(known)
        logprobs = np.where(known | ~known_to_any, [part.logprob for part in parts], -np.inf)
        return logprobs, known_to_any, parts[0].offsets

    def _mean(self, logprobs: Doubles, known: Bools, offsets: Longs) -> TokenScores:
        return TokenScores(np.logaddexp.reduce(logprobs + np.log(self.weights)[:, None]), known, offsets)

    def to_stored(self) -> Stored:
        parts = {str(index): model.to_stored() for index, model in enumerate(self.models)}
        return Stored(self.kind, {"weights": self.weights.tolist()}, parts=parts)

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        return cls([from_stored(part) for part in stored.parts.values()], stored.settings["weights"])


def part_probabilities(models: Sequence[LanguageModel[Any]], sentences: Sequence[str]) -> Doubles:
    """What each model would give each token in a mixture, as `[model, token]`, for tuning its weights."""
    return np.exp(Mixture(models)._part_scores(sentences, 1, as_conversation=True)[0])


def _common_form(models: Sequence[LanguageModel[Any]]) -> tuple[str | None, bool]:
    """If any part holds a language's spoken form, all are given that form."""
    languages = sorted({model.language for model in models if model.language})
    if len(languages) > 1:
        raise InputError(
            f"models of different languages cannot be mixed word by word: {', '.join(languages)}"
        )
    if len({model.characters for model in models}) > 1:
        raise InputError("a model of characters cannot be mixed with a model of words")
    return next(iter(languages), None), models[0].characters

"""The scoring interface that every kind of language model offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from fewgram.arrays import Bools, Doubles, Longs
from fewgram.errors import InputError, Place
from fewgram.files import StrPath
from fewgram.modelfile import Stored, write_model
from fewgram.text.normalize import tokenize
from fewgram.text.vocabulary import END, UNKNOWN, Vocabulary

State = TypeVar("State")


class TokenScores(NamedTuple):
    """Scores of each word and each sentence end. Sentence `i` is `offsets[i]:offsets[i + 1]`."""

    logprob: Doubles
    known: Bools
    offsets: Longs


class LanguageModel(ABC, Generic[State]):
    """An immutable distribution over sentences. Scores are natural logs."""

    kind: ClassVar[str]
    """Names the class in a `.fg` file."""
    vocabulary: Vocabulary
    language: str | None
    """The language whose spoken form the model holds, or None if tokens are taken as written."""

    @abstractmethod
    def start(self) -> State:
        """The state at the beginning of a sentence."""

    @abstractmethod
    def step(self, state: State, word: int) -> tuple[float, State]:
        """The log probability of a word of the vocabulary in `state`, and the state after it."""

    @abstractmethod
    def next_logprobs(self, state: State) -> Doubles:
        """What `step` gives for every word of the vocabulary at once; -inf for `<s>`."""

    @abstractmethod
    def to_stored(self) -> Stored: ...

    @classmethod
    @abstractmethod
    def from_stored(cls, stored: Stored) -> Self:
        """Raises ValueError or LookupError if `stored` is damaged."""

    def tokenize(self, sentence: str) -> list[str]:
        return tokenize(sentence, self.language)

    def token_scores(self, sentences: Sequence[str], *, threads: int = 1) -> TokenScores:
        """The batch form of `step`. Models override it where a batch is faster."""
        logprobs, known, offsets = [], [], [0]
        for sentence in sentences:
            state = self.start()
            for word in [*self.vocabulary.encode(self.tokenize(sentence)).tolist(), END]:
                logprob, state = self.step(state, word)
                logprobs.append(logprob)
                known.append(word != UNKNOWN)
            offsets.append(len(logprobs))
        return TokenScores(np.array(logprobs, float), np.array(known, bool), np.array(offsets, np.int64))

    def score(self, sentence: str) -> float:
        """The log probability of a sentence, its end included."""
        return float(self.score_batch([sentence])[0])

    def score_batch(self, sentences: Iterable[str], *, threads: int = 1) -> Doubles:
        """One score for each sentence."""
        scores = self.token_scores(list(sentences), threads=threads)
        return np.add.reduceat(scores.logprob, scores.offsets[:-1])

    def perplexity(self, sentences: Iterable[str]) -> float:
        """Perplexity per token, sentence ends and unknown words included. Blank lines are skipped."""
        logprobs = self.token_scores([sentence for sentence in sentences if sentence.strip()]).logprob
        if not len(logprobs):
            raise InputError("there are no sentences to measure perplexity on")
        return float(np.exp(-logprobs.mean()))

    def save(self, path: StrPath) -> None:
        """Write the model in the format that the extension names."""
        if not str(path).lower().endswith(".fg"):
            raise InputError(f"a {self.kind} model can only be saved as .fg", Place(str(path)))
        write_model(self.to_stored(), path)

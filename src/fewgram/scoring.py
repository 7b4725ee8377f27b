"""The scoring interface that every kind of language model offers."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from fewgram.arrays import Bools, Doubles, Longs
from fewgram.errors import InputError, Place
from fewgram.files import STANDARD_STREAM, StrPath
from fewgram.modelfile import Stored, write_model
from fewgram.text.corpus import Text, sentence_batches, sentences_of, tokens_of
from fewgram.text.vocabulary import END, UNKNOWN, Vocabulary

State = TypeVar("State")

MAX_GENERATED_WORDS = 200


class TokenScores(NamedTuple):
    """Scores of each word and each sentence end. Sentence `i` is `offsets[i]:offsets[i + 1]`."""

    logprob: Doubles
    known: Bools
    offsets: Longs


class Perplexity(NamedTuple):
    perplexity: float
    perplexity_known: float
    """Leaves out the words that the model lacks."""
    cross_entropy: float
    """Bits per token."""
    sentences: int
    tokens: int
    """Words and sentence ends."""
    oov: int
    """How many words the model lacks."""
    oov_rate: float
    """Their share of the words."""


class LanguageModel(ABC, Generic[State]):
    """An immutable distribution over sentences. Scores are natural logs."""

    kind: ClassVar[str]
    """Names the class in a `.fg` file."""
    vocabulary: Vocabulary
    language: str | None
    """The language whose spoken form the model holds, or None if tokens are taken as written."""
    characters: bool = False
    """Whether each character is a token."""
    remembers: bool = False
    """Whether earlier sentences of a conversation change the scores of later ones."""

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
        return tokens_of(sentence, self.language, self.characters)

    def __contains__(self, word: str) -> bool:
        return word in self.vocabulary

    def state_after(self, words: Sequence[str], state: State | None = None) -> State:
        """The state after `words`, from `state` or from the beginning of a sentence."""
        state = self.start() if state is None else state
        for word in self.vocabulary.encode(words).tolist():
            _, state = self.step(state, word)
        return state

    def token_scores(self, sentences: Sequence[str], *, threads: int = 1) -> TokenScores:
        """The batch form of `step`. Models override it where a batch is faster."""
        return self._step_through(sentences, carry_state=False)

    def _step_through(self, sentences: Iterable[str], *, carry_state: bool) -> TokenScores:
        """With `carry_state`, each sentence begins in the state in which the one before ended."""
        state, logprobs, known, offsets = self.start(), [], [], [0]
        for sentence in sentences:
            if not carry_state:
                state = self.start()
            for word in [*self.vocabulary.encode(self.tokenize(sentence)).tolist(), END]:
                logprob, state = self.step(state, word)
                logprobs.append(logprob)
                known.append(word != UNKNOWN)
            offsets.append(len(logprobs))
        return TokenScores(np.array(logprobs, float), np.array(known, bool), np.array(offsets, np.int64))

    def conversation_scores(self, sentences: Sequence[str], *, threads: int = 1) -> TokenScores:
        """Like `token_scores`, for sentences that follow one another."""
        return self.token_scores(sentences, threads=threads)

    def score_text(
        self, text: Text, *, encoding: str | None = None, threads: int = 1
    ) -> Iterator[tuple[list[str], TokenScores]]:
        """The sentences of `text`, taken as one conversation, and their scores, a batch at a time."""
        sentences = sentences_of(text, encoding)
        for batch in [list(sentences)] if self.remembers else sentence_batches(sentences):
            yield batch, self.conversation_scores(batch, threads=threads)

    def score(self, sentence: str) -> float:
        """The log probability of a sentence, its end included."""
        return float(self.score_batch([sentence])[0])

    def score_batch(self, sentences: Iterable[str], *, threads: int = 1) -> Doubles:
        """One score for each sentence."""
        scores = self.token_scores(list(chain.from_iterable(sentence_batches(sentences))), threads=threads)
        return np.add.reduceat(scores.logprob, scores.offsets[:-1])

    def perplexity(self, sentences: Text) -> float:
        """Perplexity per token, sentence ends and unknown words included. Blank lines are skipped."""
        return self.measure(sentences).perplexity

    def measure(self, text: Text, *, encoding: str | None = None, threads: int = 1) -> Perplexity:
        """Perplexity and the figures that go with it."""
        sentences = tokens = unknown = 0
        known_logprob = unknown_logprob = 0.0
        for batch, (logprob, known, offsets) in self.score_text(text, encoding=encoding, threads=threads):
            # A line that has no word, once it is normalised, is as blank here as in training.
            wordless = offsets[:-1][np.diff(offsets) == 1]
            logprob, known = np.delete(logprob, wordless), np.delete(known, wordless)
            sentences, tokens = sentences + len(batch) - len(wordless), tokens + len(known)
            unknown += len(known) - int(np.count_nonzero(known))
            known_logprob += logprob[known].sum()
            unknown_logprob += logprob[~known].sum()
        if not tokens:
            raise InputError("there are no sentences to measure perplexity on")
        entropy = -float(known_logprob + unknown_logprob) / tokens
        with np.errstate(over="ignore"):
            of_all, of_known = np.exp([entropy, -known_logprob / (tokens - unknown)]).tolist()
        return Perplexity(
            perplexity=of_all,
            perplexity_known=of_known,
            cross_entropy=entropy / math.log(2),
            sentences=sentences,
            tokens=tokens,
            oov=unknown,
            oov_rate=unknown / max(tokens - sentences, 1),
        )

    def sample(
        self,
        n: int,
        *,
        seed: int | None = None,
        temperature: float = 1.0,
        prompt: str = "",
        max_words: int = MAX_GENERATED_WORDS,
    ) -> Iterator[str]:
        """Random sentences that begin with `prompt`, and add at most `max_words`. None is empty."""
        if not 0 < temperature < math.inf:
            raise InputError("the temperature must be a number above zero")
        random, opening = np.random.default_rng(seed), self.tokenize(prompt)
        draw, first_state = self._drawer(temperature, random), self.state_after(opening)
        for _ in range(n):
            state, words = first_state, list(opening)
            for _ in range(max_words):
                word = draw(state)
                if word == END:
                    if words:
                        break
                    word = _drawn(self.next_logprobs(state), END + 1, temperature, random)
                words.append(self.vocabulary.words[word])
                _, state = self.step(state, word)
            yield self.join(words)

    def _drawer(self, temperature: float, random: "np.random.Generator") -> Callable[[State], int]:
        return lambda state: _drawn(self.next_logprobs(state), END, temperature, random)

    def join(self, tokens: Sequence[str]) -> str:
        """The reverse of `tokenize`."""
        return ("" if self.characters else " ").join(tokens)

    def save(self, path: StrPath) -> None:
        """Write the model in the format that the extension names."""
        if not names_arpa(path):
            write_model(self.to_stored(), path)
        elif hasattr(self, "to_ngram"):
            self.to_ngram().save(path)
        else:
            raise InputError(f"a {self.kind} model can only be saved as .fg", Place(str(path)))


def _drawn(logprobs: Doubles, first: int, temperature: float, random: "np.random.Generator") -> int:
    """A random word from `first` on, which leaves out `<unk>` and `<s>`."""
    best = logprobs[first:].max(initial=-np.inf)
    if not np.isfinite(best):
        raise InputError("the model has no word to go on with")
    cumulative = np.exp((logprobs[first:] - best) / temperature).cumsum()
    return first + int(cumulative.searchsorted(random.random() * cumulative[-1], side="right"))


def names_arpa(path: StrPath) -> bool:
    """Whether a model written to `path` is ARPA rather than `.fg`. Any other name is an error."""
    name = str(path).lower()
    if name == STANDARD_STREAM or re.search(r"\.(arpa|lm)(\.(gz|bz2|xz))?$", name):
        return True
    if name.endswith(".fg"):
        return False
    hint = ". Unlike in lmplz, -o names the output, and --order the order" if name.isdecimal() else ""
    message = f"the name must end in .fg, .arpa or .arpa.gz, which sets the format{hint}"
    raise InputError(message, Place(str(path)))

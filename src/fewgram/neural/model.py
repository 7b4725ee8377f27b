"""The scoring interface over a network, whether its tokens are words or pieces of words."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from fewgram.arrays import Bools, Doubles, Floats
from fewgram.errors import InputError
from fewgram.neural.batches import Tokens
from fewgram.neural.networks import Network, require_numbers
from fewgram.neural.reading import token_logprobs
from fewgram.neural.sampling import Alphabet, Sampler
from fewgram.progress import task
from fewgram.scoring import MAX_GENERATED_WORDS, LanguageModel, TokenScores
from fewgram.text.vocabulary import SPECIAL_WORDS

MAX_SENTENCE_TOKENS = 1000


@dataclass
class History:
    """The tokens of a sentence so far. The network reads them when a score is first asked for."""

    tokens: tuple[int, ...]
    logprobs: Doubles | None = None


class NeuralModel(LanguageModel[History]):
    """Each sentence is read on its own. PyTorch, not `threads`, decides how many threads work."""

    network: Network
    alphabet: Alphabet
    max_tokens = MAX_SENTENCE_TOKENS

    @abstractmethod
    def with_words(self, counts: Counter[str]) -> Self:
        """A copy that is ready to be trained on text with these words."""

    @abstractmethod
    def spell(self, word: str) -> Tokens:
        """The tokens of one word."""

    @abstractmethod
    def read_out(self, tokens: Tokens) -> str:
        """The text of some tokens."""

    @abstractmethod
    def knows(self, words: Sequence[str]) -> Bools: ...

    @abstractmethod
    def word_logprobs(self, of_tokens: Tensor) -> Tensor:
        """A distribution over the vocabulary, from the network's over its tokens."""

    @abstractmethod
    def token_vectors(self) -> Floats: ...

    def words_met(self) -> list[str]:
        return self.vocabulary.words[len(SPECIAL_WORDS) :]

    def encode(self, words: Sequence[str]) -> list[int]:
        """The tokens of a sentence, with its start and end."""
        tokens = [token for word in words for token in self.spell(word)]
        if len(tokens) > self.max_tokens:
            raise InputError(
                f"the sentence '{' '.join(words[:6])} ...' has {len(tokens):,} tokens, and this neural "
                f"model takes at most {self.max_tokens:,}. Put each sentence on a line of its own"
            )
        return [self.alphabet.start, *tokens, self.alphabet.end]

    def start(self) -> History:
        return History((self.alphabet.start,))

    def step(self, state: History, word: int) -> tuple[float, History]:
        return float(self.next_logprobs(state)[word]), self.state_after([self.vocabulary.words[word]], state)

    def state_after(self, words: Sequence[str], state: History | None = None) -> History:
        tokens = (*(state or self.start()).tokens, *self.encode(words)[1:-1])
        return History(tokens[-self.max_tokens :])

    @torch.inference_mode()
    def next_logprobs(self, state: History) -> Doubles:
        if state.logprobs is None:
            hidden, _ = self.network(torch.tensor([state.tokens], device=self.network.device))
            weight, bias = self.network.head()
            logits = torch.addmv(bias, weight, hidden[0, -1]).cpu().double()
            logprobs = self.word_logprobs(logits.log_softmax(0)).numpy()
            require_numbers(logprobs)
            state.logprobs = logprobs
        return state.logprobs.copy()

    def token_scores(self, sentences: Sequence[str], *, threads: int = 1) -> TokenScores:
        words = {sentence: self.tokenize(sentence) for sentence in sorted(set(sentences))}
        scores = dict(zip(words, self._word_scores(list(words.values())), strict=True))
        known = {sentence: np.append(self.knows(words[sentence]), True) for sentence in words}
        return TokenScores(
            np.concatenate([np.zeros(0), *(scores[sentence] for sentence in sentences)]),
            np.concatenate([np.zeros(0, bool), *(known[sentence] for sentence in sentences)]),
            np.cumsum([0, *(len(scores[sentence]) for sentence in sentences)]),
        )

    def _word_scores(self, sentences: list[list[str]]) -> list[Doubles]:
        """Each word's score covers its pieces and its ending there (Pimentel and Meister 2024)."""
        encoded = [self.encode(words) for words in sentences]
        scores: dict[int, Doubles] = {}
        with task("Scoring", len(encoded)) as advance:
            for group, pieces, boundaries in token_logprobs(self.network, encoded, self.alphabet.opens_word):
                require_numbers(pieces)
                first = 0
                for index in group:
                    starts = first + np.cumsum([0, *(len(self.spell(word)) for word in sentences[index])])
                    first = starts[-1] + 1
                    ending = np.diff(boundaries[starts], append=0.0)
                    scores[index] = np.add.reduceat(pieces[:first], starts) + ending
                advance(len(group))
        return [scores[index] for index in range(len(encoded))]

    def sample(
        self,
        n: int,
        *,
        seed: int | None = None,
        temperature: float = 1.0,
        prompt: str = "",
        max_words: int = MAX_GENERATED_WORDS,
    ) -> Iterator[str]:
        words = self.tokenize(prompt)
        for drawn in self.sampler(words, np.random.default_rng(seed), temperature, max_words).sentences(n):
            yield " ".join([*words, *self.read_out(drawn[:-1, 0].tolist()).split()])

    def sampler(
        self, words: Sequence[str], random: np.random.Generator, temperature: float, max_words: int
    ) -> Sampler:
        if not temperature > 0:
            raise InputError("the temperature must be above zero")
        prefix = self.encode(words)[:-1]
        room = self.max_tokens + 1 - len(prefix)
        return Sampler(self.network, self.alphabet, prefix, random, temperature, max_words, room)

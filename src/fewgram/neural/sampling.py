"""Sampling many sentences from a network at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fewgram.arrays import Ints, Longs
from fewgram.neural.batches import Tokens
from fewgram.neural.networks import Network, require_numbers

_LOGITS_IN_A_BATCH = 32_000_000
_SENTENCES_IN_A_BATCH = 2048
_TOKENS_REMEMBERED = 16_000
"""A transformer's memory grows with every token of every sentence that is under way."""


class Alphabet(NamedTuple):
    """What a network's tokens are."""

    start: int
    end: int
    opens_word: Tensor
    """For each token, whether it begins a word or is the end."""
    speakable: Tensor
    """The tokens that a sample may hold, and the end."""


class Sampler:
    """Goes on from `prefix` by at most `max_words` and `max_tokens`. A sentence has at least one word."""

    def __init__(
        self,
        network: Network,
        alphabet: Alphabet,
        prefix: Tokens,
        random: np.random.Generator,
        temperature: float,
        max_words: int,
        max_tokens: int,
    ) -> None:
        self._network, self._prefix, self._random = network, prefix, random
        self._temperature = min(max(temperature, 1e-6), 1e6)
        self._max_words, self._max_tokens, self._end = max_words, max_tokens, alphabet.end
        speakable = alphabet.speakable
        self._speakable: Ints = speakable.numpy().astype(np.int32)
        self._opens_word = alphabet.opens_word.numpy()
        may_begin = alphabet.opens_word[speakable] & ((speakable != alphabet.end) | (len(prefix) > 1))
        self._weight, self._bias = (part.detach()[speakable] for part in network.head())
        self._first_bias = self._bias.masked_fill(~may_begin.to(network.device), -torch.inf)

    def sentences(self, count: int, draws: int = 1) -> Iterator[Ints]:
        """Each as `[position, draw]`. Its tokens are the first draws, but for the one that ended it."""
        size = max(1, min(count, _SENTENCES_IN_A_BATCH, _LOGITS_IN_A_BATCH // len(self._speakable)))
        # Fresh memory for each step's logits would cost as much as their exponentials.
        logits = self._weight.new_empty(size, len(self._speakable))
        for done in range(0, count, size):
            drawn: list[list[Ints]] = [[] for _ in range(min(size, count - done))]
            going = np.arange(len(drawn))
            while len(going):
                going = self._extend(drawn, going, draws, logits)
            yield from map(np.stack, drawn)

    @torch.inference_mode()
    def _extend(self, drawn: list[list[Ints]], going: Longs, draws: int, logits: Tensor) -> Longs:
        """Finish those of the sentences `going` that fit into memory, and return the others.

        Sentences that are the same so far share one row of the network, and finished ones leave it.
        """
        position = len(drawn[going[0]])
        alike = np.array([len(drawn[sentence]) == position for sentence in going])
        waiting: Longs = going[~alike]
        going = going[alike]
        so_far = np.array([[*self._prefix, *(tokens[0] for tokens in drawn[sentence])] for sentence in going])
        words = self._opens_word[so_far[:, len(self._prefix) :]].sum(1)
        inputs, rows = np.unique(so_far, axis=0, return_inverse=True)
        network, memory, parents = self._network, None, None
        while len(going):
            if len(inputs) * (len(self._prefix) + position) > _TOKENS_REMEMBERED:
                room = max(1, _TOKENS_REMEMBERED // (len(self._prefix) + position) // 2)
                fits = rows < room
                waiting = np.concatenate([going[~fits], waiting])
                going, rows, words, inputs = going[fits], rows[fits], words[fits], inputs[:room]
            if parents is not None:
                memory = network.select(memory, torch.from_numpy(parents[: len(inputs)]).to(network.device))
            hidden, memory = network(torch.from_numpy(inputs).to(network.device), memory)
            bias = self._bias if position else self._first_bias
            torch.addmm(bias, hidden[:, -1], self._weight.T, out=logits[: len(inputs)])
            tokens = self._draw(logits[: len(inputs)], rows, draws)
            for sentence, its_draws in zip(going.tolist(), tokens, strict=True):
                drawn[sentence].append(its_draws)
            chosen, position = tokens[:, 0], position + 1
            words = words + self._opens_word[chosen]
            goes_on = (chosen != self._end) & (words <= self._max_words) & (position <= self._max_tokens)
            going, words = going[goes_on], words[goes_on]
            branches, rows = np.unique(np.stack([rows, chosen], 1)[goes_on], axis=0, return_inverse=True)
            parents, inputs = branches[:, 0], branches[:, 1:]
        return waiting

    def _draw(self, logits: Tensor, rows: Longs, draws: int) -> Ints:
        """Tokens for each of `rows`, at evenly spaced points. `torch.multinomial` is far slower."""
        logits.sub_(logits.amax(1, keepdim=True)).div_(self._temperature)
        cumulative = logits.exp_().cumsum_(1).cpu().numpy()
        require_numbers(cumulative[:, -1])
        shares = 1 - (self._random.random((len(rows), 1)) + np.arange(draws) / draws) % 1
        points = shares.astype(np.float32) * cumulative[rows, -1:]
        columns = [cumulative[row].searchsorted(at) for row, at in zip(rows, points, strict=True)]
        return self._speakable.take(columns)

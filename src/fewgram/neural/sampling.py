"""Sampling many sentences from a network at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fewgram.neural.batches import Tokens
from fewgram.neural.networks import Network

_LOGITS_IN_A_BATCH = 32_000_000
_SENTENCES_IN_A_BATCH = 2048


class Alphabet(NamedTuple):
    """What a network's tokens are."""

    start: int
    end: int
    opens_word: Tensor
    """For each token, whether it begins a word or is the end."""
    speakable: Tensor
    """The tokens that a sample may hold, and the end."""


class _Head(NamedTuple):
    """The output layer, cut down to the speakable tokens."""

    weight: Tensor
    bias: Tensor
    first_bias: Tensor


def sample_tokens(
    network: Network,
    alphabet: Alphabet,
    prefix: Tokens,
    count: int,
    random: np.random.Generator,
    temperature: float,
    max_words: int,
    max_tokens: int,
) -> Iterator[Tokens]:
    """`count` ways to go on from `prefix`, without their end tokens. A sentence has at least one word."""
    speakable = alphabet.speakable
    may_begin = alphabet.opens_word[speakable] & ((speakable != alphabet.end) | (len(prefix) > 1))
    weight, bias = (part.detach()[speakable] / temperature for part in network.head())
    head = _Head(weight, bias, bias.masked_fill(~may_begin.to(bias.device), -torch.inf))
    batch = min(_SENTENCES_IN_A_BATCH, _LOGITS_IN_A_BATCH // len(speakable))
    for done in range(0, count, batch):
        yield from _sample_batch(
            network, alphabet, head, prefix, min(batch, count - done), random, max_words, max_tokens
        )


@torch.inference_mode()
def _sample_batch(
    network: Network,
    alphabet: Alphabet,
    head: _Head,
    prefix: Tokens,
    count: int,
    random: np.random.Generator,
    max_words: int,
    max_tokens: int,
) -> list[list[int]]:
    """Sentences that are the same so far share one row of the network, and finished ones leave it."""
    sentences: list[list[int]] = [[] for _ in range(count)]
    going, rows, words = np.arange(count), np.zeros(count, np.int64), np.zeros(count, np.int64)
    inputs, memory = torch.tensor([prefix]), None
    for position in range(max_tokens):
        hidden, memory = network(inputs.to(network.device), memory)
        logits = torch.addmm(head.bias if position else head.first_bias, hidden[:, -1], head.weight.T)
        tokens = alphabet.speakable.numpy()[_draw(logits, rows, random)]
        words[going] += alphabet.opens_word.numpy()[tokens]
        goes_on = (tokens != alphabet.end) & (words[going] <= max_words)
        going, rows, tokens = going[goes_on], rows[goes_on], tokens[goes_on]
        if not len(going):
            break
        for sentence, token in zip(going.tolist(), tokens.tolist(), strict=True):
            sentences[sentence].append(token)
        branches, rows = np.unique(np.stack([rows, tokens], 1), axis=0, return_inverse=True)
        memory = network.select(memory, torch.from_numpy(branches[:, 0]).to(network.device))
        inputs = torch.from_numpy(branches[:, 1:])
    return sentences


def _draw(logits: Tensor, rows: np.ndarray, random: np.random.Generator) -> list[int]:
    """A column of `logits` for each of `rows`. `torch.multinomial` draws a number for every column."""
    cumulative = logits.softmax(1).cumsum_(1).cpu().numpy()
    points = (1 - random.random(len(rows), np.float32)) * cumulative[rows, -1]
    return [cumulative[row].searchsorted(point) for row, point in zip(rows, points, strict=True)]

"""Sentences of tokens in padded batches."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from fewgram.neural.networks import Network

Tokens = Sequence[int]
"""A sentence, from its start token to its end token."""

Batch = list[list[Tokens]]
"""The sentences of one training step, in groups that are padded to one length."""

PADDING = -1


def by_length(
    sentences: Sequence[Tokens], budget: int, random: np.random.Generator | None = None
) -> list[list[int]]:
    """Group the sentences' indices by length, with about `budget` padded tokens in a group.

    With `random`, the groups and their order differ from call to call.
    """
    lengths = [len(sentence) - 1 for sentence in sentences]
    keys = random.uniform(1, 1.3, len(lengths)) * lengths if random else lengths
    groups: list[list[int]] = []
    longest = 0
    for index in np.argsort(keys, kind="stable").tolist():
        longest = max(longest, lengths[index])
        if not groups or (len(groups[-1]) + 1) * longest > budget:
            groups.append([])
        groups[-1].append(index)
    if random:
        random.shuffle(groups)
    return groups


def even_batches(sentences: Sequence[Tokens], budget: int, random: np.random.Generator) -> list[Batch]:
    """An epoch of batches that each hold sentences of about one length."""
    return [[[sentences[index] for index in group]] for group in by_length(sentences, budget, random)]


def mixed_batches(sentences: Sequence[Tokens], budget: int, random: np.random.Generator) -> list[Batch]:
    """An epoch of batches that each hold sentences of all lengths, dealt out like cards."""
    ordered = [
        sentences[index]
        for index in np.lexsort((random.random(len(sentences)), np.array([*map(len, sentences)])))
    ]
    steps = min(len(ordered), -(-sum(len(sentence) - 1 for sentence in ordered) // budget))
    hands = [ordered[first::steps] for first in random.permutation(steps)]
    return [[[hand[index] for index in group] for group in by_length(hand, budget // 2)] for hand in hands]


def padded(sentences: Sequence[Tokens], device: torch.device) -> Tensor:
    longest = max(map(len, sentences))
    rows = [[*sentence, *[PADDING] * (longest - len(sentence))] for sentence in sentences]
    return torch.from_numpy(np.array(rows, np.int64)).to(device)


def predictions(network: Network, batch: Tensor) -> tuple[Tensor, Tensor]:
    """The hidden vector before each token of a padded batch, and that token, sentence by sentence."""
    hidden, _ = network(batch[:, :-1].clamp(min=0))
    targets = batch[:, 1:]
    return hidden[targets != PADDING], targets[targets != PADDING]

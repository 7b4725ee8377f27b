"""The small networks. Each turns tokens into hidden vectors, which a tied embedding scores."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fewgram.arrays import Doubles, Floats
from fewgram.errors import InputError
from fewgram.text.vocabulary import START

Memory = Any
"""What a network keeps of the tokens that it has read, one row for each sentence."""

HEAD_WIDTH = 32


class Network(nn.Module, ABC):
    """What training, scoring and sampling need of any network."""

    reads_trees = False

    @abstractmethod
    def forward(self, tokens: Tensor, memory: Memory = None) -> tuple[Tensor, Memory]:
        """Read `tokens[sentence, position]` after `memory`; give the hidden vector after each."""

    @abstractmethod
    def head(self) -> tuple[Tensor, Tensor]:
        """The weight and bias that turn a hidden vector into a logit for each token."""

    def read_tree(self, tokens: Tensor, ancestors: Tensor) -> Tensor:
        """The hidden vector after each token, which follows the others that its row of `ancestors` marks."""
        raise NotImplementedError

    def select(self, memory: Memory, rows: Tensor) -> Memory:
        """The memory of the sentences `rows`, which may repeat. `memory` is used up."""
        return [part[rows] for part in memory]

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device


class WordNetwork(Network):
    """A network whose input and output share one vector for each word."""

    default_layers: ClassVar[int] = 1
    learning_rate: ClassVar[float] = 4e-3

    def __init__(self, words: int, width: int, layers: int) -> None:
        super().__init__()
        self.width, self.layers, self.dropout = width, layers, 0.0
        self.embedding = nn.Parameter(torch.empty(words, width))
        # Without storage, drawing numbers would only import PyTorch's compiler, which takes seconds.
        if not self.embedding.is_meta:
            self.embedding.data.normal_().mul_(0.05)
        self.bias = nn.Parameter(torch.zeros(words))

    def forward(self, tokens: Tensor, memory: Memory = None) -> tuple[Tensor, Memory]:
        vectors = functional.embedding(tokens, self.embedding)
        # Losing whole words teaches the network to back off to the rest of the context.
        vectors = vectors * self.drop(vectors.new_ones(*tokens.shape, 1), 0.2)
        hidden, memory = self.read(self.drop(vectors), memory)
        return self.drop(hidden), memory

    @abstractmethod
    def read(self, vectors: Tensor, memory: Memory) -> tuple[Tensor, Memory]: ...

    def head(self) -> tuple[Tensor, Tensor]:
        return self.embedding, self.bias.index_fill(0, self.bias.new_tensor([START]).long(), -torch.inf)

    def drop(self, values: Tensor, strength: float = 1.0) -> Tensor:
        if not self.training:
            return values
        # On a CPU this is faster than PyTorch's own dropout.
        kept = 1 - strength * self.dropout
        return values * torch.rand_like(values).lt_(kept).div_(kept)


class FeedForward(WordNetwork):
    """A fixed window of words through a shared projection (Bengio et al. 2003)."""

    WINDOW = 3

    def __init__(self, words: int, width: int, layers: int) -> None:
        super().__init__(words, width, layers)
        self.hidden = nn.ModuleList(
            nn.Linear(width if layer else self.WINDOW * width, width) for layer in range(layers)
        )

    def read(self, vectors: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        earlier = memory[0] if memory else vectors.new_zeros(len(vectors), self.WINDOW - 1, self.width)
        vectors = torch.cat([earlier, vectors], 1)
        hidden = vectors.unfold(1, self.WINDOW, 1).flatten(2)
        for layer in self.hidden:
            hidden = layer(hidden).tanh()
        return hidden, [vectors[:, 1 - self.WINDOW :]]


class Recurrent(WordNetwork):
    """Elman's simple recurrent network."""

    cell: ClassVar[type[nn.RNN | nn.LSTM]] = nn.RNN

    def __init__(self, words: int, width: int, layers: int) -> None:
        super().__init__(words, width, layers)
        self.recurrence = self.cell(width, width, layers, batch_first=True)

    def read(self, vectors: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        if self.training:
            # Dropping recurrent weights limits what is memorised along a sentence (Merity et al. 2018).
            weights = self.recurrence.named_parameters()
            dropped = {name: self.drop(weight) for name, weight in weights if name.startswith("weight_hh")}
            hidden, memory = torch.func.functional_call(self.recurrence, dropped, (vectors, memory))
        else:
            hidden, memory = self.recurrence(vectors, memory)
        return hidden, memory

    def select(self, memory: Memory, rows: Tensor) -> Memory:
        return memory[:, rows]


class Lstm(Recurrent):
    cell = nn.LSTM
    learning_rate = 1e-2

    def select(self, memory: Memory, rows: Tensor) -> Memory:
        return tuple(part[:, rows] for part in memory)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def attend(self, hidden: Tensor, past: Tensor | None) -> tuple[Tensor, Tensor]:
        """The attention's output, and all keys and values as `[sentence, 2, head, position, :]`."""
        projected = self.project(hidden).unflatten(2, (3, -1, HEAD_WIDTH)).permute(0, 2, 3, 1, 4)
        query, seen = projected[:, 0], projected[:, 1:]
        if past is not None:
            seen = torch.cat([past, seen], 3)
        # Each head prefers near words by its own slope (ALiBi), so no position has to be learnt.
        _, heads, queries, _ = query.shape
        positions = torch.arange(seen.shape[3], device=hidden.device)
        distance = positions[-queries:, None] - positions
        slopes = torch.logspace(1, -5, heads, base=2, device=hidden.device)
        bias = (-slopes[:, None, None] * distance).masked_fill(distance < 0, -torch.inf)
        mixed = functional.scaled_dot_product_attention(query, seen[:, 0], seen[:, 1], bias)
        return self.merge(mixed.transpose(1, 2).flatten(2)), seen


class Transformer(WordNetwork):
    """A causal transformer with normalisation before each step."""

    default_layers = 2

    def __init__(self, words: int, width: int, layers: int) -> None:
        super().__init__(words, width, layers)
        self.blocks: Any = nn.ModuleList(_Block(width) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def read(self, vectors: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        hidden, kept = vectors * self.width**0.5, []
        for block, past in zip(self.blocks, memory or [None] * self.layers, strict=True):
            attended, seen = block.attend(hidden, past)
            hidden = hidden + self.drop(attended, 0.5)
            hidden = hidden + self.drop(block.feed_forward(hidden), 0.5)
            kept.append(seen)
        return self.norm(hidden) * 0.5, kept


ARCHITECTURES: dict[str, type[WordNetwork]] = {
    "ffnn": FeedForward,
    "rnn": Recurrent,
    "lstm": Lstm,
    "transformer": Transformer,
}


def require_numbers(scores: Floats | Doubles) -> None:
    if np.isnan(scores).any():
        raise InputError(
            "the network's scores are not numbers, so its file is damaged. Copy or train it again"
        )


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")

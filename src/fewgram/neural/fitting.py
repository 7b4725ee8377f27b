"""The one training loop: AdamW, a running average of the weights, and early stopping."""

import copy
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fewgram.errors import InputError
from fewgram.neural.batches import (
    Batch,
    Tokens,
    even_batches,
    mixed_batches,
    padded,
    predictions,
)
from fewgram.neural.checkpoint import Checkpoint, Standing
from fewgram.neural.networks import Network
from fewgram.neural.reading import token_logprobs
from fewgram.progress import task
from fewgram.text.vocabulary import UNKNOWN

logger = logging.getLogger(__name__)

_STEPS_IN_A_ROUND = 200
_WARM_UP_STEPS = 10
_AVERAGE_SHARPNESS = 6
"""The average rests on about the last sixth of the steps so far."""
_LEAST_GAIN = 0.002
"""In nats a token; a round that gains less counts towards stopping."""
_SOFTMAX_SAMPLE = 3000


@dataclass(frozen=True)
class Recipe:
    learning_rate: float
    weight_decay: float
    batch_tokens: int
    patience: int
    """How many rounds may pass without a gain."""
    max_epochs: int
    seed: int
    mixes_lengths: bool = False
    """Batches of one length are cheaper, but a short run takes its idea of length from the last few."""


@dataclass(frozen=True)
class Lessons:
    """The text, as tokens."""

    training: Sequence[Tokens]
    dev: Sequence[Tokens]
    """Decides when to stop."""
    held_out: Sequence[Tokens]
    """The part of the text that was set aside as `dev`, to be learnt last."""
    rare: Sequence[int] | None
    """Words that stand in for `<unk>` half of the time. None if the tokens are pieces of words."""


def fit(network: Network, lessons: Lessons, recipe: Recipe, checkpoint: Checkpoint) -> None:
    """Train `network` in place, in rounds of at most an epoch. An interrupt loses only the last round."""
    learner = _Learner(network, lessons, recipe)
    epoch_steps = len(_epoch(lessons.training, recipe, 0))
    standing = checkpoint.restore(learner.tensors())
    if standing:
        logger.info("Resuming from %s, after epoch %.1f.", checkpoint.path, standing.step / epoch_steps)
    else:
        standing = Standing(0, 0, _mean_loss(network, lessons.dev), 0)
    batches = islice(_batches(lessons.training, recipe), standing.step, None)
    last_step = recipe.max_epochs * epoch_steps
    while standing.idle_rounds < recipe.patience and standing.step < last_step:
        steps = min(epoch_steps, _STEPS_IN_A_ROUND, last_step - standing.step)
        learner.learn(list(islice(batches, steps)), standing.step)
        step, loss = standing.step + steps, _mean_loss(learner.average, lessons.dev)
        idle_rounds = 0 if loss < standing.best_loss - _LEAST_GAIN else standing.idle_rounds + 1
        if loss < standing.best_loss:
            _copy(_trained(learner.average), learner.best)
            standing = Standing(step, step, loss, idle_rounds)
        else:
            standing = standing._replace(step=step, idle_rounds=idle_rounds)
        checkpoint.save(standing, learner.tensors())
        logger.info("Epoch %.1f: held-out perplexity %.1f a token.", step / epoch_steps, math.exp(loss))
    _copy(learner.best, learner.weights)
    if lessons.held_out:
        _learn_held_out(learner, lessons, recipe, standing.best_step / epoch_steps, standing.best_step)
    network.eval()


def _learn_held_out(learner: "_Learner", lessons: Lessons, recipe: Recipe, epochs: float, step: int) -> None:
    """With little text none can be spared, so the held-out sentences catch up among some of the others."""
    others = np.random.default_rng(recipe.seed).permutation(len(lessons.training))
    review = [lessons.training[index] for index in others[: 9 * len(lessons.held_out)]]
    sentences = [*lessons.held_out, *lessons.held_out, *review]
    steps = max(1, round(epochs / 4)) * len(_epoch(sentences, recipe, 0))
    _copy(learner.best, _trained(learner.average))
    learner.learn(list(islice(_batches(sentences, recipe), steps)), step)
    _copy(_trained(learner.average), learner.weights)


class _Learner:
    def __init__(self, network: Network, lessons: Lessons, recipe: Recipe) -> None:
        self.network, self.recipe = network, recipe
        self.weights = _trained(network)
        self.average = copy.deepcopy(network).eval()
        self.best = [weight.detach().clone() for weight in self.weights]
        matrices = {"params": [w for w in self.weights if w.ndim > 1], "weight_decay": recipe.weight_decay}
        vectors = {"params": [w for w in self.weights if w.ndim <= 1], "weight_decay": 0.0}
        self.optimizer = torch.optim.AdamW([matrices, vectors], lr=0.0, betas=(0.9, 0.99), fused=True)
        # A step of no size makes the optimiser's state, so that a checkpoint has somewhere to go.
        for weight in self.weights:
            weight.grad = torch.zeros_like(weight)
        self.optimizer.step()
        self.rare, self.chances = None, None
        if lessons.rare is not None:
            self.rare = torch.tensor(lessons.rare, dtype=torch.long, device=network.device)
            self.chances = _softmax_chances(lessons.training, len(network.head()[0])).to(network.device)

    def tensors(self) -> list[Tensor]:
        """All that changes during training."""
        moments = [tensor for weight in self.weights for tensor in self.optimizer.state[weight].values()]
        return [*self.weights, *_trained(self.average), *self.best, *moments]

    def learn(self, batches: list[Batch], steps_before: int) -> None:
        torch.manual_seed(int(np.random.default_rng([self.recipe.seed, steps_before]).integers(1 << 62)))
        self.network.train()
        averages = _trained(self.average)
        with task("Training", len(batches)) as advance:
            for step, batch in enumerate(batches, steps_before + 1):
                for group in self.optimizer.param_groups:
                    group["lr"] = self.recipe.learning_rate * min(1, step / _WARM_UP_STEPS)
                self.optimizer.zero_grad()
                (self._loss(batch) / self.recipe.batch_tokens).backward()
                torch.nn.utils.clip_grad_norm_(self.weights, 1.0)
                self.optimizer.step()
                for average, weight in zip(averages, self.weights, strict=True):
                    average.data.lerp_(weight.data, _AVERAGE_SHARPNESS / (step + _AVERAGE_SHARPNESS - 1))
                advance(1)

    def _tokens(self, sentences: list[Tokens]) -> Tensor:
        tokens = padded(sentences, self.network.device)
        if self.rare is None:
            return tokens
        hide = torch.isin(tokens, self.rare) & (torch.rand(tokens.shape, device=tokens.device) < 0.5)
        return tokens.masked_fill(hide, UNKNOWN)

    def _loss(self, batch: Batch) -> Tensor:
        parts = [predictions(self.network, self._tokens(sentences)) for sentences in batch]
        hidden, targets = (torch.cat(column) for column in zip(*parts, strict=True))
        weight, bias = self.network.head()
        if self.chances is not None and len(weight) > _SOFTMAX_SAMPLE:
            # A sample of the words, each weighted by one over its chance, estimates the softmax's sum.
            chances = self.chances.index_fill(0, targets, 1.0)
            drawn = (torch.rand_like(chances) < chances).nonzero()[:, 0]
            weight, bias = functional.embedding(drawn, weight), bias[drawn] - chances[drawn].log()
            targets = torch.searchsorted(drawn, targets)
        return functional.cross_entropy(torch.addmm(bias, hidden, weight.T), targets, reduction="sum")


def _softmax_chances(sentences: Sequence[Tokens], words: int) -> Tensor:
    """The chance that each word takes part in a step's softmax."""
    counts = np.bincount(np.fromiter(chain.from_iterable(sentences), np.int64), minlength=words)
    shares = np.sqrt(counts + 1.0, dtype=np.float32)
    return torch.from_numpy(np.minimum(1, _SOFTMAX_SAMPLE * shares / shares.sum()))


def _batches(sentences: Sequence[Tokens], recipe: Recipe) -> Iterator[Batch]:
    return chain.from_iterable(_epoch(sentences, recipe, epoch) for epoch in count())


def _epoch(sentences: Sequence[Tokens], recipe: Recipe, epoch: int) -> list[Batch]:
    random = np.random.default_rng([recipe.seed, epoch])
    return (mixed_batches if recipe.mixes_lengths else even_batches)(sentences, recipe.batch_tokens, random)


def _mean_loss(network: Network, sentences: Sequence[Tokens]) -> float:
    loss = -float(np.concatenate([own for _, own, _ in token_logprobs(network, sentences)]).mean())
    if not loss < 100:
        raise InputError("training diverged. Choose a lower learning rate")
    return loss


def _trained(network: Network) -> list[Tensor]:
    return [weight for weight in network.parameters() if weight.requires_grad]


def _copy(sources: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.data.copy_(source.data)

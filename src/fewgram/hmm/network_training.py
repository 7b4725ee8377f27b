"""Training a network on frames that are labelled with their states."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Floats, Ints
from fewgram.errors import InputError
from fewgram.hmm.emissions import as_frames, check_finite
from fewgram.hmm.network import STRIDE, Network, NeuralEmissions
from fewgram.hmm.probabilities import Seed
from fewgram.progress import task

# Last, as importing the network has checked that PyTorch is installed.
import torch  # isort: skip

_logger = logging.getLogger(__name__)
_ROWS, _ROW_FRAMES = 6, 96 * STRIDE
_FEWEST_STEPS_AN_EPOCH = 30
_LEARNING_RATE, _WEIGHT_DECAY, _WARM_UP_STEPS = 3e-3, 0.1, 60
_PATIENCE = 6
_PRIOR_FRAMES = 10


class Example(NamedTuple):
    frames: Floats
    states: Ints


class Epoch(NamedTuple):
    """Mean log posteriors of the right states."""

    training: float
    held_out: float | None


Augment = Callable[[Floats, Ints, np.random.Generator], tuple[Floats, Ints]]


def train_network(
    examples: Sequence[tuple[Floats, Ints]],
    states: int,
    *,
    held_out: Sequence[tuple[Floats, Ints]] = (),
    augment: Augment | None = None,
    epochs: int = 24,
    width: int = 192,
    seed: Seed = 0,
) -> tuple[NeuralEmissions, list[Epoch]]:
    """Learn from sequences of frames with their states. Returns the learning curve too.

    The rate stays high for half the `epochs`, or until `held_out` stops improving. It then falls
    to zero over as many again, in which the held-out sequences are learned too.
    """
    training, development = _checked(examples, states), _checked(held_out, states)
    if not sum(len(example.states) for example in training) or epochs < 1:
        raise InputError("training a network needs some frames, and at least one epoch")
    random = np.random.default_rng(seed)
    with torch.random.fork_rng(devices=[]), task("Training the network", epochs) as advance:
        torch.manual_seed(int(random.integers(1 << 31)))
        emissions = NeuralEmissions(Network(training[0].frames.shape[1], states, width), np.zeros(states))
        optimizer = torch.optim.AdamW(emissions.network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
        curve: list[Epoch] = []

        def run_epoch(
            data: list[Example], first_rate: float, last_rate: float, watched: list[Example]
        ) -> None:
            batches = list(_batches(data, augment, random))
            # The priors are those of the frames as the network sees them, after augmentation.
            counts = _PRIOR_FRAMES + sum(np.bincount(seen.ravel(), minlength=states) for _, seen in batches)
            emissions.log_priors = np.log(counts / np.sum(counts))
            rates = np.linspace(first_rate, last_rate, len(batches), endpoint=False)
            if not curve:
                rates *= np.minimum(1, np.arange(1, len(rates) + 1) / _WARM_UP_STEPS)
            emissions.network.train()
            losses = []
            for batch, rate in zip(batches, rates, strict=True):
                losses.append(_step(emissions.network, optimizer, batch, _LEARNING_RATE * rate))
                advance(1 / len(batches))
            emissions.network.eval()
            curve.append(
                Epoch(-float(np.mean(losses)), _mean_log_posterior(emissions, watched) if watched else None)
            )
            tested = f", held out {curve[-1].held_out:.3f}" if watched else ""
            _logger.info(f"Network, epoch {len(curve)}: training {curve[-1].training:.3f}{tested}")

        while len(curve) < epochs // 2 and not _has_stalled(curve):
            run_epoch(training, 1, 1, development)
        falling = len(curve) + epochs % 2
        for left in range(falling, 0, -1):
            run_epoch(training + development, left / falling, (left - 1) / falling, [])
    return emissions, curve


def _checked(pairs: Sequence[tuple[Floats, Ints]], states: int) -> list[Example]:
    examples = [Example(as_frames(frames), np.asarray(labels)) for frames, labels in pairs if len(frames)]
    for frames, labels in examples:
        check_finite(frames)
        if labels.shape != (len(frames),) or not 0 <= labels.min() <= labels.max() < states:
            raise InputError(f"each frame needs one state, from 0 to {states - 1}")
    return examples


def _has_stalled(curve: list[Epoch]) -> bool:
    scores = [epoch.held_out for epoch in curve if epoch.held_out is not None]
    return len(scores) > _PATIENCE and max(scores[-_PATIENCE:]) < max(scores)


def _batches(
    examples: list[Example], augment: Augment | None, random: np.random.Generator
) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """The examples end to end in a new order, cut into rows. A small set is gone through several times."""
    chosen, total = list[Example](), 0
    while total < _FEWEST_STEPS_AN_EPOCH * _ROWS * _ROW_FRAMES:
        for index in random.permutation(len(examples)):
            own = examples[index]
            chosen.append(Example(*augment(own.frames, own.states, random)) if augment else own)
            total += len(chosen[-1].states)
    rows = total // _ROW_FRAMES
    frames, states = (np.concatenate(arrays)[: rows * _ROW_FRAMES] for arrays in zip(*chosen, strict=True))
    inputs = torch.as_tensor(frames, dtype=torch.float32).view(rows, _ROW_FRAMES, -1)
    targets = torch.as_tensor(states, dtype=torch.int64).view(rows, _ROW_FRAMES)
    for batch in torch.randperm(rows)[: rows - rows % _ROWS].split(_ROWS):
        yield inputs[batch], targets[batch]


def _step(
    network: Network, optimizer: torch.optim.Optimizer, batch: tuple[torch.Tensor, torch.Tensor], rate: float
) -> float:
    frames, states = batch
    optimizer.param_groups[0]["lr"] = rate
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy(network(frames).flatten(0, 1), states.flatten())
    loss.backward()
    optimizer.step()
    return loss.item()


def _mean_log_posterior(emissions: NeuralEmissions, examples: list[Example]) -> float:
    frames, states = map(np.concatenate, zip(*examples, strict=True))
    return float(emissions.log_posteriors(frames)[np.arange(len(states)), states].mean())

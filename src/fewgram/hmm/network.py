"""Emissions from a neural network: its posteriors, divided by the states' priors."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fewgram.arrays import Doubles
from fewgram.errors import InputError, require_extra
from fewgram.hmm.emissions import as_frames, check_finite
from fewgram.modelfile import Stored

require_extra("neural", "torch")

import torch  # noqa: E402
from torch import nn  # noqa: E402

STRIDE = 3
_DILATIONS = (1, 1, 1, 2, 2, 3, 3)
_DROPOUT = 0.05
_BLOCK_FRAMES = 2000 * STRIDE
_REACH = (2 + sum(_DILATIONS)) * STRIDE


class Network(nn.Module):
    """A residual time-delay network. It takes one step for each three frames, and scores all three."""

    def __init__(self, features: int, states: int, width: int) -> None:
        super().__init__()
        self.features, self.states, self.width = features, states, width
        self.standardize = nn.BatchNorm1d(features, affine=False)
        self.stem = nn.Sequential(
            nn.Conv1d(features, width, 3 * STRIDE, STRIDE, padding=STRIDE, bias=False),
            nn.BatchNorm1d(width),
            nn.ReLU(),
        )
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(width, width, 3, padding=dilation, dilation=dilation, bias=False),
                nn.BatchNorm1d(width),
                nn.ReLU(inplace=True),
                nn.Dropout1d(_DROPOUT),
            )
            for dilation in _DILATIONS
        )
        self.head = nn.Linear(width, STRIDE * states)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        """From batch by frames by features to batch by frames by states."""
        batch, length, _ = frames.shape
        padded = nn.functional.pad(
            self.standardize(frames.transpose(1, 2).contiguous()), (0, -length % STRIDE)
        )
        hidden = self.stem(padded)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        logits: torch.Tensor = self.head(hidden.transpose(1, 2) / len(self.blocks) ** 0.5)
        return logits.reshape(batch, -1, self.states)[:, :length]


class NeuralEmissions:
    """Its scores are log likelihoods up to a constant for each frame, which no path's rank depends on."""

    def __init__(self, network: Network, log_priors: Doubles) -> None:
        self.network, self.log_priors = network.eval(), log_priors

    def __len__(self) -> int:
        return self.network.states

    def log_posteriors(self, observations: ArrayLike) -> Doubles:
        frames = as_frames(observations, self.network.features)
        check_finite(frames)
        posteriors = np.empty((len(frames), len(self)))
        for first in range(0, len(frames), _BLOCK_FRAMES):
            margin = min(first, _REACH)
            block = torch.tensor(
                frames[None, first - margin : first + _BLOCK_FRAMES + _REACH], dtype=torch.float32
            )
            with torch.inference_mode():
                logits = self.network(block)[0, margin : margin + _BLOCK_FRAMES]
                posteriors[first : first + _BLOCK_FRAMES] = logits.log_softmax(-1).numpy()
        return posteriors

    def scores(self, observations: ArrayLike) -> Doubles:
        return self.log_posteriors(observations) - self.log_priors

    def to_stored(self) -> Stored:
        weights = {name: tensor.numpy() for name, tensor in self.network.state_dict().items()}
        return Stored("network", arrays={"log_priors": self.log_priors, **weights})

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        weights = {name: torch.tensor(array) for name, array in stored.arrays.items()}
        log_priors = weights.pop("log_priors").double().numpy()
        width, features, _ = weights["stem.0.weight"].shape
        sized = weights["blocks.0.0.weight"].shape == (width, width, 3) and log_priors.ndim == 1
        if not sized or weights["head.weight"].shape != (STRIDE * len(log_priors), width):
            raise ValueError("the network's layers do not fit together")
        network = Network(features, len(log_priors), width)
        try:
            network.load_state_dict(weights)
        except RuntimeError as error:
            raise ValueError("the network's layers do not fit together") from error
        if not all(np.isfinite(array).all() for array in stored.arrays.values()):
            raise InputError("is damaged: some of the network's weights are not numbers")
        return cls(network, log_priors)

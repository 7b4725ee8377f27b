"""The file from which interrupted training goes on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from fewgram.errors import InputError
from fewgram.modelfile import Stored, open_model, write_model

_MOST_STEPS = 1 << 31


class Standing(NamedTuple):
    """How far training has come."""

    step: int
    best_step: int
    best_loss: float
    idle_rounds: int


@dataclass(frozen=True)
class Checkpoint:
    path: Path | None
    """None keeps nothing."""
    run: str
    """A digest of the text and the settings."""

    def save(self, standing: Standing, tensors: Sequence[Tensor]) -> None:
        if self.path:
            arrays = {str(index): tensor.numpy(force=True) for index, tensor in enumerate(tensors)}
            write_model(Stored("checkpoint", {"run": self.run, "standing": standing}, arrays), self.path)

    def restore(self, tensors: Sequence[Tensor]) -> Standing | None:
        """Fill `tensors` with what was saved, if anything was."""
        if not self.path or not self.path.exists():
            return None
        with open_model(self.path) as stored:
            if stored.settings.get("run") != self.run:
                raise InputError(
                    "is left from training with other text or settings. "
                    "Repeat that command to resume it, or delete this file to start anew"
                )
            for index, tensor in enumerate(tensors):
                tensor.data.copy_(torch.from_numpy(stored.arrays[str(index)].reshape(tensor.shape)))
            step, best_step, best_loss, idle_rounds = stored.settings["standing"]
            if not 0 <= best_step <= step <= _MOST_STEPS:
                raise ValueError("its steps are out of range")
            return Standing(int(step), int(best_step), float(best_loss), int(idle_rounds))

    def remove(self) -> None:
        if self.path:
            self.path.unlink(missing_ok=True)

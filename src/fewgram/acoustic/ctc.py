"""A CTC acoustic model, whichever library runs its network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fewgram.arrays import Floats
from fewgram.results import Seconds

Network = Callable[[Floats], Floats]

_SHORTEST_INPUT: Seconds = 0.1


@dataclass(frozen=True)
class CtcModel:
    network: Network
    labels: Sequence[str]
    blank: int
    sample_rate: int
    frame_seconds: Seconds
    languages: frozenset[str] = frozenset()
    pronounce: None = None
    network_on: Callable[[int], Network] | None = None
    """The network on so many threads, where that can be chosen."""

    def scores(self, samples: Floats) -> Floats:
        """Log probabilities, frames by labels. Memory grows with the square of the length."""
        # Networks fail on less than their first layers span.
        missing = max(round(_SHORTEST_INPUT * self.sample_rate) - len(samples), 0)
        return self.network(np.pad(samples.astype(np.float32, copy=False), (0, missing)))

"""What recognition needs from an acoustic model."""

from collections.abc import Callable, Sequence
from typing import Protocol

from fewgram.arrays import Floats
from fewgram.results import Seconds

Pronounce = Callable[[str], Sequence[Sequence[int]]]
"""A lower-case word's pronunciations, each a sequence of labels; none if it cannot be said."""


class AcousticModel(Protocol):
    @property
    def labels(self) -> Sequence[str]:
        """One for each column of the scores."""

    @property
    def blank(self) -> int:
        """The column of CTC's blank, or of an HMM's silence."""

    @property
    def pronounce(self) -> Pronounce | None:
        """None if the labels are CTC's pieces of text. For HMM states, how words are made of them."""

    @property
    def sample_rate(self) -> int: ...

    @property
    def frame_seconds(self) -> Seconds: ...

    @property
    def languages(self) -> frozenset[str]:
        """The codes of the languages that the model speaks; empty if it does not say."""

    def scores(self, samples: Floats) -> Floats:
        """Frames by labels, in the log domain, for mono `samples` at `sample_rate`."""

"""From normalised spectra to scores of the tied states."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fewgram.acoustic.hmm.augmentation import warped
from fewgram.acoustic.hmm.projection import projected
from fewgram.acoustic.hmm.spectra import loud_frames
from fewgram.arrays import Doubles, Floats
from fewgram.hmm.discrete import VectorQuantizer
from fewgram.hmm.emissions import Emissions, Observations
from fewgram.hmm.model import emissions_from_stored
from fewgram.modelfile import Stored
from fewgram.threads import one_blas_thread

# Any warp smooths the spectrum and so raises its likelihood: the unwarped one could never win.
_WARPS = (-1.2, -0.4, 0.4, 1.2)
_WARP_FRAME_STEP, _MOST_WARP_FRAMES = 3, 200


@dataclass(frozen=True, eq=False)
class Scorer:
    emissions: Emissions
    scale: float
    """Frames overlap, so their likelihoods count the same evidence many times. This undoes that."""
    projection: Floats | None = None
    """From cepstra to the emissions' features. A network takes the spectra themselves."""
    quantizer: VectorQuantizer | None = None

    @one_blas_thread()
    def scores(self, spectra: Floats) -> Doubles:
        return self.scale * self.emissions.scores(self._observations(spectra))

    def _observations(self, spectra: Floats) -> Observations:
        """Mixtures get the vocal tract length that they fit best."""
        if self.projection is None:
            return spectra
        if self.quantizer:
            return self.quantizer.encode(projected(spectra, self.projection))
        candidates = [projected(warped(spectra, shift), self.projection) for shift in _WARPS]
        loud = np.flatnonzero(loud_frames(spectra))
        sample = loud[:: max(_WARP_FRAME_STEP, len(loud) // _MOST_WARP_FRAMES)]
        return max(candidates, key=lambda features: self.emissions.scores(features[sample]).max(axis=1).sum())

    def to_stored(self) -> Stored:
        parts = {"emissions": self.emissions.to_stored()}
        if self.quantizer:
            parts["quantizer"] = Stored("quantizer", arrays=vars(self.quantizer))
        arrays = {} if self.projection is None else {"projection": self.projection}
        return Stored("scorer", {"scale": self.scale}, arrays, parts)

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        scale, parts = stored.settings["scale"], stored.parts
        if not 0 < scale <= 1:
            raise ValueError("its scale is out of range")
        quantizer = VectorQuantizer(**parts["quantizer"].arrays) if "quantizer" in parts else None
        return cls(
            emissions_from_stored(parts["emissions"]), scale, stored.arrays.get("projection"), quantizer
        )

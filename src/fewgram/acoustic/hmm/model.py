"""An acoustic model whose labels are the tied states of hidden Markov models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from fewgram.acoustic.hmm.augmentation import warped
from fewgram.acoustic.hmm.lexicon import Lexicon
from fewgram.acoustic.hmm.projection import projected
from fewgram.acoustic.hmm.sentence import sentence_of
from fewgram.acoustic.hmm.spectra import is_steady, loud_frames, normalized
from fewgram.acoustic.hmm.tying import LONGEST_MINIMUM, SILENCE, Tying, contexts_of
from fewgram.arrays import Floats, Ints
from fewgram.audio.features import BANDS, FRAME_SECONDS, log_mel
from fewgram.errors import InputError
from fewgram.files import StrPath
from fewgram.hmm.chain import MarkovChain
from fewgram.hmm.discrete import VectorQuantizer
from fewgram.hmm.emissions import Emissions, Observations
from fewgram.hmm.model import emissions_from_stored
from fewgram.hmm.recursions import forward
from fewgram.modelfile import Stored, open_model, write_model

_KIND = "hmm-acoustic"
_LOWEST_SCORE = -100.0
# Any warp smooths the spectrum and so raises its likelihood: the unwarped one could never win.
_WARPS = (-1.2, -0.4, 0.4, 1.2)
_WARP_FRAME_STEP = 3


@dataclass(frozen=True, eq=False)
class HmmAcousticModel:
    sample_rate: int
    typical_spectrum: Floats
    lexicon: Lexicon
    tying: Tying
    fewest_frames: Ints
    """How long each tied state lasts at least."""
    emissions: Emissions
    scale: float
    """Frames overlap, so their likelihoods count the same evidence many times. This undoes that."""
    words: Sequence[str]
    """Those of the training transcripts."""
    languages: frozenset[str] = frozenset()
    projection: Floats | None = None
    """From cepstra to the emissions' features. A network takes the spectra themselves."""
    quantizer: VectorQuantizer | None = None

    blank = SILENCE
    frame_seconds = FRAME_SECONDS

    @cached_property
    def labels(self) -> list[str]:
        return self.tying.labels

    def pronounce(self, word: str) -> list[tuple[int, ...]]:
        """Sequences of tied states, in which a state is repeated for each frame that it must last."""
        variants = []
        for units in self.lexicon.variants(word):
            if all(unit in self.tying.trees for unit in units):
                states = map(self.tying.state, contexts_of(word, units, self.tying.states_per_unit))
                variants.append(tuple(state for state in states for _ in range(self.fewest_frames[state])))
        return list(dict.fromkeys(variants))

    def scores(self, samples: Floats) -> Floats:
        """Scaled log likelihoods, relative to each frame's best."""
        return self.scores_of_spectra(log_mel(samples, self.sample_rate))

    def scores_of_spectra(self, spectra: Floats) -> Floats:
        if is_steady(spectra):
            scores = np.full((len(spectra), len(self.labels)), _LOWEST_SCORE)
            scores[:, SILENCE] = 0
        else:
            scores = self.emissions.scores(self._observations(normalized(spectra, self.typical_spectrum)))
            scores -= scores.max(axis=1, keepdims=True)
            scores *= self.scale
        return scores.astype(np.float32)

    def _observations(self, spectra: Floats) -> Observations:
        """A network has learnt to allow for the speaker. Mixtures get the warp that they fit best."""
        if self.projection is None:
            return spectra
        if self.quantizer:
            return self.quantizer.encode(projected(spectra, self.projection))
        candidates = [projected(warped(spectra, shift), self.projection) for shift in _WARPS]
        sample = np.flatnonzero(loud_frames(spectra))[::_WARP_FRAME_STEP]
        return max(candidates, key=lambda features: self.emissions.scores(features[sample]).max(axis=1).sum())

    @cached_property
    def _word_models(self) -> list[tuple[MarkovChain, Observations]]:
        return [sentence_of([self.pronounce(word)], SILENCE)[:2] for word in self.words]

    def classify(self, samples: Floats) -> tuple[str, float]:
        """The likeliest of `words` for a recording of one word, and its probability among them."""
        spectra = log_mel(samples, self.sample_rate)
        if is_steady(spectra):
            raise InputError("the recording holds no speech")
        scores = self.scores_of_spectra(spectra).astype(np.float64) / self.scale
        logprobs = np.array([forward(chain, scores, labels) for chain, labels in self._word_models])
        if logprobs.max() == -np.inf:
            raise InputError("the recording is too short for any word")
        return self.words[int(logprobs.argmax())], float(softmax(self.scale * logprobs).max())

    def save(self, path: StrPath) -> None:
        settings = {
            "sample_rate": self.sample_rate,
            "scale": self.scale,
            "trees": self.tying.trees,
            "words": list(self.words),
            "languages": sorted(self.languages),
        }
        parts = {"lexicon": self.lexicon.to_stored(), "emissions": self.emissions.to_stored()}
        if self.quantizer:
            parts["quantizer"] = Stored("quantizer", arrays=vars(self.quantizer))
        arrays: dict[str, NDArray[Any]] = {
            "typical_spectrum": self.typical_spectrum,
            "fewest_frames": self.fewest_frames,
        }
        if self.projection is not None:
            arrays["projection"] = self.projection
        write_model(Stored(_KIND, settings, arrays, parts), path)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        with open_model(path) as stored:
            if stored.kind != _KIND:
                raise InputError(
                    f"holds a model of the kind '{stored.kind}', not one from `fewgram hmm train`"
                )
            settings, parts = stored.settings, stored.parts
            model = cls(
                int(settings["sample_rate"]),
                stored.arrays["typical_spectrum"],
                Lexicon.from_stored(parts["lexicon"]),
                Tying(settings["trees"]),
                stored.arrays["fewest_frames"],
                emissions_from_stored(parts["emissions"]),
                float(settings["scale"]),
                settings["words"],
                frozenset(map(str, settings["languages"])),
                stored.arrays.get("projection"),
                VectorQuantizer(**parts["quantizer"].arrays) if "quantizer" in parts else None,
            )
            model._check()
            return model

    def _check(self) -> None:
        """Try the parts together, so that damage shows now and not in the middle of a job."""
        self.tying.check()
        if self.sample_rate not in (8_000, 16_000) or not 0 < self.scale <= 1:
            raise ValueError("its sample rate or scale is out of range")
        durations = self.fewest_frames
        if (
            durations.shape != (len(self.labels),)
            or not 1 <= durations.min() <= durations.max() <= LONGEST_MINIMUM
        ):
            raise ValueError("its durations are out of range")
        if not self.words or not all(any(self.pronounce(word)) for word in self.words):
            raise ValueError("its words cannot be said")
        trial = self.scores_of_spectra(np.linspace(0, 20, 10 * BANDS, dtype=np.float32).reshape(-1, BANDS))
        if trial.shape != (10, len(self.labels)) or not np.isfinite(trial).all():
            raise ValueError("its emissions do not fit its states")

"""An acoustic model whose labels are the tied states of hidden Markov models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import softmax

from fewgram.acoustic.hmm.lexicon import Lexicon
from fewgram.acoustic.hmm.scorer import Scorer
from fewgram.acoustic.hmm.sentence import Sentence, sentence_of
from fewgram.acoustic.hmm.spectra import is_steady, normalized
from fewgram.acoustic.hmm.tying import LONGEST_MINIMUM, SILENCE, Tying, contexts_of
from fewgram.arrays import Floats, Ints
from fewgram.audio.features import BANDS, FRAME_SECONDS, log_mel
from fewgram.errors import InputError
from fewgram.files import StrPath
from fewgram.hmm.recursions import viterbi
from fewgram.modelfile import Stored, open_model, write_model

_KIND = "hmm-acoustic"
_SPEECH_IN_SILENCE = -100.0


@dataclass(frozen=True, eq=False)
class HmmAcousticModel:
    sample_rate: int
    typical_spectrum: Floats
    lexicon: Lexicon
    tying: Tying
    fewest_frames: Ints
    """How long each tied state lasts at least."""
    scorers: Sequence[Scorer]
    """Their scores are added."""
    words: Sequence[str]
    """Those of the training transcripts."""
    languages: frozenset[str] = frozenset()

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
        scores = np.zeros((len(spectra), len(self.labels)), np.float32)
        if is_steady(spectra):
            scores[:, SILENCE + 1 :] = _SPEECH_IN_SILENCE
            return scores
        relative = normalized(spectra, self.typical_spectrum)
        for scorer in self.scorers:
            scores += scorer.scores(relative)
        scores -= scores.max(axis=1, keepdims=True)
        return scores

    @cached_property
    def _single_words(self) -> list[Sentence]:
        return [sentence_of([self.pronounce(word)], SILENCE) for word in self.words]

    def classify(self, samples: Floats) -> tuple[str, float]:
        """The likeliest of `words` for a recording of one word, and its probability among them."""
        spectra = log_mel(samples, self.sample_rate)
        if is_steady(spectra):
            raise InputError("the recording holds no speech")
        scores = self.scores_of_spectra(spectra).astype(np.float64)
        logprobs = np.array(
            [viterbi(word.chain, scores[:, word.labels]).logprob for word in self._single_words]
        )
        if logprobs.max() == -np.inf:
            raise InputError("the recording is too short for any word")
        return self.words[int(logprobs.argmax())], float(softmax(logprobs).max())

    def save(self, path: StrPath) -> None:
        settings = {
            "sample_rate": self.sample_rate,
            "trees": self.tying.trees,
            "words": list(self.words),
            "languages": sorted(self.languages),
        }
        scorers = {str(index): scorer.to_stored() for index, scorer in enumerate(self.scorers)}
        parts = {"lexicon": self.lexicon.to_stored(), "scorers": Stored("scorers", parts=scorers)}
        arrays = {name: getattr(self, name) for name in ("typical_spectrum", "fewest_frames")}
        write_model(Stored(_KIND, settings, arrays, parts), path)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        with open_model(path) as stored:
            if stored.kind != _KIND:
                raise InputError(f"holds a '{stored.kind}' model, not one from `fewgram hmm train`")
            model = cls(
                sample_rate=stored.settings["sample_rate"],
                typical_spectrum=stored.arrays["typical_spectrum"],
                lexicon=Lexicon.from_stored(stored.parts["lexicon"]),
                tying=Tying(stored.settings["trees"]),
                fewest_frames=stored.arrays["fewest_frames"],
                scorers=[Scorer.from_stored(part) for part in stored.parts["scorers"].parts.values()],
                words=list(stored.settings["words"]),
                languages=frozenset(map(str, stored.settings["languages"])),
            )
            model._check()
            return model

    def _check(self) -> None:
        """Try the parts together, so that damage shows now and not in the middle of a job."""
        self.tying.check()
        durations, states = self.fewest_frames, len(self.labels)
        if type(self.sample_rate) is not int or self.sample_rate not in (8_000, 16_000):
            raise ValueError("its sample rate is out of range")
        if durations.shape != (states,) or not 1 <= durations.min() <= durations.max() <= LONGEST_MINIMUM:
            raise ValueError("its durations are out of range")
        if not self.words or not all(any(self.pronounce(word)) for word in self.words):
            raise ValueError("its words cannot be said")
        trial = self.scores_of_spectra(np.linspace(0, 20, 10 * BANDS, dtype=np.float32).reshape(-1, BANDS))
        if {len(scorer.emissions) for scorer in self.scorers} != {states} or not np.isfinite(trial).all():
            raise ValueError("its emissions do not fit its states")

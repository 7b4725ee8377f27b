"""Training Gaussian mixtures from a flat start. Every other kind of emission builds on their alignments."""

from functools import partial

import numpy as np

from fewgram.acoustic.hmm.aligner import Aligner, Featurize
from fewgram.acoustic.hmm.curve import LEAST_GAIN, Step, record
from fewgram.acoustic.hmm.projection import learn_projection, projected
from fewgram.acoustic.hmm.tying import SILENCE, Tying, tie
from fewgram.arrays import Floats, Ints
from fewgram.audio.features import cepstra
from fewgram.hmm.emissions import path_statistics
from fewgram.hmm.gaussians import GaussianMixtures
from fewgram.progress import track

_FIRST_SIZES = (1, 1, 1, 1, 2, 2, 3, 4, 4)
_TIED_SIZES = (1, 2, 4, 7, 11, 16, 24, 32)
# With few speakers, a held-out one fits single Gaussians best, but each of the others needs its own.
_LEAST_SIZE = 4
_SILENCE_SIZE_FACTOR = 6
_FRAMES_PER_GAUSSIAN = 60
_PASSES = 3


def train_mixtures(aligner: Aligner, curve: list[Step]) -> tuple[Tying, Floats, GaussianMixtures]:
    """Returns the tied states, the projection that makes the features, and the mixtures."""
    tying = _without_context(aligner, curve)
    if aligner.states_per_unit > 1:
        untied = np.arange(1 + len(aligner.contexts), dtype=np.int32)
        features, contexts = aligner.frames(untied, cepstra, aligner.everything)
        statistics = path_statistics(GaussianMixtures.flat(features, len(untied)), features, contexts)
        tying = tie(aligner.contexts, statistics[1:])
    tied = aligner.tied_states(tying)
    projection = learn_projection(aligner.examples(tied, aligner.everything, copies=1))
    return tying, projection, _grown(aligner, tied, partial(projected, projection=projection), curve)


def _without_context(aligner: Aligner, curve: list[Step]) -> Tying:
    units = sorted({context.unit for context in aligner.contexts})
    tying = Tying.without_context(units, aligner.states_per_unit)
    tied = aligner.tied_states(tying)
    mixtures = GaussianMixtures.flat(aligner.frames(tied, cepstra, aligner.everything)[0], tied.max() + 1)
    for size in track(_FIRST_SIZES, "Aligning from a flat start"):
        mixtures = _fitted(mixtures, size, *aligner.frames(tied, cepstra, aligner.everything))
        logprob = aligner.realign(mixtures, tied, cepstra, aligner.everything)
        record(curve, Step("Flat start", logprob, None), f"{len(mixtures.means)} Gaussians")
    return tying


def _grown(aligner: Aligner, tied: Ints, featurize: Featurize, curve: list[Step]) -> GaussianMixtures:
    """The held-out speakers say when to stop splitting, and then join in."""
    features, states = aligner.frames(tied, featurize, aligner.everything)
    mixtures = _fitted(GaussianMixtures.flat(features, tied.max() + 1), 1, features, states)
    best, best_size = -np.inf, 1
    for size in track(_TIED_SIZES, "Growing the mixtures"):
        larger = _fitted(mixtures, size, *aligner.frames(tied, featurize, aligner.training, copies=1))
        logprob = aligner.realign(larger, tied, featurize, aligner.training)
        tested = aligner.realign(larger, tied, featurize, aligner.held_out) if aligner.held_out else None
        record(
            curve, Step("Mixtures", logprob, tested), f"{len(larger.means)} Gaussians in {len(larger)} states"
        )
        if size > _LEAST_SIZE and curve[-1].score < best + LEAST_GAIN:
            break
        mixtures, best, best_size = larger, curve[-1].score, size
    for copies in track((1, 3), "Adding the held-out recordings"):
        mixtures = _fitted(mixtures, best_size, *aligner.frames(tied, featurize, aligner.everything, copies))
        aligner.realign(mixtures, tied, featurize, aligner.everything)
    return mixtures


def _fitted(mixtures: GaussianMixtures, size: int, features: Floats, states: Ints) -> GaussianMixtures:
    """Split up to `size` where there are frames enough, and train on this alignment."""
    most = np.full(len(mixtures), size)
    most[SILENCE] *= _SILENCE_SIZE_FACTOR
    mixtures = mixtures.split(
        np.minimum(most, np.bincount(states, minlength=len(most)) // _FRAMES_PER_GAUSSIAN)
    )
    for _ in range(min(size, _PASSES)):
        mixtures = mixtures.reestimated(path_statistics(mixtures, features, states))
    return mixtures

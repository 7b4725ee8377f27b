"""Features in which Gaussians with diagonal covariances tell the states apart best."""

from collections.abc import Iterable

import numpy as np
from scipy.fft import dct
from scipy.linalg import eigh

from fewgram.acoustic.hmm.tying import SILENCE
from fewgram.arrays import Doubles, Floats, Ints

_CEPSTRA, _NEIGHBOURS, _FEATURES = 16, 4, 40
_SILENCE_STEP = 8
_ROUNDS = 20
_RIDGE = 1e-3
_SHRINK_FRAMES = 20
_MOST_FRAMES = 500_000


def projected(spectra: Floats, projection: Floats) -> Floats:
    return _in_context(spectra) @ projection


def _in_context(spectra: Floats) -> Floats:
    cepstra: Floats = dct(spectra, norm="ortho")[:, :_CEPSTRA]
    neighbours = np.arange(len(spectra))[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)
    return cepstra.take(neighbours, axis=0, mode="clip").reshape(len(spectra), -1)


def learn_projection(examples: Iterable[tuple[Floats, Ints]]) -> Floats:
    """Linear discriminant analysis of cepstra with their neighbours, then a decorrelating transform."""
    spectra, states = zip(*examples, strict=True)
    step = 1 + sum(map(len, states)) // _MOST_FRAMES
    labels = np.concatenate([aligned[::step] for aligned in states])
    frames, filled = np.empty((len(labels), _CEPSTRA * (2 * _NEIGHBOURS + 1)), np.float32), 0
    places = np.argsort(np.argsort(labels, kind="stable"))
    for recording in spectra:
        own = _in_context(recording)[::step]
        frames[places[filled : filled + len(own)]], filled = own, filled + len(own)
    groups = np.split(frames, np.cumsum(np.bincount(labels))[:-1])
    # All of the silence would outweigh the sounds of speech.
    groups[SILENCE] = groups[SILENCE][::_SILENCE_STEP].copy()
    groups = [group for group in groups if len(group)]
    counts = np.array([len(group) for group in groups])
    means = np.array([group.mean(axis=0, dtype=np.float64) for group in groups])
    residuals = [
        np.subtract(group, mean.astype(np.float32), out=group)
        for group, mean in zip(groups, means, strict=True)
    ]
    ridge = _RIDGE * np.eye(frames.shape[1])
    within = ridge + sum((own.T @ own).astype(np.float64) for own in residuals) / counts.sum()
    between = np.cov(means.T, aweights=counts, bias=True)
    # With few states, the directions that are left over go to what varies most.
    directions = eigh(between - _RIDGE * ridge, within)[1][:, -_FEATURES:]
    scatters = np.array([(reduced := own @ directions).T @ reduced for own in residuals])
    covariances = (scatters + _SHRINK_FRAMES * np.eye(_FEATURES)) / (counts + _SHRINK_FRAMES)[:, None, None]
    projection: Doubles = directions @ _decorrelating(covariances, counts.astype(np.float64)).T
    return projection.astype(np.float32)


def _decorrelating(covariances: Doubles, counts: Doubles) -> Doubles:
    """The semi-tied transform of Gales (1999), found row by row."""
    transform = np.eye(covariances.shape[1])
    for _ in range(_ROUNDS):
        for index, row in enumerate(transform):
            weighted = np.tensordot(counts / (covariances @ row @ row), covariances, 1)
            cofactors = np.linalg.inv(transform)[:, index]
            direction = np.linalg.solve(weighted, cofactors)
            row[:] = direction * np.sqrt(counts.sum() / (direction @ cofactors))
    return transform

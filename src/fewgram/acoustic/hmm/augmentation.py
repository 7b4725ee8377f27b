"""More training data: normalised spectra as other speakers and rooms might have given them."""

import numpy as np

from fewgram.acoustic.hmm.spectra import add_power
from fewgram.acoustic.hmm.tying import SILENCE
from fewgram.arrays import Doubles, Floats, Ints
from fewgram.audio.features import BANDS

_BANDS = np.arange(BANDS)
_KNOTS = np.linspace(0, BANDS - 1, 5)
# A longer or shorter vocal tract scales frequency, which shifts all but the lowest mel bands alike.
_SHIFT_AT_KNOTS = np.array([0.2, 0.7, 1, 1, 1])
_COSINES = np.cos(np.pi * np.arange(5)[:, None] * _BANDS / (BANDS - 1))
_NOISY_SHARE, _UNBROKEN_SHARE = 0.3, 0.4
_ORDINARY_STATE_FRAMES = 4


def varied(
    spectra: Floats, states: Ints, random: np.random.Generator, strength: float = 0.75
) -> tuple[Floats, Ints]:
    """At another pace, in another voice, and through another microphone."""
    times = _times_at_another_pace(states, random, strength)
    shifts = strength * (random.uniform(-1.6, 1.6) + random.normal(0, 0.4, len(_KNOTS)) / _SHIFT_AT_KNOTS)
    changed = warped(_interpolate(spectra, times), shifts) + _smooth_curve(strength * 0.25, random)
    return changed, states[np.rint(times).astype(int)]


def warped(spectra: Floats, shift: Doubles | float) -> Floats:
    """As from a vocal tract that lowers the formants by `shift` bands, overall or in five regions."""
    bands = _BANDS + np.interp(_BANDS, _KNOTS, shift * _SHIFT_AT_KNOTS)
    return spectra @ _interpolate(np.eye(BANDS, dtype=np.float32), bands).T


def degraded(spectra: Floats, states: Ints, random: np.random.Generator) -> tuple[Floats, Ints]:
    """Varied more, with noise, and with gaps in time and frequency that a network learns to bridge."""
    changed, states = varied(spectra, states, random, strength=1)
    if random.random() < _NOISY_SHARE:
        noise = _smooth_curve(0.5, random) + random.uniform(-8, -3)
        changed = add_power(changed, noise + 0.4 * random.standard_normal(changed.shape, np.float32))
    changed *= random.uniform(0.85, 1.15)
    low = random.integers(BANDS)
    changed[:, low : low + random.integers(7)] = changed.mean(axis=1, keepdims=True)
    for start in random.integers(len(changed), size=random.poisson(len(changed) / 100)):
        changed[start : start + random.integers(6)] = changed.mean(axis=0)
    return changed, states


def _times_at_another_pace(states: Ints, random: np.random.Generator, strength: float) -> Doubles:
    """Quick speech is the hard kind. It shortens long sounds most, and may leave out pauses."""
    lengths = np.diff(np.flatnonzero(np.diff(states, prepend=-1, append=-1)))
    shrinking = random.uniform(0, 0.5) * np.log(_ORDINARY_STATE_FRAMES / lengths)
    stretch = random.uniform(-0.35, 0.25) + shrinking + random.normal(0, 0.15, len(lengths))
    durations = np.repeat(np.exp(strength * stretch), lengths)
    if random.random() < _UNBROKEN_SHARE:
        durations[states == SILENCE] *= 1 - 0.85 * strength
    clock = np.cumsum(durations) - durations[0]
    return np.interp(np.arange(1 + int(clock[-1])), clock, np.arange(len(states)))


def _smooth_curve(deviation: float, random: np.random.Generator) -> Floats:
    return (random.normal(0, deviation, len(_COSINES)) @ _COSINES).astype(np.float32)


def _interpolate(rows: Floats, positions: Doubles) -> Floats:
    positions = positions.clip(0, len(rows) - 1)
    below = positions.astype(int)
    share = (positions - below).astype(np.float32)[:, None]
    between: Floats = rows[below] * (1 - share) + rows[np.minimum(below + 1, len(rows) - 1)] * share
    return between

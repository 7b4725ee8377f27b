"""Taking the microphone and the speaker out of a recording's spectra."""

from collections.abc import Sequence

import numpy as np

from fewgram.arrays import Bools, Floats

# Spectra are natural logs of power, so 1 is 4.3 dB.
_SPEECH_RANGE = 3.5
_FLOOR = -9.0
_STEADY_RANGE, _STEADY_FRAMES = 1.0, 80
_TYPICAL_FRAMES = 100


def loud_frames(spectra: Floats) -> Bools:
    levels = spectra.mean(axis=1)
    peak = np.sort(levels)[-1 - len(levels) // 50]
    loud: Bools = levels > peak - _SPEECH_RANGE
    return loud


def is_steady(spectra: Floats) -> bool:
    """Whether the recording is only silence or an even noise, which normalising would make loud."""
    levels = spectra[1:-1].mean(axis=1)
    # A word that is cut out closely can be nearly even too, but not for long.
    return len(levels) < 2 or bool(np.ptp(levels) < _STEADY_RANGE * min(1, len(levels) / _STEADY_FRAMES))


def typical_speech(recordings: Sequence[Floats]) -> Floats:
    """The shape of the mean spectrum."""
    mean: Floats = np.concatenate([spectra[loud_frames(spectra)] for spectra in recordings]).mean(axis=0)
    mean -= mean.mean()
    return mean


def normalized(spectra: Floats, typical: Floats) -> Floats:
    """Relative to the mean of the recording's speech, however much silence surrounds it.

    The mean of a word or two says more about the words than the speaker, so it leans on `typical`.
    """
    speech = spectra[loud_frames(spectra)]
    mean = speech.mean(axis=0)
    trust = len(speech) / (len(speech) + _TYPICAL_FRAMES)
    relative = spectra - (trust * mean + (1 - trust) * (typical + mean.mean()))
    return add_power(relative, _FLOOR)


def add_power(spectra: Floats, others: Floats | float) -> Floats:
    total: Floats = np.log(np.exp(spectra, dtype=np.float32) + np.exp(others, dtype=np.float32))
    return total

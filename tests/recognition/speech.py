"""Speech and acoustic models for tests."""

import io
import wave
from functools import cache

import numpy as np

from fewgram.acoustic.ctc import CtcModel
from fewgram.acoustic.loading import load_acoustic
from fewgram.audio.reading import read_audio
from fewgram.domain.folder import BUILTIN

RATE = 16_000
SAMPLE = BUILTIN / "clinic" / "sample.flac"
WAV2VEC2 = "facebook/wav2vec2-base-960h"
QUESTION = "do you have any pain in your chest"


@cache
def wav2vec2():
    return load_acoustic(WAV2VEC2)


@cache
def question():
    """The sample's first sentence."""
    return read_audio(SAMPLE, RATE)[: int(2.1 * RATE)]


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def pcm(samples):
    return np.round(samples * 32767).astype("<i2").tobytes()


def wav(samples, rate=RATE):
    data = io.BytesIO()
    with wave.open(data, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(pcm(samples))
    return data.getvalue()


def saying(text):
    """A stand-in for the network, which hears `text` spread evenly over each stretch of sound.

    If the sound is faint, it hears the text backwards.
    """
    labels = ["<pad>", "|", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ'"]

    def network(samples):
        loudness = np.abs(samples[: len(samples) // 320 * 320]).reshape(-1, 320).max(axis=1)
        loud = np.flatnonzero(loudness > loudness.max() / 20)
        scores = np.full((len(loudness), len(labels)), -14, np.float32)
        heard = np.zeros(len(scores), int)
        for run in np.split(loud, np.flatnonzero(np.diff(loud) > 20) + 1) if len(loud) else ():
            letters = (text if loudness.max() > 0.1 else text[::-1]).upper().replace(" ", "|") + "|"
            frames = np.linspace(run[0], run[-1], len(letters)).astype(int)
            heard[frames] = [labels.index(letter) for letter in letters]
        scores[np.arange(len(scores)), heard] = 0
        return scores

    return CtcModel(network, labels, 0, RATE, 0.02, frozenset({"en"}))

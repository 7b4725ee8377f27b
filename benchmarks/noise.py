"""Adding noise to speech, by the method of Picovoice's speech-to-intent benchmark."""

import numpy as np

FRAME = 2048


def loudest_frame(samples):
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    return (frames.astype(float) ** 2).sum(axis=1).max()


def add_noise(speech, noise, decibels, random):
    """`speech` over a random stretch of `noise`, with its loudest frame `decibels` above the noise's."""
    start = random.integers(len(noise) - len(speech))
    stretch = noise[start : start + len(speech)]
    scale = np.sqrt(loudest_frame(speech) / loudest_frame(stretch) / 10 ** (decibels / 10))
    mixed = speech + scale * stretch
    return (0.5 * mixed / np.abs(mixed).max()).astype(np.float32)

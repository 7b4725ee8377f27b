"""A synthetic language in which each letter is a pair of tones."""

import numpy as np
import soundfile

RATE = 16_000
WORDS = ["ba", "do", "bod", "adi", "ib"]
_TONES = {"a": (700, 1200), "b": (300, 5000), "d": (1700, 6000), "i": (350, 2500), "o": (500, 3500)}


def speak(words, random, pitch=1.0):
    """Samples, and each word's start and end in seconds."""
    parts, times = [np.zeros(int(RATE * random.uniform(0.15, 0.3)))], []
    for word in words:
        start = sum(map(len, parts)) / RATE
        for letter in word:
            clock = np.arange(int(RATE * random.uniform(0.08, 0.13))) / RATE
            parts.append(0.1 * sum(np.sin(2 * np.pi * pitch * tone * clock) for tone in _TONES[letter]))
        times.append((start, sum(map(len, parts)) / RATE))
        parts.append(np.zeros(int(RATE * random.uniform(0.05, 0.2))))
    samples = np.concatenate(parts)
    return (samples + random.normal(0, 1e-3, len(samples)) * (1 + 100 * abs(samples))).astype(
        np.float32
    ), times


SAID = ["do", "adi", "ib", "ib", "bod", "ba"]
SAMPLES, TIMES = speak(SAID, np.random.default_rng(99))


def write_corpus(folder, recordings=40):
    random = np.random.default_rng(0)
    rows = ["path\tspeaker\ttranscript"]
    for number in range(recordings):
        words = random.choice(WORDS, random.integers(1, 4))
        soundfile.write(folder / f"{number}.wav", speak(words, random, 0.97 + 0.02 * (number % 4))[0], RATE)
        rows.append(f"{number}.wav\ts{number % 4}\t{' '.join(words)}")
    (folder / "train.tsv").write_text("\n".join(rows) + "\n")
    return folder / "train.tsv"

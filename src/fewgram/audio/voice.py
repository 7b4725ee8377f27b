"""Voice activity detection on a stream, with Silero's network."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fewgram.arrays import Floats
from fewgram.audio.reading import Resampler
from fewgram.audio.runtime import open_session
from fewgram.errors import require_extra

CHUNK_SECONDS = 0.032
_RATE, _CHUNK, _LEAD_IN = 16_000, 512, 64
# Well below Silero's 0.5: noise taken for speech costs only time, and the reverse costs words.
_THRESHOLD = 0.2


class Chunk(NamedTuple):
    start: int
    """Its first sample's position in the recording."""
    samples: Floats
    voiced: bool


class VoiceDetector:
    """Cuts a stream into chunks and rates them, alike however the stream is fed."""

    def __init__(self, sample_rate: int) -> None:
        self.chunk_size = round(CHUNK_SECONDS * sample_rate)
        self._resampler = Resampler(sample_rate, sample_rate * _CHUNK / self.chunk_size)
        self._position = 0
        self._unrated = np.empty(0, np.float32)
        self._resampled = np.zeros(_LEAD_IN, np.float32)
        self._memory = [np.zeros((1, 1, 128), np.float32)] * 2

    def feed(self, samples: Floats) -> list[Chunk]:
        self._unrated = np.concatenate([self._unrated, samples])
        return self._rate(self._resampler.feed(samples))

    def finish(self) -> list[Chunk]:
        """The last chunk may be short."""
        chunks = self._rate(np.pad(self._resampler.finish(), (0, _CHUNK)))
        return [chunk for chunk in chunks if len(chunk.samples)]

    def _rate(self, resampled: Floats) -> list[Chunk]:
        self._resampled = np.concatenate([self._resampled, resampled])
        if len(self._resampled) < _LEAD_IN + _CHUNK:
            return []
        rows = np.lib.stride_tricks.sliding_window_view(self._resampled, _LEAD_IN + _CHUNK)[::_CHUNK]
        self._resampled = self._resampled[len(rows) * _CHUNK :]
        inputs = {"input": rows.copy(), "h": self._memory[0], "c": self._memory[1]}
        voices, *self._memory = _network().run(["speech_probs", "hn", "cn"], inputs)
        chunks = []
        for voice in voices.ravel().tolist():
            samples, self._unrated = self._unrated[: self.chunk_size], self._unrated[self.chunk_size :]
            chunks.append(Chunk(self._position, samples, voice > _THRESHOLD))
            self._position += len(samples)
        return chunks


@cache
def _network() -> Any:
    require_extra("speech", "silero_vad", "onnxruntime")
    # Importing the package would import PyTorch.
    model = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
    return open_session(Path(str(model)), threads=1)

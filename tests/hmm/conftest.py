import numpy as np
import pytest
import soundfile

from fewgram.acoustic.hmm import train_hmm
from fewgram.recognition import alignment
from fewgram.recognition.frames import Frames
from tests.hmm.speech import write_corpus


@pytest.fixture(scope="session")
def manifest(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def letters(manifest):
    train_hmm(manifest)[0].save(manifest.with_name("letters.fg"))
    return manifest.with_name("letters.fg")


@pytest.fixture
def hear_everything(monkeypatch):
    """Tones are not speech to the voice detector."""

    def passages(acoustic, audio, workers):
        samples = audio if isinstance(audio, np.ndarray) else soundfile.read(audio, dtype="float32")[0]
        scores = acoustic.scores(samples)
        yield Frames(scores, (np.arange(len(scores))[:, None] + [0, 1]) * acoustic.frame_seconds)

    monkeypatch.setattr(alignment, "score_passages", passages)

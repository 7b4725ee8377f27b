"""Files of format version 1, which every release must open."""

import pytest

from fewgram import hmm
from fewgram.acoustic.hmm import HmmAcousticModel
from tests.hmm.damage import OBSERVATIONS, SAMPLES, STORED, heard


@pytest.mark.parametrize(
    ("name", "logprob", "last"),
    [("discrete", -8.043623, 2), ("mixtures", -7.418975, 2), ("network", 1.400585, 1)],
)
def test_hmms(name, logprob, last):
    model = hmm.Hmm.load(STORED / f"{name}.fg")
    assert model.forward(OBSERVATIONS) == pytest.approx(logprob, abs=1e-4)
    assert model.viterbi(OBSERVATIONS).states.tolist() == [0, 0, 0, 1, *[last] * 4]


@pytest.mark.parametrize(("name", "mean"), [("gmm", -13.5519), ("discrete", -2.5385), ("dnn", -10.9656)])
def test_acoustic_models(name, mean):
    model = HmmAcousticModel.load(STORED / f"acoustic-{name}.fg")
    assert model.scores(SAMPLES).mean() == pytest.approx(mean, abs=1e-2)
    assert heard(model) == "do adi ib"

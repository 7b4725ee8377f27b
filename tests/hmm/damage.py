from functools import cache
from pathlib import Path

import numpy as np

import fewgram
from fewgram import hmm
from fewgram.acoustic.hmm import HmmAcousticModel
from fewgram.acoustic.hmm.lexicon import Lexicon
from tests.fuzzing import Reader
from tests.hmm.speech import WORDS, speak

STORED = Path(__file__).parent / "stored"
OBSERVATIONS = [0, 0, 0, 1, 2, 2, 2, 2]
SAMPLES = speak(["do", "adi", "ib"], np.random.default_rng(99))[0]


def use_hmm(path):
    model = hmm.Hmm.load(path)
    model.forward(OBSERVATIONS)
    assert set(model.viterbi(OBSERVATIONS).states) <= set(range(len(model.chain)))
    if not isinstance(model.emissions, hmm.Discrete | hmm.GaussianMixtures):
        return model.posteriors(OBSERVATIONS)
    model.sample(9, seed=0)
    return [train(model, [OBSERVATIONS], iterations=2) for train in (hmm.baum_welch, hmm.viterbi_training)]


@cache
def unigram():
    return fewgram.train([" ".join([*WORDS, "dido"])], order=1)


def heard(model):
    return fewgram.Decoder.for_model(model, unigram()).decode(model.scores(SAMPLES)).text


def use_acoustic(path):
    model = HmmAcousticModel.load(path)
    assert 0 < model.classify(SAMPLES)[1] <= 1
    heard(model)


def use_lexicon(path):
    lexicon = Lexicon.read(path, "en")
    assert Lexicon.from_stored(lexicon.to_stored()) == lexicon


READERS = {
    "hmm": Reader([STORED / f"{name}.fg" for name in ("discrete", "mixtures", "network")], use_hmm),
    "acoustic": Reader([STORED / f"acoustic-{name}.fg" for name in ("gmm", "discrete", "dnn")], use_acoustic),
    "lexicon": Reader([STORED / "words.dic"], use_lexicon),
}

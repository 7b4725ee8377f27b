from pathlib import Path

import fewgram
from fewgram.models.generation import beam_search
from tests.fuzzing import Reader

STORED = Path(__file__).with_name("stored")
SENTENCES = ["her gave herself codeine", "Pain in the elbow"]


def use_model(path):
    model = fewgram.load(path)
    model.score_batch(SENTENCES)
    model.measure(SENTENCES)
    list(model.sample(2, seed=0, max_words=3))
    beam_search(model, "pain", beam=1, max_words=2)
    model.to_stored()
    return model


def use_topics(path):
    model = use_model(path)
    if hasattr(model, "groups"):
        model.groups()
        model.after(SENTENCES)


READERS = {
    "topics": Reader([STORED / "hmm-lda.fg", STORED / "lda.fg"], use_topics),
    "adapted": Reader([STORED / "adapted.fg"], use_model),
    "mixture": Reader([STORED / "mixture.fg"], use_model),
}

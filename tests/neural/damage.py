from pathlib import Path

from tests.fuzzing import Reader
from tests.topics.damage import use_model

STORED = Path(__file__).with_name("stored")


def use_network(path):
    from fewgram.neural.embeddings import Embeddings

    model = use_model(path)
    if hasattr(model, "network"):
        Embeddings(model).neighbours("pain")


READERS = {
    "words": Reader(
        [STORED / f"{name}.fg" for name in ("ffnn", "rnn", "lstm", "transformer", "mixture")], use_network
    ),
    "subwords": Reader([STORED / "subword.fg"], use_network),
}

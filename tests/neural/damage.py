from pathlib import Path

from tests.fuzzing import Reader
from tests.topics.damage import use_model

STORED = Path(__file__).with_name("stored")


def use_network(path):
    from fewgram.neural.embeddings import Embeddings

    model = use_model(path)
    if hasattr(model, "network"):
        Embeddings(model).neighbours("pain")


def resume(path):
    import torch

    from fewgram.neural.checkpoint import Checkpoint

    standing = Checkpoint(path, "run").restore([torch.zeros(2, 3), torch.zeros(())])
    assert 0 <= standing.best_step <= standing.step


READERS = {
    "checkpoint": Reader([STORED / "checkpoint.fg"], resume),
    "words": Reader(
        [STORED / f"{name}.fg" for name in ("ffnn", "rnn", "lstm", "transformer", "mixture")], use_network
    ),
    "subwords": Reader([STORED / "subword.fg"], use_network),
}

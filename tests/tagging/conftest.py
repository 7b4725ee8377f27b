import pytest

from fewgram import Tagger
from tests.tagging import toy


@pytest.fixture(scope="session")
def tagger():
    return Tagger.train(toy.sentences(900, seed=0), column="xpos")


@pytest.fixture(scope="session")
def tagger_file(tagger, tmp_path_factory):
    path = tmp_path_factory.mktemp("tagger") / "tagger.fg"
    tagger.save(path)
    return path

"""Files of format version 1, which every release must open."""

from fewgram import Tagger
from tests.tagging.damage import SENTENCES, STORED, use_task


def test_a_tagger():
    tagger = Tagger.load(STORED / "tagger.fg")
    assert [" ".join(tags) for tags in tagger.tag_batch(SENTENCES)] == [
        "Sa Nma",
        "Nmn V",
        "Sl Nml",
        "Sl Nml",
        "Nmn V",
    ]
    assert tagger.knows(["snu", "danu"]).tolist() == [True, False]


def test_a_learned_task():
    recorded = [17, 1, 2, 3, 11, 32, 35, 22, 35, 28, *range(10, 40)]
    assert use_task(STORED / "task.fg")[:40] == [f"a{number}" for number in recorded]

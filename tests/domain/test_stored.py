"""A class model that format version 1 stored. It must open for ever."""

from pathlib import Path

import pytest

import fewgram


def test_a_stored_class_model_opens_whole():
    model = fewgram.load(Path(__file__).parent / "stored/class.fg")
    sentences = ["is co-codamol safe", "Zdeněk Novák takes aspirin", "xyzzy"]
    assert model.score_batch(sentences) == pytest.approx([-8.409950, -7.615968, -3.076149])
    assert model.lists["drug"].entries[0] == ("folic acid", 2, "F1", "Folic Acid", 2)
    assert (model.kind, model.order, model.lists["patient"].file) == ("class", 3, "patient.txt")
    assert model.to_ngram().sizes == [37, 28, 32]

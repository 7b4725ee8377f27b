import json
import os
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import fewgram
from fewgram.errors import InputError
from fewgram.ngram import arpa_writing
from fewgram.ngram.smoothers import SMOOTHERS
from tests.ngram import oracles

TEXT, TEST = oracles.corpus(150, words=80), oracles.corpus(50, words=100, seed=1)


@pytest.mark.parametrize("name", SMOOTHERS)
def test_saving_and_loading_changes_no_score(name, tmp_path):
    model = fewgram.train(TEXT, 4, name)
    for file, tolerance in (("model.fg", 0), ("model.arpa", 1e-6)):
        model.save(tmp_path / file)
        again = fewgram.load(tmp_path / file).score_batch(TEST)
        np.testing.assert_allclose(again, model.score_batch(TEST), rtol=tolerance)


def test_a_model_remembers_how_it_divides_text(tmp_path):
    fewgram.train(["Take 2 pills."], language="en").with_search_weights({"beam": 3}).save(tmp_path / "a.fg")
    model = fewgram.load(tmp_path / "a.fg")
    assert model.score("TAKE 2 pills!") == model.score_batch(["take two pills"])[0] > -3
    assert model.search_weights == {"beam": 3}
    fewgram.train(["今日は 晴れ"], characters=True).save(tmp_path / "b.fg")
    assert fewgram.load(tmp_path / "b.fg").measure(["晴れは雨"])[4:6] == (5, 1)


def test_a_file_made_from_the_documented_layout_opens(tmp_path):
    arrays = {
        "vocabulary": np.frombuffer(b"<unk>\n<s>\n</s>\na\n", np.uint8),
        "first_arc": np.array([1, 5, 5, 6, 6, 6], np.int32),
        "word": np.array([-1, 0, 1, 2, 3, 3], np.int32),
        "logprob": np.array([0, -4, -99, -2, -1, -0.5], np.float32),
        "link": np.array([-1, 0, 0, 0, 0, 4], np.int32),
        "backoff": np.array([0, 0, -0.25, 0, -0.125], np.float32),
    }
    settings = {"language": None, "characters": False, "search_weights": {}}
    model = {"kind": "ngram", "settings": settings, "arrays": list(arrays), "parts": {}}
    safetensors.numpy.save_file(
        arrays, tmp_path / "a.fg", {"fewgram": json.dumps({"version": 1, "model": model})}
    )
    assert fewgram.load(tmp_path / "a.fg").score_batch(["a", "b"]).tolist() == [-2.625, -6.25]


@pytest.mark.parametrize(
    ("name", "sentences", "scores"),
    [
        ("words", ["w1 w2 w3", "w1 pneumonoultramicroscopic unheard"], [-8.495886028, -13.139940262]),
        ("spoken", ["VEZMĚTE si 2 tablety?"], [-3.312818289]),
        ("characters", ["明日は晴れ"], [-12.640517950]),
    ],
)
def test_released_files_open(name, sentences, scores):
    model = fewgram.load(Path(__file__).with_name("stored") / f"{name}.fg")
    assert model.score_batch(sentences) == pytest.approx(scores)
    assert model.search_weights == ({"lm_weight": 0.75} if name == "words" else {})


def test_a_cut_off_file_is_named(tmp_path):
    fewgram.train(TEXT).save(tmp_path / "a.fg")
    os.truncate(tmp_path / "a.fg", 3000)
    with pytest.raises(InputError, match=r"a\.fg: is cut off"):
        fewgram.load(tmp_path / "a.fg")


@pytest.fixture
def limit_file_size():
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    yield lambda size=before[0]: resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    resource.setrlimit(resource.RLIMIT_FSIZE, before)
    signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("name", ["a.fg", "a.arpa", "a.arpa.gz"])
def test_a_full_disk_leaves_the_earlier_file(name, tmp_path, limit_file_size):
    model = fewgram.train(TEXT)
    model.save(tmp_path / name)
    earlier = (tmp_path / name).read_bytes()
    limit_file_size(2000)
    with pytest.raises(InputError, match="cannot be written"):
        model.save(tmp_path / name)
    limit_file_size()
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {name: earlier}


def test_an_interrupt_leaves_the_earlier_file(tmp_path, monkeypatch):
    (tmp_path / "a.arpa").write_text("earlier")
    monkeypatch.setattr(
        arpa_writing, "print_lines", lambda *_: signal.default_int_handler(signal.SIGINT, None)
    )
    with pytest.raises(KeyboardInterrupt):
        fewgram.train(TEXT).save(tmp_path / "a.arpa")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a.arpa": "earlier"}

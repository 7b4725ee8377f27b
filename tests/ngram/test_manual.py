from pathlib import Path

import numpy as np
import pytest

from tests.manual import run_page


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_ngrams(cli):
    names, outputs = run_page("ngrams.md", cli)
    assert names["lm"].score("the pain was worse") > names["lm"].score("worse was pain the")
    assert "\tany\n" in outputs["fewgram predict model.fg do you have"]


def test_migrating_gives_what_kenlm_does(cli, kenlm):
    Path("text.txt").write_text("the pain was worse\nthe dose was doubled\n" * 2 + "the pain\n")
    columns = [" abcdefghijklmnopqrstuvwxyz".index(letter) for letter in "the pain"]
    names, _ = run_page("migrating.md", cli, names={"logits": 9 * np.eye(29)[columns]})
    peer, sentence = kenlm.Model("lm.arpa"), names["sentence"]
    assert names["log10"] == pytest.approx(peer.score(sentence))
    assert names["perplexity"] == pytest.approx(peer.perplexity(sentence))
    assert np.allclose(names["full_scores"], list(peer.full_scores(sentence)))
    assert names["text"] == names["beams"][0][0] == "the pain"

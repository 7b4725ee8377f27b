from pathlib import Path

import pytest

from fewgram.errors import InputError
from fewgram.tagging import LearnedTask, Tagger
from tests.manual import run_page
from tests.tagging import toy


def test_the_examples_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train, test = toy.sentences(300, seed=0), toy.sentences(20, seed=1)
    Path("train.conllu").write_text(toy.conllu(train), "utf-8")
    Path("test.conllu").write_text(toy.conllu(test), "utf-8")
    for name in ("sentences.txt", "talk.txt"):
        Path(name).write_text("\n".join(map(" ".join, toy.words_of(test))), "utf-8")
    run_page("tagging.md", cli, replace={"--language hr": "--language hr --common-words 0"})
    assert Path("tagged.conllu").read_text("utf-8").count("\tV\t_") == 20
    with pytest.raises(InputError, match=r"slots\.fg: holds a task model, not a tagger"):
        Tagger.load("slots.fg")
    with pytest.raises(InputError, match="not a learned task"):
        LearnedTask.load("tagger.fg", print)

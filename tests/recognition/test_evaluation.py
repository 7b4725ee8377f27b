from pathlib import Path

import jiwer
import numpy as np
import pytest

import fewgram
from fewgram.recognition import recognizer
from fewgram.recognition.metrics import Terms, bootstrap_interval, count_errors, stretches
from tests.recognition.speech import question, saying, wav


def test_error_counts_agree_with_jiwer():
    random = np.random.default_rng(0)
    for _ in range(100):
        said, heard = (list(map(str, random.choice(list("abcd"), random.integers(1, 9)))) for _ in range(2))
        assert count_errors(said, heard).rate == pytest.approx(jiwer.wer(" ".join(said), " ".join(heard)))
        parts = list(stretches(said, heard))
        assert [[word for part in parts for word in part[side]] for side in (1, 2)] == [said, heard]


def test_the_longest_term_counts():
    terms = Terms(["folic acid", "acid", "zinc"])
    assert terms.within(["folic", "acid", "or", "zinc", "zinc"]) == {"folic acid": 1, "zinc": 2}


def test_the_interval_is_near_the_binomial_one():
    low, high = bootstrap_interval([1] * 80 + [0] * 320, [1] * 400)
    assert (low, high) == pytest.approx((0.2 - 1.96 * 0.02, 0.2 + 1.96 * 0.02), abs=0.006)


@pytest.fixture
def counter(tmp_path, monkeypatch):
    """The stand-in hears "two lattis", with every other letter 14 nats behind."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recognizer, "load_acoustic", lambda _name: saying("two lattis"))
    Path("<b>.wav").write_bytes(wav(question()))
    Path("cafe/lists").mkdir(parents=True)
    Path("cafe/grammar.jsgf").write_text(
        "#JSGF V1.0;\ngrammar cafe;\npublic <order> = two (lattes | <drink>);"
    )
    Path("cafe/lists/drink.txt").write_text("mochas\nlattis\n")
    Path("set.csv").write_text('path,transcript\n<b>.wav,"2 Lattis, please!"\n<b>.wav,two mochas\n')


def test_figures_and_report(cli, counter):
    run = cli("evaluate", "set.csv", "--lm", "cafe", "--json", "--report", "report.html")
    (record,) = run.records
    expected = {"wer": 0.4, "wer_without_lm": 0.4, "substitutions": 1, "deletions": 1, "term_recall": 0.5}
    assert expected.items() <= record.items()
    assert {"said": "mochas", "heard": "lattis", "count": 1} in record["confusions"]
    page = Path("report.html").read_text()
    assert "two <del>lattis</del> <ins>mochas</ins>" in page
    assert "&lt;b&gt;.wav" in page
    assert "40.00%" in cli("evaluate", "set.csv", "--lm", "cafe").out


def test_a_bad_recording_is_named_by_its_row_and_the_rest_count(cli, counter):
    Path("set.csv").write_text("path,transcript\ngone.wav,hello\n<b>.wav,two lattis\n")
    run = cli("evaluate", "set.csv", "--json")
    assert (run.status, run.records[0]["wer"], run.records[0]["recordings"]) == (1, 0, 1)
    assert "set.csv:2" in run.err


def test_tuned_weights_are_stored_and_used_but_swapped_lists_are_not(cli, counter):
    Path("set.csv").write_text("path,transcript\n<b>.wav,two lattes\n")
    Path("today.txt").write_text("qwilfish\n")
    cli("build", "cafe", "-o", "cafe.fg")
    options = ["set.csv", "--lm", "cafe.fg", "--list", "drink=today.txt", "--beam", 40, "--json"]
    assert cli("evaluate", *options).records[0]["wer"] == 0.5
    tuned = cli("evaluate", *options, "--tune").records[0]["tuned"]
    assert fewgram.load("cafe.fg").search_weights == tuned
    assert cli("evaluate", *options).records[0]["wer"] == 0
    assert b"qwilfish" not in Path("cafe.fg").read_bytes()


def test_tuning_needs_a_file_that_can_keep_the_weights(cli, counter):
    run = cli("evaluate", "set.csv", "--lm", "cafe", "--tune")
    assert run.status == 1
    assert "-o MODEL.fg" in run.err

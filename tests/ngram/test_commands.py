import io
import sys

import pytest

import fewgram
from tests.ngram import oracles

TEXT = oracles.corpus(150)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text("\n".join(TEXT))
    (tmp_path / "test.txt").write_text("w1 w2\n\nw1 zzz\n")
    fewgram.train(TEXT).save(tmp_path / "model.fg")


@pytest.mark.parametrize(
    "cutoffs", [["--prune", 0, 1, 2], ["--prune", "0,1,2"], ["--prune", 0, "--prune", 1, 2]]
)
def test_train_takes_cutoffs_as_lmplz_does(cli, cutoffs):
    assert cli("train", *cutoffs, "text.txt", "-o", "a.arpa", "--order", 4).status == 0
    assert fewgram.load("a.arpa").sizes == fewgram.train(TEXT, 4, prune=[0, 1, 2, 2]).sizes


def test_standard_streams(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(b"A b.\n"))))
    run = cli("train", "-", "-o", "-", "--order", 2, "--normalize")
    assert run.out.startswith("\\data\\\nngram 1=5\nngram 2=3\n") and "\ta b\n" in run.out


def test_perplexity_and_score(cli):
    model = fewgram.load("model.fg")
    assert cli("convert", "model.fg", "model.arpa.gz").status == 0
    (record,) = cli("perplexity", "model.arpa.gz", "test.txt", "--json").records
    assert record == pytest.approx(model.measure("test.txt")._asdict())
    assert (record["tokens"], record["oov"]) == (6, 1)
    first, second = cli("score", "model.fg", "test.txt", "--json", "--words", "--rank").records
    assert (first["sentence"], first["logprob"]) == ("w1 w2", pytest.approx(model.score("w1 w2")))
    details = [(word["word"], word["order"], word["known"]) for word in second["words"]]
    assert details == [("w1", 2, True), ("zzz", 1, False), ("</s>", 1, True)]
    assert cli("score", "model.fg", "test.txt").out.startswith(f"{model.score('w1 w2'):.4f}\tw1 w2\n")


def test_mix_and_prune(cli):
    cli("train", "test.txt", "-o", "small.arpa", "--order", 2)
    assert cli("mix", "model.fg", "small.arpa", "--weights", 0.9, 0.1, "-o", "given.fg").status == 0
    assert "Weights: " in cli("mix", "model.fg", "small.arpa", "--dev", "test.txt", "-o", "tuned.fg").err
    assert fewgram.load("tuned.fg").perplexity("test.txt") < fewgram.load("given.fg").perplexity("test.txt")
    assert cli("prune", "given.fg", "-o", "pruned.arpa", "--size", 100).status == 0
    assert sum(fewgram.load("pruned.arpa").sizes) == 100


def test_generate_and_predict(cli, tmp_path):
    sampled = cli("generate", "model.fg", "-n", 4, "--seed", 3, "--prompt", "w2").out.splitlines()
    assert sampled == list(fewgram.load("model.fg").sample(4, seed=3, prompt="w2"))
    (best,) = cli("predict", "model.fg", "w5", "-n", 1, "--json").records
    greedy = cli("generate", "model.fg", "--greedy", "--prompt", "w5").out
    assert [*greedy.split(), "</s>"][1] == best["word"]
    (tmp_path / "g.jsgf").write_text("#JSGF V1.0; grammar g; public <a> = good (day | night);")
    assert set(cli("generate", "g.jsgf", "-n", 50, "--seed", 0).out.splitlines()) == {
        "good day",
        "good night",
    }


def test_compare_ranks_and_plots(cli, tmp_path):
    smoothers = ["--smoothing", "add-one", "--smoothing", "kneser-ney"]
    records = cli("compare", "text.txt", "--order", 2, 3, *smoothers, "--json", "--plot", "a.svg").records
    assert [record["perplexity"] for record in records] == sorted(record["perplexity"] for record in records)
    assert (len(records), records[0]["smoothing"], records[-1]["smoothing"]) == (4, "kneser-ney", "add-one")
    assert "kneser-ney" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train empty.txt -o a.fg", "the text has no words"),
        ("train text.txt -o a.fg --vocabulary empty.txt", "the vocabulary has no words"),
        ("train text.txt -o 5", "Unlike in lmplz"),
        ("generate model.fg --beam 1001", "1 to 1,000"),
        ("generate model.fg --greedy --max-words 10001", "at most 10,000 words"),
        ("generate model.fg --temperature inf", "a number above zero"),
        ("convert model.fg nowhere/a.fg", "no such folder"),
        ("train missing.txt -o a.fg", "missing.txt: cannot be read"),
        ("train text.txt -o a.bin", "must end in .fg"),
        ("train text.txt -o nowhere/a.fg", "no such folder"),
        ("train text.txt -o a.fg --encoding hex", "no encoding called"),
        ("perplexity text.txt text.txt", "not a model"),
        ("convert missing.fg a.arpa", "missing.fg: cannot be read"),
        ("prune model.fg -o a.fg", "--threshold, --size or --order"),
        ("mix model.fg model.fg --weights 1 -o a.fg", "one weight"),
    ],
)
def test_bad_input_gets_one_message_and_no_output(cli, tmp_path, command, message):
    (tmp_path / "empty.txt").write_text("\n \n")
    before = set(tmp_path.iterdir())
    run = cli(*command.split())
    assert (run.status, run.out, run.err.count("\n")) == (1, "", 1)
    assert message in run.err
    assert set(tmp_path.iterdir()) == before

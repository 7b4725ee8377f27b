import numpy as np
import pytest

import fewgram


@pytest.fixture
def folder(tmp_path, monkeypatch, lstm, sentences):
    monkeypatch.chdir(tmp_path)
    lstm.save("lstm.fg")
    fewgram.train(sentences, order=2).save("bigram.arpa")
    (tmp_path / "text.txt").write_text("\n".join(sentences))
    return tmp_path


def test_the_general_commands_take_a_neural_model(cli, folder, lstm, sentences):
    measured = cli("perplexity", "lstm.fg", "text.txt", "--json").records[0]
    assert measured["perplexity"] == pytest.approx(lstm.perplexity(sentences))
    assert cli("score", "lstm.fg", "text.txt", "--json").records[0]["logprob"] == pytest.approx(
        lstm.score(sentences[0]), abs=1e-4
    )
    assert cli("generate", "lstm.fg", "--greedy", "--prompt", "her").out.startswith("her gave herself ")
    assert cli("generate", "lstm.fg", "-n", 3, "--seed", 1).out.splitlines() == list(lstm.sample(3, seed=1))
    assert cli("mix", "lstm.fg", "bigram.arpa", "--dev", "text.txt", "-o", "mix.fg").status == 0
    best = min(measured["perplexity"], fewgram.load("bigram.arpa").perplexity(sentences))
    assert cli("perplexity", "mix.fg", "text.txt", "--json").records[0]["perplexity"] < best * 1.001
    assert "only be saved as .fg" in cli("mix", "lstm.fg", "bigram.arpa", "-o", "mix.arpa").err


def test_train_and_continue(cli, folder, tiny_gpt):
    first = cli(
        "neural",
        "train",
        "text.txt",
        "-o",
        "a.fg",
        "--arch",
        "ffnn",
        "--width",
        32,
        "--epochs",
        2,
        "--normalize",
    )
    assert "Epoch 2.0" in first.err
    (folder / "more.txt").write_bytes("\ufeffPain in the ELBOW.\r\n\r\nPain in 2 knees.\r\n".encode())
    assert cli("neural", "train", "more.txt", "--from", "a.fg", "-o", "b.fg", "--epochs", 1).status == 0
    assert {"aspirin", "elbow", "two"} <= set(fewgram.load("b.fg").vocabulary.words)
    assert cli("neural", "train", "more.txt", "--from", tiny_gpt, "-o", "c.fg", "--epochs", 1).status == 0
    assert fewgram.load("c.fg").kind == "subword"
    assert (
        "not a neural model" in cli("neural", "train", "text.txt", "--from", "bigram.arpa", "-o", "d.fg").err
    )


def test_neighbours_and_suggestions(cli, folder):
    near = cli("neural", "neighbours", "lstm.fg", "knee", "-n", 2, "--json").records
    assert {record["word"] for record in near} == {"chest", "back"}
    (folder / "drug.txt").write_text("Aspirin\ncodeine\nan unheard one\n")
    assert cli("neural", "suggest", "lstm.fg", "drug.txt", "-n", 1).out.split()[0] == "insulin"
    assert "does not know 'elbow'" in cli("neural", "neighbours", "lstm.fg", "elbow").err


def test_no_output_replaces_an_input(cli, folder):
    for command in ("export", "distill"):
        assert "would be lost" in cli("neural", command, "lstm.fg", "-o", "lstm.fg").err


def test_export_is_word2vec_text(cli, folder, lstm):
    header, *lines = cli("neural", "export", "lstm.fg", "-o", "-").out.splitlines()
    assert header == f"{len(lines)} 32"
    vectors = {word: np.array(numbers, float) for word, *numbers in (line.split(" ") for line in lines)}
    assert set(vectors) == set(lstm.vocabulary.words[3:])
    np.testing.assert_allclose(vectors["knee"], lstm.token_vectors()[lstm.vocabulary.ids["knee"]], rtol=1e-5)

from itertools import chain
from pathlib import Path

import numpy as np
import pytest

import fewgram
from fewgram.errors import InputError
from fewgram.modelfile import write_model
from fewgram.topics.adaptation import AdaptedModel
from fewgram.topics.training import train_topics
from tests.topics import planted

TRAINING = planted.documents(40, seed=0)
(CONVERSATION,) = planted.documents(1, seed=9, sentences=30)


@pytest.fixture(scope="module")
def models():
    hmm_lda = train_topics([*TRAINING, ["only in topics"]], topics=4, classes=3, sweeps=200)
    static = fewgram.train([*chain(*TRAINING), "only counted"], order=3)
    lda = train_topics(TRAINING, topics=4, classes=0, sweeps=100)
    return {"hmm-lda": hmm_lda, "lda": lda, "adapted": AdaptedModel(static, hmm_lda), "static": static}


@pytest.fixture(params=["hmm-lda", "lda", "adapted"])
def model(models, request):
    return models[request.param]


def test_every_distribution_sums_to_one_and_agrees_with_step(model):
    state = model.start()
    for word in model.vocabulary.encode(
        ["the", "t0w1", "unheard", "counted", "</s>", "the", "t0w1", "is", "</s>"]
    ):
        logprobs = model.next_logprobs(state)
        assert np.exp(logprobs).sum() == pytest.approx(1)
        np.testing.assert_allclose([model.step(state, other)[0] for other in range(len(logprobs))], logprobs)
        _, state = model.step(state, word)


def test_only_words_already_heard_count(model):
    whole, begun = (model.conversation_scores(CONVERSATION[:lines]).logprob for lines in (9, 4))
    np.testing.assert_array_equal(whole[: len(begun)], begun)
    later = model.after(CONVERSATION[:4]).conversation_scores(CONVERSATION[4:9]).logprob
    np.testing.assert_array_equal(whole[len(begun) :], later)
    assert model.score_batch(CONVERSATION[:2])[1] == model.score(CONVERSATION[1])


def test_hearing_a_topic_favours_its_unheard_words(models):
    for name in ("hmm-lda", "adapted"):
        heard = models[name].after(["the t2w0 is a t2w1", "this t2w2 of t2w3 has t2w4"])
        assert heard.score("the t2w9") > models[name].score("the t2w9")
        assert heard.score("the t1w9") < models[name].score("the t1w9")


def test_adapting_beats_the_static_model(models):
    assert models["adapted"].perplexity(CONVERSATION) < 0.8 * models["static"].perplexity(CONVERSATION)


def test_saving_changes_no_score_and_keeps_nothing_heard(model, tmp_path):
    model.after(CONVERSATION).save(tmp_path / "m.fg")
    assert fewgram.load(tmp_path / "m.fg").perplexity(CONVERSATION) == pytest.approx(
        model.perplexity(CONVERSATION)
    )


@pytest.mark.parametrize("array", ["counts", "transitions", "prior", "vocabulary"])
@pytest.mark.parametrize("damage", [lambda values: values[:-1], lambda values: np.full(values.shape, np.nan)])
def test_a_damaged_file_is_refused(models, array, damage, tmp_path):
    stored = models["hmm-lda"].to_stored()
    stored.arrays[array] = damage(stored.arrays[array])
    write_model(stored, tmp_path / "m.fg")
    with pytest.raises(InputError, match="damaged"):
        fewgram.load(tmp_path / "m.fg")


@pytest.mark.parametrize("classes", [0, 2])
def test_one_word_gives_a_model_and_none_an_error(classes):
    assert np.isfinite(train_topics([["yes"]], classes=classes, sweeps=30).score("yes no"))
    with pytest.raises(InputError, match="no words"):
        train_topics([[" "], []], classes=classes)


def test_a_path_by_itself_is_a_file_of_documents(tmp_path):
    lines = [" ".join(text) for text in TRAINING]
    (tmp_path / "all.txt").write_text("\n".join(lines))
    expected = train_topics([[line] for line in lines], sweeps=5).groups()
    for documents in (tmp_path / "all.txt", str(tmp_path / "all.txt")):
        assert train_topics(documents, sweeps=5).groups() == expected


def test_files_as_people_save_them_give_the_same_topics(cli, tmp_path):
    clean = "it's a café\nno pain\nit's no café\n"
    saved = "\ufeffIt’s a  CAFE\u0301 \r\n\r\n No\xa0pain\r\nit’s no Café"
    shown = []
    for name, text in (("clean.txt", clean), ("uložený text.txt", saved)):
        (tmp_path / name).write_bytes(text.encode())
        shown.append(cli("topics", "train", tmp_path / name, "-o", tmp_path / "m.fg", "--normalize").out)
    assert shown[0] == shown[1]
    assert {"it's", "café"} <= set(shown[0].split())


@pytest.mark.parametrize(
    ("options", "message"),
    [({"topics": 1001}, "1 to 1,000 topics"), ({"classes": 1001}, "as many classes"), ({}, "at most 1999")],
)
def test_limits(options, message):
    with pytest.raises(InputError, match=message):
        train_topics([[" ".join(map(str, range(100_000)))]], **{"topics": 1000, "classes": 1000} | options)


@pytest.mark.parametrize(
    ("name", "scores", "perplexity"),
    [
        ("hmm-lda", [-7.0365, -12.0484], 10.1769),
        ("lda", [-10.6225, -15.6272], 27.8503),
        ("adapted", [-3.3566, -8.2433], 3.2311),
        ("mixture", [-3.7689, -8.4178], 3.4414),
    ],
)
def test_files_of_the_first_release_give_the_same_scores(name, scores, perplexity):
    model = fewgram.load(Path(__file__).with_name("stored") / f"{name}.fg")
    sentences = ["her gave herself codeine", "pain in the elbow"]
    assert model.score_batch(sentences) == pytest.approx(scores, abs=1e-3)
    assert model.perplexity(sentences) == pytest.approx(perplexity, rel=1e-4)


def test_commands(cli, models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for index, text in enumerate([CONVERSATION, *TRAINING]):
        (tmp_path / f"{index}.txt").write_text("\n".join(text))
    models["static"].save("static.arpa")
    files = [f"{index + 1}.txt" for index in range(len(TRAINING))]
    trained = cli(
        "topics", "train", *files, "-o", "topics.fg", "--topics", 4, "--classes", 3, "--sweeps", 200
    )
    assert trained.out == cli("topics", "show", "topics.fg").out
    shown = cli("topics", "show", "topics.fg", "-n", 3, "--json").records
    assert [record["kind"] for record in shown] == ["topic"] * 4 + ["class"] * 3
    assert planted.CLASSES["det"] in [set(record["words"]) for record in shown]

    assert cli("topics", "adapt", "topics.fg", "static.arpa", "-o", "adapted.fg") == (0, "", "")
    fewgram.train([sentence.upper() for sentence in CONVERSATION]).save("upper.arpa")
    assert (
        "lacks 100% of the topics' text"
        in cli("topics", "adapt", "topics.fg", "upper.arpa", "-o", "a.fg").err
    )
    assert "would be lost" in cli("topics", "adapt", "topics.fg", "static.arpa", "-o", "topics.fg").err
    assert cli("mix", "topics.fg", "static.arpa", "--dev", "1.txt", "-o", "mixed.fg").status == 0
    for name in ("adapted.fg", "mixed.fg"):
        measured = cli("perplexity", name, "0.txt", "--json").records[0]
        assert measured["perplexity"] < 0.8 * models["static"].perplexity(CONVERSATION)
        total = sum(record["logprob"] for record in cli("score", name, "0.txt", "--json").records)
        assert np.exp(-total / measured["tokens"]) == pytest.approx(measured["perplexity"])
        assert len(cli("generate", name, "-n", 3, "--seed", 1).out.splitlines()) == 3
    assert "not a topic model" in cli("topics", "show", "static.arpa").err
    assert "only be saved as .fg" in cli("topics", "train", "missing.txt", "-o", "topics.arpa").err

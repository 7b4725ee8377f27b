import logging
from collections import Counter
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path

import numpy as np
import pytest
import torch

import fewgram
from fewgram import progress
from fewgram.errors import InputError
from fewgram.modelfile import write_model
from fewgram.models.generation import beam_search
from fewgram.neural import fitting, reading, sampling, training
from fewgram.neural.distilling import distill
from fewgram.neural.networks import ARCHITECTURES
from fewgram.neural.training import train_neural
from fewgram.neural.words import WordModel
from fewgram.scoring import LanguageModel
from fewgram.text.vocabulary import START

PROBES = ["her gave herself codeine", "pain", "", "pain in the unheard knee", "pain"]


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_each_architecture_learns_and_keeps_the_scoring_contract(arch, sentences, tmp_path):
    model = train_neural(
        sentences, arch=arch, width=32, dropout=0.1, epochs=20, learning_rate=0.01, output=tmp_path / "m.fg"
    )
    assert model.score("her gave herself aspirin") > model.score("her gave himself aspirin") + 1
    assert [path.name for path in tmp_path.iterdir()] == ["m.fg"]

    batch, stepped = model.token_scores(PROBES), LanguageModel.token_scores(model, PROBES)
    for ours, theirs in zip(batch, stepped, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
    logprobs = model.next_logprobs(model.state_after(["pain", "in"]))
    assert np.exp(logprobs).sum() == pytest.approx(1)
    assert logprobs[START] == -np.inf
    np.testing.assert_allclose(
        fewgram.load(tmp_path / "m.fg").score_batch(PROBES), model.score_batch(PROBES), atol=1e-5
    )

    drawn = Counter(model.sample(4000, seed=1))
    for sentence, times in drawn.most_common(4):
        assert times / 4000 == pytest.approx(np.exp(model.score(sentence)), rel=0.25)


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_memory_gives_what_reading_from_the_start_gives(arch):
    network = ARCHITECTURES[arch](words=20, width=64, layers=2).eval()
    tokens, rows = torch.randint(20, (3, 6)), torch.tensor([2, 2, 0])
    _, memory = network(tokens[:, :5])
    last, _ = network(tokens[rows, 5:], network.select(memory, rows))
    torch.testing.assert_close(last[:, 0], network(tokens)[0][rows, 5], atol=1e-4, rtol=1e-4)


def test_sampling_obeys_seed_prompt_temperature_and_length(lstm):
    assert list(lstm.sample(9, seed=3)) == list(lstm.sample(9, seed=3)) != list(lstm.sample(9, seed=4))
    assert set(lstm.sample(20, seed=0, prompt="pain in", max_words=1, temperature=0.1)) == {"pain in the"}
    hot = list(lstm.sample(300, seed=0, temperature=50))
    assert all(hot)
    assert "<" not in "".join(hot)


@pytest.mark.parametrize("temperature", [0, -1, np.nan])
def test_a_temperature_that_means_nothing_is_refused(lstm, temperature):
    with pytest.raises(InputError, match="above zero"):
        list(lstm.sample(1, temperature=temperature))


def test_the_coldest_sample_is_the_greedy_sentence(lstm):
    assert list(lstm.sample(1, prompt="her", temperature=1e-300)) == [
        beam_search(lstm, "her", beam=1)[0].text
    ]


def test_sampling_remembers_a_bounded_number_of_tokens(lstm, monkeypatch):
    monkeypatch.setattr(sampling, "_TOKENS_REMEMBERED", 12)
    rows = []
    with lstm.network.register_forward_pre_hook(lambda _network, inputs: rows.append(len(inputs[0]))):
        drawn = Counter(lstm.sample(1000, seed=1, prompt="her gave"))
    assert max(rows) <= 3
    assert drawn.total() == 1000
    for sentence, times in drawn.most_common(3):
        expected = np.exp(lstm.token_scores([sentence]).logprob[2:].sum())
        assert times / 1000 == pytest.approx(expected, rel=0.25)


def test_scores_do_not_depend_on_how_the_output_layer_is_cut(lstm, monkeypatch):
    whole = lstm.token_scores(PROBES).logprob
    monkeypatch.setattr(reading, "_COLUMNS_AT_ONCE", 4)
    np.testing.assert_allclose(lstm.token_scores(PROBES).logprob, whole, atol=1e-5)


def test_a_distilled_model_says_what_the_network_does(lstm, sentences):
    """From 30 samples, whose own words would give far rougher shares."""
    distilled = distill(lstm, 30)
    for words in ([], ["pain", "in", "the"]):
        ours = np.exp(distilled.next_logprobs(distilled.state_after(words)))
        theirs = np.exp(lstm.next_logprobs(lstm.state_after(words)))
        np.testing.assert_allclose(
            ours[distilled.vocabulary.encode(lstm.vocabulary.words)], theirs, atol=0.06
        )
    assert distilled.perplexity(sentences) < 1.2 * lstm.perplexity(sentences)
    with pytest.raises(InputError, match="1 to 100,000 samples"):
        distill(lstm, 100_001)


def test_a_distilled_model_keeps_the_context_of_each_ngram(tmp_path):
    """A flat network, so that many a word that was said is drawn only once."""
    counts = Counter({f"w{number}": 1 for number in range(300)} | {"</s>": 300})
    flat = WordModel.untrained("ffnn", 32, 1, counts, None)
    distill(flat, 50).save(tmp_path / "m.fg")
    distilled = fewgram.load(tmp_path / "m.fg")
    trigrams, longest = ({*map(tuple, rows[:, :3].tolist())} for rows, _ in distilled.tables()[2:])
    assert len(longest) > 10
    assert longest <= trigrams


def test_an_interrupted_run_resumes_to_the_same_model(sentences, tmp_path, caplog):
    options = {"width": 32, "epochs": 5, "output": tmp_path / "m.fg"}
    rounds = iter(range(3))

    @contextmanager
    def interrupt(_description, _total):
        if next(rounds, None) is None:
            raise KeyboardInterrupt
        yield lambda _amount: None

    progress.show_with(interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            train_neural(sentences, **options)
    finally:
        progress.show_with(None)
    assert [path.name for path in tmp_path.iterdir()] == ["m.fg.checkpoint"]
    with pytest.raises(InputError, match="other text or settings"):
        train_neural(sentences[1:], **options)
    caplog.clear()
    with caplog.at_level(logging.INFO, "fewgram"):
        resumed = train_neural(sentences, **options)
    assert "after epoch 3.0" in caplog.text
    assert "Epoch 3.0" not in caplog.text
    assert resumed.score(PROBES[0]) == train_neural(sentences, width=32, epochs=5).score(PROBES[0])
    assert resumed.score(PROBES[0]) != train_neural(sentences, width=32, epochs=5, seed=1).score(PROBES[0])


def test_training_stops_when_dev_gets_worse_and_keeps_the_best(lstm, caplog):
    dev = ["pain in the knee"]
    with caplog.at_level(logging.INFO, "fewgram"):
        model = train_neural(["knee the in pain"] * 50, base=lstm, dev=dev, learning_rate=0.1)
    measured = [record.args[1] for record in caplog.records if record.msg.startswith("Epoch")]
    best = min(lstm.perplexity(dev), *measured)
    assert 3 <= len(measured) < 9
    assert measured[-1] > 1.5 * best
    assert model.perplexity(dev) == pytest.approx(best, rel=1e-4)


def test_continuing_learns_new_words_and_leaves_the_base_alone(lstm):
    before = lstm.score("pain in the elbow")
    tuned = train_neural(["pain in the elbow", "pain in the knee"] * 40, base=lstm, dropout=0.1, epochs=15)
    assert tuned.token_scores(["pain in the elbow"]).known.all()
    assert tuned.score("pain in the elbow") > before + 2
    assert tuned.score("her gave herself aspirin") > tuned.score("her gave himself aspirin")
    assert "elbow" not in lstm.vocabulary
    assert lstm.score("pain in the elbow") == before


def test_a_sampled_softmax_learns_the_same_distribution(lstm, sentences, monkeypatch):
    monkeypatch.setattr(fitting, "_SOFTMAX_SAMPLE", 8)
    sampled = train_neural(sentences, width=32, dropout=0.1, epochs=20)
    assert sampled.perplexity(sentences) != lstm.perplexity(sentences)
    assert sampled.perplexity(sentences) == pytest.approx(lstm.perplexity(sentences), rel=0.1)


def test_two_sentences_give_a_model():
    assert np.isfinite(train_neural(["yes", "no"], width=32, epochs=2).score("maybe yes"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ([" "], {}, "no sentences to train on"),
        (["a b"], {}, "one sentence is too little"),
        (["a", "b"], {"dev": [""]}, "no sentences to tune on"),
        (["a", "b " * 1001], {}, "1,001 tokens.*line of its own"),
        (["a", "b"], {"arch": "gru"}, "Choose from ffnn"),
        (["a", "b"], {"width": 50}, "multiple of 32"),
        (["a", "b"], {"width": 2080}, "up to 2048"),
        (["a", "b"], {"layers": 13}, "1 to 12 layers"),
        (["a", "b"], {"width": 2048, "layers": 12}, "limit is 200,000,000"),
        (["a", "b"], {"dropout": 1}, "between 0 and 1"),
        (["a", "b"], {"learning_rate": -1}, "between 0 and 1"),
        (["a", "b"], {"epochs": 0}, "epochs from 1"),
        (["a", "b"], {"output": "m.arpa"}, "only be saved as .fg"),
    ],
)
def test_bad_input_is_explained(text, options, message):
    with pytest.raises(InputError, match=message):
        train_neural(text, **options)


def test_too_much_text_is_refused_before_it_is_all_read(monkeypatch):
    monkeypatch.setattr(training, "MAX_WORDS", 100)
    with pytest.raises(InputError, match="at most 100 words"):
        train_neural(repeat("a b"))


@pytest.mark.parametrize(
    ("name", "scores"),
    [
        ("ffnn", [-11.3398, -14.7915]),
        ("rnn", [-11.0966, -14.9498]),
        ("lstm", [-10.2855, -15.1699]),
        ("transformer", [-8.723, -13.2561]),
        ("subword", [-31.219, -52.1538]),
        ("mixture", [-6.3121, -10.5219]),
    ],
)
def test_files_of_the_first_release_give_the_same_scores(name, scores):
    model = fewgram.load(Path(__file__).with_name("stored") / f"{name}.fg")
    assert model.score_batch(["her gave herself codeine", "pain in the elbow"]) == pytest.approx(
        scores, abs=1e-3
    )


def test_weights_that_overflow_are_refused_in_use(lstm, tmp_path):
    stored = lstm.to_stored()
    stored.parts["network"].arrays["embedding"] = np.full_like(lstm.token_vectors(), 3e38)
    write_model(stored, tmp_path / "m.fg")
    model = fewgram.load(tmp_path / "m.fg")
    for use in (model.score, lambda _: list(model.sample(1)), lambda _: model.next_logprobs(model.start())):
        with pytest.raises(InputError, match="damaged"):
            use("pain")


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored.settings.update(width=1 << 30),
        lambda stored: stored.settings.update(layers=1 << 30),
        lambda stored: stored.settings.update(arch="transformer"),
        lambda stored: stored.settings.update(language=7),
        lambda stored: stored.arrays.update(vocabulary=stored.arrays["vocabulary"][:30]),
        lambda stored: stored.parts["network"].arrays.pop("bias"),
        lambda stored: stored.parts["network"].arrays.update(
            bias=stored.parts["network"].arrays["bias"] * np.nan
        ),
    ],
)
def test_a_damaged_file_is_refused(lstm, damage, tmp_path):
    stored = lstm.to_stored()
    damage(stored)
    write_model(stored, tmp_path / "m.fg")
    with pytest.raises(InputError, match="damaged"):
        fewgram.load(tmp_path / "m.fg")

"""Class models against a sum over every segmentation, and their expansion against the class model."""

import itertools
import math
import random

import numpy as np
import pytest

import fewgram
from fewgram.errors import InputError
from fewgram.ngram.classes import LANGUAGE_SIZE, ClassModel
from fewgram.ngram.training import train
from fewgram.text.wordlist import Entry, WordList, class_token

WORDS = ["a", "b", "c"]
LIST_WORDS = [*WORDS, "x", "y"]


def random_model(seed, order=3):
    """Phrases overlap with one another and with the plain words."""
    rng = random.Random(seed)
    lists = {}
    for name in "pq":
        phrases = sorted({" ".join(rng.choices(LIST_WORDS, k=rng.randint(1, 3))) for _ in range(5)})
        lists[name] = WordList(tuple(Entry(phrase, rng.uniform(0.1, 3)) for phrase in phrases))
    tokens = [*WORDS, *map(class_token, lists)]
    text = [" ".join(tokens), *(" ".join(rng.choices(tokens, k=rng.randint(1, 5))) for _ in range(30))]
    return ClassModel(train(text, order), lists)


def by_segmentations(model, words, tokens=()):
    if not words:
        return math.exp(model.ngram.score(" ".join(tokens)))
    word, list_only = words[0], len(model.vocabulary) - len(model.ngram.vocabulary)
    if word in model.ngram.vocabulary:
        ways = [(word, 1, 1.0)]
    else:
        ways = [
            ("<unk>", 1, 1 / LANGUAGE_SIZE if word in model.vocabulary else 1 - list_only / LANGUAGE_SIZE)
        ]
    for name, word_list in model.lists.items():
        total = sum(entry.weight for entry in word_list.entries)
        for entry in word_list.entries:
            phrase = entry.spoken.split()
            if words[: len(phrase)] == phrase:
                ways.append((class_token(name), len(phrase), entry.weight / total))
    return sum(share * by_segmentations(model, words[n:], (*tokens, token)) for token, n, share in ways)


def states_after(model, histories):
    for history in histories:
        state = model.start()
        for word in model.vocabulary.encode(history).tolist():
            state = model.step(state, word)[1]
        yield state


def all_histories(longest):
    return [words for n in range(longest + 1) for words in itertools.product(LIST_WORDS, repeat=n)]


@pytest.mark.parametrize("seed", range(4))
def test_scores_sum_over_every_segmentation(seed):
    model, rng = random_model(seed, order=1 + seed), random.Random(seed)
    sentences = [rng.choices([*LIST_WORDS, "unseen"], k=rng.randint(0, 6)) for _ in range(40)]
    expected = [math.log(by_segmentations(model, words)) for words in sentences]
    assert model.score_batch([" ".join(words) for words in sentences]) == pytest.approx(expected, abs=1e-4)


def test_every_history_sums_to_one_over_words_alone():
    model = random_model(0)
    for state in states_after(model, all_histories(3)):
        probability = np.exp(model.next_logprobs(state))
        assert probability.sum() == pytest.approx(1, abs=1e-5)
        assert probability[model.vocabulary.ids[class_token("p")]] == 0


def test_a_history_with_more_readings_than_are_kept_sums_to_one():
    lists = {f"n{i}": WordList((Entry("a " * (1 + i % 5) + "b"), Entry("a"))) for i in range(100)}
    model = ClassModel(train([f"a b {class_token(name)}" for name in lists], 2), lists)
    (state,) = states_after(model, [["a"] * 4])
    assert np.exp(model.next_logprobs(state)).sum() == pytest.approx(1, abs=1e-5)


def test_a_large_batch_in_threads_scores_like_single_sentences():
    model = random_model(1)
    sentences = [" ".join(words) for words in all_histories(3)]
    expected = [model.score(sentence) for sentence in sentences]
    assert model.score_batch(sentences * 120, threads=2) == pytest.approx(expected * 120)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("max_added", [0, 20, 10_000])
def test_expansion_is_bounded_and_sums_to_one(seed, max_added):
    model = random_model(seed)
    expanded = model.to_ngram(max_added)
    assert not any(word.startswith("<list:") for word in expanded.vocabulary.words)
    assert sum(expanded.sizes) <= sum(model.to_ngram(0).sizes) + 2 * max_added
    for state in states_after(expanded, all_histories(2)):
        assert np.exp(expanded.next_logprobs(state)).sum() == pytest.approx(1, abs=1e-4)


def test_kenlm_scores_the_arpa_file_like_the_class_model(kenlm, tmp_path):
    lists = {"drug": WordList((Entry("aspirin", 3), Entry("folic acid"), Entry("folic salt", 2)))}
    bigrams = train(["take <list:drug> daily", "stop <list:drug> now", "take care"] * 3, 2)
    model = ClassModel(bigrams, lists, order=3)
    model.save(tmp_path / "model.arpa")
    peer = kenlm.Model(str(tmp_path / "model.arpa"))
    for sentence in ["take aspirin daily", "take folic acid daily", "stop folic salt now", "take care"]:
        assert peer.score(sentence) * math.log(10) == pytest.approx(model.score(sentence), abs=1e-3)
    gap = peer.score("take folic salt daily") - peer.score("take folic acid daily")
    assert gap == pytest.approx(math.log10(2), abs=1e-3)


def test_a_saved_model_keeps_lists_scores_and_search_weights(tmp_path):
    model = random_model(2).with_search_weights({"lm_weight": 0.4})
    model.save(tmp_path / "model.fg")
    loaded = fewgram.load(tmp_path / "model.fg")
    assert (loaded.lists, loaded.search_weights) == (model.lists, {"lm_weight": 0.4})
    assert loaded.score("a x y b") == model.score("a x y b")


@pytest.mark.parametrize(
    "damage", [(b'"p"', b'"z"'), (b"[[", b"[ "), (b'[["', b'[["<s> '), (b", 0]", b", 0, 0]")]
)
def test_damaged_lists_are_refused(damage):
    stored = random_model(0).to_stored()
    stored.arrays["lists"] = np.frombuffer(stored.arrays["lists"].tobytes().replace(*damage), np.uint8)
    with pytest.raises((ValueError, TypeError)):
        ClassModel.from_stored(stored)


def test_swapping_a_list_leaves_the_first_model_alone():
    model = random_model(0)
    before = model.score("a ann lee")
    swapped = model.with_lists({"p": ["Ann Lee"]})
    assert swapped.score("a ann lee") == pytest.approx(
        math.log(by_segmentations(swapped, ["a", "ann", "lee"]))
    )
    assert model.score("a ann lee") == before
    assert "ann" not in model.vocabulary


@pytest.mark.parametrize("name", ["model.fg", "model.arpa"])
def test_a_swapped_list_is_never_written(tmp_path, name):
    swapped = random_model(0).with_lists({"p": ["Ann Lee"]}).with_search_weights({"lm_weight": 1.0})
    with pytest.raises(InputError, match="never written to disk"):
        swapped.save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_swapping_needs_a_known_name_and_an_entry():
    with pytest.raises(InputError, match=r"no list called 'patient'\. Its lists are: p, q"):
        random_model(0).with_lists({"patient": ["Ann"]})
    with pytest.raises(InputError, match="lists of phrases"):
        random_model(0).with_lists({"p": "today.txt"})
    with pytest.raises(InputError, match="no entry"):
        random_model(0).with_lists({"p": ["?"]})

import itertools
from collections import Counter

import numpy as np
import pytest

import fewgram
from fewgram.models.generation import beam_search, predict
from fewgram.models.ranking import rank
from fewgram.ngram.model import NgramModel
from fewgram.text.vocabulary import Vocabulary
from tests.ngram import oracles


@pytest.mark.parametrize("name", ["modified-kneser-ney", "katz"])
@pytest.mark.parametrize("temperature", [0.001, 0.5, 1, 3])
def test_samples_follow_the_distribution(name, temperature):
    model = fewgram.train(oracles.corpus(100, words=12), 3, name)
    logprobs = model.next_logprobs(model.state_after(["w1", "w2"]))[2:]
    expected = np.exp((logprobs - logprobs.max()) / temperature)
    drawn = Counter(model.sample(3000, seed=0, temperature=temperature, prompt="w1 w2", max_words=1))
    shares = [drawn[f"w1 w2 {word}".removesuffix(" </s>")] / 3000 for word in model.vocabulary.words[2:]]
    assert shares == pytest.approx(expected / expected.sum(), abs=0.03)
    assert sum(shares) == pytest.approx(1)


def test_a_seed_repeats_its_sentences():
    model = fewgram.train(oracles.corpus(100))
    assert list(model.sample(5, seed=1)) == list(model.sample(5, seed=1)) != list(model.sample(5, seed=2))
    assert all(model.sample(300, seed=0, temperature=5))


def test_no_sample_is_empty_even_if_the_empty_sentence_is_likeliest():
    vocabulary = Vocabulary.from_words("ab")
    unigrams = vocabulary.encode(["</s>", "a", "b"])[:, None], np.log([0.9, 0.07, 0.03])
    model = NgramModel.from_ngrams(vocabulary, [unigrams])
    assert set(model.sample(20, seed=0, temperature=0.01)) == {"a"}
    assert Counter(model.sample(2000, seed=0, max_words=1)) == pytest.approx({"a": 1400, "b": 600}, rel=0.1)


def test_beam_search_finds_what_greedy_search_misses():
    model = fewgram.train(["a b", "a c", "a d", "e", "e"], 2, "mle")
    everything = [" ".join(words) for size in (1, 2, 3) for words in itertools.product("abcde", repeat=size)]
    best = beam_search(model, beam=5)[0]
    assert best == (max(everything, key=model.score), pytest.approx(model.score("e")))
    assert [found.text for found in beam_search(model, beam=1)] == ["a b"]
    assert beam_search(model, "a", beam=2, max_words=1)[0].text == "a b"


def test_predictions_come_best_first():
    model = fewgram.train(["my head hurts", "my head aches", "my arm hurts"])
    words, logprobs = zip(*predict(model, "my", 100), strict=True)
    assert words[:2] == ("head", "arm")
    assert "<unk>" not in words and "<s>" not in words
    assert np.exp(logprobs[0]) == pytest.approx(oracles.probability(model, "<s>", "my", "head"))


def test_ranking_does_not_favour_short_or_unknown_sentences():
    model = fewgram.train(["the pain in my chest is worse at night", "no"] * 3, vocabulary_size=8)
    candidates = ["qq zz", "worse", "the pain in my chest is worse at night"]
    assert rank(model, candidates)[0].sentence == candidates[2]

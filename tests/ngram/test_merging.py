"""The merged model against the held-out likelihood, which reaches the same figure another way."""

import random

import numpy as np
import pytest

from fewgram.domain.generalizing import PhraseFinder
from fewgram.domain.sources import base_model
from fewgram.ngram.classes import LANGUAGE_SIZE, ClassModel
from fewgram.ngram.lattice import Lattice
from fewgram.ngram.merging import Evidence, merge
from fewgram.ngram.model import NgramModel
from fewgram.ngram.training import train
from fewgram.ngram.voting import HeldOut
from fewgram.text.wordlist import Entry, WordList

LISTS = {"p": WordList((Entry("a b", 2), Entry("c"), Entry("a")))}
BASE = base_model(None, 0)


def sentences(seed, tokens, count=25):
    rng = random.Random(seed)
    return [" ".join(rng.choices(tokens.split(), k=rng.randint(1, 6))) for _ in range(count)]


@pytest.fixture(scope="module")
def sources():
    first = Evidence(train(sentences(0, "a b c d <list:p>"), 3))
    second = Evidence(train(sentences(1, "e d c b"), 2))
    return [first, second.leaning_to([first]), Evidence(train(sentences(2, "a f"), 3, "katz"))]


@pytest.fixture(scope="module")
def weights():
    return np.random.default_rng(0).normal(0, 0.4, (3, 3, 2, 3))


def held_out(text, sources):
    return HeldOut(Lattice.from_sentences(text, PhraseFinder(LISTS, {}).spans, 3), sources, BASE)


def test_every_context_sums_to_one(sources, weights):
    model, shares = merge(sources, BASE, weights, None)
    for state in range(len(model.automaton.backoff)):
        assert np.exp(model.next_logprobs(state)).sum() == pytest.approx(1, abs=1e-5)
    assert shares.sum() == pytest.approx(1)


def test_held_out_likelihood_is_that_of_the_merged_model(sources, weights):
    text = sentences(3, "a b c d e f unseen")
    scores = ClassModel(merge(sources, BASE, weights, None)[0], LISTS).token_scores(text)
    expected = scores.logprob.sum() - np.count_nonzero(~scores.known) * np.log(LANGUAGE_SIZE)
    assert held_out(text, sources).likelihood(weights)[0] == pytest.approx(expected, abs=0.01)


def test_the_gradient_matches_finite_differences(sources, weights):
    likelihood = held_out(sentences(3, "a b c d e f unseen"), sources).likelihood
    for direction in np.random.default_rng(1).normal(0, 1e-5, (5, *weights.shape)):
        change = (likelihood(weights + direction)[0] - likelihood(weights - direction)[0]) / 2
        assert (likelihood(weights)[1] * direction).sum() == pytest.approx(change, rel=1e-4)


def test_a_lone_source_that_votes_by_its_own_odds_is_unchanged():
    model = train(sentences(0, "a b c d"), 3)
    weights = np.zeros((1, 3, 2, 3))
    weights[:, :, 0, 1] = 1
    merged, _ = merge(
        [Evidence(model)], NgramModel.from_ngrams(model.vocabulary, uniform(model)), weights, None
    )
    text = sentences(1, "a b c d")
    assert merged.score_batch(text) == pytest.approx(model.score_batch(text), abs=1e-3)


def uniform(model):
    predicted = np.array([[word] for word in range(len(model.vocabulary)) if word != 1], np.int32)
    return [(predicted, np.full(len(predicted), -np.log(len(predicted))))]


def test_shares_follow_the_votes(sources):
    weights = np.zeros((3, 3, 2, 3))
    weights[1, :, 0, 0] = 6
    assert merge(sources, BASE, weights, None)[1].argmax() == 1

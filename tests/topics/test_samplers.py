from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import gammaln

from fewgram.text.vocabulary import END
from fewgram.topics import lda
from fewgram.topics.documents import Documents, pair_counts
from fewgram.topics.hmmlda import HmmLdaSampler, source_states
from fewgram.topics.priors import TRANSITION_PRIOR, WORD_PRIOR, refit_topic_prior
from fewgram.topics.training import train_topics
from tests.topics import planted


def evidence(pairs, prior):
    """The log probability of (row, column) draws, each row from its own Dirichlet-multinomial."""
    cells, rows, total = Counter(), Counter(), 0.0
    for row, column in pairs:
        total += np.log((cells[row, column] + prior[column]) / (rows[row] + sum(prior)))
        cells[row, column] += 1
        rows[row] += 1
    return total


def assert_follows(visits, log_joint):
    exact = np.exp(list(log_joint.values()))
    seen = np.array([visits[state] for state in log_joint]) / visits.total()
    assert np.abs(seen - exact / exact.sum()).sum() / 2 < 0.04


@pytest.mark.parametrize("text", [[["a b"], ["a c"]], [["a b a a"], ["b"]], [["a"], ["b"], ["c"]]])
def test_lda_visits_assignments_as_often_as_the_exact_posterior_says(text, monkeypatch):
    """The tokens that are drawn together share a word, a document, both, or nothing."""
    monkeypatch.setattr(lda, "SWEEPS_BETWEEN_REFITS", 2)
    documents = Documents.from_sentences(text, None).without_ends()
    prior = np.array([0.3, 0.6, 1.5][: 2 if len(documents.words) > 4 else 3])
    sampler = lda.LdaSampler(documents, len(prior), np.random.default_rng(0))
    sampler.prior = prior
    log_joint = {
        topics: evidence(zip(documents.owners(), topics, strict=True), sampler.prior)
        + evidence(zip(topics, documents.words, strict=True), [WORD_PRIOR] * len(documents.vocabulary))
        for topics in product(range(len(prior)), repeat=len(documents.words))
    }
    visits = Counter()
    for _ in range(25_000):
        sampler.run(1)
        visits[tuple(sampler.assignments.tolist())] += 1
    if len(prior) == 2:
        # All the tokens of "a" seldom change topic at once, so each state counts with its mirror image.
        mirror = {topics: tuple(1 - topic for topic in topics) for topics in log_joint}
        visits += Counter({mirror[topics]: times for topics, times in visits.items()})
        log_joint = {topics: np.logaddexp(log_joint[topics], log_joint[mirror[topics]]) for topics in mirror}
    assert_follows(visits, log_joint)


def test_hmm_lda_visits_assignments_as_often_as_the_exact_posterior_says():
    documents = Documents.from_sentences([["a b a"], ["b"]], None)
    sampler = HmmLdaSampler(documents, 2, 1, np.random.default_rng(0))
    sampler.prior = np.array([0.4, 1.0])
    spoken, log_joint = documents.words != END, {}
    for sources in product(range(3), repeat=4):
        states = np.full(len(spoken), 2)
        states[spoken] = np.equal(sources, 2)
        topical = [pair for pair in zip(documents.owners()[spoken], sources, strict=True) if pair[1] < 2]
        log_joint[sources] = (
            evidence(topical, sampler.prior)
            + evidence(
                zip(sources, documents.words[spoken], strict=True), [WORD_PRIOR] * len(documents.vocabulary)
            )
            + evidence(zip([2, *states], states, strict=False), [TRANSITION_PRIOR] * 3)
        )
    visits = Counter()
    for _ in range(40_000):
        sampler.sweep()
        visits[tuple(sampler.sources[spoken].tolist())] += 1
    assert_follows(visits, log_joint)


def test_lda_keeps_its_counts_true():
    sampler = lda.LdaSampler(
        Documents.from_sentences(planted.documents(8, 0), None), 7, np.random.default_rng(0)
    )
    sampler.run(15)
    assert (
        sampler.document_topics == pair_counts(sampler.documents.owners(), sampler.assignments, (8, 7))
    ).all()
    shape = (len(sampler.documents.vocabulary), 7)
    assert (sampler.word_topics == pair_counts(sampler.documents.words, sampler.assignments, shape)).all()


def test_hmm_lda_draws_as_the_formula_says_across_several_blocks():
    """One token's sources over many sweeps, each from the same state, beside its exact conditional."""
    documents = Documents.from_sentences(planted.documents(2, 0, sentences=10), None)
    sampler, topics, classes = HmmLdaSampler(documents, 11, 10, np.random.default_rng(0)), 11, 10
    sampler.sweep()
    spoken, states = documents.words != END, source_states(topics, classes)
    owners, size = documents.owners(), len(documents.vocabulary)

    def log_joint(first):
        sources = np.append(first, sampler.sources[1:])
        topical, path = sources < topics, states[sources]
        return (
            evidence(zip(owners[topical], sources[topical], strict=True), sampler.prior)
            + evidence(zip(sources[spoken], documents.words[spoken], strict=True), [WORD_PRIOR] * size)
            + evidence(zip([classes + 1, *path], path, strict=False), [TRANSITION_PRIOR] * (classes + 2))
        )

    exact = np.array([log_joint(source) for source in range(topics + classes)])
    arrays, visits = [sampler.sources, *sampler._tallies], Counter()
    before = [array.copy() for array in arrays]
    for _ in range(4000):
        sampler.sweep()
        visits[int(sampler.sources[0])] += 1
        for array, saved in zip(arrays, before, strict=True):
            array[:] = saved
    assert_follows(visits, dict(enumerate(exact - exact.max())))


def test_the_refitted_prior_is_the_likeliest():
    random = np.random.default_rng(0)
    counts = random.multinomial(30, random.dirichlet([0.2, 0.5, 1.5], 100))

    def cost(prior):
        rows = gammaln(prior.sum()) - gammaln(prior.sum() + counts.sum(1))
        return -rows.sum() - (gammaln(counts + prior) - gammaln(prior)).sum()

    prior = np.ones(3)
    for _ in range(50):
        prior = refit_topic_prior(prior, counts)
    np.testing.assert_allclose(prior, minimize(cost, np.ones(3), bounds=[(0.01, 9)] * 3).x, rtol=1e-2)


def main_words(model, source):
    counts = model.counts[:, source]
    return {model.vocabulary.words[word] for word in np.flatnonzero(counts > counts.sum() / 30)}


@pytest.mark.parametrize("seed", range(3))
def test_hmm_lda_recovers_planted_topics_and_classes(seed):
    model = train_topics(planted.documents(60, seed), topics=4, classes=3, sweeps=300, seed=seed)
    assert all(topic in [main_words(model, source) for source in range(4)] for topic in planted.TOPICS)
    assert all(
        words in [main_words(model, source) for source in range(4, 7)] for words in planted.CLASSES.values()
    )


def test_lda_recovers_planted_topics():
    content = [
        [" ".join(w for w in " ".join(text).split() if w[1:2].isdigit())] for text in planted.documents(60, 0)
    ]
    model = train_topics(content, topics=4, classes=0, sweeps=200)
    assert all(topic in [main_words(model, source) for source in range(4)] for topic in planted.TOPICS)

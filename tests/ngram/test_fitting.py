import numpy as np
import pytest

import fewgram
from fewgram.ngram import fitting
from fewgram.ngram.counts import count_sentences
from fewgram.ngram.heldout import HeldOut
from fewgram.ngram.smoothers import SMOOTHERS, Rule
from fewgram.ngram.smoothing import smooth
from fewgram.ngram.tilting import FEATURES
from tests.ngram import oracles

TEXT, TEST = oracles.corpus(600, words=300), oracles.corpus(400, words=300, seed=1)
FITTABLE = [name for name, smoother in SMOOTHERS.items() if smoother.parameter and name != "tuned"]


def tokens_of(vocabulary, sentences):
    return vocabulary.encode(" </s> ".join([*sentences, ""]).split())


@pytest.mark.parametrize("name", FITTABLE)
def test_the_likelihood_is_that_of_the_real_model(name):
    counts, shifts = count_sentences(TEXT, 3), np.random.default_rng(0).normal(size=(3, 10))
    held_out = HeldOut(counts, tokens_of(counts.vocabulary, TEST), SMOOTHERS[name])
    model = smooth(counts, name, form="interpolated", shifts=shifts)
    assert held_out.logprobs(shifts) == pytest.approx(model.token_scores(TEST).logprob, abs=1e-4)


def test_slopes_are_the_derivatives():
    counts, random = count_sentences(TEXT, 3), np.random.default_rng(0)
    held_out = HeldOut(counts, tokens_of(counts.vocabulary, TEST), SMOOTHERS["tuned"])
    at, step = random.normal(size=(2, 3, 2 * FEATURES)) * np.array([0.05, 0.002])[:, None, None]
    change = (held_out.logprobs(at + step) - held_out.logprobs(at - step)) / 2
    assert np.tensordot(step, held_out.slopes(at)) == pytest.approx(change, abs=2e-5)


@pytest.mark.parametrize("name", ["witten-bell", "kneser-ney"])
def test_leaving_one_out_equals_training_without_it(name):
    """Removing the last token of a sentence leaves all other n-grams as they are."""
    counts, rule = count_sentences(TEXT[:80], 3), Rule((0.6,), per_type=0.5)
    tokens = tokens_of(counts.vocabulary, TEXT[:10])
    held_out = HeldOut(counts, tokens, SMOOTHERS[name]._replace(rule=lambda _: rule), leave_out=True)
    for sentence, logprob in zip(TEXT, held_out.logprobs(np.zeros((3, 1)))[tokens == 2], strict=False):
        words = ["<s>", *sentence.split(), "</s>"][-3:]
        ending = counts.vocabulary.encode(words)
        arcs = [counts.trie.walk(ending[None, start:])[0] for start in range(3)]
        counts.count[arcs] -= 1
        without = smooth(counts, name, rules=[rule])
        assert np.log(oracles.probability(without, *words)) == pytest.approx(logprob, abs=1e-5)
        counts.count[arcs] += 1


@pytest.mark.parametrize("how", [{"fit": "cross-validation"}, {"fit": "leave-one-out"}, {"dev": TEST}])
def test_each_way_of_fitting_beats_a_grid(how):
    fitted = fewgram.train(TEXT, 3, "jelinek-mercer", **how).perplexity(TEST)
    grid = [
        fewgram.train(TEXT, 3, "jelinek-mercer", weights=[w]).perplexity(TEST) for w in (0.2, 0.4, 0.6, 0.8)
    ]
    assert fitted < min(grid)


def test_tuned_beats_modified_kneser_ney_even_from_a_sample(monkeypatch):
    usual = fewgram.train(TEXT, 3).perplexity(TEST)
    assert fewgram.train(TEXT, 3, "tuned").perplexity(TEST) < 0.98 * usual
    monkeypatch.setattr(fitting, "TRAINING_TOKENS", 2000)
    assert fewgram.train(TEXT, 3, "tuned").perplexity(TEST) < usual


def test_a_text_without_line_ends_is_still_sampled_and_fitted():
    text = [" ".join(TEXT * 2)]
    assert len(fitting.sample(tokens_of(count_sentences(text, 1).vocabulary, text), 2000)) < 3000
    assert fewgram.train(text, 2, "dirichlet").score("w1 w2") != pytest.approx(
        fewgram.train(text, 2, "dirichlet", add=10).score("w1 w2"), rel=1e-3
    )

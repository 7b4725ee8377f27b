import numpy as np
import pytest

import fewgram
from fewgram.errors import InputError
from fewgram.models import combining
from fewgram.ngram.checking import context_sums
from fewgram.ngram.mixing import best_weights, mix
from fewgram.ngram.model import NgramModel
from tests.ngram import oracles
from tests.ngram.oracles import probability


@pytest.mark.parametrize("name", ["modified-kneser-ney", "katz", "mle"])
@pytest.mark.parametrize("orders", [(1, 1), (1, 3), (4, 2)])
def test_a_mix_is_the_weighted_mean_and_sums_to_one(name, orders):
    texts = oracles.corpus(30, words=10), [text.replace("w1", "x") for text in oracles.corpus(25, seed=1)]
    models = [fewgram.train(text, order, name) for text, order in zip(texts, orders, strict=True)]
    mixed = mix(models, [3, 1])
    assert oracles.worst_sum_error(mixed) < 1e-4
    assert context_sums(mixed) == pytest.approx(1, abs=1e-4)
    for ngram, logprob in oracles.spelled(mixed.vocabulary, mixed.tables()).items():
        parts = [probability(model, *ngram) * (ngram[-1] in model.vocabulary) for model in models]
        assert np.exp(logprob) == pytest.approx(0.75 * parts[0] + 0.25 * parts[1], abs=1e-5)


def test_em_finds_the_weights_that_made_the_text():
    random = np.random.default_rng(0)
    parts = random.dirichlet(np.full(30, 0.3), 3)
    tokens = random.choice(30, 20_000, p=np.array([0.6, 0.3, 0.1]) @ parts)
    assert best_weights(parts[:, tokens]) == pytest.approx([0.6, 0.3, 0.1], abs=0.02)


def test_tuned_weights_beat_others():
    models = [fewgram.train(oracles.corpus(200, words=words, seed=words)) for words in (12, 60)]
    dev = oracles.corpus(100, words=12) + oracles.corpus(30, words=60)
    others = [mix(models, [weight, 1 - weight]).perplexity(dev) for weight in (0.1, 0.3, 0.97)]
    assert combining.mix(models, dev=dev).perplexity(dev) < min(others)


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, float("nan")]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="weight"):
        mix([fewgram.train(["a"])] * 2, weights)


def test_a_model_comes_back_from_its_tables():
    model, test = fewgram.train(oracles.corpus(200), 4), oracles.corpus(50, seed=1)
    again = NgramModel.from_ngrams(model.vocabulary, model.tables())
    assert again.score_batch(test) == pytest.approx(model.score_batch(test), rel=1e-5)

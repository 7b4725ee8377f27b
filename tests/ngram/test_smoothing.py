import math

import numpy as np
import pytest
from nltk import lm as nltk_lm

import fewgram
from fewgram.errors import InputError
from fewgram.ngram.counts import count_sentences
from fewgram.ngram.smoothers import SMOOTHERS, Rule
from fewgram.ngram.smoothing import smooth
from tests.ngram import oracles
from tests.ngram.oracles import probability

# Counts: a 3, b 3, c 1, </s> 4, and five words with <unk>. After a: b twice, c once.
# Distinct words before: a 1, b 2, c 1, </s> 2. Among the bigrams, t_1 = 3 and t_2 = 1.
WORKED = ["a b", "a b", "a c", "b"]


@pytest.mark.parametrize(
    ("name", "options", "b_after_a", "a_after_a"),
    [
        ("mle", {}, 2 / 3, 0),
        ("add-one", {}, 3 / 8, 1 / 8),
        ("add-k", {"add": 0.5}, 2.5 / 5.5, 0.5 / 5.5),
        ("dirichlet", {"add": 2}, (2 + 2 * 3.4 / 13) / 5, 2 * 3.4 / 13 / 5),
        ("witten-bell", {}, (2 + 2 * 3.8 / 15) / 5, 2 * 3.8 / 15 / 5),
        ("witten-bell", {"form": "backoff"}, 2 / 5, 2 / 5 * 3.8 / (15 - 3.8 - 1.8)),
        ("absolute", {}, (1.4 + 1.2 * 2.9 / 11) / 3, 1.2 * 2.9 / 11 / 3),
        ("jelinek-mercer", {"weights": [0.8, 0.6]}, 0.4 + 0.4 * (2.4 / 11 + 0.04), 0.4 * (2.4 / 11 + 0.04)),
        ("kneser-ney", {}, (1.4 + 1.2 * (5 / 3 + 4 / 15) / 6) / 3, 1.2 * (2 / 3 + 4 / 15) / 6 / 3),
        ("modified-kneser-ney", {}, (1 + 1.5 * 1.6 / 6) / 3, 1.5 * 1.1 / 6 / 3),
        ("katz", {"discounts": [0.5, 0.25, 0]}, 1.75 / 3, 0.25 * 3.1 / (11 - 3.1 - 0.6)),
        ("good-turing", {"discounts": [0.5]}, 1.5 / 3, 1 / 3 * 2.9 / (11 - 2.9 - 0.9)),
    ],
)
def test_worked_example(name, options, b_after_a, a_after_a):
    model = fewgram.train(WORKED, 2, name, **options)
    assert probability(model, "a", "b") == pytest.approx(b_after_a)
    assert probability(model, "a", "a") == pytest.approx(a_after_a)


def test_worked_discounts_from_counts_of_counts():
    t = np.array([0, 100, 40, 20, 12, 8, 5, 4, 3, 2, 2]) * 1000.0
    katz = [count * (1 - (ratio - 0.3) / 0.7) for count, ratio in enumerate([0.8, 0.75, 0.8, 5 / 6, 0.75], 1)]
    assert SMOOTHERS["katz"].rule(t).discounts == pytest.approx([*katz, 0])
    assert SMOOTHERS["good-turing"].rule(t).discounts[:2] == pytest.approx([1 - 0.8, 2 - 1.5])
    y = 100 / 180
    assert SMOOTHERS["modified-kneser-ney"].rule(t).discounts == pytest.approx([y, 2 - 1.5 * y, 3 - 2.4 * y])


def test_worked_example_of_expected_counts():
    counts = count_sentences(WORKED, 1).scaled(0.5)
    seen = {word: 1 - math.exp(-count / 2) for word, count in {"a": 3, "b": 3, "c": 1, "</s>": 4}.items()}
    types = sum(seen.values())
    assert probability(smooth(counts, "witten-bell"), "c") == pytest.approx((0.5 + types / 5) / (5.5 + types))
    discounted = smooth(counts, "kneser-ney", rules=[Rule((0.8,))])
    assert probability(discounted, "c") == pytest.approx((0.5 - 0.8 * seen["c"] + 0.8 * types / 5) / 5.5)


@pytest.mark.parametrize("cutoffs", [None, [0, 1, 2]])
def test_modified_kneser_ney_follows_the_equations(cutoffs):
    text = oracles.corpus(500, words=500)
    model, expected = (
        fewgram.train(text, 3, prune=cutoffs or ()),
        oracles.modified_kneser_ney(text, 3, cutoffs),
    )
    for ngram in oracles.count(oracles.corpus(15, words=500, seed=1), 3):
        if ngram != ("<s>",):
            assert probability(model, *ngram) == pytest.approx(expected(ngram[:-1], ngram[-1]), rel=1e-5)


@pytest.mark.parametrize(
    ("name", "options", "peer"),
    [
        ("mle", {}, lambda: nltk_lm.MLE(3)),
        ("add-one", {}, lambda: nltk_lm.Laplace(3)),
        ("add-k", {"add": 0.2}, lambda: nltk_lm.Lidstone(0.2, 3)),
        ("witten-bell", {}, lambda: nltk_lm.WittenBellInterpolated(3)),
        ("absolute", {"discounts": [0.7]}, lambda: nltk_lm.AbsoluteDiscountingInterpolated(3, 0.7)),
        ("kneser-ney", {"discounts": [0.7]}, lambda: nltk_lm.KneserNeyInterpolated(3, 0.7)),
    ],
)
def test_agrees_with_nltk(name, options, peer):
    text = oracles.corpus(60, words=12)
    model, counts, theirs = fewgram.train(text, 3, name, **options), oracles.count(text, 3), peer()
    theirs.fit([counts.elements()], [word for word in model.vocabulary.words if word not in ("<s>", "<unk>")])
    if hasattr(theirs, "estimator"):
        # NLTK leaves unigrams unsmoothed, so that unknown words get nothing.
        theirs.estimator.unigram_score = lambda word: probability(model, word)
    for context in {ngram[:2] for ngram in counts if len(ngram) == 3}:
        for word in ("w1", "w5", "</s>"):
            assert probability(model, *context, word) == pytest.approx(theirs.score(word, context), rel=1e-5)


@pytest.mark.parametrize("name", SMOOTHERS)
@pytest.mark.parametrize("form", ["interpolated", "backoff"])
def test_every_context_sums_to_one(name, form):
    for seed, (sentences, order) in enumerate([(1, 3), (4, 9), (30, 0), (30, 1), (60, 3)]):
        text = oracles.corpus(sentences, words=5 + 10 * seed, seed=seed)
        model = fewgram.train(text, order, name, form=form, prune=[0, 0, 1] if seed == 4 else ())
        expected = smooth(count_sentences(text[:9], order).scaled(10.0 ** (seed - 3)), name, form=form)
        for each in (model, expected):
            assert oracles.worst_sum_error(each) < 1e-4
            assert name == "mle" or probability(each, "w1", "unheard") > 1e-20


def test_one_word_is_enough():
    model = fewgram.train(["hello"], 5)
    assert model.sizes == [4, 2, 1]
    assert oracles.worst_sum_error(model) < 1e-6


def test_order_zero_is_uniform():
    assert fewgram.train(WORKED, 0).perplexity(["a b c", "d"]) == pytest.approx(5)


def test_a_unigram_cutoff_removes_words():
    model = fewgram.train(WORKED, 2, prune=[1])
    assert model.vocabulary.words == ["<unk>", "<s>", "</s>", "a", "b"]
    assert oracles.worst_sum_error(model) < 1e-6


def test_limited_and_fixed_vocabularies():
    limited = fewgram.train(WORKED, 2, "mle", vocabulary_size=2)
    assert limited.vocabulary.words[3:] == ["a", "b"]
    assert probability(limited, "a", "c") == pytest.approx(1 / 3)
    fixed = fewgram.train(WORKED, 2, vocabulary=["c", "z", "a"])
    assert fixed.vocabulary.words[3:] == ["c", "z", "a"]
    assert probability(fixed, "a", "b") > probability(fixed, "a", "c") > probability(fixed, "a", "z") > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 99}, "between 0 and 32"),
        ({"smoothing": "kn"}, "Choose from"),
        ({"form": "mixed"}, "'interpolated' or 'backoff'"),
        ({"prune": [1, 0]}, "fall from one order"),
        ({"prune": [0, 0, 0, 1]}, "4 count cut-offs"),
        ({"discounts": [1.5]}, "between 0 and 1"),
        ({"add": 1}, "--add does not apply"),
        ({"smoothing": "mle", "fit": "leave-one-out"}, "no parameter"),
        ({"discounts": [0.5], "dev": WORKED}, "not both"),
        ({"memory": "2"}, "a number and a unit"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        fewgram.train(WORKED, **options)

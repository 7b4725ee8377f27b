import numpy as np
import pytest

import fewgram
from fewgram.errors import InputError
from fewgram.models import combining
from fewgram.ngram.classes import ClassModel
from fewgram.ngram.model import NgramModel
from fewgram.ngram.pruning import prune
from fewgram.text.wordlist import WordList, class_token
from tests.ngram import oracles


@pytest.mark.parametrize("name", ["modified-kneser-ney", "katz", "mle", "add-one"])
@pytest.mark.parametrize(
    "how", [{"threshold": 1e-3}, {"threshold": 9}, {"size": 150}, {"order": 2}, {"order": 1}]
)
def test_a_pruned_model_is_a_smaller_distribution(name, how, tmp_path):
    model = fewgram.train(oracles.corpus(60), 4, name)
    prune(model, **how).save(tmp_path / "pruned.fg")
    pruned = fewgram.load(tmp_path / "pruned.fg")
    assert oracles.worst_sum_error(pruned) < 1e-4
    assert sum(pruned.sizes) == how.get("size", sum(pruned.sizes)) < sum(model.sizes)
    before = oracles.spelled(model.vocabulary, model.tables())
    for ngram, logprob in oracles.spelled(pruned.vocabulary, pruned.tables()).items():
        assert logprob == pytest.approx(before[ngram], abs=1e-4) or before[ngram] < -200


def test_the_threshold_is_on_the_relative_entropy():
    model = fewgram.train(oracles.corpus(30, words=8), 2)
    unigrams, (bigrams, logprobs) = model.tables()
    losses = {}
    for row, (first, second) in enumerate(bigrams.tolist()):
        rest = np.delete(bigrams, row, 0), np.delete(logprobs, row)
        without = NgramModel.from_ngrams(model.vocabulary, [unigrams, rest])
        before, after = (np.delete(each.next_logprobs(1 + first), 1) for each in (model, without))
        frequency = np.exp(unigrams[1][2 if first == 1 else first])
        losses[first, second] = np.expm1(frequency * np.exp(before) @ (before - after))
    for threshold in (3e-4, 3e-3):
        kept = {tuple(bigram) for bigram in prune(model, threshold=threshold).tables()[1][0].tolist()}
        assert kept == {bigram for bigram, loss in losses.items() if loss >= threshold}


def test_the_words_cannot_be_pruned():
    with pytest.raises(InputError, match="5 unigrams"):
        prune(fewgram.train(["a b"]), size=4)


def test_word_lists_are_expanded_first():
    model = ClassModel(
        fewgram.train([f"take {class_token('drug')}"]), {"drug": WordList.from_phrases(["a", "b"], "en")}
    )
    pruned = combining.prune(model, order=2)
    assert pruned.order == 2
    assert pruned.score("take a") == pytest.approx(pruned.score("take b")) != pruned.score("take c")

import pickle

import numpy as np
import pytest

import fewgram
from fewgram.errors import InputError
from fewgram.scoring import LanguageModel
from tests.ngram import oracles

TEXT, TEST = oracles.corpus(3000, words=300), oracles.corpus(300, words=400, seed=1)


@pytest.mark.parametrize("order", [1, 2, 3, 6])
def test_all_ways_of_scoring_agree_with_kenlm(kenlm, order, tmp_path):
    model, sentences = fewgram.train(TEXT, order), [*TEST, *TEXT[:50], " ".join(TEXT[:100]), ""]
    model.save(tmp_path / "model.arpa")
    peer = kenlm.Model(str(tmp_path / "model.arpa"))
    log10, lengths, unknown = np.array([row for each in sentences for row in peer.full_scores(each)]).T
    for scores in (model.token_scores(sentences), LanguageModel.token_scores(model, sentences)):
        assert scores.logprob == pytest.approx(log10 * np.log(10), abs=1e-5)
        assert np.array_equal(scores.known, unknown == 0)
    assert np.array_equal(model.matched_orders(sentences), lengths)
    totals = np.add.reduceat(scores.logprob, scores.offsets[:-1])
    assert model.score_batch(sentences) == pytest.approx(totals)
    assert [model.score(sentence) for sentence in sentences] == pytest.approx(totals)


@pytest.mark.parametrize(("bos", "eos"), [(False, False), (False, True), (True, False)])
def test_parts_of_sentences_score_as_in_kenlm(kenlm, bos, eos, tmp_path):
    model = fewgram.train(TEXT[:500])
    model.save(tmp_path / "model.arpa")
    peer = kenlm.Model(str(tmp_path / "model.arpa"))
    for sentence in ["", "w1 w2\n", *TEST[:20]]:
        assert model.score(sentence, bos, eos) == pytest.approx(peer.score(sentence, bos, eos) * np.log(10))
    assert "w1" in model and "unheard" not in model


def test_lines_without_words_do_not_count_in_perplexity():
    model = fewgram.train(["Yes, please.", "* * *", "No."], language="en")
    assert model.measure(["...", "Yes.", "<s> </s>"]) == model.measure(["yes"])


def test_threads_and_copies_change_nothing():
    model = fewgram.train(TEXT)
    assert np.array_equal(model.score_batch(iter(TEXT * 3), threads=3), np.tile(model.score_batch(TEXT), 3))
    assert model.score(TEST[0]) == pickle.loads(pickle.dumps(model)).score(TEST[0])
    assert len(model.score_batch([])) == 0


@pytest.mark.parametrize(
    "sentence", ["<s> w1 w2 </s>", " w1\tw2\r\n", "w1\nw2", "w1\xa0w2", "w1\u3000w2\0", "w1\x0bw2"]
)
def test_spaces_and_markers_do_not_count(sentence):
    model = fewgram.train(TEXT[:50])
    assert [model.score(sentence), *model.score_batch([sentence, "w1 w2"])] == pytest.approx(
        [model.score("w1 w2")] * 3
    )


def test_perplexity_and_its_companions():
    model = fewgram.train(["a b", "b"], 1, "add-one")
    result = model.measure(["a x", "", "b"])
    assert result.perplexity == pytest.approx((9**5 / (2 * 1 * 3 * 3 * 3)) ** (1 / 5))
    assert result.perplexity_known == pytest.approx((9**4 / (2 * 3 * 3 * 3)) ** (1 / 4))
    assert result[2:] == pytest.approx((np.log2(result.perplexity), 2, 5, 1, 1 / 3))
    with pytest.raises(InputError, match="no sentences"):
        model.perplexity([" "])


def test_score_can_be_sent_to_another_process():
    model = fewgram.train(["The dose was doubled."], language="en")
    assert pickle.loads(pickle.dumps(model.score))("the DOSE") == model.score("the dose")

import numpy as np
import pytest

import fewgram
from fewgram.errors import InputError
from fewgram.models.mixture import Mixture, part_probabilities
from fewgram.neural.subwords import SubwordModel
from fewgram.recognition.rescoring import Rescorer
from fewgram.results import Transcript, Word
from fewgram.scoring import LanguageModel
from fewgram.topics.training import train_topics

OTHER = ["pain in the elbow", "a cough at night", "pain at night"]
PROBES = ["pain in the elbow", "her gave zinc", "pain in the knee"]


@pytest.fixture(scope="module")
def parts(lstm):
    return [lstm, fewgram.train(OTHER, order=2), train_topics([OTHER], topics=2, classes=2, sweeps=5)]


def test_a_mixture_of_three_kinds_is_one_distribution(parts, tmp_path):
    mixture = Mixture(parts, [5, 3, 2])
    for words in ([], ["pain", "in"], ["zinc", "elbow"]):
        state = mixture.state_after(words)
        logprobs = mixture.next_logprobs(state)
        assert np.exp(logprobs).sum() == pytest.approx(1, abs=1e-5)
        stepped = [mixture.step(state, word)[0] for word in range(len(logprobs))]
        np.testing.assert_allclose(np.exp(stepped), np.exp(logprobs), atol=1e-6)
    batch, stepped = mixture.token_scores(PROBES), LanguageModel.token_scores(mixture, PROBES)
    for ours, theirs in zip(batch, stepped, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
    mixture.save(tmp_path / "m.fg")
    assert fewgram.load(tmp_path / "m.fg").perplexity(PROBES) == pytest.approx(mixture.perplexity(PROBES))


def test_the_mean_is_taken_word_by_word(parts):
    lstm, ngram, _ = parts
    neural, counted = (np.exp(model.token_scores(PROBES[:1]).logprob) for model in (lstm, ngram))
    neural[3] = 0  # It lacks "elbow".
    mixed = Mixture([lstm, ngram], [0.7, 0.3]).token_scores(PROBES[:1])
    np.testing.assert_allclose(np.exp(mixed.logprob), 0.7 * neural + 0.3 * counted, rtol=1e-5)
    np.testing.assert_allclose(part_probabilities([lstm, ngram], PROBES[:1]), [neural, counted], rtol=1e-5)


def test_only_a_subword_part_scores_a_word_that_it_alone_can_spell(parts, tiny_gpt):
    subword = SubwordModel.from_pretrained(tiny_gpt)
    mixed = Mixture([subword, parts[1]]).token_scores(["zinc"])
    assert mixed.logprob[0] == pytest.approx(subword.token_scores(["zinc"]).logprob[0] + np.log(0.5))


def test_parts_are_given_the_spoken_form_if_one_holds_it(lstm):
    mixture = Mixture([lstm, fewgram.train(OTHER, language="en")])
    assert mixture.score("Pain in the KNEE!") == mixture.score("pain in the knee")
    with pytest.raises(InputError, match="different languages"):
        Mixture([fewgram.train(OTHER, language=language) for language in ("en", "cs")])


def reading(text, score):
    return Transcript(tuple(Word(word, 0, 0, 1) for word in text.split()), score=score)


def test_rescoring_overturns_close_calls_only(lstm):
    wrong, right = "her gave himself aspirin", "her gave herself aspirin"
    assert Rescorer(lstm).best([reading(wrong, 0), reading(right, -0.1)]).text == right
    assert Rescorer(lstm).best([reading(wrong, 0), reading(right, -30)]).text == wrong
    assert Rescorer(lstm, weight=0).best([reading(wrong, 0), reading(right, -0.1)]).text == wrong


def test_a_misspelling_does_not_get_all_of_the_unknown_words_probability():
    model = fewgram.train(["<unk> <unk> <unk> rash"], order=1)
    assert model.score("rasj") > model.score("rash")
    assert Rescorer(model).best([reading("rasj", 0), reading("rash", -0.3)]).text == "rash"


@pytest.mark.parametrize(
    ("heard", "likelier", "language"),
    [("i have no pain", "i have pain", None), ("take two", "take ten", None), ("nebolí to", "bolí to", "cs")],
)
def test_rescoring_changes_no_negation_or_number(heard, likelier, language):
    readings = [reading(heard, 0), reading(likelier, -0.01)]
    rescorer = Rescorer(fewgram.train([likelier]))
    assert rescorer.logprobs(readings).argmax() == 1
    assert rescorer.best(readings, language).text == heard

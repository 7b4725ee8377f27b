import math

import numpy as np
import pytest
from scipy import sparse

import fewgram
from fewgram.domain import lifting
from fewgram.domain.tagclasses import mix_in_tag_classes
from fewgram.errors import InputError
from tests.tagging import toy

TEXT, TEST = (
    [" ".join(words) for words in toy.words_of(toy.sentences(n, seed))] for n, seed in ((300, 3), (60, 4))
)


@pytest.fixture(scope="module")
def words():
    return fewgram.train(TEXT, order=3)


@pytest.fixture(scope="module")
def mixed(words, tagger):
    return mix_in_tag_classes(words, tagger, TEXT)


def test_tags_lower_perplexity_over_the_same_vocabulary(words, mixed):
    assert mixed.vocabulary.words == words.vocabulary.words
    assert mixed.perplexity(TEST) < 0.6 * words.perplexity(TEST)


@pytest.mark.parametrize("room", [0, 500, 10**6])
def test_each_context_sums_to_one_whatever_is_left_to_back_off(words, tagger, monkeypatch, room):
    monkeypatch.setattr(lifting, "MAX_ADDED_BIGRAMS", room)
    model = mix_in_tag_classes(words, tagger, TEXT)
    assert model.sizes[1] <= words.sizes[1] + room
    for sentence in (*TEXT[:3], *TEST[:3]):
        for length in range(7):
            state = model.state_after(sentence.split()[:length])
            assert np.exp(model.next_logprobs(state)).sum() == pytest.approx(1, abs=1e-4)


def test_a_lift_multiplies_exactly_the_part_that_backs_off():
    model = fewgram.train(["a b c", "b c a", "a c"], order=3, smoothing="witten-bell")
    unigram = np.exp(model.next_logprobs(0))
    between = np.random.default_rng(0).uniform(0.5, 2, (6, 6))
    between /= (between @ unigram)[:, None]
    lifted = lifting.lift(model, lifting.Lifts(sparse.eye_array(6, format="csr"), between))
    state, last = model.state_after(["a", "b"]), model.vocabulary.ids["b"]
    backed_off = math.exp(model.automaton.backoff[state] + model.automaton.backoff[1 + last])
    expected = np.exp(model.next_logprobs(state)) + backed_off * unigram * (between[last] - 1)
    assert np.exp(lifted.next_logprobs(lifted.state_after(["a", "b"]))) == pytest.approx(expected, abs=1e-5)


def test_kenlm_reads_the_arpa_file(kenlm, mixed, tmp_path):
    mixed.save(tmp_path / "mixed.arpa")
    peer = kenlm.Model(str(tmp_path / "mixed.arpa"))
    assert [peer.score(sentence) * math.log(10) for sentence in TEST] == pytest.approx(
        mixed.score_batch(TEST), abs=1e-3
    )


@pytest.mark.parametrize("text", [["od"], ["od od od"] * 30, TEXT[:2]])
def test_a_tiny_text_gives_a_valid_model(tagger, text):
    model = mix_in_tag_classes(fewgram.train(text, order=2), tagger, text)
    assert np.exp(model.next_logprobs(model.start())).sum() == pytest.approx(1, abs=1e-4)
    assert math.isfinite(model.perplexity(TEST))


def test_build_keeps_the_grammar_and_its_lists(cli, tmp_path, tagger_file):
    (tmp_path / "desk/lists").mkdir(parents=True)
    (tmp_path / "desk/grammar.jsgf").write_text(
        "#JSGF V1.0 UTF-8 hr;\ngrammar g;\npublic <go> = prema <town> {to};\n"
    )
    (tmp_path / "desk/lists/town.txt").write_text("zagrebu\nsplitu\n")
    (tmp_path / "text.txt").write_text("\n".join(TEXT), encoding="utf-8")
    build = ["build", tmp_path / "desk", "--text", tmp_path / "text.txt", "--common-words", 0, "-o"]
    assert cli(*build, tmp_path / "words.fg").status == 0
    assert cli(*build, tmp_path / "tags.fg", "--tagger", tagger_file).status == 0
    plain, tagged = (fewgram.load(tmp_path / name) for name in ("words.fg", "tags.fg"))
    assert tagged.perplexity(TEST) < 0.9 * plain.perplexity(TEST)
    before, after = (model.token_scores(["prema splitu"]).logprob[1] for model in (plain, tagged))
    assert after == pytest.approx(before, abs=0.01)
    assert np.exp(tagged.next_logprobs(tagged.state_after(["prema"]))).sum() == pytest.approx(1, abs=1e-4)
    labels = ["", " ", *"abegimprstuzl"]
    scores = 20 * np.eye(len(labels))[[labels.index(letter) for letter in "prema splitu"]]
    assert fewgram.Decoder(labels, tagged, strict=True).decode(scores).match.slots == {"to": "splitu"}


def test_classes_need_sentences_and_bigrams(words, tagger):
    with pytest.raises(InputError, match="--text or --background"):
        mix_in_tag_classes(words, tagger, [])
    with pytest.raises(InputError, match="order of at least 2"):
        mix_in_tag_classes(fewgram.train(TEXT, order=1), tagger, TEXT)

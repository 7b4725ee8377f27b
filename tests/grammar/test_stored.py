"""Models in `stored` were written in format version 1, and must open for ever."""

from dataclasses import replace

import pytest

import fewgram
from fewgram.grammar.matching import Matcher
from fewgram.grammar.reading import read_grammar
from fewgram.grammar.rules import Grammar
from fewgram.grammar.sampling import sample
from fewgram.modelfile import open_model, write_model
from fewgram.results import Match
from tests.grammar.damage import SAMPLES, STORED
from tests.grammar.oracle import LISTS


@pytest.mark.parametrize(
    ("name", "sentence", "score", "match"),
    [
        ("desk", "send this letter by air", -4.411587, Match("send", {"what": "L", "speed": "fast"})),
        ("home", "show desk lamp", -1.236939, Match("Light", {"domain": "light", "name": "lamp"})),
        ("literal", "Ann slept", -0.948955, Match("S")),
    ],
)
def test_released_models_open(name, sentence, score, match):
    model = fewgram.load(STORED / f"{name}.fg")
    assert model.score(sentence) == pytest.approx(score, abs=1e-5)
    assert Matcher(model.grammar).match(sentence.split()) == match


def test_a_stored_grammar_comes_back_whole(tmp_path):
    grammar = read_grammar(SAMPLES / "parcel.jsgf", lists=LISTS)
    write_model(grammar.to_stored(), tmp_path / "g.fg")
    with open_model(tmp_path / "g.fg") as stored:
        again = Grammar.from_stored(stored, LISTS)
    sentences = list(sample(grammar, 30, 0))
    assert list(sample(again, 30, 0)) == sentences
    for words in map(str.split, sentences):
        assert Matcher(again).match(words) == Matcher(grammar).match(words)
    assert again.word_places["send"] == ("parcel.jsgf", 8, 15)
    assert str(SAMPLES).encode() not in (tmp_path / "g.fg").read_bytes()


@pytest.mark.parametrize("word", ["send", "", "a\nb", "</s>", "\ud800"], ids=range(5))
def test_words_that_a_vocabulary_would_misnumber_are_refused(word):
    stored = read_grammar(SAMPLES / "parcel.jsgf", lists=LISTS).to_stored()
    settings = stored.settings | {"terminals": [word, *stored.settings["terminals"][1:]]}
    with pytest.raises(ValueError, match=r"ill-formed|surrogate"):
        Grammar.from_stored(replace(stored, settings=settings), LISTS)


def test_a_public_rule_that_would_have_no_tree_is_refused():
    stored = read_grammar(SAMPLES / "parcel.jsgf", lists=LISTS).to_stored()
    stored.settings["rules"]["is_part"][1] = True
    with pytest.raises(ValueError, match="public rule"):
        Grammar.from_stored(stored, LISTS)

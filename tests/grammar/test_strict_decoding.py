"""A grammar that is not regular is searched as a superset, and the parser has the last word."""

import numpy as np
import pytest

from fewgram import Decoder, build
from fewgram.results import Match

LABELS = ["<pad>", "|", *"abcdefghijklmnopqrstuvwxyz"]
GRAMMAR = "public <sum> = <term> [plus <term>]; <term> = /4/ (one | two) {digit} | /1/ open <sum> shut;"


def planted(text):
    path = [label for letter in text.replace(" ", "|") for label in (LABELS.index(letter), 0)]
    scores = np.random.default_rng(0).normal(size=(len(path), len(LABELS)))
    scores[np.arange(len(path)), path] += 12
    return scores


@pytest.mark.parametrize(
    ("said", "digits"),
    [
        ("open one plus open two shut shut plus one", "one, two, one"),
        ("open open open two shut shut shut", "two"),
        ("open open two shut", None),
        ("open one shut shut", None),
    ],
)
def test_only_balanced_brackets_match(write, said, digits):
    model = build(write("sums.jsgf", GRAMMAR), common_words=0)
    transcript = Decoder(LABELS, model, strict=True).decode(planted(said))
    assert transcript.text == said
    assert (transcript.match and transcript.match.slots["digit"]) == digits


def test_a_wildcard_matches_what_is_freely_heard(write):
    templates = "lists: {item: {wildcard: true}}\n"
    templates += "intents: {Add: {data: [{sentences: ['add {item} to my list']}]},"
    templates += " Stop: {data: [{sentences: [stop]}]}}"
    decoder = Decoder(LABELS, build(write("t.yaml", templates), common_words=0), strict=True)
    assert decoder.decode(planted("add oat milk to my list")).match == Match("Add", {"item": "oat milk"})
    assert decoder.decode(planted("add oat milk to her list")).match is None

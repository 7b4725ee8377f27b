"""Limits are refused clearly, and damage never gets past a reader."""

import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from fewgram.errors import InputError
from fewgram.grammar.counting import expected_counts
from fewgram.grammar.matching import Matcher
from fewgram.grammar.parsing import MAX_WORDS, Parser
from fewgram.grammar.rules import Grammar
from fewgram.grammar.sampling import sample
from fewgram.modelfile import open_model, write_model
from tests.grammar import oracle
from tests.grammar.test_notations import ABNF, COMMON, INTENTS, PARCEL_ABNF, PARCEL_XML, PCFG, SIZES, XML

JSGF = "#JSGF V1.0 UTF-8 en;\ngrammar g;\n"
JSGF += 'public <s> = /2/ [a] <item> {x} | /1/ "b c"+ <t>;\n<t> = (d <s>)* {y=1};'


def doubling(levels, last):
    return (
        "public "
        + "".join(f"<r{n}> = <r{n + 1}> <r{n + 1}>;" for n in range(levels))
        + f"<r{levels}> = {last};"
    )


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("public <s> = " + "(" * 101 + "a" + ")" * 101 + ";", "g.jsgf", "nested 100 deep"),
        (
            XML.format('<rule id="s">' + "<item>" * 101 + "</item>" * 101 + "</rule>"),
            "g.grxml",
            "nested 100 deep",
        ),
        ("public <s> = " + "a " * 1001 + ";", "g.jsgf", "1,000 items"),
        (ABNF + "public $s = a<0-999999>;", "g.gram", "1,000 at most"),
        (
            "public " + "".join(f"<r{n}> = a <r{(n + 1) % 5001}> | b;" for n in range(5001)),
            "g.jsgf",
            "5,000 rules",
        ),
    ],
    ids=range(5),
)
def test_grammars_past_a_limit(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_deep_grammars_below_the_limits(read):
    chain = "".join(f"<r{n}> = <r{n + 1}>;" for n in range(3000))
    grammar = read(f"public {chain} <r3000> = {'[a ' * 100}{']' * 100};")
    assert str(next(Parser(grammar).trees(["a"] * 100))).count("(") == 3001
    assert oracle.counts_as_dict(expected_counts(grammar, 2))["<s>", "a"] == 0.5


def test_results_past_a_limit(read):
    with pytest.raises(InputError, match="on average"):
        sample(read(doubling(60, "a")), 1, 0)
    with pytest.raises(InputError, match="digits"):
        Parser(read(doubling(60, "[a] | <NULL>"))).count(["a"])
    assert Matcher(read(doubling(60, "[a]"))).match(["a"]) is None
    words = " | ".join(f"w{chr(97 + n // 26 % 26)}{chr(97 + n % 26)}" for n in range(600))
    assert expected_counts(read(f"public <s> = ({words})+;"), 4).order == 2
    looping = read("public <s> = a+;")
    with pytest.raises(InputError, match="500 words"):
        Parser(looping).count(["a"] * (MAX_WORDS + 1))
    assert Matcher(looping).match(["a"] * 100_000) is None


def use(grammar):
    expected_counts(grammar, 2)
    for sentence in sample(grammar, 1, 0):
        assert Matcher(grammar).match(sentence.split()) or len(sentence.split()) > MAX_WORDS


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (JSGF, "g.jsgf"),
        (PARCEL_ABNF, "g.gram"),
        (PARCEL_XML, "g.grxml"),
        (PCFG, "g.pcfg"),
        (COMMON + INTENTS.partition("\n")[2], "g.yaml"),
    ],
    ids=["jsgf", "abnf", "xml", "pcfg", "yaml"],
)
def test_damaged_text_is_read_or_refused(read, write, content, name):
    write("sizes.grxml", SIZES)
    rng, refused = random.Random(0), 0
    for _ in range(40):
        data = bytearray(content.encode())
        at, other = rng.randrange(len(data)), rng.randrange(len(data))
        data[at : at + rng.choice([0, 1, 1, 8])] = rng.choice(
            [b"", b"\xff", data[other : other + rng.choice([1, 6])]]
        )
        try:
            use(read(bytes(data), name, lists=oracle.LISTS))
        except InputError:
            refused += 1
    assert 0 < refused < 40


def test_a_stored_grammar_comes_back_whole(read, tmp_path):
    grammar = read(JSGF, lists=oracle.LISTS)
    write_model(grammar.to_stored(), tmp_path / "g.fg")
    with open_model(tmp_path / "g.fg") as stored:
        again = Grammar.from_stored(stored, oracle.LISTS)
    sentences = list(sample(grammar, 30, 0))
    assert list(sample(again, 30, 0)) == sentences
    assert [Matcher(again).match(s.split()) for s in sentences] == [
        Matcher(grammar).match(s.split()) for s in sentences
    ]
    assert again.word_places["d"] == ("g.jsgf", 4, 8)
    assert str(tmp_path).encode() not in (tmp_path / "g.fg").read_bytes()


def test_damaged_tables_are_used_or_refused(read):
    stored, refused = read(JSGF, lists=oracle.LISTS).to_stored(), 0
    rng = np.random.default_rng(0)
    for name in ["head", "start", "body", "probability", "places"] * 30:
        array = stored.arrays[name].copy()
        array.flat[rng.integers(array.size)] = rng.choice([-1, 0, 1, 2, 3, 5, 9, 1 << 30])
        try:
            grammar = Grammar.from_stored(replace(stored, arrays=stored.arrays | {name: array}), oracle.LISTS)
        except (ValueError, LookupError):
            refused += 1
            continue
        with suppress(InputError):
            use(grammar)
    assert 30 < refused < 150

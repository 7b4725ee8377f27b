"""Past a limit comes a clear refusal."""

import pytest

from fewgram.errors import InputError
from fewgram.grammar.counting import expected_counts
from fewgram.grammar.matching import Matcher
from fewgram.grammar.parsing import MAX_WORDS, Parser
from fewgram.grammar.sampling import sample
from fewgram.grammar.writing import to_pcfg
from tests.grammar import oracle
from tests.grammar.test_notations import ABNF, XML


def choice(words):
    return " | ".join("".join(chr(97 + n // 26**place % 26) for place in range(3)) for n in range(words))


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
        ("public <s> = " + "a|" * 1_000_001 + "a;", "g.jsgf", "1,000,000 alternatives"),
        ("S -> " + "'a'|" * 1_000_001, "g.cfg", "1,000,000 alternatives"),
        (XML.format("<item>a</item>" * 1_000_001), "g.grxml", "1,000,000 alternatives"),
        (ABNF + "public $s = " + "a<1000>|" * 10_001 + "a;", "g.gram", "10,000,000 items"),
    ],
    ids=range(9),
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
    with pytest.raises(InputError, match="too many pairs"):
        expected_counts(read(f"public <s> = ({choice(6000)})+;"), 2)
    looping = read("public <s> = a+;")
    with pytest.raises(InputError, match="500 words"):
        Parser(looping).count(["a"] * (MAX_WORDS + 1))
    assert Matcher(looping).match(["a"] * 100_000) is None


def test_a_file_past_its_limit(read, monkeypatch):
    monkeypatch.setattr("fewgram.grammar.formats.source.MAX_FILE_BYTES", 1 << 20)
    with pytest.raises(InputError, match="1 MB at most"):
        read("public <s> = a;" + " " * (1 << 20))


def test_exports_past_a_limit(read):
    chain = "".join(f"<r{n}> = <r{n + 1}> | a <r{n}>;" for n in range(1500))
    with pytest.raises(InputError, match="2,000,000 rules"):
        to_pcfg(read(f"public {chain} <r1500> = {choice(1500)};"))


def test_counts_fall_to_a_lower_order_and_keep_the_commonest(read):
    assert expected_counts(read(f"public <s> = ({choice(600)})+;"), 4).order == 2
    grammar = read("public <s> = /6/ a b c | /3/ d e | /1/ f;")
    counts = oracle.counts_as_dict(expected_counts(grammar, 3, most=8))
    longer = {" ".join(ngram): count for ngram, count in counts.items() if len(ngram) > 1}
    wanted = ["<s> a", "a b", "b c", "c </s>", "<s> a b", "a b c", "b c </s>"]
    assert longer == pytest.approx(dict.fromkeys(wanted, 0.6))
    assert counts["f",] == pytest.approx(0.1)


def test_a_large_recursion_has_exact_counts(read):
    ring = "".join(f"<r{n}> = /3/ a <r{(n + 1) % 600}> | /1/ b;" for n in range(600))
    assert oracle.counts_as_dict(expected_counts(read(f"public {ring}"), 2))["a",] == pytest.approx(3)

"""SRGS, NLTK's notation and Home Assistant's templates."""

import math
import re
import unicodedata
from collections import Counter

import hassil
import nltk
import pytest
from hassil.sample import sample_sentence

from fewgram.errors import InputError
from fewgram.grammar.matching import Matcher
from fewgram.grammar.measuring import count_sentences
from fewgram.grammar.parsing import Parser
from fewgram.grammar.reading import read_grammar
from fewgram.grammar.writing import to_jsgf
from fewgram.results import Match
from fewgram.text.normalize import tokenize
from fewgram.text.wordlist import WordList, list_words
from tests.grammar.damage import SAMPLES
from tests.grammar.oracle import LISTS

ABNF = "#ABNF 1.0 UTF-8;\nlanguage en-GB;\n"
XML = '<grammar version="1.0" xmlns="http://www.w3.org/2001/06/grammar" xml:lang="en" root="s">{}</grammar>'

PARCEL_ABNF = f"""{ABNF}root $s; meta "note" is 'it is; "fine"';
$s = $GARBAGE (/3/ send {{out.act="post"}} | don't weigh) $<sizes.grxml#size> {{size}}
     parcel!en<1-2 /0.25/> $NULL {{!{{ if (x) {{ run(); }} }}!}};
"""
PARCEL_XML = XML.format("""<rule id="s"><example>send it</example><ruleref special="GARBAGE"/>
<one-of><item weight="3">s&#101;nd<tag>out.act="post";</tag></item><item>don't weigh</item></one-of>
<ruleref uri="sizes.grxml#size"/><tag>out.size = rules.size</tag>
<item repeat="1-2" repeat-prob="0.25"><token>parcel</token></item></rule>""")
SIZES = XML.format("""<rule id="s">x</rule>
<rule id="size" scope="public"><one-of><item>"very big"</item><item>small</item></one-of></rule>""")


@pytest.mark.parametrize(("content", "name"), [(PARCEL_ABNF, "g.gram"), (PARCEL_XML, "g.grxml")])
def test_both_forms_of_srgs(read, write, content, name):
    write("sizes.grxml", SIZES)
    parser = Parser(read(content, name))
    assert math.exp(parser.logprob(["send", "small", "parcel", "parcel"])) == pytest.approx(
        0.5 * 0.75 * 0.5 * 0.25
    )
    assert parser.match(["um", "well", "send", "very", "big", "parcel"]) == Match(
        "s", {"act": "post", "size": "very big"}
    )
    assert parser.accepts(["don't", "weigh", "small", "parcel"])
    assert not parser.accepts(["send", "small", "parcel", "parcel", "parcel"])


@pytest.mark.parametrize(
    ("tag", "slots"),
    [
        ('out.size = "L"; out.note = "a; b"', {"size": "L", "note": "a; b"}),
        ("out.size = rules.size.code", {"size": "big"}),
        ("out.size = out.other", {}),
        ('out.size = "L"; run()', {}),
    ],
)
def test_srgs_tags(read, tag, slots):
    assert Matcher(read(f"{ABNF}public $s = big {{{tag}}};", "g.gram")).match(["big"]) == Match("s", slots)


@pytest.mark.parametrize("suffix", ["jsgf", "abnf", "grxml", "pcfg", "yaml"])
def test_a_word_processor_changes_nothing(read, suffix):
    name = f"parcel.{suffix}"
    clean = (SAMPLES / name).read_text("utf-8")
    typed = re.sub(r"(?<!\w)'", "‘", re.sub(r'"([^"]*)"', r"“\1”", clean)).replace("'", "’")
    typed = unicodedata.normalize("NFD", "\ufeff\n" + typed.replace(" ", "\xa0")).replace("\n", " \r\n")
    typed = typed.replace(" \r\n", "\r\n\r\n") if suffix == "grxml" else typed
    one, other = (read(text, f"Můj počítač/{name}", lists=LISTS) for text in (clean, typed))
    assert {"what's", "são" if one.language else "São"} <= {*one.terminals, *list_words(one.lists.values())}
    assert to_jsgf(other, "g") == to_jsgf(one, "g")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ABNF + "root $s; $s = $<http://localhost:9/g.gram>;", "3:15: .*never fetched"),
        (ABNF + "base <//localhost/share/>; root $s; $s = $<g.gram>;", "never fetched"),
        (ABNF + "root $s; $s = $<sizes.grxml#s>;", "no public rule 's'"),
        (ABNF + "root $s; $s = $<sizes.grxml>~<application/srgs>;", "has the type"),
        (ABNF + "root $s; $s = $<gone.gram>;", "there is no file"),
        (ABNF + "root $s; $s = a*;", "3:16: expected ';'"),
        (ABNF + "root $s; $s = a<3-2>;", "rising range"),
        (ABNF + "root $t; $s = a;", "root rule 't' is not defined"),
        (ABNF + "mode dtmf; root $s; $s = 1;", "only voice"),
        ("#ABNF 1.0;\nroot $s; $s = a;", "must declare its language"),
        (
            '<!DOCTYPE grammar [<!ENTITY e "ha">]>' + XML.format('<rule id="s">&e;</rule>'),
            "'e' is not expanded",
        ),
        (
            '<!DOCTYPE grammar SYSTEM "g.dtd">' + XML.format('<rule id="s">a &e;</rule>'),
            "'e' is not expanded",
        ),
        (XML.format('<rule id="s">\n<item></rule>'), "2:9: .*mismatched tag"),
        (XML.format('<rule id="s"><ruleref uri="#t"/></rule>'), "no rule or list called <t>"),
    ],
)
def test_srgs_errors(read, write, content, message):
    write("sizes.grxml", SIZES)
    write("g.dtd", '<!ENTITY e "read">')
    with pytest.raises(InputError, match=message):
        read(content, "g.srgs")


PCFG = """# Terminals keep their case.
%start S
PP -> 'with' NP [1.0]
S -> NP VP [1.0]
VP -> 'saw' NP [0.5] | VP PP [0.3] \\
    | Gone NP [0.2]
NP -> "Ann" [0.3] | "2" N [0.45] | NP PP [0.25]
N -> 'lenses' [1.0]
"""


def test_a_pcfg_has_nltks_trees_and_probabilities(read):
    grammar, words = read(PCFG, "g.pcfg"), ["Ann", "saw", "Ann", "with", "2", "lenses", "with", "Ann"]
    theirs = nltk.InsideChartParser(nltk.PCFG.fromstring(PCFG)).parse(words)
    wanted = {nltk.Tree.convert(tree).pformat(margin=999): tree.prob() for tree in theirs}
    parser = Parser(grammar)
    assert {str(tree): math.exp(tree.logprob) for tree in parser.trees(words)} == pytest.approx(wanted)
    assert parser.count(words) == len(wanted) == 5
    assert [(flaw.kind, flaw.name, flaw.place.line) for flaw in grammar.flaws] == [("undefined", "Gone", 5)]
    assert not parser.accepts(["ann", "saw", "Ann"])


def test_a_cfg_with_empty_unary_and_repeated_rules_has_nltks_trees(read):
    text = "S -> A B A | C\nA -> 'a' | \nB -> 'a' | C\nC -> 'a' A\nB -> 'a'"
    parser, theirs = Parser(read(text, "g.cfg")), nltk.ChartParser(nltk.CFG.fromstring(text))
    for length in range(1, 5):
        wanted = Counter(tree.pformat(margin=999).replace(" )", ")") for tree in theirs.parse(["a"] * length))
        assert Counter(map(str, parser.trees(["a"] * length))) == wanted


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("S -> 'a' [0.5] | 'b' [0.2]", "1:1: the probabilities of S sum to 0.7"),
        ("S -> 'a' [1.0] | 'b'", "one probability"),
        ("S -> 'a'\nS 'b'", "2:1: expected a symbol and '->'"),
        ("S -> 'a", "1:6: expected a symbol, or a word in straight quotes"),
        ("S -> '</s>'", "cannot be words"),
        ("# nothing", "no rules"),
    ],
)
def test_nltk_errors(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, "g.cfg")


@pytest.mark.parametrize(
    "template",
    [
        "turn on [the] light[s]",
        "[un|re]lock (door|gate)[s][ now]",
        "<who>['s] (lamp;on;[right] now)",
        "pre<who>(ful|ish)[ly] [a][b] c",
    ],
)
def test_templates_have_hassils_sentences(read, template):
    rules = {"who": "([my] son|ann)"}
    text = (
        f"language: en\nexpansion_rules: {rules}\nintents: {{I: {{data: [{{sentences: [{template!r}]}}]}}}}"
    )
    parsed = {name: hassil.parse_sentence(body) for name, body in rules.items()}
    samples = sample_sentence(hassil.parse_sentence(template), expansion_rules=parsed)
    wanted = {tuple(sentence.split()) for sentence in samples}
    grammar = read(text, "t.yaml")
    assert count_sentences(grammar) == (len(wanted), True)
    assert sum(math.exp(Parser(grammar).logprob(words)) for words in wanted) == pytest.approx(1)


COMMON = """language: en
lists:
  level: {range: {from: 0, to: 20, step: 10}}
  speed: {values: [{in: "(fast|quick[ly])", out: 3}]}
  note: {wildcard: true}
  name:
    values:
      - {in: Desk Lamp, out: desk, context: {domain: light}}
      - {in: Hall Heat, out: heat, context: {domain: sensor}}
      - {in: Hatch, out: hatch, context: {domain: cover}}
skip_words: [please, can you]
"""
INTENTS = """language: en
intents:
  Dim:
    data:
      - sentences: ["set {name} to {level}[ ]%", "set {name}'s speed {speed} [for {1..3:hours} hours]"]
        requires_context: {domain: light, area: {slot: true}}
        slots: {domain: light}
  Move:
    data:
      - sentences: ["set {name} to {level:position}%", "show {name}", "clean {floor}"]
        excludes_context: {domain: [light]}
  Climate:
    data:
      - sentences: ["show {area} heat", "remember {note}"]
"""


@pytest.mark.parametrize(
    ("sentence", "match"),
    [
        ("Please set desk lamp to 10%", Match("Dim", {"domain": "light", "name": "desk", "level": "10"})),
        ("set hatch to 20%", Match("Move", {"name": "hatch", "position": "20"})),
        (
            "set desk lamp's speed quickly for 2 hours",
            Match("Dim", {"domain": "light", "name": "desk", "speed": "3", "hours": "2"}),
        ),
        ("can you please show hatch please", Match("Move", {"name": "hatch"})),
        ("show skylight", Match("Move", {"name": "Skylight"})),
        ("show hall heat", Match("Move", {"name": "heat"})),
        ("show attic heat", Match("Climate", {"area": "attic"})),
        ("remember the blue keys", Match("Climate", {"note": "the blue keys"})),
        ("set hatch to 15%", None),
        ("set hatch's speed fast", None),
    ],
)
def test_a_folder_of_templates(write, tmp_path, caplog, sentence, match):
    write("_common.yaml", COMMON)
    write("lights.yaml", INTENTS)
    write("Home.yaml", "lists: {name: {values: [Skylight]}}")
    grammar = read_grammar(tmp_path, lists={"area": WordList.from_phrases(["Hall", "Attic"], "en")})
    assert Matcher(grammar).match(tokenize(sentence, "en")) == match
    assert "Sentences that need {floor} are left out" in caplog.text


def test_wildcards_are_ranked_as_hassil_does(read):
    text = """language: en
lists: {x: {wildcard: true}, y: {wildcard: true}}
intents:
  A: {data: [{sentences: ["play {x} by {y}"]}]}
  B: {data: [{sentences: ["play {x}"]}]}
  C: {data: [{sentences: ["play the {x}"]}]}
"""
    intents, matcher = hassil.Intents.from_yaml(text), Matcher(read(text, "t.yaml"))
    for sentence in ["play rain by ann", "play the rain by ann"]:
        assert matcher.match(sentence.split()).rule == hassil.recognize_best(sentence, intents).intent.name


def test_a_folders_language_is_the_first_that_a_file_declares(write, tmp_path):
    write("Home.yaml", "lists: {name: {values: [Lampe 2]}}")
    write("light.yaml", "language: de\nintents: {I: {data: [{sentences: ['{name} an']}]}}")
    assert Parser(read_grammar(tmp_path)).accepts(["lampe", "zwei", "an"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("intents:\n  I:\n    data:\n      - sentences: ['a (b']", "4:21: hassil cannot read"),
        (
            "intents:\n  I:\n    data:\n      - sentences: ['a <b>']",
            "4:21: there is no expansion rule called <b>",
        ),
        ("expansion_rules: {b: 'a <b>'}\nintents: {I: {data: [{sentences: ['<b>']}]}}", "in a circle"),
        ("intents: {I: {data: [{sentences: ['(a;b;c;d;e;f;g)']}]}}", "6 items"),
        ("intents: {I: {data: [{sentences: ['" + "(a|b|c|d)" * 9 + "']}]}}", "forms of a word"),
        ("intents: {I: {}}", "the key 'data' is missing"),
        ("intents: " + "[" * 100_000, "not YAML|cannot read"),
        ("intents: {I: {data: [{sentences: ['{0..999999:n}']}]}}", "200,000 entries"),
        (
            "intents: {I: {data: [{sentences: ['{l}']}]}}\nlists: {l: {values: ['(" + "(a|b)" * 40 + ")']}}",
            "200,000",
        ),
        (b"intents:\n  Caf\xe9: {}", "2:6: .*--encoding"),
        ("intents: [\n", "not YAML"),
        ("a: &a [x]\nb: [" + "*a, " * 30 + "]", "aliases"),
    ],
    ids=lambda text: text[:40],
)
def test_template_errors(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, "t.yaml")

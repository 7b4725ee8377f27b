import math
import unicodedata

import pytest

from fewgram.errors import InputError
from fewgram.grammar.counting import expected_counts
from fewgram.grammar.matching import Matcher
from fewgram.grammar.parsing import Parser
from fewgram.grammar.reading import read_grammar
from fewgram.grammar.sampling import sample
from fewgram.results import Match
from fewgram.text.wordlist import Entry, WordList
from tests.grammar.oracle import counts_as_dict

DRUGS = WordList((Entry("aspirin", 3.0), Entry("vitamin d", 1.0, "A11CC"), Entry("aspirin", 4.0, "later")))


def language(grammar):
    parser = Parser(grammar)
    return {s: pytest.approx(math.exp(parser.logprob(s.split()))) for s in set(sample(grammar, 500, 0))}


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("a b | c", {"a b": 0.5, "c": 0.5}),
        ("/ 2 / a | /6f/ b | /0/ c | /.2e1/ d", {"a": 0.2, "b": 0.6, "d": 0.2}),
        ("/1e308/ a | /1e308/ b", {"a": 0.5, "b": 0.5}),
        ("a [b [c]]", {"a": 0.5, "a b": 0.25, "a b c": 0.25}),
        ("a <VOID> | b <NULL> | [<VOID>] c", {"b": 0.5, "c": 0.5}),
        (r'"New  York" | "say \"hi\""', {"new york": 0.5, "say hi": 0.5}),
        ("“New York” | „São Paulo“ | don’t", {"new york": 1 / 3, "são paulo": 1 / 3, "don't": 1 / 3}),
        ("<City> <city>; <city> = rome", {"rome rome": 1}),
        ("<City> <city>; <city> = rome; <City> = oslo", {"oslo rome": 1}),
        ("a /* b | */ c // d\n | public grammar", {"a c": 0.5, "public grammar": 0.5}),
        ("an X-ray, and/or 12", {"an x ray and or twelve": 1}),
    ],
)
def test_expansions(read, body, wanted):
    assert language(read(f"#JSGF V1.0;\ngrammar g;\npublic <s> = {body};")) == wanted


def test_a_postfix_takes_only_the_last_token(read):
    parser = Parser(read("public <s> = a b+ | c x-ray*;"))
    assert all(parser.accepts(s.split()) for s in ["a b b", "c", "c x ray x ray"])
    assert not any(parser.accepts(s.split()) for s in ["a b a b", "a", "c x ray ray"])


@pytest.mark.parametrize(
    ("body", "sentence", "slots"),
    [
        ("a (very large | small) {size} one", "a very large one", {"size": "very large"}),
        ('a big { size = "L" }', "a big", {"size": "L"}),
        ("to “New York” {city}", "to new york", {"city": "new york"}),
        ("big {size=“L”} {who=O’Neil}", "big", {"size": "L", "who": "O'Neil"}),
        ('big {size="“L”"}', "big", {"size": "“L”"}),
        ("[iced] {cold=yes} [hot] {heat} tea", "tea", {}),
        ("(big {size=L} | <NULL> {size=M}) tea", "tea", {"size": "M"}),
        ("(a b {inner}) {outer} {also}", "a b", {"inner": "b", "outer": "a b", "also": "a b"}),
        ("(big {size=L} | small) {size}", "big", {"size": "L"}),
        ("take <drug> {what}", "take vitamin d", {"what": "A11CC"}),
        ("take (some <drug:acc>) {what}", "take some vitamin d", {"what": "some A11CC"}),
        ("<drug> {what} (and <drug> {what})*", "aspirin and vitamin d", {"what": "aspirin, A11CC"}),
        ("/1/ a {which=rare} | /5/ a {which=common}", "a", {"which": "common"}),
    ],
)
def test_slots(read, body, sentence, slots):
    grammar = read(f"public <other> = z; public <s> = {body};", lists={"drug": DRUGS, "drug:acc": DRUGS})
    assert Matcher(grammar).match(sentence.split()) == Match("s", slots)


def test_a_list_is_one_token_in_counts_and_can_be_swapped(read):
    grammar = read(
        "public <s> = take <drug> | rest; <unused> = <city>;", lists={"drug": DRUGS, "city": DRUGS}
    )
    assert list(grammar.lists) == ["drug"]
    assert counts_as_dict(expected_counts(grammar, 2))["take", "<list:drug>"] == 0.5
    assert language(grammar) == {"rest": 0.5, "take aspirin": 7 / 16, "take vitamin d": 1 / 16}
    swapped = grammar.with_lists({"drug": WordList((Entry("water"),)), "city": DRUGS})
    assert language(swapped) == {"rest": 0.5, "take water": 0.5}
    assert {word: place[1:] for word, place in grammar.word_places.items()} == {
        "take": (1, 14),
        "rest": (1, 28),
    }


def test_imports(read, write):
    write(
        "com/acme/polite.gram",
        "grammar com.acme.polite; import <g.s>; public <please> = <how>; <how> = kindly;",
    )
    write("things.jsgf", "public <thing> = door; public <please> = pretty please; public <verb> = shut;")
    write("names.jsgf", "public <who> = ann;")
    grammar = read(
        "grammar g; import <com.acme.polite.please>; import <things.*>;"
        "public <s> = <polite.please> <verb> <g.how> <thing> <names.who>; <verb> = open; <how> = the;"
    )
    assert language(grammar) == {"kindly open the door ann": 1}
    again = read("grammar g; import <things.*>; public <s> = <thing> | <g.thing> too | <Verb>;")
    assert language(again) == {"door": 1 / 3, "door too": 1 / 3, "shut": 1 / 3}
    with pytest.raises(InputError, match="several imports define <please>"):
        read("import <com.acme.polite.*>; import <things.*>; public <s> = <please>;")
    with pytest.raises(InputError, match="<how> is not public"):
        read("import <com.acme.polite.how>; public <s> = <how>;")


CZECH = "#JSGF V1.0{} cs_CZ;\ngrammar g;\npublic <věta> = Bolí mě <část> {{kde}};\n<část> = žebro;\n"


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (CZECH.format(" UTF-8").encode("utf-8-sig"), None),
        (CZECH.format(" UTF-8").replace("\n", "\r\n").replace("í m", "í\xa0m").encode(), None),
        (unicodedata.normalize("NFD", CZECH.format(" UTF-8")).encode(), None),
        (("\n// Čekárna\n\u200b" + CZECH.format("\xa0UTF-8").replace("public", "Public")).encode(), None),
        (CZECH.format(" ISO8859-2").encode("iso8859-2"), None),
        (CZECH.format(" UTF-16").encode("utf-16"), None),
        (CZECH.format(" UTF-8").encode("cp1250"), "cp1250"),
        (CZECH.format(" UTF-8").encode() + b"// \xa9 in a comment", None),
    ],
)
def test_files_as_people_save_them(read, content, encoding):
    grammar = read(content, "žádná cesta/g.jsgf", encoding=encoding)
    assert grammar.language == "cs"
    assert Matcher(grammar).match(["bolí", "mě", "žebro"]) == Match("věta", {"kde": "žebro"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("public <s> = a <drnk>;\n<drink> = b;", r"1:16: .*<drnk>. Did you mean <drink>\?\n.*\n {19}\^$"),
        ("public <s> = a\n<t> = b;", r"2:5: .*lack its ';'"),
        ("public <s> = (a | b;", r"1:20: expected '\)' to close the bracket at line 1, column 14"),
        ("public <s> = a | | b;", "1:18: expected a word"),
        ("public <s> = /2/ a | b;", "1:22: this alternative has no weight"),
        ("public <s> = /-2/ a | /1/ b;", "1:14: a weight is a number"),
        ("public <s> = /0,5/ a | /1/ b;", "decimal point"),
        ("public <s> = a {size;", "1:16: this tag is not closed"),
        ('public <s> = "a;', "1:14: this quotation is not closed"),
        ("public <s> = a;\n<s> = b;", "2:1: the rule <s> is already defined, on line 1"),
        ("public <s> = a # or b\n | c;", "1:16: a comment begins with //"),
        ("# Greetings\npublic <s> = a;", "1:1: a comment begins with //"),
        ("public <s> = five (dollars | $);", r"1:30: '\$' has no spoken form"),
        ("public <s> = a <null>;", "Did you mean <NULL>"),
        ("#JSGF V1.0 UTF-8 English;\npublic <s> = 2;", "'English' is not a language code"),
        ("import <" + "a." * 200 + "*>; public <s> = a;", "was not found"),
        ("<s> = a;", "no rule is public"),
        ("", "no rule is public"),
        ("public <s> = a <s>;", "1:8: the grammar has no sentences: <s> is unproductive"),
        ("import <gone.*>;\npublic <s> = a;", "1:8: the grammar 'gone' was not found"),
        ("#JSGF V2.0;\npublic <s> = a;", "1:1: a JSGF header"),
        (b"public <s> = a;\n<t> = caf\xe9;", "2:7: .*--encoding"),
    ],
)
def test_errors_give_place_and_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_folder_needs_one_main_grammar(write, tmp_path):
    with pytest.raises(InputError, match="holds no grammar"):
        read_grammar(tmp_path)
    write("other.jsgf", "public <o> = b;")
    write("~$grammar.jsgf", "a word processor's lock")
    write("Grammar.JSGF.txt", "public <s> = a;")
    assert language(read_grammar(tmp_path)) == {"a": 1}

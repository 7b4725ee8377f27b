import math
from collections import Counter
from xml.etree import ElementTree

import nltk
import pocketsphinx
import pytest

from fewgram import train
from fewgram.models.mixture import Mixture
from tests.grammar.damage import SAMPLES

GRAMMAR = """#JSGF V1.0;
grammar counter;
public <request> = [please] <verb> <thing> {what};
<verb> = /3/ send | /1/ weigh;
<spare> = never;
<stuck> = again <stuck>;
"""


@pytest.fixture
def domain(write):
    write("counter/lists/thing.csv", "spoken,value\nthis letter,L\nthis big parcel,P\n")
    return write("counter/grammar.jsgf", GRAMMAR).parent


def test_parse_reports_trees_and_failures(cli, domain, write):
    text = write("t.txt", "Send this letter.\n\nplease weigh this big box\nsend\n")
    run = cli("parse", domain, text, "--json")
    parsed, inside_entry, short = run.records
    assert run.status == 0
    assert parsed["parses"] == 1
    assert parsed["logprob"] == pytest.approx(math.log(0.5 * 0.75 * 0.5))
    assert parsed["tree"] == "(request (verb send) (thing this letter))"
    assert parsed["match"] == {"rule": "request", "slots": {"what": "L"}}
    assert [inside_entry[key] for key in ("parses", "logprob", "tree", "match")] == [0, None, None, None]
    assert inside_entry["failure"] == {"reached": 4, "expected": ["parcel"], "could_end": False}
    assert short["failure"]["expected"] == ["<thing>"]
    assert 'after "please weigh this big" comes "box". Expected: parcel' in cli("parse", domain, text).out


def test_parse_draws(cli, write, tmp_path):
    grammar = write("g.cfg", "S -> A '<b>&'\nA -> 'a' | B\nB -> 'a'")
    run = cli("parse", grammar, write("t.txt", "a <b>&"), "--draw", "-k", 5, "--svg", tmp_path / "t.svg")
    assert "    S\n ┌──┴─┐\n A  <b>&\n │\n a" in run.out
    texts = ElementTree.parse(tmp_path / "t.svg").iter("{http://www.w3.org/2000/svg}text")
    assert Counter(text.text for text in texts) == {"S": 2, "A": 2, "B": 1, "a": 2, "<b>&": 2}


def test_an_overlong_sentence_does_not_cost_the_others(cli, domain, write):
    run = cli("parse", domain, write("t.txt", "send " * 501 + "\nsend this letter"), "--json")
    assert (run.status, [record["parses"] for record in run.records]) == (1, [1])
    assert "t.txt: sentence 1: a sentence may have 500 words" in run.err


def test_check_finds_flaws_size_and_gaps(cli, domain, write):
    text = write("t.txt", "send this letter\nsend this parcel\nweigh this parcel\nsend my letter\n")
    run = cli("check", domain, "--text", text, "--json")
    (report,) = run.records
    assert run.status == 0
    assert (report["unreachable"], report["unproductive"]) == (["spare"], ["stuck"])
    assert (report["kind"], report["sentences"], report["coverage"]) == ("finite", 8, 0.25)
    entropy = 2 * math.log(2) - 0.75 * math.log(0.75) - 0.25 * math.log(0.25)
    assert report["perplexity"] == pytest.approx(math.exp(entropy / (0.5 + 1 + 2.5 + 1)))
    assert (report["missing_words"], report["missing_phrases"]) == ({"my": 1}, {"this parcel": 2})


@pytest.mark.parametrize(
    ("rules", "kind", "sentences"),
    [
        ("<s> = a | a | [b] [b];", "finite", 4),
        ("<s> = <t> | a; <t> = <s> | b <NULL>*;", "finite", 2),
        ("<s> = a+;", "regular", None),
        ("<s> = a [<s>] b;", "context-free", None),
    ],
)
def test_check_tells_kinds_apart(cli, write, rules, kind, sentences):
    (report,) = cli("check", write("g.jsgf", f"public {rules}"), "--json").records
    assert (report["kind"], report["sentences"]) == (kind, sentences)


def test_check_names_every_undefined_rule_and_endless_weights(cli, write):
    run = cli("check", write("g.jsgf", "public <s> = a | <one>\n| <two>;"))
    assert run.status == 1
    assert "g.jsgf:1:18: <one> is used but not defined" in run.out
    assert "g.jsgf:2:3: <two> is used but not defined" in run.out
    run = cli("check", write("g.cfg", "S -> 'a' | Gone"), "--json")
    assert (run.status, run.records[0]["undefined"]) == (0, ["Gone"])
    run = cli("check", write("g.jsgf", "public <s> = /9/ <s> <s> | /1/ a;"))
    assert (run.status, "<s>, sentences need not end" in run.out) == (1, True)


def test_check_names_words_that_the_acoustic_model_cannot_spell(cli, domain, write):
    write("counter/lists/thing.csv", "spoken\nthis letter\nthis žeton\n")
    run = cli("check", domain, "--acoustic", "facebook/wav2vec2-base-960h")
    assert run.status == 1
    assert [line.rpartition("/")[2] for line in run.out.splitlines() if "spell" in line] == [
        "thing.csv:3: the acoustic model cannot spell 'žeton'"
    ]


def test_exported_jsgf_keeps_values_and_weights(cli, domain, write, tmp_path):
    text = write("t.txt", "please weigh this big parcel")
    assert cli("export", domain, "-o", tmp_path / "out.jsgf").status == 0
    (ours,), (again,) = (
        cli("parse", each, text, "--json").records for each in (domain, tmp_path / "out.jsgf")
    )
    assert (again["match"], again["logprob"]) == (ours["match"], pytest.approx(ours["logprob"]))
    assert cli("check", tmp_path / "out.jsgf", "--json").records[0]["unreachable"] == []
    assert cli("export", domain, "-o", domain / "grammar.jsgf").status == 1
    assert (domain / "grammar.jsgf").read_text() == GRAMMAR


def test_no_output_replaces_an_input(cli, write):
    files = [write("d/lists/thing.txt", "a letter"), write("d/sentences.txt", "a letter")]
    folder = write("d/grammar.jsgf", GRAMMAR).parent
    for file in files:
        assert "is also an input" in cli("export", folder, "-o", file).err
        assert "is also an input" in cli("export", folder, "-o", folder / "G.txt", "--symbols", file).err
    assert "is also an input" in cli("parse", folder, files[1], "--svg", files[1]).err
    assert [file.read_text() for file in files] == ["a letter"] * 2


def test_pocketsphinx_has_the_sentences_of_exported_jsgf(cli, write, tmp_path):
    write("lists/item.txt", "stamp")
    templates, flat = write("t.yaml", (SAMPLES / "parcel.yaml").read_bytes()), tmp_path / "flat.jsgf"
    assert (
        "pass --one-rule" in cli("export", write("g.jsgf", "public <a> = a; public <b> = b;"), "-o", flat).err
    )
    assert cli("export", templates.with_name("g.jsgf"), "-o", flat, "--one-rule").status == 0
    assert [sphinx_accepts(flat, "sentence")(text) for text in ("a", "b", "a b")] == [True, True, False]
    assert "the sentences that need one are left out" in cli("export", templates, "-o", flat).err
    accepts = sphinx_accepts(flat, "request")
    for sentence in cli("generate", templates, "-n", 50, "--seed", 0).out.splitlines():
        assert accepts(sentence) == ("<unk>" not in sentence)
    assert not accepts("send this cake today by air")
    assert cli("check", flat).status == 0


def sphinx_accepts(file, rule):
    grammar = pocketsphinx.Jsgf(str(file))
    return grammar.build_fsg(grammar.get_rule(f"{file.stem}.{rule}"), pocketsphinx.LogMath(), 1.0).accept


@pytest.mark.parametrize("options", [[], ["--numbers"]])
def test_exported_openfst_has_the_grammars_paths(cli, domain, tmp_path, options):
    assert cli("export", domain, "-o", tmp_path / "G.fst.txt", *options).status == 0
    table = dict(line.split() for line in (tmp_path / "G.syms").read_text().splitlines())
    spelling = {number if options else word: word for word, number in table.items()}
    lines = [line.split("\t") for line in (tmp_path / "G.fst.txt").read_text().splitlines()]

    def paths(state):
        for fields in lines:
            if fields[0] == state and len(fields) == 2:
                yield (), float(fields[1])
            elif fields[0] == state:
                for words, cost in paths(fields[1]):
                    yield (spelling[fields[2]], *words), cost + float(fields[4])

    found = {" ".join(words): math.exp(-cost) for words, cost in paths(lines[0][0])}
    assert (table["<eps>"], len(found), sum(found.values())) == ("0", 8, pytest.approx(1))
    assert found["please weigh this letter"] == pytest.approx(1 / 16)


def test_a_superset_is_exported_only_on_request(cli, write, tmp_path):
    command = ["export", write("g.jsgf", "public <s> = a [<s>] b;"), "-o", tmp_path / "G.txt"]
    assert "<s> is not regular in form" in cli(*command).err
    assert not (tmp_path / "G.txt").exists()
    assert cli(*command, "--superset").status == 0


def test_nltk_reads_the_exported_normal_form(cli, domain, tmp_path):
    assert cli("export", domain, "-o", tmp_path / "g.pcfg").status == 0
    pcfg = nltk.PCFG.fromstring((tmp_path / "g.pcfg").read_text())
    assert pcfg.is_chomsky_normal_form()
    (tree,) = nltk.InsideChartParser(pcfg).parse(["send", "this", "big", "parcel"])
    assert tree.prob() == pytest.approx(0.5 * 0.75 * 0.5)


def test_check_on_models(cli, domain, write, tmp_path):
    assert cli("build", domain, "-o", tmp_path / "m.fg", "--common-words", 0).status == 0
    run = cli("check", tmp_path / "m.fg", "--text", write("t.txt", "send this letter"), "--json")
    assert run.status == 0
    assert [run.records[0][key] for key in ("sums_to_one", "refusals", "coverage")] == [True, {}, 1]
    Mixture([train(["a b"], order=2), train(["b c"], order=2)], [0.5, 0.5]).save(tmp_path / "mixed.fg")
    assert cli("check", tmp_path / "mixed.fg", "--json").records[0]["worst_sum"] == pytest.approx(1, abs=1e-4)
    arpa = "\\data\\\nngram 1=3\n\n\\1-grams:\n-99\t<s>\n-1\t</s>\n-1\ta\n\n\\end\\\n"
    run = cli("check", write("m.arpa", arpa))
    assert run.status == 1
    assert "does not sum to one" in run.out
    assert "KenLM would refuse its ARPA: it has only unigrams" in run.out

import gzip
import math
import random

import pocketsphinx
import pytest

import fewgram
from fewgram.errors import InputError
from fewgram.ngram import arpa
from fewgram.ngram.checking import check_model
from tests.ngram import oracles

STRICT = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-2.0000000\t<unk>\t0
-99.0000000\t<s>\t-0.5000000
-0.5000000\t</s>\t0
-0.2500000\tčaj\t0.1250000
-10.7500000\tb\t0

\\2-grams:
-0.1250000\t<s> čaj\t-0.2500000
-1.0000000\tčaj b\t0
-0.7500000\tb </s>\t0

\\3-grams:
-0.0625000\t<s> čaj b

\\end\\
"""
SENTENCES = ["čaj b", "čaj čaj", "b x"]
LOG10 = [-0.125 - 0.0625 - 0.75, -0.125 - 0.25 + 0.125 - 0.25 + 0.125 - 0.5, -0.5 - 10.75 - 2 - 0.5]


def load(tmp_path, text, encoding=None):
    (tmp_path / "model.arpa").write_bytes(text.encode(encoding or "utf-8"))
    return fewgram.load(tmp_path / "model.arpa", encoding)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Made by a tool; see the \\data\\ mark.\n\n" + text + "trailing words",
        lambda text: text.replace("\t", "  ").replace("\n", " \n ").replace("=", " =  "),
        lambda text: text.replace("\n\n", "\n").replace("\t0\n", "\n").rstrip(),
        lambda text: text.replace("<unk>", "<UNK>").replace("s>", "S>").replace("-99.0000000", "-inf"),
        lambda text: text.replace("-0.2500000", "-2.5E-1").replace("-0.5000000", "-.5" + "0" * 30),
        lambda text: text.replace("<s> čaj b", "<s> čaj b\t-3").replace("3=1", "3=1\nngram 4=0"),
        lambda text: text.replace("-1.0000000\tčaj b\t0\n", "").replace("2=3", "2=2"),
    ],
)
def test_loose_files_read_the_same(change, tmp_path, monkeypatch):
    monkeypatch.setattr(arpa, "_PIECE_BYTES", 20)
    assert load(tmp_path, change(STRICT)).score_batch(SENTENCES) / math.log(10) == pytest.approx(LOG10)


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16"])
def test_other_encodings_need_naming(encoding, tmp_path):
    assert load(tmp_path, STRICT, encoding).score("čaj b") / math.log(10) == pytest.approx(LOG10[0])
    with pytest.raises(InputError, match="--encoding"):
        fewgram.load(tmp_path / "model.arpa")


def test_a_missing_prefix_gets_what_backing_off_gives(tmp_path):
    model = load(tmp_path, STRICT.replace("-0.1250000\t<s> čaj\t-0.2500000\n", "").replace("2=3", "2=2"))
    assert model.score("čaj b") / math.log(10) == pytest.approx(-0.5 - 0.25 - 0.0625 - 0.75)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-1.0000000", "-1,0", r":15: .*log10 probability.*-1,0"),
        ("-1.0000000", "1.0", r":15: .*log10 probability"),
        ("-1.0000000", "nan", r":15: .*log10 probability"),
        ("čaj b\t0", "čaj", r":15: .*too few words"),
        ("čaj b\t0", "čaj b b", r":15: .*back-off weight"),
        ("čaj b\t0", "čaj b 0 0", r":15: .*too many fields"),
        ("čaj b\t0", "čaj c", r":15: .*not among the unigrams"),
        ("b </s>", "čaj b", r":16: .*line 15 too"),
        ("2=3", "2=4", r":18: .*promises 4 2-grams, and 3"),
        ("2=3", "2=2147483641", r":3: .*at most 2,147,483,645 n-grams"),
        ("3=1\n", "".join(f"{length}=0\nngram " for length in range(3, 33)) + "33=0\n", "at most 32"),
        ("\\data\\", "note\n" * 500_000 + "\\data\\", "near its beginning"),
        ("ngram 2=3\n", "", r":3: expected 'ngram 2='"),
        ("\\3-grams:", "\\4-grams:", r":18: expected \\3-grams:"),
        ("\\end\\\n", "", "cut off"),
        ("</s>", "end", "no sentence could end"),
        ("\\data\\", "", "not a model"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named_with_their_line(old, new, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load(tmp_path, STRICT.replace(old, new))


def test_filling_in_missing_ngrams_does_not_double_with_each_order(tmp_path):
    words, draw = [f"w{number}" for number in range(500)], random.Random(0)
    sections = [["</s>", *words], *([" ".join(draw.sample(words, length))] for length in range(2, 33))]
    text = "\\data\\\n" + "".join(f"ngram {n}={len(rows)}\n" for n, rows in enumerate(sections, 1))
    for length, rows in enumerate(sections, 1):
        text += f"\\{length}-grams:\n" + "".join(f"-1 {row}\n" for row in rows)
    assert load(tmp_path, text + "\\end\\").sizes[-3:] == [6, 3, 1]


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(arpa, "_PIECE_BYTES", 20)
    monkeypatch.setattr(arpa, "MAX_LINE_CHARACTERS", 100)
    with pytest.raises(InputError, match="a line has over 100"):
        load(tmp_path, STRICT.replace("čaj", "a" * 200))


def test_the_written_form_is_strict(tmp_path):
    load(tmp_path, STRICT.replace("\t0\n", "\n").replace("\t", " ")).save(tmp_path / "out.arpa.gz")
    lines = gzip.decompress((tmp_path / "out.arpa.gz").read_bytes()).decode().split("\n")
    for line, expected in zip(lines, STRICT.split("\n"), strict=True):
        assert line.split("\t")[1::2] == expected.split("\t")[1::2] if "\t" in line else line == expected
        numbers = [
            [float(field) for field in each.split("\t")[::2] if "\t" in each] for each in (line, expected)
        ]
        assert numbers[0] == pytest.approx(numbers[1], rel=1e-6)


@pytest.mark.parametrize("order", [1, 3, 5])
def test_pocketsphinx_reads_what_we_write(order, tmp_path):
    model = fewgram.train([*oracles.corpus(200), "w1 " + "long" * 20], order)
    model.save(tmp_path / "model.arpa")
    peer = pocketsphinx.NGramModel.readfile(str(tmp_path / "model.arpa"))
    for context in (["w1"], ["w2", "w1"]):
        theirs = peer.prob(["w2", *reversed(context)]) * math.log(1.0001)
        assert theirs == pytest.approx(math.log(oracles.probability(model, *context, "w2")), abs=0.01)
    assert fewgram.load(tmp_path / "model.arpa").score("w1 " + "long" * 20) == pytest.approx(
        model.score("w1 " + "long" * 20)
    )
    assert check_model(model, tmp_path / "model.arpa")[1:] == (True, {})


@pytest.mark.parametrize(
    ("old", "new", "tools"),
    [
        ("", "", set()),
        ("\\data\\", "\\3-grams:\nis how a heading looks\n\\data\\", {"KenLM"}),
        ("\tb\t", " b\t", {"KenLM"}),
        ("3=1\n\n", "3=1\n", {"KenLM"}),
        ("<s> čaj\t", "<s> b\t", {"KenLM"}),
        ("<s> čaj b", "<s> čaj b\t0", {"Kaldi"}),
        ("čaj", "<eps>", {"Kaldi"}),
        ("\tb\t0", "\tb", {"pyctcdecode"}),
    ],
)
def test_check_names_the_tools_that_would_refuse(old, new, tools, tmp_path):
    findings = check_model(load(tmp_path, STRICT.replace(old, new)), tmp_path / "model.arpa")
    assert set(findings.refusals) == tools
    assert not findings.sums_to_one

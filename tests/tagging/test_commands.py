import gzip
import unicodedata

import pytest

from fewgram.tagging.treebank import tagged_sentences
from tests.tagging import toy
from tests.tagging.damage import STORED

SAMPLE = (STORED / "treebank.conllu").read_text("utf-8")
PAIRS = [[("Vamos", "v"), ("a", "s"), ("el", "d"), ("café", "n")], [("#", "f"), ("10 000", "z")]]


@pytest.mark.parametrize(
    "text",
    [
        SAMPLE,
        "\ufeff" + SAMPLE.replace("\n", "\r\n"),
        SAMPLE.rstrip(),
        "My treebank\t\t\n\nID\tFORM\tLEMMA\n" + SAMPLE,
        SAMPLE.replace("\n", "\n\n"),
        SAMPLE.replace("\n", "\t \n"),
        SAMPLE.replace("\t", "\u00a0\t "),
    ],
)
@pytest.mark.parametrize("name", ["a.conllu", "no extension", "a.conll.gz"])
def test_treebanks_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
    assert tagged_sentences(tmp_path / name) == (PAIRS, "xpos")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2\ta\ta\t", "2\ta\t", "bad.conllu:4: a word needs 10 columns with tabs between them, not 9"),
        ("\t", " ", "bad.conllu:2: a word needs 10 columns"),
        ("SpaceAfter=No", "_\tmore", "bad.conllu:7: a word needs 10 columns"),
        ("1\tVamos", "x\tVamos", "bad.conllu:2: the first column"),
        ("3\tel", "x\tel", "bad.conllu:5: the first column should hold the word's number, 3, not 'x'"),
        ("4\tcafé", "5\tcafé", "bad.conllu:7: the first column"),
        ("3\tel", "3\t", "bad.conllu:5: the second column should hold the word"),
        ("DET\td", "DET\t", "bad.conllu:5: the xpos column is empty"),
        (SAMPLE, "# nothing\n", "bad.conllu: there are no tagged words"),
    ],
)
def test_a_malformed_line_is_reported_by_file_and_line(cli, tmp_path, old, new, message):
    (tmp_path / "bad.conllu").write_text(SAMPLE.replace(old, new), encoding="utf-8")
    done = cli("tag", "train", tmp_path / "bad.conllu", "-o", tmp_path / "tagger.fg")
    assert done.status == 1
    assert message in done.err
    assert not (tmp_path / "tagger.fg").exists()


def test_an_empty_column_and_a_wrong_output_are_named(cli, tmp_path):
    path = tmp_path / "a.conllu"
    path.write_text("1\tdan\t_\tNOUN\t_\t_\t0\troot\t_\t_\n")
    assert tagged_sentences(path) == ([[("dan", "NOUN")]], "upos")
    assert (
        "no tags in its xpos column"
        in cli("tag", "train", path, "-o", tmp_path / "t.fg", "--column", "xpos").err
    )
    assert "also an input" in cli("tag", "train", path, "-o", path).err
    assert "cannot be packed" in cli("tag", "train", path, "-o", tmp_path / "t.fg.gz").err


def test_a_column_that_is_mostly_empty_is_not_the_default(tmp_path):
    rows = [f"1\tdan\t_\tNOUN\t{tag}\t_\t0\troot\t_\t_\n\n" for tag in "_N_"]
    (tmp_path / "a.conllu").write_text("".join(rows))
    assert tagged_sentences(tmp_path / "a.conllu") == ([[("dan", "NOUN")]] * 3, "upos")


def test_run_does_not_write_over_its_inputs(cli, tagger_file):
    assert "also an input" in cli("tag", "run", tagger_file, STORED / "tagged.txt", "-o", tagger_file).err


def test_run_changes_one_column_of_the_words_only(cli, tmp_path):
    (tmp_path / "gold.conllu").write_text(SAMPLE, encoding="utf-8")
    blank = SAMPLE
    for tag in ("VERB", "ADP", "DET", "NOUN", "SYM", "NUM"):
        blank = blank.replace(tag, "_")
    (tmp_path / "blank.conllu").write_text(blank, encoding="utf-8")
    assert (
        cli("tag", "train", tmp_path / "gold.conllu", "-o", tmp_path / "t.fg", "--column", "upos").status == 0
    )
    assert cli("tag", "run", tmp_path / "t.fg", tmp_path / "blank.conllu").out == SAMPLE


def test_plain_text_goes_round(cli, tmp_path, tagger_file):
    tagged = toy.sentences(30, seed=0)
    text = "\n\n".join(" \u00a0".join(words) for words in toy.words_of(tagged))
    (tmp_path / "plain.txt").write_text(unicodedata.normalize("NFD", text), encoding="utf-8")
    assert cli("tag", "run", tagger_file, tmp_path / "plain.txt", "-o", tmp_path / "tagged.txt").status == 0
    assert tagged_sentences(tmp_path / "tagged.txt")[0] == tagged
    assert "plain.txt:1: " in cli("tag", "evaluate", tagger_file, tmp_path / "plain.txt").err


def test_tokenize_parts_punctuation(cli, tmp_path, tagger_file):
    (tmp_path / "raw.txt").write_text('"Od 2,5 e-maila, kroz."\n')
    (record,) = cli("tag", "run", tagger_file, tmp_path / "raw.txt", "--tokenize", "--json").records
    assert record["words"] == ['"', "Od", "2,5", "e-maila", ",", "kroz", ".", '"']
    assert record["tags"][5] == "Sa"


def test_tokenize_keeps_vowel_signs_in_their_words(cli, tmp_path, tagger_file):
    (tmp_path / "raw.txt").write_text("हिन्दी बोलो। می\u200cروم\n", "utf-8")
    (record,) = cli("tag", "run", tagger_file, tmp_path / "raw.txt", "--tokenize", "--json").records
    assert record["words"] == ["हिन्दी", "बोलो", "।", "می\u200cروم"]


def test_evaluate_counts_known_and_unknown_words_and_confusions(cli, tmp_path, tagger_file):
    sentence = toy.sentences(1, seed=0)[0]
    wrong = [(word, "X" if tag == "V" else tag) for word, tag in sentence]
    unknown = [("zzzzuje" if tag == "V" else word, tag) for word, tag in sentence]
    (tmp_path / "test.conllu").write_text(toy.conllu([wrong, wrong, unknown]), encoding="utf-8")
    assert cli("tag", "evaluate", tagger_file, tmp_path / "test.conllu", "--json").records == [
        {
            "tokens": 18,
            "accuracy": 16 / 18,
            "known_tokens": 17,
            "known_accuracy": 15 / 17,
            "unknown_tokens": 1,
            "unknown_accuracy": 1,
            "confusions": [{"reference": "X", "predicted": "V", "times": 2}],
        }
    ]
    shown = cli("tag", "evaluate", tagger_file, tmp_path / "test.conllu").out
    assert "88.89% right" in shown
    assert "2  X tagged as V" in shown

import bz2
import gzip
import lzma

import pytest

import fewgram
from fewgram.errors import InputError
from fewgram.text import corpus
from fewgram.text.corpus import read_sentences, sentences_of
from tests.ngram import oracles

CLEAN = "příliš žluťoučký kůň\nkůň pil\n"


def ngrams(text, **options):
    model = fewgram.train(text, **options)
    return oracles.spelled(model.vocabulary, model.tables())


@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        (gzip.compress(CLEAN.encode()), None),
        (bz2.compress(CLEAN.encode()), None),
        (lzma.compress(CLEAN.encode()), None),
        (("\ufeff" + CLEAN.replace("\n", "\r\n\r\n")).encode(), None),
        (CLEAN.replace("\n", "\r").replace(" ", "\xa0\t").rstrip().encode(), None),
        ("".join(f"<s> {line} </s>\n" for line in CLEAN.splitlines()).encode(), None),
        (CLEAN.encode("utf-16"), "utf-16"),
        (CLEAN.encode("cp1250"), "cp1250"),
    ],
)
def test_files_as_people_save_them(data, encoding, tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "_PIECE_BYTES", 7)
    (tmp_path / "má věta").write_bytes(data)
    assert ngrams([tmp_path / "má věta"], encoding=encoding) == ngrams(CLEAN.splitlines())


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16", "utf-16-le"])
def test_an_unnamed_encoding_is_refused(encoding, tmp_path):
    (tmp_path / "a.txt").write_bytes(("plain\n" * 3 + CLEAN * ("-le" not in encoding)).encode(encoding))
    with pytest.raises(InputError, match=rf"a\.txt:{4 if encoding == 'cp1250' else 1}: .*--encoding"):
        list(read_sentences(tmp_path / "a.txt"))


@pytest.mark.parametrize("name", ["a.arpa", "a.arpa.gz", "a.fg"])
def test_a_model_is_not_taken_for_text(name, tmp_path):
    fewgram.train(["a b"]).save(tmp_path / name)
    with pytest.raises(InputError, match="use mix"):
        fewgram.train(tmp_path / name)


def test_paths_and_sentences_are_told_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("yes", "my notes.csv"):
        (tmp_path / name).write_text("from a file")
    assert list(sentences_of(["yes", "no"])) == ["yes", "no"]
    assert list(sentences_of(["yes", "my notes.csv"])) == [*sentences_of("yes")] * 2 == ["from a file"] * 2
    assert list(sentences_of(["open the file notes.txt", " "])) == ["open the file notes.txt"]
    with pytest.raises(InputError, match=r"missing\.txt: cannot be read"):
        list(sentences_of(["missing.txt"]))


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "MAX_LINE_CHARACTERS", 1000)
    (tmp_path / "a.txt").write_text("a\n" + "b " * 1000)
    with pytest.raises(InputError, match=r"a\.txt:2: a line has over"):
        fewgram.train(tmp_path / "a.txt")

import bz2
import gzip
import lzma
import tarfile

import pocketsphinx
import pytest

import fewgram
from fewgram.errors import InputError
from fewgram.ngram import tokens
from fewgram.text import corpus, numbering
from fewgram.text.corpus import sentences_of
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
        list(sentences_of(tmp_path / "a.txt"))


@pytest.mark.parametrize("name", ["a.arpa", "a.arpa.gz", "a.fg"])
def test_a_model_is_not_taken_for_text(name, tmp_path):
    fewgram.train(["a b"]).save(tmp_path / name)
    with pytest.raises(InputError, match="use mix"):
        fewgram.train(tmp_path / name)


@pytest.mark.parametrize(
    ("beginning", "kind"),
    [
        (b"mmap lm http://kheafield.com/code format version 5\n\0\0\0\0\x80?", "KenLM binary"),
        (b"SRILM_BINARY_NGRAM_002\nmaxorder 3\n", "SRILM binary"),
        (b"SRILM_BINARY_COUNTS_001\nmaxorder 3\n", "SRILM's counts"),
        (b"<s>\t12\n<s> the\t3\n", "SRILM's counts"),
        (tarfile.TarInfo("corpus.txt").tobuf() + b"a b\n" * 1000, "tar archive"),
        (b"PK\x03\x04\x14\0", "office document"),
    ],
    ids=["kenlm", "srilm", "binary-counts", "counts", "tar", "zip"],
)
def test_other_tools_files_are_named(beginning, kind, tmp_path):
    (tmp_path / "lm.bin").write_bytes(beginning)
    for read in (fewgram.train, fewgram.load):
        with pytest.raises(InputError, match=rf"lm\.bin: this is .*{kind}"):
            read(tmp_path / "lm.bin")


def test_binary_models_under_other_names_are_named(tmp_path):
    model = fewgram.train(["a b"])
    for name in ("a.arpa", "a.fg"):
        model.save(tmp_path / name)
    sphinx = pocketsphinx.NGramModel.readfile(str(tmp_path / "a.arpa"))
    sphinx.write(str(tmp_path / "a.lm.bin"), sphinx.str_to_type("bin"))
    with pytest.raises(InputError, match="a Sphinx binary model"):
        fewgram.load(tmp_path / "a.lm.bin")
    with pytest.raises(InputError, match=r"a fewgram model, .* ends in \.fg"):
        fewgram.load((tmp_path / "a.fg").rename(tmp_path / "a.bin"))


def test_one_sentence_is_not_taken_for_many():
    model = fewgram.train(["a b"])
    for method in (model.score_batch, model.token_scores, model.perplexity, fewgram.train):
        with pytest.raises(InputError, match="in a list"):
            method("a b")
    with pytest.raises(InputError, match="Join a list of tokens"):
        fewgram.train([["a", "b"]])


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
    with pytest.raises(InputError, match="a line has over"):
        fewgram.train(["a", "b " * 1000])
    assert list(corpus.joined_pieces(["a" * 400] * 5)) == ["\n".join(["a" * 400] * n) for n in (2, 2, 1)]


def test_the_number_of_words_and_tokens_is_limited(monkeypatch):
    words = [f"w{number}" for number in range(1022)]
    monkeypatch.setattr(numbering, "MAX_WORDS", 1024)
    assert len(fewgram.train(words[:-1]).vocabulary) == 1024
    with pytest.raises(InputError, match="too many distinct words"):
        fewgram.train(words)
    monkeypatch.setattr(tokens, "MAX_TOKENS", 1_000_000)
    with pytest.raises(InputError, match="at most 1,000,000 tokens"):
        fewgram.train(["a " * 1000] * 1000, memory="1M")

import unicodedata

import pytest

from fewgram.acoustic.hmm.lexicon import Lexicon
from fewgram.errors import InputError
from tests.hmm.damage import STORED

CLEAN = (STORED / "words.dic").read_text("utf-8")
ENTRIES = {
    "café": [("K", "AE", "F", "EY")],
    "don't": [("D", "OW", "N", "T"), ("D", "OW", "N")],
    "either": [("IY", "DH", "ER"), ("AY", "DH", "ER")],
    "pain": [("P", "EY", "N")],
}


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.dic").write_bytes(text.encode())
        return Lexicon.read(tmp_path / "a.dic", "en").entries

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", " \r\n\r\n "),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace("  ", "\t") + "pain killer\tP EY N K IH L ER\n",
        CLEAN.replace("'", "’").replace("(2)", " (2)"),
        CLEAN.replace("PAIN  P EY1 N", "Pain p ey1 n"),
        unicodedata.normalize("NFD", CLEAN.lower()),
        CLEAN + "PAIN. P IY\n<s> SIL\n",
    ],
)
def test_a_lexicon_as_people_save_it(read, text):
    assert read(text) == ENTRIES


def test_other_alphabets_keep_their_case_and_tones(read):
    assert read("hao h ao3\ngao g ao1\nma m a1\nshe S e\nmãe m a\u0303 j\nmã m ã") == {
        "hao": [("h", "ao3")],
        "gao": [("g", "ao1")],
        "ma": [("m", "a1")],
        "she": [("S", "e")],
        "mãe": [("m", "ã", "j")],
        "mã": [("m", "ã")],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A AH\nB\n", r"a\.dic:2: 'B' must be followed"),
        ("A 0,5 AH\n", r"a\.dic:1: 'A' must be followed"),
        ("PAIN;P EY N\n", "no words. A line holds a word, a space or tab"),
    ],
)
def test_a_faulty_lexicon_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)

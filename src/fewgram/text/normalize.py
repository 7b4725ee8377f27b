"""Text to tokens: as written, or in the form in which it is spoken."""

import re
import unicodedata
from collections.abc import Iterable

NUMBER_OR_SYMBOL = re.compile(r"[\d&%°]")
"""What has to be spelled out."""

_APOSTROPHE_LIKE = re.compile("[’‘ʼ`´′]")
# Soft hyphens, zero-width spaces, direction marks, variation selectors, and signs that NFKC makes letters.
_UNSPOKEN = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff™℠]")
# NFKC would run these into a digit before them: 1½ is not 11/2.
_RAISED_OR_FRACTION = re.compile("[²³¹¼-¾⁰⁴-⁹⅐-⅞]")
_JOINERS = "'\u200c\u200d"
_LOOSE_JOINER = re.compile(rf"[{_JOINERS}](?:(?<![^\s{_JOINERS}].)|(?![^\s{_JOINERS}]))")


class _WordCharacters(dict[int, int]):
    """A table for `str.translate` that keeps letters, their marks and digits, and blanks the rest."""

    def __missing__(self, code: int) -> int:
        category = unicodedata.category(chr(code))
        kept = category[0] in "LN" or category in ("Mn", "Mc") or chr(code) in _JOINERS + "\n"
        self[code] = code if kept else ord(" ")
        return self[code]


_WORD_CHARACTERS = _WordCharacters()


def tokenize(text: str, language: str | None) -> list[str]:
    """The words of `text` as spoken in `language`, or its tokens as written if that is None.

    >>> tokenize("Don’t take 2.5mg!", "en")
    ["don't", 'take', 'two', 'point', 'five', 'milligrams']
    """
    if language is None:
        return text.replace("\0", " ").split()
    return _spoken(text, language).split()


def normalize_all(texts: Iterable[str], language: str) -> list[str]:
    """The spoken form of each text, with single spaces; empty where it has no words.

    Several times as fast as `tokenize` on each.
    """
    lines = [text.replace("\n", " ") for text in texts]
    if not lines:
        return []
    return [" ".join(line.split()) for line in _spoken("\n".join(lines), language).split("\n")]


def base_language(language: str) -> str:
    """`en` for `en`, `en-GB` or `EN_us`."""
    return language.replace("_", "-").partition("-")[0].lower()


def _spoken(text: str, language: str) -> str:
    """Keeps line feeds, and reads each line by itself."""
    text = text.replace("`", "'") if text.isascii() else _plain_unicode(text)
    if base_language(language) in ("tr", "az"):
        text = text.replace("I", "ı")
    text = text.replace("İ", "i").lower()
    if NUMBER_OR_SYMBOL.search(text):
        # Imported here: loading the locale data takes longer than most texts do.
        from fewgram.text.numbers import number_reader

        spell_out, has_number = number_reader(language).spell_out, NUMBER_OR_SYMBOL.search
        text = "\n".join(spell_out(line) if has_number(line) else line for line in text.split("\n"))
    return _LOOSE_JOINER.sub(" ", text.translate(_WORD_CHARACTERS))


def _plain_unicode(text: str) -> str:
    text = _UNSPOKEN.sub("", _APOSTROPHE_LIKE.sub("'", text))
    return unicodedata.normalize("NFKC", _RAISED_OR_FRACTION.sub(r" \g<0>", text))

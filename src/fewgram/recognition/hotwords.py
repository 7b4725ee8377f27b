"""Phrases to prefer, from wherever a caller has them, in letters that the acoustic model has."""

import unicodedata
from collections.abc import Iterable

from fewgram.acoustic.model import AcousticModel
from fewgram.errors import require_extra
from fewgram.text.wordlist import WordList


def as_hotwords(phrases: Iterable[str] | WordList, acoustic: AcousticModel, language: str) -> WordList:
    """An English model hears José as "jose" and Søren as "soren", which are still written as listed."""
    names = phrases if isinstance(phrases, WordList) else WordList.from_phrases(phrases, language)
    if acoustic.pronounce:
        return names
    known = set("".join(acoustic.labels).lower())
    lacking = {letter for entry in names.entries for letter in entry.spoken if letter.isalpha()} - known
    plain = {ord(letter): _plain(letter, known) for letter in lacking}
    entries = [
        entry._replace(spoken=spoken, written=entry.written or entry.spoken)
        if (spoken := entry.spoken.translate(plain)) != entry.spoken
        else entry
        for entry in names.entries
    ]
    return WordList(tuple(entries), names.file)


def _plain(letter: str, known: set[str]) -> str:
    """Without its accent, or else in Latin letters. If neither helps, the decoder will name it."""
    require_extra("speech", "anyascii")
    from anyascii import anyascii

    spellings = (unicodedata.normalize("NFD", letter)[0], anyascii(letter).lower())
    return next((one for one in spellings if one.isalpha() and set(one) <= known), letter)

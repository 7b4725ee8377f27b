"""Phrases to prefer, from wherever a caller has them, in letters that the acoustic model has."""

from collections.abc import Iterable

from fewgram.acoustic.model import AcousticModel
from fewgram.text.letters import plain_letters
from fewgram.text.wordlist import WordList


def as_hotwords(phrases: Iterable[str] | WordList, acoustic: AcousticModel, language: str) -> WordList:
    """An English model hears José as "jose" and Søren as "soren", which are still written as listed."""
    names = phrases if isinstance(phrases, WordList) else WordList.from_phrases(phrases, language)
    if acoustic.pronounce:
        return names
    plain = plain_letters((entry.spoken for entry in names.entries), set("".join(acoustic.labels).lower()))
    entries = [
        entry._replace(spoken=spoken, written=entry.written or entry.spoken)
        if (spoken := entry.spoken.translate(plain)) != entry.spoken
        else entry
        for entry in names.entries
    ]
    return WordList(tuple(entries), names.file)

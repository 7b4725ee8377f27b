"""A list of phrases that stand in for one another, such as medicines or streets."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fewgram.text.normalize import normalize_all


class Entry(NamedTuple):
    spoken: str
    """One or more words in spoken form, with single spaces between them."""
    weight: float = 1.0
    """Relative to the list's other entries, and above zero."""
    value: str | None = None
    """What a slot reports for this entry, if not its words."""
    written: str | None = None
    """How the list spells it, if not as it is spoken."""
    line: int = 0


@dataclass(frozen=True)
class WordList:
    entries: tuple[Entry, ...]
    file: str = ""

    @classmethod
    def from_phrases(cls, phrases: Iterable[str], language: str, file: str = "") -> "WordList":
        """Equally likely phrases, as people write them. Repeats and those without a word are left out."""
        phrases = [phrases] if isinstance(phrases, str) else list(phrases)
        entries: dict[str, Entry] = {}
        for line, (phrase, spoken) in enumerate(
            zip(phrases, normalize_all(phrases, language), strict=True), 1
        ):
            if spoken and spoken not in entries:
                entries[spoken] = Entry(spoken, 1.0, None, spelling(phrase, spoken), line)
        return cls(tuple(entries.values()), file)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The written form of each phrase that has one of its own."""
        return {entry.spoken: entry.written for entry in reversed(self.entries) if entry.written}

    @cached_property
    def longest_spelling(self) -> int:
        """The most words in a key of `spellings`."""
        return max((spoken.count(" ") + 1 for spoken in self.spellings), default=0)


def spelling(phrase: str, spoken: str) -> str | None:
    """`phrase` without stray spaces, or None if that is how it is spoken."""
    written = unicodedata.normalize("NFC", " ".join(phrase.split())).replace("’", "'")
    return None if written == spoken else written


def distinct_entries(entries: Iterable[Entry]) -> dict[str, Entry]:
    """By what is spoken. Entries that sound the same become the first of them, with their weights summed."""
    distinct: dict[str, Entry] = {}
    for entry in entries:
        first = distinct.get(entry.spoken)
        distinct[entry.spoken] = first._replace(weight=first.weight + entry.weight) if first else entry
    return distinct


def list_key(name: str) -> str:
    """`first_name:voc` for `First name:Voc`. A class token cannot hold a space."""
    return "_".join(unicodedata.normalize("NFC", name).lower().split())


def list_name(key: str) -> str:
    """`drug` for `Drug` and for its form `drug:acc`."""
    return list_key(key).partition(":")[0]


def class_token(name: str) -> str:
    """The token that stands for the list `name` in n-grams and automata."""
    return f"<list:{name}>"


def list_words(lists: Iterable[WordList]) -> list[str]:
    """The distinct words of `lists`, in order."""
    spoken = " ".join(entry.spoken for word_list in lists for entry in word_list.entries)
    return list(dict.fromkeys(spoken.split()))

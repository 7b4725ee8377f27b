"""A list of phrases that stand in for one another, such as medicines or streets."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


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


def class_token(name: str) -> str:
    """The token that stands for the list `name` in n-grams and automata."""
    return f"<list:{name}>"


def list_words(lists: Iterable[WordList]) -> list[str]:
    """The distinct words of `lists`, in order."""
    spoken = " ".join(entry.spoken for word_list in lists for entry in word_list.entries)
    return list(dict.fromkeys(spoken.split()))

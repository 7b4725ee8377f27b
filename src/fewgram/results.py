"""What recognition and parsing return."""

from dataclasses import dataclass, field
from typing import NamedTuple

Seconds = float


@dataclass(frozen=True)
class Match:
    """The public rule that a sentence belongs to, and the slots that its tags fill."""

    rule: str
    slots: dict[str, str] = field(default_factory=dict)


class Word(NamedTuple):
    word: str
    start: Seconds
    end: Seconds
    confidence: float


@dataclass(frozen=True)
class Transcript:
    words: tuple[Word, ...] = ()
    match: Match | None = None
    score: float = 0.0
    """How the search ranks this reading. Only differences within one recording mean anything."""

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)

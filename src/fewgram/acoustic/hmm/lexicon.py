"""The units that words are made of."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fewgram.errors import InputError, Place
from fewgram.files import StrPath, display_name, read_text
from fewgram.modelfile import Stored
from fewgram.text.normalize import normalize_all

Units = tuple[str, ...]

_COMMENT = re.compile(r"^\s*(;;|#).*|\s#(\s.*|$)")
_VARIANT = re.compile(r"\s*\(\d+\)")
_ARPABET_VOWEL = re.compile(r"\b(A[AEHOWXY]|E[HRY]|I[HXY]|O[WY]|U[HW])[012]?\b", re.IGNORECASE)
_STRESS = re.compile(r"(?<=[A-Z]{2})[012]\b")
_MARKED = re.compile(r"^['’]|['’]$|[\d!-&(-/:-@]")
_NUMBER = re.compile(r"\d*[.,]\d+")
_SILENT_LETTERS = "'\u200c\u200d"


@dataclass(frozen=True)
class Lexicon:
    entries: Mapping[str, Sequence[Units]] | None = None
    """Each word's pronunciations. Without entries, a word's units are its letters."""

    @classmethod
    def read(cls, path: StrPath, language: str, encoding: str | None = None) -> Self:
        """A file in the CMU format: `WORD UNIT...` a line, and `WORD(2)` for a variant."""
        text = unicodedata.normalize("NFC", read_text(path, encoding).replace("\0", " "))
        lines = [_split_entry(_COMMENT.sub("", line)) for line in text.split("\n")]
        heads, sounds = zip(*lines, strict=True)
        sounds = _plain_arpabet(sounds)
        # An entry such as `A.` or `'EM` must not add its sound to the plain word, if that has an entry.
        plain: dict[str, dict[Units, None]] = {}
        marked: dict[str, dict[Units, None]] = {}
        for number, (head, word, sound) in enumerate(
            zip(heads, normalize_all(heads, language), sounds, strict=True), 1
        ):
            units = tuple(sound.split())
            if head and (not units or _NUMBER.fullmatch(units[0])):
                raise InputError(
                    f"'{head}' must be followed by its units alone, with spaces between them",
                    Place(display_name(path), number),
                )
            if word and " " not in word and not head.startswith(("<", "[", "++")):
                (marked if _MARKED.search(head) else plain).setdefault(word, {})[units] = None
        if not plain | marked:
            raise InputError(
                "this lexicon has no words. A line holds a word, a space or tab, and the word's units",
                Place(display_name(path)),
            )
        return cls({word: list(variants) for word, variants in (marked | plain).items()})

    @classmethod
    def of_whole_words(cls, sizes: Mapping[str, int]) -> Self:
        """Each word gets this many units of its own."""
        return cls({word: [tuple(f"{word}.{part}" for part in range(size))] for word, size in sizes.items()})

    def variants(self, word: str) -> Sequence[Units]:
        if self.entries is not None:
            return self.entries.get(word, ())
        letters = tuple(letter for letter in word if letter not in _SILENT_LETTERS)
        return [letters] if letters else []

    def to_stored(self) -> Stored:
        if self.entries is None:
            return Stored("letters")
        lines = (" ".join((word, *units)) for word, variants in self.entries.items() for units in variants)
        return Stored("lexicon", arrays={"text": np.frombuffer("\n".join(lines).encode(), np.uint8)})

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        if stored.kind == "letters":
            return cls()
        entries: dict[str, list[Units]] = {}
        for line in stored.arrays["text"].tobytes().decode().split("\n"):
            word, *units = line.split(" ")
            if not units:
                raise ValueError("a word of its lexicon has no units")
            entries.setdefault(word, []).append(tuple(units))
        return cls(entries)


def _split_entry(line: str) -> tuple[str, str]:
    """A word without the number of its variant, and its units. Before a tab, a phrase counts as one word."""
    line = _VARIANT.sub("", line, count=1).strip()
    head, *units = (line.split("\t", 1) if "\t" in line else line.split(maxsplit=1)) or [""]
    return head.strip(), "".join(units)


def _plain_arpabet(sounds: tuple[str, ...]) -> tuple[str, ...]:
    """Without letter case and stress, if most words have ARPAbet's vowels. Other alphabets need both."""
    if 2 * sum(bool(_ARPABET_VOWEL.search(sound)) for sound in sounds) <= sum(map(bool, sounds)):
        return sounds
    return tuple(_STRESS.sub("", "\n".join(sounds).upper()).split("\n"))

"""The units that words are made of."""

import re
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
_VARIANT = re.compile(r"\(\d+\)$")
_STRESSED_VOWEL = re.compile(r"(A[AEHOWY]|E[HRY]|I[HY]|O[WY]|U[HW])[012]", re.IGNORECASE)
_MARKED = re.compile(r"^['’]|['’]$|[\d!-&(-/:-@]")
_NUMBER = re.compile(r"\d*\.\d+")
_SILENT_LETTERS = "'\u200c\u200d"


@dataclass(frozen=True)
class Lexicon:
    entries: Mapping[str, Sequence[Units]] | None = None
    """Each word's pronunciations. Without entries, a word's units are its letters."""

    @classmethod
    def read(cls, path: StrPath, language: str, encoding: str | None = None) -> Self:
        """A file in the CMU format: `WORD UNIT...` a line, and `WORD(2)` for a variant."""
        text = read_text(path, encoding).replace("\0", " ")
        lines = [_COMMENT.sub("", line).split() for line in text.split("\n")]
        written = [_VARIANT.sub("", fields[0]) if fields else "" for fields in lines]
        # An entry such as `A.` or `'EM` must not add its sound to the plain word, if that has an entry.
        plain: dict[str, dict[Units, None]] = {}
        marked: dict[str, dict[Units, None]] = {}
        for number, (fields, head, word) in enumerate(
            zip(lines, written, normalize_all(written, language), strict=True), 1
        ):
            if len(fields) == 1 or (fields and _NUMBER.fullmatch(fields[1])):
                raise InputError(
                    f"'{fields[0]}' must be followed by its units alone, with spaces between them",
                    Place(display_name(path), number),
                )
            if word and " " not in word and not head.startswith(("<", "[", "++")):
                units = tuple(unit[:-1] if _STRESSED_VOWEL.fullmatch(unit) else unit for unit in fields[1:])
                (marked if _MARKED.search(head) else plain).setdefault(word, {})[units] = None
        if not plain | marked:
            raise InputError("this lexicon has no words", Place(display_name(path)))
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
            entries.setdefault(word, []).append(tuple(units))
        return cls(entries)

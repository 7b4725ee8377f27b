"""Words and their numbers."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from fewgram.arrays import Bools, Bytes, Ints, Longs

SPECIAL_WORDS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)


class Vocabulary:
    """An immutable list of words that begins with `<unk>`, `<s>` and `</s>`."""

    def __init__(self, spelling: Bytes) -> None:
        self.spelling = spelling
        """The words in UTF-8, each followed by a line feed."""

    @classmethod
    def from_words(cls, words: Iterable[str]) -> "Vocabulary":
        """Number `words` in order of first appearance, after the special ones."""
        text = "\n".join(dict.fromkeys([*SPECIAL_WORDS, *words])) + "\n"
        return cls(np.frombuffer(bytearray(text.encode()), np.uint8))

    @classmethod
    def from_stored(cls, spelling: Bytes) -> "Vocabulary":
        """Raises ValueError if `spelling`, from a file, is not that of a vocabulary."""
        text = spelling.tobytes().decode()
        if (
            spelling.dtype != np.uint8
            or spelling.ndim != 1
            or not text.startswith("".join(f"{word}\n" for word in SPECIAL_WORDS))
            or not text.endswith("\n")
            or any(part in text for part in ("\n\n", "\0", " "))
        ):
            raise ValueError("its vocabulary is ill-formed")
        return cls(spelling)

    @cached_property
    def starts(self) -> Longs:
        """Where each word begins in `spelling`, and where the last one's line ends."""
        return np.concatenate([[0], np.flatnonzero(self.spelling == ord("\n")) + 1])

    def select(self, kept: Bools) -> "Vocabulary":
        """The words for which `kept` is true, which it must be for the special ones."""
        return Vocabulary(self.spelling[np.repeat(kept, np.diff(self.starts))])

    @cached_property
    def words(self) -> list[str]:
        return self.spelling.tobytes().decode().split("\n")[:-1]

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def encode(self, words: Iterable[str]) -> Ints:
        ids = self.ids
        return np.array([ids.get(word, UNKNOWN) for word in words], np.int32)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __contains__(self, word: str) -> bool:
        return word in self.ids

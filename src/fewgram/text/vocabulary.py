"""Words and their numbers."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from fewgram.arrays import Bytes, Ints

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

    @cached_property
    def words(self) -> list[str]:
        return self.spelling.tobytes().decode(errors="replace").split("\n")[:-1]

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def encode(self, words: Iterable[str]) -> Ints:
        ids = self.ids
        return np.array([ids.get(word, UNKNOWN) for word in words], np.int32)

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return word in self.ids

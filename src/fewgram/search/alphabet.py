"""What an acoustic model's labels stand for, and how words are spelled in them."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from fewgram.acoustic.model import Pronounce
from fewgram.errors import InputError

SPACE = " "
LONGEST_WORD = 200

_SILENT = re.compile(r"<.+>|\[.+\]|⁇")
_SPACE_MARKS = re.compile("^<space>$|[▁Ġ]")
_PUNCTUATION = re.compile(r"[.,?!;:…¿¡\"。、？！]+")
_BLANK_NAMES = {"", "<pad>", "[pad]", "<blank>", "<blk>"}
_FIRST_STATE = 0x10000


class Alphabet:
    """Labels as pieces of text, in which a leading space begins a word.

    An HMM's states are given one made-up character each, so pronunciations are spellings too.
    """

    def __init__(
        self,
        labels: Sequence[str] | Mapping[str, int],
        blank: int = 0,
        pronounce: Pronounce | None = None,
        by_character: bool = False,
    ) -> None:
        """`by_character` is for a language model whose tokens are characters, and which knows no spaces."""
        labels = _in_columns(labels)
        if not -len(labels) <= blank < len(labels):
            raise InputError(f"the blank is label {blank}, but there are {len(labels)} labels")
        self.blank = blank % len(labels)
        if not pronounce:
            _check_blank(labels, self.blank)
        self.pronounce = pronounce
        self.written = _pieces(labels, self.blank, pronounce is not None)
        """Each label as it is written down; empty for the blank and for labels such as `<unk>`."""
        self.label_of: dict[str, int] = {}
        """The first label of each lower-case piece."""
        for label, piece in enumerate(self.written):
            if piece:
                self.label_of.setdefault(self._fold(piece), label)
        self.alias = np.array(
            [self.label_of.get(self._fold(piece), self.blank) for piece in self.written], np.int32
        )
        """For each label, the one that stands for it in the search."""
        self.begins_word = np.array([piece.startswith(SPACE) for piece in self.written])
        self.is_space = np.array([piece == SPACE for piece in self.written])
        self.unspaced = [*(piece.strip() for piece in self.written), "\n"]
        """The pieces without their spaces, and at index -1 a break between words."""
        if by_character and (pronounce or (self.begins_word & ~self.is_space).any()):
            raise InputError("a model of characters needs an acoustic model whose labels are characters")
        self.spaced = bool(self.begins_word.any()) and not by_character
        """Whether the language model's words begin with a space."""
        self.divided_by_model = not (self.spaced or by_character)
        """Whether only the language model tells where a word ends."""
        self._characters = frozenset(piece for piece in self.label_of if len(piece) == 1)

    def __len__(self) -> int:
        return len(self.written)

    @property
    def unmodelled(self) -> list[int]:
        """The labels that may stand between the language model's words."""
        return [
            label
            for piece, label in self.label_of.items()
            if _PUNCTUATION.fullmatch(piece) or (piece == SPACE and not self.spaced)
        ]

    def spellings(self, word: str) -> list[str]:
        """The strings that labels can join into when `word` is said; none if they cannot spell it."""
        if len(word) > LONGEST_WORD:
            return []
        if self.pronounce:
            variants = filter(len, self.pronounce(word.lower()))
            return ["".join(chr(_FIRST_STATE + state) for state in states) for states in variants]
        spelling = SPACE + word.lower() if self.spaced else word.lower()
        return [spelling] if self._characters.issuperset(spelling) or self._joins_into(spelling) else []

    def can_spell(self, word: str) -> bool:
        return bool(self.spellings(word))

    def _fold(self, piece: str) -> str:
        return piece if self.pronounce else piece.lower()

    def _joins_into(self, spelling: str) -> bool:
        cuts = [0]
        for end in range(1, len(spelling) + 1):
            if any(spelling[cut:end] in self.label_of for cut in cuts):
                cuts.append(end)
        return cuts[-1] == len(spelling)


def _in_columns(labels: Sequence[str] | Mapping[str, int]) -> list[str]:
    """A tokenizer's vocabulary gives each label's column, and need not be in their order."""
    if not all(isinstance(label, str) for label in labels):
        raise InputError("labels must be strings: a list of them, or a dict from each to its column")
    if not isinstance(labels, Mapping):
        return list(labels)
    if set(labels.values()) != set(range(len(labels))):
        raise InputError(f"the columns of {len(labels)} labels must be 0 to {len(labels) - 1}, each once")
    return sorted(labels, key=labels.__getitem__)


def _check_blank(labels: list[str], blank: int) -> None:
    """With a letter or the space taken for the blank, the text would silently lack it."""
    likelier = [column for column, label in enumerate(labels) if label.lower() in _BLANK_NAMES]
    if likelier and re.fullmatch(r"[ |'▁]|▁?[^\W_]+", labels[blank]):
        raise InputError(
            f"column {blank}, taken for the blank, is {labels[blank]!r}. "
            f"Give blank={likelier[0]}, the column of {labels[likelier[0]]!r}"
        )


def _pieces(labels: Sequence[str], blank: int, are_states: bool) -> list[str]:
    if are_states:
        return ["" if label == blank else chr(_FIRST_STATE + label) for label in range(len(labels))]
    pieces = [_SPACE_MARKS.sub(SPACE, label) for label in labels]
    pieces = [
        "" if label == blank or _SILENT.fullmatch(piece) else piece for label, piece in enumerate(pieces)
    ]
    if any(piece.startswith("##") for piece in pieces):
        # WordPiece marks the pieces that continue a word instead.
        pieces = [piece[2:] if piece.startswith("##") else piece and SPACE + piece for piece in pieces]
    elif not any(piece.startswith(SPACE) for piece in pieces):
        pieces = [SPACE if piece == "|" else piece for piece in pieces]
    return [piece.lower() for piece in pieces] if "".join(pieces).isupper() else pieces

"""A vocabulary that grows as text is read."""

import numpy as np

from fewgram.arrays import Ints
from fewgram.errors import InputError
from fewgram.text.scanning import SLOT, SPAN, Records, WordTable, add_words, split_lines, split_sentences
from fewgram.text.vocabulary import Vocabulary

MAX_WORDS = 1 << 24
_MAX_SPELLING_BYTES = 1 << 29


def sentence_spans(text: bytes, *, keep_blank: bool) -> Records:
    spans = np.empty(len(text) + 1, SPAN)
    return spans[: split_sentences(text, keep_blank, spans)]


class Numbering:
    """Gives each new word the next number, after those of `vocabulary`."""

    def __init__(self, vocabulary: Vocabulary | None = None) -> None:
        self._start_from(vocabulary or Vocabulary.from_words([]), more_bytes=0)

    def _start_from(self, vocabulary: Vocabulary, more_bytes: int) -> None:
        spelling = vocabulary.spelling.tobytes()
        if len(vocabulary) >= MAX_WORDS or len(spelling) > _MAX_SPELLING_BYTES:
            raise InputError(f"there are too many distinct words: the limit is {MAX_WORDS:,}, in 512 MB")
        room = min(2 * len(vocabulary), MAX_WORDS)
        self.table = WordTable(
            np.zeros(max(2 * room, 1024), SLOT), np.zeros(3 * len(spelling) + more_bytes, np.uint8)
        )
        spans, ids = np.empty(len(vocabulary), SPAN), np.empty(len(vocabulary), np.int32)
        split_lines(spelling, spans)
        _, self._words, self._spelled = add_words(self.table, 0, 0, spelling, spans, ids)
        if self._words != len(vocabulary):
            raise InputError("the model is damaged: its vocabulary repeats a word. Copy or build it again")

    def add(self, text: bytes, spans: Records) -> Ints:
        """The numbers of the words at `spans`."""
        ids, done = np.empty(len(spans), np.int32), 0
        while True:
            more, self._words, self._spelled = add_words(
                self.table, self._words, self._spelled, text, spans[done:], ids[done:]
            )
            done += more
            if done == len(spans):
                return ids
            self._start_from(self.vocabulary(), more_bytes=len(text) + 1)

    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.table.spelling[: self._spelled].copy())

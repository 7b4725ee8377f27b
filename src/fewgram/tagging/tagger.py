"""The tagger that users train, store and call."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Self

import numpy as np

from fewgram.arrays import Bools
from fewgram.errors import InputError
from fewgram.files import StrPath
from fewgram.modelfile import open_model, write_model
from fewgram.tagging import training
from fewgram.tagging.keys import ABSENT, find_all
from fewgram.tagging.prediction import predict, prepare
from fewgram.tagging.sequence import sentence_starts
from fewgram.tagging.tables import Tables
from fewgram.tagging.traits import codes_of, encode
from fewgram.tagging.treebank import TaggedSentence, tagged_sentences
from fewgram.threads import in_threads

_SENTENCES_PER_BLOCK = 512


class Tagger:
    """An immutable, thread-safe tagger. Make one with `train` or `load`.

    >>> tagger = Tagger.train([[("dobar", "ADJ"), ("dan", "NOUN")]])
    >>> tagger.tag(["dobar", "dan"])
    ['ADJ', 'NOUN']
    """

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.tags = tuple(tables.tags)
        self.column = tables.column
        """The treebank column that the tags came from."""
        self._names = np.array(tables.tags, object)
        self._predictor = prepare(tables)

    @classmethod
    def train(
        cls,
        treebank: StrPath | Iterable[TaggedSentence],
        *,
        column: str | None = None,
        passes: int = 2,
        reduction: str = "one-against-all",
        roll_in: str = "learned",
        epochs: int | None = None,
        seed: int = 0,
        encoding: str | None = None,
    ) -> Self:
        """Learn from a treebank file, or from sentences of (word, tag) pairs.

        Args:
            column: `upos`, `xpos` or `feats`. By default `xpos`, unless the treebank leaves most of it empty.
            reduction: `one-against-all`, or `filter-tree`, whose time is logarithmic in the number of tags.
            roll_in: Whose earlier tags a decision sees in training: `learned`, `reference` or `mixture`.
            epochs: By default 10, or more for a very small treebank.
        """
        tagged, column = tagged_sentences(treebank, column, encoding)
        tables = training.train(
            tagged,
            column=column,
            passes=passes,
            reduction=reduction,
            roll_in=roll_in,
            epochs=epochs,
            seed=seed,
        )
        # Storing rounds the weights, and a tagger must give the same tags before and after.
        return cls(Tables.from_stored(tables.to_stored()))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        with open_model(path) as stored:
            return cls(Tables.from_stored(stored))

    def save(self, path: StrPath) -> None:
        write_model(self._tables.to_stored(), path)

    def knows(self, words: Sequence[str]) -> Bools:
        """Whether training saw each word, as it is written."""
        return np.not_equal(find_all(self._tables.lexicon.entries, encode(words).forms), ABSENT)

    def tag(self, words: Sequence[str]) -> list[str]:
        return self._tag_block([words])[0]

    def tag_batch(self, sentences: Iterable[Sequence[str]], *, threads: int = 1) -> list[list[str]]:
        """A list of tags for each list of words."""
        return list(self.tag_lazily(sentences, threads=threads))

    def tag_lazily(self, sentences: Iterable[Sequence[str]], *, threads: int = 1) -> Iterator[list[str]]:
        """Like `tag_batch`, with only a few thousand sentences in memory at a time."""
        if threads < 1:
            raise InputError(f"threads must be at least 1, not {threads}")
        remaining = iter(sentences)
        blocks = iter(lambda: list(islice(remaining, _SENTENCES_PER_BLOCK)), [])
        return chain.from_iterable(in_threads(self._tag_block, blocks, threads))

    def _tag_block(self, block: list[Sequence[str]]) -> list[list[str]]:
        if any(isinstance(sentence, str) for sentence in block):
            raise InputError("a sentence must be a list of words, not one string. Try sentence.split()")
        starts = sentence_starts(block)
        borders = starts.tolist()
        codes = codes_of(map("\n".join, filter(len, block)), borders[-1])
        names = self._names.take(predict(self._predictor, codes, starts)).tolist()
        return [names[start:end] for start, end in pairwise(borders)]

"""The tagger that users train, store and call."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import Self

import numpy as np

from fewgram.arrays import Bools, Longs
from fewgram.errors import InputError
from fewgram.files import StrPath
from fewgram.modelfile import open_model, write_model
from fewgram.tagging import training
from fewgram.tagging.assembly import prediction_search, unpacked, with_inputs
from fewgram.tagging.keys import ABSENT, find_all, find_rows, key_table
from fewgram.tagging.lexicon import tag_traits, word_traits
from fewgram.tagging.search import NO_ACTION
from fewgram.tagging.sequence import (
    VIEWS,
    Items,
    first_rows,
    new_sentences,
    run_task,
    sentence_starts,
    sum_rows,
)
from fewgram.tagging.tables import Tables
from fewgram.tagging.traits import encode
from fewgram.tagging.treebank import TaggedSentence, tagged_sentences

_SURE = 3.0
"""A later pass keeps a tag that leads by this much, which is odds of 20 to 1."""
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
        self._traits, self._first_row = key_table(tables.trait_keys), first_rows(tables.trait_views)
        common = encode(tables.common_words, len(tables.common_words))
        self._common = key_table(common.forms)
        self._settled = np.append(tables.settled_tags, np.int32(NO_ACTION))  # ABSENT picks the last.
        described = word_traits(common, np.arange(len(common.forms)), tables.lexicon)
        items = self._items(0, np.concatenate([tag_traits(tables.lexicon.tag_parts), described]))
        self._summed = len(items.traits)
        self._policy = with_inputs(tables.policy, tables.policy.inputs, spare=VIEWS * self._summed)
        sum_rows(self._policy.inputs, items)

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
            column: `upos`, `xpos` or `feats`. By default `xpos`, unless the treebank leaves it empty.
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
        write_model(self._tables.to_stored(), unpacked(path))

    def knows(self, words: Sequence[str]) -> Bools:
        """Whether training saw each word, as it is written."""
        return np.not_equal(find_all(self._tables.lexicon.entries, encode(words, len(words)).forms), ABSENT)

    def tag(self, words: Sequence[str]) -> list[str]:
        return self._tag_block([words])[0]

    def tag_batch(self, sentences: Iterable[Sequence[str]], *, threads: int = 1) -> list[list[str]]:
        """A list of tags for each list of words."""
        if threads < 1:
            raise InputError(f"threads must be at least 1, not {threads}")
        listed = list(sentences)
        blocks = [
            listed[at : at + _SENTENCES_PER_BLOCK] for at in range(0, len(listed), _SENTENCES_PER_BLOCK)
        ]
        if threads == 1:
            return list(chain.from_iterable(map(self._tag_block, blocks)))
        with ThreadPoolExecutor(threads) as pool:
            return list(chain.from_iterable(pool.map(self._tag_block, blocks)))

    def _tag_block(self, block: list[Sequence[str]]) -> list[list[str]]:
        if any(issubclass(kind, str) for kind in set(map(type, block))):
            raise InputError("a sentence must be a list of words, not one string. Try sentence.split()")
        starts = sentence_starts(block)
        words = encode(map("\n".join, filter(len, block)), starts[-1])
        number = find_all(self._common, words.forms)
        settled, (rare,) = self._settled[number], (number == ABSENT).nonzero()
        number += len(self.tags) + 1
        number[rare] = np.arange(self._summed, self._summed + len(rare))
        items = self._items(self._summed, word_traits(words, rare, self._tables.lexicon))
        sentences = new_sentences(starts, number, np.full_like(number, NO_ACTION), settled)
        run_task(
            prediction_search(self._policy),
            items,
            sentences,
            np.arange(len(block)),
            self._tables.passes,
            _SURE,
        )
        names = self._names[sentences.tags].tolist()
        return [names[start:end] for start, end in pairwise(starts.tolist())]

    def _items(self, summed: int, keys: Longs) -> Items:
        return Items(summed, find_rows(self._traits, keys), self._first_row, len(self.tags))

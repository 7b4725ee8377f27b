"""The tagger as a search task: the one function that both trains and tags."""

from collections.abc import Iterable, Sized
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Floats, Ints, Longs
from fewgram.jit import kernel, subkernel
from fewgram.tagging.keys import ABSENT
from fewgram.tagging.search import NO_ACTION, Search, decide, declare_loss, next_run
from fewgram.tagging.vectors import add_scaled, prefetch_row

OFFSETS = (0, 1, -1, 2, -2)
"""A decision sees the word and the tag at each of these distances. Each is a view."""
VIEWS = len(OFFSETS)

_LOOKAHEAD = 3


class Items(NamedTuple):
    """The things that a decision sees: the tags, then the edge of the sentence, then words.

    The first `summed` items have their traits' rows added up, a row for each view, after all other rows.
    """

    summed: int
    traits: Ints
    """For each further item, its traits up to the first ABSENT."""
    first_row: Ints
    """For each trait. It has a row for each of the first few views."""
    edge: int


class Sentences(NamedTuple):
    """Sentence `i` is the tokens `starts[i]:starts[i + 1]`."""

    starts: Longs
    words: Ints
    """Each token's item."""
    references: Ints
    settled: Ints
    """A tag that needs no decision, or NO_ACTION."""
    tags: Ints
    """The result."""
    leads: Floats
    """By how much each tag beat the next best."""


def first_rows(views: Ints) -> Ints:
    """`Items.first_row`, from the number of views that each trait is seen in."""
    return np.cumsum(np.r_[0, views], dtype=np.int32)


def sentence_starts(sentences: Iterable[Sized]) -> Longs:
    return np.fromiter(accumulate(map(len, sentences), initial=0), np.int64)


@kernel
def new_sentences(starts: Longs, words: Ints, references: Ints, settled: Ints) -> Sentences:
    tags, leads = np.empty(len(words), np.int32), np.empty(len(words), np.float32)
    return Sentences(starts, words, references, settled, tags, leads)


@subkernel
def _tag_sentence(
    search: Search,
    items: Items,
    sentences: Sentences,
    sentence: int,
    passes: int,
    sure: float,
    features: Ints,
) -> None:
    """Passes alternate in direction. Later ones see tags on both sides, and keep those leading by `sure`."""
    start, end = sentences.starts[sentence], sentences.starts[sentence + 1]
    words, tags, leads = sentences.words, sentences.tags, sentences.leads
    for token in range(start, end):
        leads[token] = 0 if sentences.settled[token] == NO_ACTION else np.inf
        tags[token] = sentences.settled[token]
    for turn in range(passes):
        for step in range(end - start):
            token = end - 1 - step if turn % 2 else start + step
            if turn == 0 and token + _LOOKAHEAD < len(words):
                _prefetch_item(search.policy.inputs, items, words[token + _LOOKAHEAD])
            if leads[token] >= sure:
                continue
            count = 0
            for view, offset in enumerate(OFFSETS):
                inside = start <= token + offset < end
                count = _add_item(
                    features, count, items, words[token + offset] if inside else items.edge, view
                )
                if inside and (offset < 0 or (offset > 0 and turn > 0)):
                    count = _add_item(features, count, items, tags[token + offset], view)
            tags[token], leads[token] = decide(search, features, count, sentences.references[token])
    for token in range(start, end):
        declare_loss(search, tags[token] != sentences.references[token])


@subkernel
def _summed_row(items: Items, item: int, view: int) -> int:
    return int(items.first_row[len(items.first_row) - 1] + item * VIEWS + view)


@subkernel
def _prefetch_item(inputs: Floats, items: Items, item: int) -> None:
    if item < items.summed:
        for view in range(VIEWS):
            prefetch_row(inputs, _summed_row(items, item, view))


@subkernel
def _add_item(features: Ints, count: int, items: Items, item: int, view: int) -> int:
    """Append the input rows of `item` in `view` to `features[:count]`, and return the new count."""
    if item >= items.summed:
        return _add_traits(features, count, items.traits[item - items.summed], items.first_row, view)
    features[count] = _summed_row(items, item, view)
    return count + 1


@subkernel
def _add_traits(features: Ints, count: int, traits: Ints, first_row: Ints, view: int) -> int:
    for trait in traits:
        if trait == ABSENT:
            break
        features[count] = first_row[trait] + view
        count += features[count] < first_row[trait + 1]
    return count


@kernel
def run_task(
    search: Search, items: Items, sentences: Sentences, order: Longs, passes: int, sure: float
) -> None:
    """Tag the sentences in `order`, or learn from them."""
    features = np.empty(2 * VIEWS * items.traits.shape[1] + 1, np.int32)
    for sentence in order:
        while next_run(search):
            _tag_sentence(search, items, sentences, sentence, passes, sure, features)


@kernel
def sum_rows(inputs: Floats, items: Items) -> None:
    """Fill in the rows with which all of `items` can count as summed."""
    features = np.empty(items.traits.shape[1] + 1, np.int32)
    for item, traits in enumerate(items.traits):
        for view in range(VIEWS):
            for at in range(_add_traits(features, 0, traits, items.first_row, view)):
                add_scaled(inputs, _summed_row(items, item, view), inputs, features[at], 1.0)

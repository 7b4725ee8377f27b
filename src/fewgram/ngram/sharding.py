"""Counting a text in shards, and merging their counts on disk.

Both are tasks that need nothing but their arguments, so they can run here or on a cluster, and run
again if a worker is lost.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fewgram import progress
from fewgram.arrays import Ints, Longs
from fewgram.ngram.counting import Tallies, count_tokens
from fewgram.ngram.disk import DiskWorkspace, Spool
from fewgram.ngram.trie import Trie, check_size
from fewgram.text.vocabulary import END

RunTasks = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterator[Any]]
"""Does what `itertools.starmap` does."""

_COLUMNS = (np.int32, np.int32, np.int32, np.uint32)
"""The types of `first_arc`, `word`, `link` and the counts."""
_SEARCH_STEP = 1 << 12


class _Shard(NamedTuple):
    trie: Trie
    tally: Tallies
    number: Ints
    """What each n-gram's number is in the merged trie."""


def sentence_start(tokens: Ints, position: int) -> int:
    """Where the first sentence from `position` on begins, or the end of the text."""
    while 0 < position < len(tokens):
        ends = np.flatnonzero(tokens[position - 1 : position - 1 + _SEARCH_STEP] == END)
        if len(ends):
            return position + int(ends[0])
        position += _SEARCH_STEP
    return min(position, len(tokens))


def count_shard(tokens: Ints, words: int, order: int) -> tuple[Ints, Ints, Ints, Tallies]:
    trie, tally = count_tokens(tokens, words, order)
    return trie.first_arc, trie.word, trie.link, tally


def merge_range(keys: Longs, link: Ints, tally: Tallies) -> tuple[Longs, Ints, Tallies, Ints]:
    """The distinct n-grams in order, with their summed counts, and the place of each row among them."""
    rows = keys.argsort(kind="stable")
    keys = keys.take(rows)
    is_new = np.append(True, keys[1:] != keys[:-1])
    places = np.empty(len(rows), np.int32)
    places[rows] = is_new.cumsum(dtype=np.int32) - 1
    return keys[is_new], link.take(rows[is_new]), np.bincount(places, tally).astype(np.uint32), places


def count_in_shards(
    tokens: Ints, words: int, order: int, shard_size: int, space: DiskWorkspace, run: RunTasks
) -> tuple[Trie, Tallies]:
    """What `count_tokens` gives, but in files."""
    shards = _count(tokens, words, order, shard_size, space, run)
    merged = first_arc, word, link, tally = [Spool(space, dtype) for dtype in _COLUMNS]
    unigrams, totals = Trie.of_words(words), np.zeros(1 + words, np.uint32)
    for shard in shards:
        totals += shard.tally[: 1 + words]
        shard.number[: 1 + words] = np.arange(1 + words)
        space.release()
    for spool, values in zip(
        merged, (unigrams.first_arc[:1], unigrams.word, unigrams.link, totals), strict=True
    ):
        spool.append(values)
    for length in progress.track(range(2, max(shard.trie.order for shard in shards) + 1), "Merging counts"):
        states = word.size
        _merge_level([shard for shard in shards if shard.trie.order >= length], length, merged, space, run)
        for childless in space.blocks(slice(first_arc.size, states)):
            first_arc.append(np.full(childless.stop - childless.start, word.size))
    first_arc.append(np.array([word.size]))
    return Trie(first_arc.finish(), word.finish(), link.finish(), space), tally.finish()


def _count(
    tokens: Ints, words: int, order: int, shard_size: int, space: DiskWorkspace, run: RunTasks
) -> list[_Shard]:
    def tasks() -> Iterator[tuple[Ints, int, int]]:
        start = 0
        while start < len(tokens):
            yield tokens[start : (start := sentence_start(tokens, start + shard_size))], words, order
            space.release()

    spools, extents = [Spool(space, dtype) for dtype in _COLUMNS], []
    with progress.task("Counting", -(-len(tokens) // shard_size)) as advance:
        for columns in run(count_shard, tasks()):
            extents.append([spool.append(column) for spool, column in zip(spools, columns, strict=True)])
            # Otherwise this shard would stay in memory while the next is counted.
            del columns
            advance(1)
    first_arc, word, link, tally = (spool.finish() for spool in spools)
    numbers, shards = space.zeros(len(word), np.int32), []
    for states, arcs, *_ in extents:
        shards.append(_Shard(Trie(first_arc[states], word[arcs], link[arcs]), tally[arcs], numbers[arcs]))
        space.release()
    return shards


def _renumbered(shards: list[_Shard], length: int, space: DiskWorkspace) -> list[tuple[Longs, Ints]]:
    """For each shard's n-grams, their merged prefix and last word as one key, and their merged suffix."""
    keys, links, extents = Spool(space, np.int64), Spool(space, np.int32), []
    for trie, _, number in shards:
        states, arcs = trie.levels[length - 1 : length + 1]
        keys.append(number.take(trie.parents(states)).astype(np.int64) << 32 | trie.word[arcs])
        extents.append(links.append(number.take(trie.link[arcs])))
        space.release()
    all_keys, all_links = keys.finish(), links.finish()
    return [(all_keys[extent], all_links[extent]) for extent in extents]


def _ranges(keys: list[Longs], space: DiskWorkspace) -> list[list[slice]]:
    """Divide the keys into ranges of about a block, and say which part of each shard is in each."""
    per_block = 4 * len(keys)
    stride = max(space.block_size // per_block, 1)
    samples = np.sort(np.concatenate(list(space.map(lambda own: own[::stride].copy(), keys))))
    splitters = np.unique(samples[per_block::per_block])
    cuts = np.array(list(space.map(lambda own: [0, *own.searchsorted(splitters), len(own)], keys)))
    return [list(map(slice, starts, stops)) for starts, stops in pairwise(cuts.T.tolist())]


def _merge_level(
    shards: list[_Shard], length: int, merged: list[Spool], space: DiskWorkspace, run: RunTasks
) -> None:
    first_arc, word, link, tally = merged
    keys, links = zip(*_renumbered(shards, length, space), strict=True)
    tallies = [shard.tally[shard.trie.levels[length]] for shard in shards]
    ranges = _ranges(list(keys), space)

    def tasks() -> Iterator[tuple[Any, ...]]:
        for parts in ranges:
            yield tuple(
                np.concatenate([own[part] for own, part in zip(column, parts, strict=True)])
                for column in (keys, links, tallies)
            )
            space.release()

    for parts, (distinct, suffixes, totals, places) in zip(ranges, run(merge_range, tasks()), strict=True):
        check_size(word.size + len(distinct))
        own_places = np.split(word.size + places, np.cumsum([part.stop - part.start for part in parts[:-1]]))
        for shard, part, numbers in zip(shards, parts, own_places, strict=True):
            shard.number[shard.trie.levels[length]][part] = numbers
        # The first of these n-grams may belong to the last state that already has its first arc.
        first_arc.append(word.size + np.bincount((distinct >> 32) - (first_arc.size - 1)).cumsum()[:-1])
        word.append(distinct & 0xFFFFFFFF)
        link.append(suffixes)
        tally.append(totals)
        space.release()

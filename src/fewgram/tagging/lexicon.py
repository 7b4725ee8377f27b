"""Counting the tags that training sees with each form, word and stem."""

import numpy as np

from fewgram.arrays import Ints, Longs
from fewgram.tagging.keys import key_table
from fewgram.tagging.traits import Lexicon

ENTRY_TAGS = 4
_RAREST_SHARE = 0.03


def count_lexicon(keys: Longs, words: Ints, tags: Ints, tag_parts: Ints) -> Lexicon:
    """The lexicon of tokens whose words are rows of `keys`."""
    pairs, counts = np.unique(words.astype(np.int64) * len(tag_parts) + tags, return_counts=True)
    pair_keys = keys[pairs // len(tag_parts)]
    pair, _ = np.nonzero(pair_keys)
    entries, entry = np.unique(pair_keys[pair_keys != 0], return_inverse=True)
    totals = np.bincount(entry, counts[pair])
    cells, cell = np.unique(entry * len(tag_parts) + pairs[pair] % len(tag_parts), return_inverse=True)
    cell_counts = np.bincount(cell, counts[pair])
    order = np.lexsort((-cell_counts, cells // len(tag_parts)))
    entry, tag = np.divmod(cells[order], len(tag_parts))
    rank = np.arange(len(entry)) - np.searchsorted(entry, entry)
    kept = (rank == 0) | (rank < ENTRY_TAGS) & (cell_counts[order] >= _RAREST_SHARE * totals[entry])
    commonest = np.full((len(entries), ENTRY_TAGS), -1, np.int32)
    commonest[entry[kept], rank[kept]] = tag[kept]
    return Lexicon(key_table(entries), commonest, totals.astype(np.int32), tag_parts)

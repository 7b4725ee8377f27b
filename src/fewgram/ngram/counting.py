"""Counting the n-grams of a text without comparing any.

If the occurrences of the n-grams of one length are in order, dealing them out by the word before
each puts those of the next length in order, and each knows its suffix. An occurrence is one number:
its n-gram in the high half, and the position of its first word in the low half.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Ints, Longs
from fewgram.jit import kernel
from fewgram.ngram.dealing import deal
from fewgram.ngram.trie import Trie, check_size
from fewgram.ngram.workspace import MEMORY, divide
from fewgram.text.vocabulary import END, START
from fewgram.threads import in_threads

Tallies = NDArray[np.uint32]

_POSITION = 0xFFFFFFFF


class _Growing(NamedTuple):
    """The arrays of a trie and its counts, with room to spare. Only what is written takes up memory."""

    first_arc: Ints
    word: Ints
    link: Ints
    tally: Tallies


@kernel
def _collect(dealt: Longs, first_slot: Ints, first_state: Ints, start: int, stop: int, trie: _Growing) -> int:
    """For the first words `start:stop`, make an n-gram of each run of `dealt` with the same suffix.

    Its occurrences take the place of the suffix's, without gaps, unless they begin a sentence.
    Returns where they end.
    """
    first_arc, word, link, tally = trie
    arc, kept = np.int64(first_arc[first_state[start]] - 1), np.int64(first_slot[start])
    for first_word in range(start, stop):
        slot = np.int64(first_slot[first_word])
        for state in range(first_state[first_word], first_state[first_word + 1]):
            suffix = -1
            # A state occurs as often as its arcs do together, unless it ends the sentence.
            for _ in range(0 if word[state] == END else np.int64(tally[state])):
                occurrence = dealt[np.uint64(slot)]
                arc += occurrence >> 32 != suffix
                suffix = occurrence >> 32
                link[np.uint64(arc)] = suffix
                tally[np.uint64(arc)] += 1
                dealt[np.uint64(kept)] = arc << 32 | (occurrence & _POSITION) - 1
                kept += first_word != START
                slot += 1
            first_arc[state + 1] = arc + 1
    return int(kept)


def count_tokens(tokens: Ints, words: int, order: int) -> tuple[Trie, Tallies]:
    """Count a text in which `</s>` follows each sentence, and whose numbers are below `words`."""
    room = 2 + words + (order - 1) * len(tokens)
    first_arc, word, link, tally = trie = _Growing(
        np.empty(room, np.int32),
        np.empty(room, np.int32),
        np.empty(room, np.int32),
        np.zeros(room, np.uint32),
    )
    unigrams = Trie.of_words(words)
    first_arc[:2], word[: 1 + words], link[: 1 + words] = unigrams.first_arc, unigrams.word, unigrams.link
    np.add.at(tally[1:], tokens, np.uint32(1))
    # The word before a sentence is the last one's `</s>`. It stands for `<s>`, whose slots are the same.
    first_slot = np.append(0, tally[1 : 1 + words].cumsum()).astype(np.int32)
    tally[1 + START] = tally[1 + END]
    cuts = first_slot.searchsorted(np.arange(0, len(tokens), MEMORY.block_size, dtype=np.int32))
    word_blocks = list(pairwise(sorted({0, *cuts.tolist(), words})))

    def number(block: slice) -> Longs:
        occurrences = np.arange(block.start, block.stop, dtype=np.int64)
        occurrences |= (1 + tokens[block]).astype(np.int64) << 32
        return occurrences

    def collect(dealt: Longs, first_state: Ints, first_words: tuple[int, int]) -> Longs:
        start, stop = first_words
        kept = _collect(dealt, first_slot, first_state, start, stop, trie)
        arcs = slice(first_arc[first_state[start]], first_arc[first_state[stop]])
        word[arcs] = word.take(link[arcs])
        return dealt[first_slot[start] : kept]

    def deal_out(blocks: Iterator[Longs], back: int, dealt: Longs) -> None:
        """By the word that stands `back` places before each occurrence."""
        next_slot = first_slot.copy()
        for keys, occurrences in in_threads(lambda of: (tokens.take((of & _POSITION) - back), of), blocks, 1):
            deal(keys, occurrences, next_slot, dealt)

    text = divide(slice(0, len(tokens)), MEMORY.block_size)
    dealt, spare = np.empty(len(tokens), np.int64), np.empty(len(tokens), np.int64)
    deal_out(map(number, text), 0, dealt)
    blocks = iter([dealt[block] for block in text])
    first_state = np.arange(1, words + 2, dtype=np.int32)
    for length in range(2, order + 1):
        # While this thread deals out one length's occurrences, another is still collecting them.
        deal_out(blocks, 1, spare)
        dealt, spare = spare, dealt
        first_state = first_arc[first_state] if length > 2 else first_state
        check_size(int(first_state[-1]) + len(tokens))
        blocks = in_threads(partial(collect, dealt, first_state), word_blocks, 1)
    del spare
    list(blocks)
    states = int(first_state[-1]) if order > 1 else 1
    size = first_arc[states]
    return Trie(first_arc[: states + 1], word[:size], link[:size]).trimmed(), tally[:size]

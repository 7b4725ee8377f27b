"""Counting the n-grams of a text without comparing any.

If the occurrences of the n-grams of one length are in order, dealing them out by the word before
each puts those of the next length in order, and each knows its suffix.
"""

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Ints, Longs
from fewgram.jit import kernel
from fewgram.machine import prefetch
from fewgram.ngram.trie import Trie, check_size
from fewgram.ngram.workspace import MEMORY
from fewgram.text.vocabulary import END, START

Tallies = NDArray[np.uint32]

_LOOK_AHEAD = 16


@kernel
def deal(keys: Ints, values: Longs, next_slot: Ints, dealt: Longs) -> None:
    """A stable counting sort: put each value at the next slot of its key."""
    last = len(keys) - 1
    for index in range(len(keys)):
        prefetch(next_slot, keys[min(index + 2 * _LOOK_AHEAD, last)])
        prefetch(dealt, next_slot[keys[min(index + _LOOK_AHEAD, last)]])
        slot = next_slot[keys[index]]
        dealt[slot] = values[index]
        next_slot[keys[index]] = slot + 1


@kernel
def _collect(
    dealt: Longs,
    first_slot: Ints,
    first_state: Ints,
    first_arc: Ints,
    word: Ints,
    link: Ints,
    count: Tallies,
) -> int:
    """Make an n-gram of each run of `dealt` with the same first word and suffix.

    Occurrences that another word can precede move to the front, with their new n-gram in place of
    its suffix. Returns how many they are.
    """
    arc = first_state[-1] - 1
    kept = 0
    for first_word in range(len(first_state) - 1):
        slot = np.int64(first_slot[first_word])
        for state in range(first_state[first_word], first_state[first_word + 1]):
            first_arc[state] = arc + 1
            suffix = -1
            # A state occurs as often as its arcs do together, unless it ends the sentence.
            for _ in range(0 if word[state] == END else np.int64(count[state])):
                occurrence = dealt[slot]
                arc += occurrence >> 32 != suffix
                suffix = occurrence >> 32
                link[arc] = suffix
                count[arc] += 1
                dealt[kept] = arc << 32 | (occurrence & 0xFFFFFFFF) - 1
                kept += first_word != START
                slot += 1
    first_arc[first_state[-1]] = arc + 1
    return kept


def count_tokens(tokens: Ints, words: int, order: int) -> tuple[Trie, Tallies]:
    """Count a text in which `</s>` follows each sentence, and whose numbers are below `words`."""
    # Only the part that gets written takes up memory.
    room = 2 + words + (order - 1) * len(tokens)
    first_arc, word, link = (np.empty(room, np.int32) for _ in range(3))
    count = np.zeros(room, np.uint32)
    unigrams = Trie.of_words(words)
    first_arc[:2], word[: 1 + words], link[: 1 + words] = unigrams.first_arc, unigrams.word, unigrams.link
    np.add.at(count[1:], tokens, np.uint32(1))
    count[1 + START] = count[1 + END]
    first_slot = (np.cumsum(count[1 : 1 + words]) - count[1 : 1 + words]).astype(np.int32)

    # An occurrence has its n-gram in the high bits, and its position plus one in the low bits.
    before = np.concatenate([np.array([START, START], np.int32), tokens[:-1]])
    before[before == END] = START
    slots = len(tokens) + int(count[1 + START])
    occurrences, dealt = np.empty(slots, np.int64), np.empty(slots, np.int64)
    keys = np.empty(len(tokens), np.int32)

    def number(block: slice) -> None:
        dealt[block] = (tokens[block] + np.int64(1)) << 32 | np.arange(block.start + 1, block.stop + 1)

    def find_words_before(block: slice) -> None:
        keys[block] = before.take(occurrences[block] & 0xFFFFFFFF)

    def copy_last_words(arcs: slice) -> None:
        word[arcs] = word.take(link[arcs])

    MEMORY.run(number, slice(0, len(tokens)))
    deal(tokens, dealt, first_slot - (np.arange(words) > START) * np.int32(count[1 + START]), occurrences)
    live, first_state = len(tokens), np.arange(1, words + 2, dtype=np.int32)
    states = 1
    for _ in range(order - 1):
        if not live:
            break
        check_size(int(first_state[-1]) + live)
        MEMORY.run(find_words_before, slice(0, live))
        deal(keys[:live], occurrences, first_slot.copy(), dealt)
        live = _collect(dealt, first_slot, first_state, first_arc, word, link, count)
        occurrences, dealt = dealt, occurrences
        states, first_state = int(first_state[-1]), first_arc[first_state]
        MEMORY.run(copy_last_words, slice(states, first_state[-1]))
    size = first_state[-1]
    return Trie(first_arc[: states + 1], word[:size], link[:size]), count[:size]

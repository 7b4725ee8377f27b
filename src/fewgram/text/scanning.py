"""Kernels that turn UTF-8 bytes into word numbers without making a Python string for each word."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Bytes, Ints
from fewgram.jit import kernel, subkernel
from fewgram.machine import load_eight, prefetch, trailing_zeros

SPAN = np.dtype([("key", np.uint64), ("start", np.int32), ("end", np.int32)])
"""Where a word stands in a text. Up to eight bytes are their own key; longer words have a hash."""
SLOT = np.dtype([("key", np.uint64), ("id", np.int32), ("start", np.int32)])
"""A place in the hash table of words, empty while its key is 0. `start` points into the spelling."""
Records = NDArray[np.void]

LINE_FEED, SPACE = b"\n "
TEXT_SEPARATORS = sum(1 << byte for byte in range(SPACE + 1) if chr(byte).isspace() or byte == 0)
"""A set of bytes, as the bits of a number."""

_EACH_BYTE = 0x0101010101010101
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_START_KEY, _END_KEY = (np.uint64(int.from_bytes(marker, "little")) for marker in (b"<s>", b"</s>"))
_LOOK_AHEAD = 16


class WordTable(NamedTuple):
    slots: Records
    spelling: Bytes


@subkernel
def is_separator(byte: int, separators: int) -> bool:
    return byte <= SPACE and (separators >> byte) & 1 == 1


@subkernel
def _eight_bytes(text: bytes, start: int) -> np.uint64:
    """Bytes past the end of the text count as zero."""
    if start + 8 <= len(text):
        return np.uint64(load_eight(text, start))
    value = np.uint64(0)
    for index in range(len(text) - 1, start - 1, -1):
        value = value << np.uint64(8) | np.uint64(text[index])
    return value


@subkernel
def word_end(text: bytes, position: int, separators: int) -> int:
    """The first separator from `position` on, or the end of the text."""
    while True:
        eight = _eight_bytes(text, position)
        # The lowest bit that is set marks the first byte that is a space or below it.
        low_bytes = (eight - np.uint64(_EACH_BYTE * (SPACE + 1))) & ~eight & np.uint64(_EACH_BYTE * 0x80)
        position += trailing_zeros(low_bytes) >> 3
        if low_bytes:
            if position == len(text) or is_separator(text[position], separators):
                return position
            position += 1


@subkernel
def note_span(text: bytes, start: int, end: int, spans: Records, index: int) -> None:
    key = _eight_bytes(text, start)
    if end - start <= 8:
        key &= ~np.uint64(0) >> np.uint64(64 - 8 * (end - start))
    else:
        for position in range(start + 8, end, 8):
            key = (key ^ key >> np.uint64(29)) * _SCRAMBLE + load_eight(text, min(position, end - 8))
        # No word begins with a zero byte, so no short word has this key.
        key = (key * _SCRAMBLE | np.uint64(0x1FF)) ^ np.uint64(0xFF)
    span = spans[index]
    span["key"], span["start"], span["end"] = key, start, end


@kernel
def split_sentences(text: bytes, keep_blank: bool, spans: Records) -> int:
    """Fill `spans`, which has room for `len(text) + 1`, and return how many there are.

    Each line is followed by `</s>`. Sentence markers that the text has itself are dropped.
    """
    count = sentence_start = position = 0
    while position <= len(text):
        end = word_end(text, position, TEXT_SEPARATORS)
        if end > position:
            note_span(text, position, end, spans, count)
            count += spans[count]["key"] != _START_KEY and spans[count]["key"] != _END_KEY
        if (end == len(text) or text[end] == LINE_FEED) and (keep_blank or count > sentence_start):
            span = spans[count]
            span["key"], span["start"], span["end"] = _END_KEY, end, end
            sentence_start = count = count + 1
        position = end + 1
    return count


@kernel
def split_lines(text: bytes, spans: Records) -> None:
    """One span for each line of a text that ends in a line feed."""
    position = 0
    for index in range(len(spans)):
        end = word_end(text, position, 1 << LINE_FEED)
        note_span(text, position, end, spans, index)
        position = end + 1


@subkernel
def _home(slots: Records, key: np.uint64) -> np.int64:
    return np.int64(((key * _SCRAMBLE) >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32))


@subkernel
def _is_spelled(spelling: Bytes, at: int, text: bytes, start: int, end: int) -> bool:
    """Whether the long word `text[start:end]` is the one that begins at `spelling[at]`."""
    length = end - start
    if at + length >= len(spelling) or spelling[at + length] != LINE_FEED:
        return False
    for step in range(0, length, 8):
        offset = min(step, length - 8)
        if load_eight(spelling, at + offset) != load_eight(text, start + offset):
            return False
    return True


@subkernel
def _find_slot(table: WordTable, text: bytes, spans: Records, index: int) -> np.int64:
    """The slot of a span's word, or the empty one where it belongs."""
    slots, spelling = table
    prefetch(slots, _home(slots, spans[min(index + _LOOK_AHEAD, len(spans) - 1)]["key"]))
    key, start, end = spans[index]["key"], spans[index]["start"], spans[index]["end"]
    slot = _home(slots, key)
    while slots[slot]["key"]:
        if slots[slot]["key"] == key and (
            end - start <= 8 or _is_spelled(spelling, slots[slot]["start"], text, start, end)
        ):
            break
        slot = slot + 1 if slot + 1 < len(slots) else np.int64(0)
    return slot


@kernel
def look_up(table: WordTable, text: bytes, spans: Records, missing: int, ids: Ints) -> None:
    for index in range(len(spans)):
        slot = table.slots[_find_slot(table, text, spans, index)]
        ids[index] = slot["id"] if slot["key"] else missing


@kernel
def add_words(
    table: WordTable, words: int, spelled: int, text: bytes, spans: Records, ids: Ints
) -> tuple[int, int, int]:
    """Number the spans, adding new words to a table of `words` words in `spelled` bytes.

    Stops when the table is full. Returns how many spans are done, and the new `words` and `spelled`.
    """
    for index in range(len(spans)):
        slot = table.slots[_find_slot(table, text, spans, index)]
        if not slot["key"]:
            start, end = spans[index]["start"], spans[index]["end"]
            if 2 * words >= len(table.slots) or spelled + end - start >= len(table.spelling):
                return index, words, spelled
            slot["key"], slot["id"], slot["start"] = spans[index]["key"], words, spelled
            for position in range(start, end):
                table.spelling[spelled] = text[position]
                spelled += 1
            table.spelling[spelled] = LINE_FEED
            words, spelled = words + 1, spelled + 1
        ids[index] = slot["id"]
    return len(spans), words, spelled

"""Kernels that turn UTF-8 bytes into word numbers without making a Python string for each word."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Bytes, Ints
from fewgram.jit import kernel, subkernel
from fewgram.machine import bytes_up_to, inline, load_eight, prefetch, trailing_zeros

SPAN = np.dtype([("key", np.uint64), ("tail", np.int64), ("start", np.int32), ("end", np.int32)])
"""Where a word stands in a text. A short word is its own `key` and `tail`; a long one has a hash."""
SLOT = np.dtype([("key", np.uint64), ("tail", np.uint32), ("id", np.int32)])
"""A place in the hash table, empty while its key is 0. A long word's `tail` points into the spelling."""
Records = NDArray[np.void]

LINE_FEED, SPACE = b"\n "
TEXT_SEPARATORS = sum(1 << byte for byte in range(SPACE + 1) if chr(byte).isspace() or byte == 0)
"""A set of bytes, as the bits of a number."""

_SHORT = 12
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_START_KEY, _END_KEY = (np.uint64(int.from_bytes(marker, "little")) for marker in (b"<s>", b"</s>"))
_LOOK_AHEAD = 16


class WordTable(NamedTuple):
    slots: Records
    spelling: Bytes


@inline
@subkernel
def is_separator(byte: int, separators: int) -> bool:
    return byte <= SPACE and (separators >> byte) & 1 == 1


@inline
@subkernel
def _eight_bytes(text: bytes, start: int) -> np.uint64:
    """Bytes past the end of the text count as zero."""
    if start + 8 <= len(text):
        return np.uint64(load_eight(text, start))
    if start < len(text) and len(text) >= 8:
        return np.uint64(load_eight(text, len(text) - 8) >> np.uint64(8 * (start + 8 - len(text))))
    value = np.uint64(0)
    for index in range(len(text) - 1, start - 1, -1):
        value = value << np.uint64(8) | np.uint64(text[index])
    return value


@inline
@subkernel
def word_end(text: bytes, position: int, separators: int) -> int:
    """The first separator from `position` on, or the end of the text."""
    while position + 16 <= len(text):
        low_bytes = bytes_up_to(text, position, np.uint8(SPACE))
        if not low_bytes:
            position += 16
        elif is_separator(text[np.uint64(position + trailing_zeros(low_bytes))], separators):
            return position + trailing_zeros(low_bytes)  # type: ignore[no-any-return]
        else:
            position += trailing_zeros(low_bytes) + 1
    while position < len(text) and not is_separator(text[position], separators):
        position += 1
    return position


@inline
@subkernel
def note_span(text: bytes, start: int, end: int, spans: Records, index: int) -> None:
    key, tail = _eight_bytes(text, start), np.int64(0)
    if end - start <= _SHORT:
        key &= ~np.uint64(0) >> np.uint64(64 - 8 * min(end - start, 8))
        tail = np.int64(_eight_bytes(text, start + 8)) & (1 << 8 * max(end - start - 8, 0)) - 1
    else:
        for position in range(start + 8, end, 8):
            key = (key ^ key >> np.uint64(29)) * _SCRAMBLE + load_eight(text, min(position, end - 8))
        # No word begins with a zero byte, so no short word has this key.
        key = ((key ^ key >> np.uint64(29)) * _SCRAMBLE | np.uint64(0x1FF)) ^ np.uint64(0xFF)
    span = spans[np.uint64(index)]
    span["key"], span["tail"], span["start"], span["end"] = key, tail, start, end


@subkernel
def split_words(text: bytes, keep_blank: bool, spans: Records) -> int:
    """Fill `spans`, which has room for `len(text) + 1`, and return how many there are.

    Each line is followed by `</s>`. Sentence markers that the text has itself are dropped.
    """
    count = sentence_start = position = 0
    while position <= len(text):
        end = word_end(text, position, TEXT_SEPARATORS)
        if end > position:
            note_span(text, position, end, spans, count)
            key = spans[np.uint64(count)]["key"]
            count += key != _START_KEY and key != _END_KEY
        if (end == len(text) or text[np.uint64(end)] == LINE_FEED) and (keep_blank or count > sentence_start):
            span = spans[count]
            span["key"], span["tail"], span["start"], span["end"] = _END_KEY, 0, end, end
            sentence_start = count = count + 1
        position = end + 1
    return count


@kernel
def split_sentences(text: bytes, keep_blank: bool, spans: Records) -> int:
    return split_words(text, keep_blank, spans)


@kernel
def split_lines(text: bytes, spans: Records) -> None:
    """One span for each line of a text that ends in a line feed."""
    position = 0
    for index in range(len(spans)):
        end = word_end(text, position, 1 << LINE_FEED)
        note_span(text, position, end, spans, index)
        position = end + 1


@subkernel
def _home(slots: Records, spans: Records, index: int) -> np.uint64:
    span = spans[np.uint64(index)]
    mixed: np.uint64 = (span["key"] + np.uint64(span["tail"]) * _SCRAMBLE) * _SCRAMBLE
    return (mixed >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32)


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


@inline
@subkernel
def _find_slot(table: WordTable, text: bytes, spans: Records, index: int) -> np.uint64:
    """The slot of a span's word, or the empty one where it belongs."""
    slots, spelling = table
    prefetch(slots, _home(slots, spans, min(index + _LOOK_AHEAD, len(spans) - 1)))
    span, at = spans[np.uint64(index)], _home(slots, spans, index)
    while slots[at]["key"]:
        if slots[at]["key"] == span["key"] and (
            slots[at]["tail"] == span["tail"]
            if span["end"] - span["start"] <= _SHORT
            else _is_spelled(spelling, slots[at]["tail"], text, span["start"], span["end"])
        ):
            break
        at = at + np.uint64(1) if at + np.uint64(1) < np.uint64(len(slots)) else np.uint64(0)
    return at


@subkernel
def look_up_words(table: WordTable, text: bytes, spans: Records, missing: int, ids: Ints) -> None:
    for index in range(len(spans)):
        slot = table.slots[_find_slot(table, text, spans, index)]
        ids[index] = slot["id"] if slot["key"] else missing


@kernel
def look_up(table: WordTable, text: bytes, spans: Records, missing: int, ids: Ints) -> None:
    look_up_words(table, text, spans, missing, ids)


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
            slot["key"], slot["id"] = spans[index]["key"], words
            slot["tail"] = spans[index]["tail"] if end - start <= _SHORT else spelled
            for position in range(start, end):
                table.spelling[spelled] = text[position]
                spelled += 1
            table.spelling[spelled] = LINE_FEED
            words, spelled = words + 1, spelled + 1
        ids[index] = slot["id"]
    return len(spans), words, spelled

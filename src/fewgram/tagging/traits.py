"""The traits of a word: what its spelling and the lexicon say of it, in no particular language.

A trait is a hashed key whose low bits give its kind. Taggers store these keys, so a kind may be added but
never changed.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Ints, Longs
from fewgram.errors import InputError
from fewgram.jit import kernel, subkernel
from fewgram.tagging.keys import ABSENT, KeyTable, combine, find

KIND_MASK = 31
EDGE, TAG, TAG_PART = range(1, 4)
WORD, SHAPE, LENGTH, LAST_PIECE, BEGINNING, ENDING, LONG_ENDING, CASED_ENDING = range(4, 12)
FREQUENCY, FORM_TAG, FORM_PART, OTHER_FORM_TAG, OTHER_FORM_PART, FORM_TAGS, WORD_TAG = range(12, 19)
STEM_TAG, STEM_PART, STEM_ENDING = range(19, 22)

MAX_TRAITS = 72
"""More than a word can have with 4 tags for each entry of the lexicon and 8 parts for each tag."""
_MAX_CUT = 4
"""A stem is a word less up to this many letters."""

_SHORTEST_STEM = 3
_LONGEST_AFFIX = 6
_FORM, _WORD, _STEM = range(3)
_LOWER, _CLASS = range(2)
_LINE_FEED, _HYPHEN = map(ord, "\n-")


class Words(NamedTuple):
    """Word `i` is `codes[starts[i]:starts[i + 1] - 1]`."""

    codes: Ints
    starts: Longs
    forms: Longs
    """A hash of each word as written."""


class Lexicon(NamedTuple):
    """The tags that training saw with each form as written, each word in any case, and each stem."""

    entries: KeyTable
    tags: Ints
    """For each entry its commonest tags in order, padded with -1."""
    counts: Ints
    tag_parts: Ints


def encode(words: Sequence[str]) -> Words:
    return split_words(codes_of(words, len(words)), len(words))


def codes_of(lines: Iterable[str], count: int) -> Ints:
    """The characters of `lines`, which line feeds divide further into `count` words."""
    text = standard_spelling("\n".join([*lines, ""]))
    if text.count("\n") != count:
        raise InputError("a word cannot hold a line break")
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.int32)


def standard_spelling(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("’", "'")


@cache
def character_table() -> Ints:
    """Each character's lower case and class. Digits all read as 0, and signs are their own class."""
    table = np.tile(np.arange(0x20000, dtype=np.int32), (2, 1))
    characters = table[_LOWER].copy().view("U1")
    upper, digit = np.strings.isupper(characters), np.strings.isdigit(characters)
    table[_LOWER, upper] = np.strings.lower(characters[upper]).view(np.int32)
    table[_CLASS, np.strings.isalpha(characters)] = ord("x")
    table[_CLASS, upper] = ord("X")
    table[:, digit] = ord("0")
    return table


@kernel
def split_words(codes: Ints, count: int) -> Words:
    words = Words(codes, np.zeros(count + 1, np.int64), np.empty(count, np.int64))
    word, form = 0, 0
    for at, code in enumerate(codes):
        if code == _LINE_FEED:
            words.forms[word] = combine(form, _FORM)
            word, form = word + 1, 0
            words.starts[word] = at + 1
        else:
            form = (form + code + 1) * 0x100000001B3
    return words


@kernel
def entry_keys(words: Words, characters: Ints) -> Longs:
    """The lexicon keys of each word: its form, its lower case, then its stems from the longest. 0 is none."""
    keys = np.empty((len(words.forms), _STEM + _MAX_CUT + 1), np.int64)
    for word in range(len(keys)):
        _entry_keys(words, word, characters, keys[word])
    return keys


@subkernel
def _read(characters: Ints, aspect: int, code: int) -> int:
    return int(characters[aspect, code]) if code < characters.shape[1] else code


@subkernel
def _entry_keys(words: Words, word: int, characters: Ints, keys: Longs) -> None:
    start, end = words.starts[word], words.starts[word + 1] - 1
    for cut in range(_MAX_CUT + 1):
        keys[_STEM + cut] = 0
    letters = 0
    for at in range(start, end):
        letters = combine(letters, _read(characters, _LOWER, words.codes[at]))
        if end - 1 - at <= _MAX_CUT and at + 1 - start >= _SHORTEST_STEM:
            keys[_STEM + end - 1 - at] = combine(letters, _STEM)
    keys[_FORM], keys[_WORD] = words.forms[word], combine(letters, _WORD)


@subkernel
def trait(kind: int, value: int) -> int:
    return combine(kind, value) & ~KIND_MASK | kind


@subkernel
def _note(traits: Longs, count: int, kind: int, value: int) -> int:
    traits[count] = trait(kind, value)
    return count + 1


@kernel
def word_traits(words: Words, chosen: Longs, characters: Ints, lexicon: Lexicon) -> Longs:
    """A row for each chosen word: its traits, and then zeros."""
    traits = np.zeros((len(chosen), MAX_TRAITS), np.int64)
    keys = np.empty(_STEM + _MAX_CUT + 1, np.int64)
    for row, word in enumerate(chosen):
        codes = words.codes[words.starts[word] : words.starts[word + 1] - 1]
        _entry_keys(words, word, characters, keys)
        count = _note(traits[row], 0, WORD, keys[_WORD])
        count = _note_shape(traits[row], count, codes, characters)
        count = _note_affixes(traits[row], count, codes, characters)
        count = _note_tags(traits[row], count, keys, lexicon)
        _note_stem(traits[row], count, keys, lexicon, codes, characters)
    return traits


@kernel
def tag_traits(tag_parts: Ints) -> Longs:
    """A row for each tag, and a last one for the edge of the sentence."""
    traits = np.zeros((len(tag_parts) + 1, MAX_TRAITS), np.int64)
    for tag in range(len(tag_parts)):
        _note_parts(traits[tag], _note(traits[tag], 0, TAG, tag), TAG_PART, tag_parts[tag])
    traits[len(tag_parts), 0] = trait(EDGE, 0)
    return traits


@subkernel
def _note_shape(traits: Longs, count: int, codes: Ints, characters: Ints) -> int:
    """`Ab-12` has the shape `Xx-0` and the last piece `00`."""
    shape, last_piece, previous, pieces = 0, 0, -1, 1
    for code in codes:
        kind = _read(characters, _CLASS, code)
        shape = shape if kind == previous else combine(shape, kind)
        last_piece = 0 if code == _HYPHEN else combine(last_piece, _read(characters, _LOWER, code))
        previous, pieces = kind, pieces + (code == _HYPHEN)
    count = _note(traits, count, SHAPE, shape)
    count = _note(traits, count, LENGTH, min(len(codes), 12))
    return _note(traits, count, LAST_PIECE, last_piece) if pieces > 1 else count


@subkernel
def _note_affixes(traits: Longs, count: int, codes: Ints, characters: Ints) -> int:
    beginning, ending = 0, 0
    for at in range(min(len(codes), _LONGEST_AFFIX)):
        beginning = combine(beginning, _read(characters, _LOWER, codes[at]))
        ending = combine(ending, _read(characters, _LOWER, codes[len(codes) - 1 - at]))
        count = _note(traits, count, BEGINNING, beginning)
        count = _note(traits, count, ENDING if at < 3 else LONG_ENDING, ending)
        if at < 2:
            count = _note(traits, count, CASED_ENDING, combine(ending, _read(characters, _CLASS, codes[0])))
    return count


@subkernel
def _note_parts(traits: Longs, count: int, kind: int, parts: Ints) -> int:
    for part in parts:
        if part >= 0:
            count = _note(traits, count, kind, part)
    return count


@subkernel
def _note_tags(traits: Longs, count: int, keys: Longs, lexicon: Lexicon) -> int:
    """The tags of the form as written or, failing that, of the word in any case."""
    form, word = find(lexicon.entries, keys[_FORM]), find(lexicon.entries, keys[_WORD])
    seen = 0 if form == ABSENT else 1 + int(np.log2(min(lexicon.counts[form], 32)))
    count = _note(traits, count, FREQUENCY, seen if word != ABSENT else -1)
    if word == ABSENT:
        return count
    tags, tag_set = lexicon.tags[word if form == ABSENT else form], 0
    for rank, tag in enumerate(tags):
        if tag >= 0:
            count = _note(traits, count, OTHER_FORM_TAG if rank else FORM_TAG, tag)
            count = _note_parts(traits, count, OTHER_FORM_PART if rank else FORM_PART, lexicon.tag_parts[tag])
            tag_set += combine(0, tag)
    count = _note(traits, count, FORM_TAGS, tag_set)
    return _note(traits, count, WORD_TAG, lexicon.tags[word, 0])


@subkernel
def _note_stem(
    traits: Longs, count: int, keys: Longs, lexicon: Lexicon, codes: Ints, characters: Ints
) -> None:
    """The tags of the word's nearest relatives, which tell a new form's part of speech and gender."""
    ending = 0
    for cut in range(min(_MAX_CUT + 1, len(codes))):
        stem = find(lexicon.entries, keys[_STEM + cut])
        if stem != ABSENT:
            for tag in lexicon.tags[stem]:
                if tag >= 0:
                    count = _note(traits, count, STEM_TAG, tag)
            count = _note_parts(traits, count, STEM_PART, lexicon.tag_parts[lexicon.tags[stem, 0]])
            _note(traits, count, STEM_ENDING, ending)
            return
        ending = combine(ending, _read(characters, _LOWER, codes[len(codes) - 1 - cut]))

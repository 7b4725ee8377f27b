"""Reading ARPA files, as loosely as other tools write them."""

import math
import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import starmap
from typing import BinaryIO, NamedTuple, NoReturn

import numpy as np

from fewgram import progress
from fewgram.arrays import Floats, Ints
from fewgram.errors import InputError, Place
from fewgram.files import StrPath, display_name, open_input
from fewgram.ngram.arpa_parsing import Stop, parse_lines
from fewgram.ngram.assembling import build_trie
from fewgram.ngram.model import NgramModel
from fewgram.ngram.recursion import LOG_ZERO, fill_by_backing_off
from fewgram.ngram.trie import MAX_NGRAMS, MAX_ORDER, Trie
from fewgram.text.corpus import MAX_LINE_CHARACTERS, decoded_pieces
from fewgram.text.numbering import Numbering
from fewgram.text.scanning import SPAN, look_up
from fewgram.text.signatures import ARPA, OWN_MODEL, kind_of_file
from fewgram.text.vocabulary import END, SPECIAL_WORDS, START, UNKNOWN, Vocabulary
from fewgram.threads import in_threads

MAX_PREAMBLE_BYTES = 1 << 20

_PIECE_BYTES = 1 << 20
_MISSING_UNKNOWN = -100 * math.log(10)
_DATA_LINE = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*\\data\\[ \t\r]*\n", re.MULTILINE | re.IGNORECASE)
_COUNT_LINE = re.compile(r"ngram\s+([0-9]{1,9})\s*=\s*([0-9]{1,12})", re.IGNORECASE)
_FAULTS = {
    Stop.BAD_PROBABILITY: "the line must begin with a log10 probability, which is 0 or less",
    Stop.TOO_FEW_WORDS: "the line has too few words for a {length}-gram",
    Stop.BAD_BACKOFF: "after a {length}-gram there can only be a back-off weight, which is a number",
    Stop.TOO_MANY_FIELDS: "the line has too many fields for a {length}-gram",
}


class Entries(NamedTuple):
    ngrams: Ints
    logprob: Floats
    backoff: Floats
    line: Ints

    @classmethod
    def empty(cls, rows: int, length: int) -> "Entries":
        values = np.empty((2, rows), np.float32)
        return cls(np.empty((rows, length), np.int32), values[0], values[1], np.empty(rows, np.int32))


class _Source:
    """Pieces of whole lines, which can be looked at before they are consumed."""

    def __init__(self, pieces: Iterator[bytes], file: str) -> None:
        self._pieces, self._ahead = pieces, deque[bytes]()
        self.file, self.line = file, 1

    def __iter__(self) -> Iterator[bytes]:
        yield from list(self._ahead)
        for piece in self._pieces:
            self._ahead.append(piece)
            yield piece

    def consume(self, size: int, lines: int) -> None:
        if rest := self._ahead.popleft()[size:]:
            self._ahead.appendleft(rest)
        self.line += lines

    def peek(self) -> str:
        """The next line that is not blank, or nothing at the end of the file."""
        while piece := next(iter(self), b""):
            blank = len(piece) - len(piece.lstrip())
            self.consume(blank, piece.count(b"\n", 0, blank))
            if blank < len(piece):
                return piece[blank : piece.index(b"\n", blank)].decode(errors="replace").strip()
        return ""

    def skip_line(self) -> None:
        self.consume(self._ahead[0].index(b"\n") + 1, 1)

    def expect(self, heading: str) -> None:
        if self.peek().lower() != heading:
            self.fail(f"expected {heading}")
        self.skip_line()

    def fail(self, cause: str) -> NoReturn:
        found = self.peek()
        cause += f": {found[:80]!r}" if found else ", but the file ends. Was it cut off?"
        raise InputError(cause, Place(self.file, self.line))


class Listing(NamedTuple):
    """An ARPA file's entries, and where they are in a trie."""

    vocabulary: Vocabulary
    sections: list[Entries]
    """Without their words, which would take up more memory than the rest."""
    trie: Trie
    numbers: list[Ints]


def read_arpa(path: StrPath, encoding: str | None = None) -> NgramModel:
    """The model just as the file gives it: nothing is renormalised."""
    return _model_of(read_listing(path, encoding), display_name(path))


def read_listing(path: StrPath, encoding: str | None = None) -> Listing:
    file, numbering = display_name(path), Numbering()
    with open_input(path) as stream:
        source = _Source(_pieces(stream, file, encoding), file)
        sizes = _read_header(source)
        with progress.task("Reading ARPA", sum(sizes)) as advance:
            unigrams = _read_section(source, 1, sizes[0], numbering, advance)
            vocabulary, renumber = _vocabulary_of(numbering.vocabulary(), unigrams, file)
            sections: list[Entries] = []

            def next_table(length: int, size: int) -> Ints:
                section = _read_section(source, length, size, numbering, advance) if length > 1 else unigrams
                sections.append(section._replace(ngrams=np.empty((0, length), np.int32)))
                return section.ngrams if renumber is None else renumber[section.ngrams]

            trie, numbers = build_trie(len(vocabulary), starmap(next_table, enumerate(sizes, 1)))
        source.expect("\\end\\")
    return Listing(vocabulary, sections, trie, numbers)


def _pieces(stream: BinaryIO, file: str, encoding: str | None) -> Iterator[bytes]:
    if encoding:
        yield from (f"{piece}\n".encode(errors="replace") for piece in decoded_pieces(stream, file, encoding))
    while piece := stream.read(_PIECE_BYTES) + stream.readline(MAX_LINE_CHARACTERS):
        if len(piece) >= _PIECE_BYTES + MAX_LINE_CHARACTERS:
            raise InputError(f"a line has over {MAX_LINE_CHARACTERS:,} bytes", Place(file))
        yield piece if piece.endswith(b"\n") else piece + b"\n"


def _skip_preamble(source: _Source) -> None:
    beginning = b""
    for piece in source:
        found = _DATA_LINE.search(piece)
        size = found.end() if found else len(piece)
        source.consume(size, piece.count(b"\n", 0, size))
        if found:
            return
        if len(beginning := beginning + piece) > MAX_PREAMBLE_BYTES:
            break
    raise InputError(_why_not_arpa(kind_of_file(beginning)), Place(source.file))


def _why_not_arpa(kind: str | None) -> str:
    if kind == OWN_MODEL:
        return f"this is {kind}, which must be unpacked and have a name that ends in .fg"
    if kind not in (None, ARPA):
        return f"this is {kind}, which fewgram does not read. Give an ARPA file, or train on the text"
    return (
        "this is not a model: it has no \\data\\ line near its beginning, as ARPA files do. "
        "If it is ARPA in UTF-16, run fewgram convert on it, and name its --encoding"
    )


def _read_header(source: _Source) -> list[int]:
    _skip_preamble(source)
    sizes: list[int] = []
    while (count := _COUNT_LINE.fullmatch(source.peek())) or not sizes:
        if not count or int(count[1]) != len(sizes) + 1:
            source.fail(f"expected 'ngram {len(sizes) + 1}=' and a count")
        if len(sizes) == MAX_ORDER:
            source.fail(f"the order can be at most {MAX_ORDER}")
        sizes.append(int(count[2]))
        if sum(sizes) > MAX_NGRAMS:
            source.fail(f"a model holds at most {MAX_NGRAMS:,} n-grams")
        source.skip_line()
    return sizes


def _parse(numbering: Numbering, length: int, piece: bytes) -> tuple[Entries, Stop, int, int]:
    """The entries of a piece, why they end, and the bytes and lines that they take up."""
    room = len(piece) // (2 * length + 2) + 1
    entries, spans = Entries.empty(room, length), np.empty(room * length, SPAN)
    stop, size, lines, rows = parse_lines(piece, length, *entries[1:], spans)
    entries = Entries._make(column[:rows] for column in entries)
    if length == 1:
        entries.ngrams[:, 0] = numbering.add(piece, spans[:rows])
    else:
        look_up(numbering.table, piece, spans[: rows * length], -1, entries.ngrams.reshape(-1))
    return entries, Stop(stop), size, lines


def _read_section(
    source: _Source, length: int, declared: int, numbering: Numbering, advance: progress.Advance
) -> Entries:
    if declared or source.peek().lower() != "\\end\\":
        source.expect(f"\\{length}-grams:")
    try:
        section, rows = Entries.empty(declared, length), 0
    except MemoryError:
        message = f"the header promises {declared:,} {length}-grams, which is more than memory holds"
        raise InputError(message, Place(source.file)) from None
    # Unigrams add to the vocabulary, so the next piece must wait until they are known not to have ended.
    in_turn = in_threads if length > 1 else map
    for entries, stop, size, lines in in_turn(partial(_parse, numbering, length), source):
        entries.line[:] += source.line
        if entries.ngrams.min(initial=0) < 0:
            place = Place(source.file, int(entries.line[entries.ngrams.min(axis=1).argmin()]))
            raise InputError(f"this {length}-gram has a word that is not among the unigrams", place)
        filled = slice(rows, rows := rows + len(entries.line))
        if rows <= declared:
            for whole, part in zip(section, entries, strict=True):
                whole[filled] = part
        source.consume(size, lines)
        advance(len(entries.line))
        if stop in _FAULTS:
            source.fail(_FAULTS[stop].format(length=length))
        if stop == Stop.HEADING:
            break
    if rows != declared:
        source.fail(f"the header promises {declared:,} {length}-grams, and {rows:,} came before")
    return section


def _vocabulary_of(vocabulary: Vocabulary, listed: Entries, file: str) -> tuple[Vocabulary, Ints | None]:
    """Take `<UNK>` for `<unk>` in a file that has only the first, and so for the sentence markers.

    The words then get new numbers, which are returned too.
    """
    spelling = vocabulary.spelling.tobytes()

    def word_at(offset: int) -> int:
        return spelling.count(b"\n", 0, offset)

    try:
        spelling.decode()
    except UnicodeDecodeError as error:
        line = int(listed.line[(listed.ngrams[:, 0] == word_at(error.start)).argmax()])
        message = "this is not UTF-8 text. Run fewgram convert on it, and name its --encoding"
        raise InputError(message, Place(file, line)) from error
    kept, numbers = np.ones(len(vocabulary), bool), np.arange(len(vocabulary), dtype=np.int32)
    for special, name in enumerate(SPECIAL_WORDS):
        offset = spelling.find(f"\n{name.upper()}\n".encode())
        if offset >= 0 and special not in listed.ngrams:
            kept[word_at(offset + 1)], numbers[word_at(offset + 1)] = False, special
    if END not in numbers[listed.ngrams]:
        raise InputError("</s> is not among the unigrams, so no sentence could end", Place(file))
    if kept.all():
        return vocabulary, None
    return vocabulary.select(kept), (np.cumsum(kept, dtype=np.int32) - 1)[numbers]


def _model_of(listing: Listing, file: str) -> NgramModel:
    vocabulary, sections, trie, numbers = listing
    logprob, backoff = np.full(len(trie), np.nan, np.float32), np.zeros(len(trie.first_arc) - 1, np.float32)
    logprob[[0, 1 + UNKNOWN, 1 + START]] = 0, _MISSING_UNKNOWN, LOG_ZERO

    def place_values(length: int) -> None:
        section, arcs = sections[length - 1], numbers[length - 1]
        logprob[arcs] = section.logprob
        if length < trie.order:
            backoff[arcs] = section.backoff
        if (overwritten := logprob.take(arcs) != section.logprob).any():
            first, again = section.line[arcs == arcs[overwritten.argmax()]][[0, -1]]
            message = f"this {length}-gram stands on line {first} too, with another probability"
            raise InputError(message, Place(file, int(again)))

    list(in_threads(place_values, range(trie.order, 0, -1)))
    fill_by_backing_off(trie, logprob, backoff)
    return NgramModel(vocabulary, trie, logprob, backoff)

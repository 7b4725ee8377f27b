"""Text with one sentence a line, from files or from memory, a piece at a time."""

import codecs
import io
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import BinaryIO, TypeVar

from fewgram.errors import InputError, Place
from fewgram.files import StrPath, display_name, open_input
from fewgram.text.normalize import normalize_all, tokenize
from fewgram.text.signatures import ARPA, OWN_MODEL, kind_of_file

Item = TypeVar("Item")
Text = StrPath | Iterable[StrPath]
"""A path, or an iterable of sentences or of paths. They are paths if the first `is_path`, or all exist."""

MAX_LINE_CHARACTERS = 1 << 27

_FIRST_ITEMS = 100
_LONG_LINE = f"a line has over {MAX_LINE_CHARACTERS:,} characters. Put each sentence on its own line"
_PIECE_BYTES = 1 << 18
_FILE_NAME = re.compile(r"(\S+|(\.{0,2}/|[a-z]:\\).*)\.(txt|text|gz|bz2|xz)", re.IGNORECASE)
_WIDE_SPACES = [character for character in map(chr, range(0x80, 0x3001)) if character.isspace()]
_MARKERS = re.compile(r"(?<![^\s\0])</?s>(?![^\s\0])|\0")


class Sentences(list[str]):
    """Sentences that are never taken for paths, whatever the first looks like."""


def is_path(item: StrPath) -> bool:
    """Whether an item of a list is a file, not a sentence.

    A string is one if it looks like a text file's name, or has a dot or a slash and names a file. So
    a missing file is an error, and a file called `yes` cannot take the place of that sentence.
    """
    if not isinstance(item, str) or _FILE_NAME.fullmatch(item):
        return True
    return any(mark in item for mark in "./\\") and os.path.isfile(item)  # noqa: PTH113 (never raises)


def _are_paths(items: list[StrPath]) -> bool:
    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise InputError("each sentence must be one string. Join a list of tokens with spaces")
    return is_path(items[0]) or all(map(os.path.isfile, items))


def batches(items: Iterable[Item], size: int = 1 << 15) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def sentence_batches(sentences: Iterable[str], size: int = 1 << 15) -> Iterator[list[str]]:
    """`batches` that are smaller where sentences are long, since kernels number bytes in 32 bits."""
    if isinstance(sentences, str):
        raise InputError("this takes many sentences. Put a single one in a list")
    for batch in batches(sentences, size):
        if sum(map(len, batch)) <= MAX_LINE_CHARACTERS:
            yield batch
        elif len(batch) > 1:
            yield from sentence_batches(batch, len(batch) // 2)
        else:
            raise InputError(_LONG_LINE)


def _join_lines(sentences: list[str]) -> str:
    """One line for each sentence, with no line feed after the last."""
    text = "\n".join(sentences)
    if text.count("\n") >= len(sentences):
        return "\n".join(sentence.replace("\n", " ") for sentence in sentences)
    return text


def joined_pieces(sentences: Iterable[str]) -> Iterator[str]:
    return map(_join_lines, sentence_batches(sentences))


def pieces_of(text: Text, encoding: str | None = None) -> Iterator[str]:
    """`text` as pieces of whole lines."""
    if isinstance(text, str) and " " in text and not (is_path(text) or os.path.exists(text)):  # noqa: PTH110
        raise InputError("there is no such file. If this is a sentence, put it in a list", Place(text))
    items = iter([text] if isinstance(text, str | os.PathLike) else text)
    first = list(islice(items, _FIRST_ITEMS))
    if isinstance(text, str) or (first and not isinstance(text, Sentences) and _are_paths(first)):
        for path in chain(first, items):
            with open_input(path) as stream:
                yield from decoded_pieces(stream, display_name(path), encoding or "UTF-8", text_only=True)
    else:
        yield from joined_pieces(chain(first, items))  # type: ignore[arg-type]


def sentences_of(text: Text, encoding: str | None = None) -> Iterator[str]:
    """The sentences of `text` that are not blank."""
    for piece in pieces_of(text, encoding):
        yield from filter(None, map(str.strip, piece.split("\n")))


def decoded_pieces(stream: BinaryIO, file: str, encoding: str, text_only: bool = False) -> Iterator[str]:
    """Pieces of whole lines, without the line feed after the last."""
    try:
        # Unlike the codec registry, this refuses codecs that are not for text.
        "".encode(encoding)
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    except (LookupError, ValueError) as error:
        raise InputError(f"there is no encoding called {encoding!r}", Place(file)) from error
    data = stream.read(_PIECE_BYTES)
    if text_only and (kind := kind_of_file(data)):
        can_be_mixed = kind in (ARPA, OWN_MODEL)
        advice = "To combine models, use mix" if can_be_mixed else "Give a file with one sentence a line"
        raise InputError(f"this is {kind}, not text. {advice}", Place(file))
    wrong_encoding = f"this is not {encoding} text. Save it as UTF-8, or name its --encoding"
    line, unfinished, at_end = 1, io.StringIO(), False
    while not at_end:
        at_end = not data
        try:
            text = decoder.decode(data, final=at_end)
        except UnicodeError as error:
            line += data.count(b"\n", 0, getattr(error, "start", 0))
            raise InputError(wrong_encoding, Place(file, line)) from error
        # UTF-16 without a byte order mark can pass for UTF-8, with a NUL beside each letter.
        if line == 1 and 4 * text.count("\0") > len(text):
            raise InputError(wrong_encoding, Place(file, line))
        # Files that were joined together have a byte order mark in the middle too.
        whole, line_feed, rest = text.replace("\ufeff", "").rpartition("\n")
        if line_feed or at_end:
            yield unfinished.getvalue() + whole + (rest if at_end else "")
            line, unfinished = line + text.count("\n"), io.StringIO()
        unfinished.write(rest)
        if unfinished.tell() > MAX_LINE_CHARACTERS:
            raise InputError(_LONG_LINE, Place(file, line))
        data = stream.read(_PIECE_BYTES)


def tokens_of(sentence: str, language: str | None, characters: bool = False) -> list[str]:
    """The tokens that a model sees. Any white space divides them, and `<s>` and `</s>` are dropped."""
    sentence = _without_markers(sentence)
    words = sentence.split() if language is None else tokenize(sentence, language)
    return list("".join(words)) if characters else words


def token_bytes(lines: str, language: str | None, characters: bool = False) -> bytes:
    """`lines` in UTF-8, such that `split_sentences` finds the `tokens_of` each."""
    if characters:
        lines = "\n".join(" ".join(tokens_of(line, language, characters)) for line in lines.split("\n"))
    elif language is not None:
        lines = "\n".join(normalize_all(_without_markers(lines).split("\n"), language))
    elif not lines.isascii():
        for space in _WIDE_SPACES:
            lines = lines.replace(space, " ")
    return lines.encode(errors="replace")


def _without_markers(text: str) -> str:
    return _MARKERS.sub(" ", text) if "s>" in text or "\0" in text else text

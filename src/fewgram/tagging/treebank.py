"""Reading CoNLL-U, CoNLL-X and plain text, and writing them again with new tags."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from fewgram.errors import InputError, Place
from fewgram.files import StrPath, display_name, read_text

TaggedSentence = Sequence[tuple[str, str]]

COLUMNS = {"upos": 3, "xpos": 4, "feats": 5}

_FIELDS = 10
_LONGEST_TITLE = 10
_CONLL_NAME = re.compile(r"\.conll[ux]?(\.(gz|bz2|xz))?$", re.IGNORECASE)
_CONLL_LINE = re.compile(r"^[^\S\n]*\d+[^\S\t\n]*(\t[^\t\n]*){4}", re.MULTILINE)
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")
_JOINERS = "\xad\u200c\u200d"


class Treebank:
    """A file in CoNLL-U or CoNLL-X. Multiword tokens and empty nodes are kept, but are not words."""

    def __init__(self, text: str, file: str) -> None:
        self._file, self._lines = file, text.removesuffix("\n").split("\n")
        self._sentences: list[list[str]] = []
        self._word_lines: list[int] = []
        title = _title_lines(self._lines)
        for index, line in enumerate(self._lines[title:], title):
            if line.lstrip()[:1] not in ("", "#"):
                self._read_line(line, index)

    def sentences(self) -> Iterator[list[str]]:
        return iter(self._sentences)

    def _read_line(self, line: str, index: int) -> None:
        fields = line.split("\t")
        if len(fields) != _FIELDS and (len(fields) < _FIELDS or "".join(fields[_FIELDS:]).strip()):
            raise self._error(
                f"a word needs {_FIELDS} columns with tabs between them, not {len(fields)}", index
            )
        number, word = fields[0].strip(), fields[1].strip()
        expected = len(self._sentences[-1]) + 1 if self._sentences else 1
        if number == "1":
            self._sentences.append([])
        elif number != str(expected):
            if _NOT_A_WORD.fullmatch(number):
                return
            raise self._error(
                f"the first column should hold the word's number, {expected}, not '{number}'", index
            )
        if not word:
            raise self._error("the second column should hold the word, but is empty", index)
        self._sentences[-1].append(word)
        self._word_lines.append(index)

    def _error(self, message: str, index: int) -> InputError:
        return InputError(message, Place(self._file, index + 1))

    def tagged(self, column: str | None) -> tuple[list[TaggedSentence], str | None]:
        """The words with their tags, and the column that those came from."""
        tags = self._column(column or "xpos")
        if column is None and 2 * tags.count("_") > len(tags):
            return self.tagged("upos")
        column = column or "xpos"
        if set(tags) == {"_"}:
            raise InputError(
                f"has no tags in its {column} column. Another --column may have some", Place(self._file)
            )
        remaining = iter(tags)
        return [list(zip(words, remaining, strict=False)) for words in self._sentences], column

    def _column(self, name: str) -> list[str]:
        tags = [self._lines[index].split("\t", 6)[COLUMNS[name]].strip() for index in self._word_lines]
        if "" in tags:
            raise self._error(f"the {name} column is empty", self._word_lines[tags.index("")])
        return [unicodedata.normalize("NFC", tag) for tag in tags]

    def retagged(self, tags: Iterable[Sequence[str]], column: str | None) -> Iterator[str]:
        """The file's lines with `tags` in `column`, and all else as it was."""
        lines = self._lines.copy()
        for index, tag in zip(self._word_lines, chain.from_iterable(tags), strict=True):
            fields = lines[index].split("\t", 6)
            fields[COLUMNS[column or "xpos"]] = tag
            lines[index] = "\t".join(fields)
        return iter(lines)


def _title_lines(lines: list[str]) -> int:
    """How many lines, such as a title and a row of headings, stand above the first word."""
    for index, line in enumerate(lines[:_LONGEST_TITLE]):
        first, _, rest = line.strip().partition("\t")
        if first[:1].isdigit() or (rest and first.strip().upper() != "ID"):
            return index
    return 0


class PlainText:
    """A sentence a line, with spaces between its words. Where there are tags, they stand as `word/TAG`."""

    def __init__(self, text: str, file: str, split_signs: bool = False) -> None:
        text = unicodedata.normalize("NFC", text)
        self._file, self._lines = file, text.split("\n")
        self._split = _word_or_sign(text).findall if split_signs else str.split

    def sentences(self) -> Iterator[list[str]]:
        return filter(None, map(self._split, self._lines))

    def tagged(self, column: str | None) -> tuple[list[TaggedSentence], str | None]:
        sentences: list[TaggedSentence] = []
        for line, tokens in enumerate(map(self._split, self._lines), 1):
            pairs = [token.rpartition("/")[::2] for token in tokens]
            for token, pair in zip(tokens, pairs, strict=True):
                if not all(pair):
                    raise InputError(
                        f"'{token}' is not written as word/TAG, and the file is not CoNLL-U or CoNLL-X",
                        Place(self._file, line),
                    )
            sentences.append(pairs)
        return sentences, column

    def retagged(self, tags: Iterable[Sequence[str]], column: str | None) -> Iterator[str]:
        for words, their_tags in zip(self.sentences(), tags, strict=True):
            yield " ".join(map("/".join, zip(words, their_tags, strict=True)))


def _word_or_sign(text: str) -> re.Pattern[str]:
    # Python's word characters leave out combining marks, with which many scripts write their vowels.
    marks = "".join(sign for sign in set(text) if unicodedata.category(sign).startswith("M"))
    letters = rf"[\w{_JOINERS}{marks}]+"
    return re.compile(rf"{letters}(?:(?:[-'’]|(?<=\d)[.,:](?=\d)){letters})*|\S")


def read_document(
    path: StrPath, encoding: str | None = None, split_signs: bool = False
) -> Treebank | PlainText:
    """With `split_signs`, punctuation in plain text is parted from the words that it touches."""
    text, file = read_text(path, encoding), display_name(path)
    if _CONLL_NAME.search(file) or _CONLL_LINE.search(text):
        return Treebank(text, file)
    return PlainText(text, file, split_signs)


def tagged_sentences(
    source: StrPath | Iterable[TaggedSentence], column: str | None = None, encoding: str | None = None
) -> tuple[list[TaggedSentence], str | None]:
    """The sentences of a file, or the given ones, that have words; and the column of their tags."""
    if column is not None and column not in COLUMNS:
        raise InputError(f"column must be one of {', '.join(COLUMNS)}, not '{column}'")
    place = None
    if isinstance(source, str | os.PathLike):
        place = Place(display_name(source))
        sentences, column = read_document(source, encoding).tagged(column)
    else:
        sentences = [_checked(sentence, number) for number, sentence in enumerate(source, 1)]
    if not any(sentences):
        raise InputError("there are no tagged words", place)
    return [sentence for sentence in sentences if sentence], column


def _checked(sentence: TaggedSentence, number: int) -> TaggedSentence:
    pairs = list(sentence)
    for pair in pairs:
        if not (
            isinstance(pair, tuple | list) and len(pair) == 2 and all(isinstance(text, str) for text in pair)
        ):
            raise InputError(f"sentence {number} should hold (word, tag) pairs of strings, but has {pair!r}")
    return pairs

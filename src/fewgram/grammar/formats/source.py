"""A grammar file's text, and errors that point into it."""

import codecs
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from fewgram.errors import InputError, Place
from fewgram.files import decode, open_input
from fewgram.grammar.builder import Builder, FlawedGrammarError
from fewgram.grammar.rules import Grammar, TooLargeError

MAX_FILE_BYTES = 64 << 20

_DECLARED_ENCODING = re.compile(
    rb"""\s*(?:\#(?:JSGF|ABNF)[ \t]+[\w.]+[ \t]+|<\?xml[^>]*encoding\s*=\s*["'])([\w.:-]+)""", re.IGNORECASE
)
_SHOWN_AROUND_CARET = 60


class Source:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self.file = str(path)
        with open_input(path) as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise TooLargeError(
                f"a grammar file may have {MAX_FILE_BYTES >> 20} MB at most", Place(self.file)
            )
        self.text = unicodedata.normalize("NFC", self._decode(data, encoding))

    def _decode(self, data: bytes, encoding: str | None) -> str:
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            encoding = "utf-16"
        elif data.startswith(codecs.BOM_UTF8):
            encoding = None
        elif not encoding and (declared := _DECLARED_ENCODING.match(data)):
            encoding = declared[1].decode()
        if encoding and encoding.lower() not in ("utf-8", "utf8"):
            return decode(data, self.file, encoding)
        text = data.decode("utf-8-sig", "surrogateescape")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def place(self, offset: int) -> Place:
        line = bisect_right(self._line_starts, offset)
        return Place(self.file, line, offset - self._line_starts[line - 1] + 1)

    def find(self, text: str) -> Place:
        """Where `text` first stands, as far as can be told."""
        offset = self.text.find(text)
        return Place(self.file) if offset < 0 else self.place(offset)

    def quote(self, place: Place) -> str:
        """The line of `place` with a caret under it, to follow a message."""
        if not 0 < place.line < len(self._line_starts):
            return ""
        line = self.text[self._line_starts[place.line - 1] : self._line_starts[place.line] - 1]
        column = max(place.column - 1, 0)
        skipped = max(column - _SHOWN_AROUND_CARET, 0)
        shown = "".join(c if c.isprintable() else " " for c in line[skipped : column + _SHOWN_AROUND_CARET])
        return f"\n    {shown}\n    {' ' * (column - skipped)}^"

    def error(self, message: str, place: Place) -> InputError:
        return InputError(message + self.quote(place), place)


def suggestion(name: str, known: Iterable[str]) -> str:
    from rapidfuzz import fuzz, process

    nearest = process.extractOne(name, list(known), scorer=fuzz.ratio, processor=str.lower, score_cutoff=60)
    return f". Did you mean <{nearest[0]}>?" if nearest else ""


def finish(
    builder: Builder, public: Sequence[int], names: Iterable[tuple[Source, dict[str, int]]]
) -> Grammar:
    """Look up in the lists the names that no rule defines, and refuse the grammar if any is left."""
    undefined = []
    for source, rules in names:
        for name, rule in rules.items():
            place = builder.rules[rule].place
            if builder.is_defined(rule):
                continue
            if name in builder.lists:
                builder.alias(rule, builder.word_list(name, builder.lists[name], place))
            else:
                undefined.append((name, place, source, rules))
    if not undefined:
        return builder.finish(public)
    name, place, source, rules = undefined[0]
    known = [*(other for other, rule in rules.items() if builder.is_defined(rule)), *builder.lists]
    error = FlawedGrammarError(
        f"there is no rule or list called <{name}>{suggestion(name, known)}{source.quote(place)}", place
    )
    error.flaws = builder.flaws(public)
    raise error

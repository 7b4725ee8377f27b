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
from fewgram.grammar.builder import UNDECODED, Builder, FlawedGrammarError, check_size, undecoded_error
from fewgram.grammar.rules import Grammar, TooLargeError

MAX_FILE_BYTES = 64 << 20

_DECLARED_ENCODING = re.compile(
    rb"""\s*(?:\#(?:JSGF|ABNF)[ \t]+[\w.]+[ \t]+|<\?xml[^>]*encoding\s*=\s*["'])([\w.:-]+)""", re.IGNORECASE
)
_TYPOGRAPHY = re.compile(r""""[^"\n]*"|(?<!\w)'[^'\n]*'(?!\w)|(?P<curly>[“”„«»‘‚]|(?<=\S)’)""")
"""Curly quotes, but for those inside straight ones, which are meant as they stand."""
_STRAIGHT = dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘‚’", "'")
_SPACES = {"\xa0": " ", "\u2007": " ", "\u202f": " ", "\u200b": "", "\ufeff": ""}
_SHOWN_AROUND_CARET = 60


class Source:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self.file = str(path)
        self.encoding = encoding
        with open_input(path) as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise TooLargeError(
                f"a grammar file may have {MAX_FILE_BYTES >> 20} MB at most", Place(self.file)
            )
        self.text = _as_typed(self._decode(data, encoding))

    def _decode(self, data: bytes, encoding: str | None) -> str:
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            encoding = "utf-16"
        elif data.startswith(codecs.BOM_UTF8):
            encoding = None
        elif not encoding and (declared := _DECLARED_ENCODING.match(data)):
            encoding = declared[1].decode()
        if encoding and encoding.lower() not in ("utf-8", "utf8"):
            return decode(data, self.file, encoding)
        # Old grammars have other encodings in their comments, where such bytes do no harm.
        text = data.decode("utf-8-sig", "surrogateescape")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def require_decoded(self) -> None:
        """For notations whose parsers would stumble over such bytes even in a comment."""
        if found := UNDECODED.search(self.text):
            raise undecoded_error(self.place(found.start()))

    def check_alternatives(self, *marks: str) -> None:
        """Refuse, without reading it, a file with too many of the `marks` that make an alternative each."""
        check_size(Place(self.file), alternatives=sum(map(self.text.count, marks)))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def place(self, offset: int) -> Place:
        line = bisect_right(self._line_starts, offset)
        return Place(self.file, line, offset - self._line_starts[line - 1] + 1)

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


def _as_typed(text: str) -> str:
    """Undo what word processors make of quotes, spaces and accents."""
    if text.isascii():
        return text
    for space, plain in _SPACES.items():
        text = text.replace(space, plain)
    if any(quote in text for quote in _STRAIGHT):
        text = _TYPOGRAPHY.sub(lambda found: _STRAIGHT.get(found["curly"], found[0]), text)
    return unicodedata.normalize("NFC", text)


def by_lower_case(names: Iterable[str]) -> dict[str, str]:
    """Each name under its lower case, unless two share that."""
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(name.lower(), []).append(name)
    return {lower: name for lower, (name, *others) in spellings.items() if not others}


def suggestion(name: str, known: Iterable[str]) -> str:
    from rapidfuzz import fuzz, process

    nearest = process.extractOne(name, list(known), scorer=fuzz.ratio, processor=str.lower, score_cutoff=60)
    return f". Did you mean <{nearest[0]}>?" if nearest else ""


def finish(
    builder: Builder, public: Sequence[int], names: Iterable[tuple[Source, dict[str, int]]]
) -> Grammar:
    """A name that no rule has is a list, or else a rule in other letter case, or else an error."""
    undefined = []
    for source, rules in names:
        defined = {name: rule for name, rule in rules.items() if builder.is_defined(rule)}
        spelled = by_lower_case(defined)
        for name, rule in rules.items():
            if name in defined:
                continue
            place = builder.rules[rule].place
            if name in builder.lists:
                builder.alias(rule, builder.word_list(name, builder.lists[name], place))
            elif name.lower() in spelled:
                builder.alias(rule, defined[spelled[name.lower()]])
            else:
                undefined.append((name, place, source, defined))
    if not undefined:
        return builder.finish(public)
    name, place, source, defined = undefined[0]
    hint = suggestion(name, [*defined, *builder.lists, "NULL", "VOID"])
    error = FlawedGrammarError(f"there is no rule or list called <{name}>{hint}{source.quote(place)}", place)
    error.flaws = builder.flaws(public)
    raise error

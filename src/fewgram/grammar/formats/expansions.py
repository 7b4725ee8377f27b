"""The syntax that JSGF and SRGS's ABNF share: weighted alternatives of sequences, with brackets."""

import math
import re
from abc import ABC, abstractmethod
from typing import ClassVar

from fewgram.errors import InputError, Place
from fewgram.grammar.builder import MAX_NESTING, Builder, Symbols, check_size
from fewgram.grammar.formats.source import Source
from fewgram.grammar.rules import MAX_SEQUENCE

Alternatives = tuple[list[Symbols], list[float] | None]

SKIPPED = r"(?:\s+|//[^\n]*|/\*(?s:.*?)\*/)*+"
"""White space and comments."""

_WEIGHT = re.compile(r"/\s*((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[fFdD]?\s*/")
_SHELL_COMMENT = re.compile(r"#(?!\d)")
_COMMENT_HINT = "a comment begins with //, not with #"
_UNCLOSED = {
    "{": "this tag is not closed with }",
    '"': "this quotation is not closed",
    "/": "a weight is a number between slashes, as in /2.5/, and a comment that begins with /* ends with */",
}


class ExpansionReader(ABC):
    """Recursive descent with one token in view: its `kind`, `text` and `offset`."""

    tokens: ClassVar[re.Pattern[str]]
    """Skips to a token and names its kind by a group. A `mark` is its own kind."""
    postfixes: ClassVar[frozenset[str]]

    def __init__(self, source: Source, builder: Builder, offset: int) -> None:
        source.check_alternatives("|")
        self.source = source
        self.builder = builder
        self.names: dict[str, int] = {}
        """The rules that this file defines or mentions."""
        self._matches = self.tokens.finditer(source.text, offset)
        self.kind, self.text, self.offset = "", "", offset
        self.advance()

    @abstractmethod
    def primary(self) -> Symbols | None:
        """Read an item other than a word or a bracket, if one is in view."""

    @abstractmethod
    def postfix(self, item: Symbols) -> Symbols:
        """Apply the operator in view."""

    @abstractmethod
    def missing_weight(self, place: Place) -> float:
        """The weight of an alternative that has none although others have."""

    @abstractmethod
    def empty_brackets(self) -> Symbols: ...

    @property
    def place(self) -> Place:
        return self.source.place(self.offset)

    def advance(self) -> str:
        """Move to the next token, and return the text of the one that was in view."""
        passed = self.text
        if self.kind != "end":
            match = next(self._matches)
            kind = match.lastgroup or ""
            self.text, self.offset = match[kind], match.start(kind)
            self.kind = self.text if kind == "mark" else kind
        return passed

    def expect(self, kind: str, wanted: str) -> str:
        if self.kind != kind:
            raise self.unexpected(wanted)
        return self.advance()

    def unexpected(self, wanted: str) -> InputError:
        if _SHELL_COMMENT.match(self.text):
            return self.error(_COMMENT_HINT)
        found = "the end of the file" if self.kind == "end" else repr(self.text[:40])
        hint = ". Does the rule before this one lack its ';'?" if self.kind == "=" else ""
        return self.error(_UNCLOSED.get(self.kind) or f"expected {wanted}, but found {found}{hint}")

    def error(self, message: str, place: Place | None = None) -> InputError:
        return self.source.error(message, place or self.place)

    def definition(self, name: str, place: Place) -> int:
        """Read what follows a rule's name."""
        rule = self.builder.named(self.names, name, place)
        self.builder.begin(rule, place)
        self.expect("=", "'=' after the rule's name")
        self.builder.add(rule, *self._alternatives(0))
        self.expect(";", "';' at the end of the rule")
        return rule

    def _alternatives(self, depth: int) -> Alternatives:
        sequences, weights, offsets = [], [], []
        while True:
            offsets.append(self.offset)
            weights.append(self._weight() if self.kind == "weight" else None)
            sequences.append(self._sequence(depth))
            if self.kind != "|":
                break
            self.advance()
        if weights.count(None) == len(weights):
            return sequences, None
        return sequences, [
            self.missing_weight(self.source.place(offset)) if weight is None else weight
            for weight, offset in zip(weights, offsets, strict=True)
        ]

    def _weight(self) -> float:
        number = _WEIGHT.fullmatch(self.text)
        if not number or not math.isfinite(float(number[1])):
            raise self.error("a weight is a number of zero or more, with a decimal point, as in /2.5/")
        self.advance()
        return float(number[1])

    def _sequence(self, depth: int) -> Symbols:
        symbols: Symbols = []
        began = self.offset
        while True:
            item: Symbols | None
            if self.kind == "word":
                before, item = self._words()
                symbols += before
            elif self.kind in ("(", "["):
                item = self._brackets(depth + 1)
            elif (item := self.primary()) is None:
                break
            while self.kind in self.postfixes:
                item = self.postfix(item)
            symbols += item
            if len(symbols) > MAX_SEQUENCE:
                check_size(self.place, sequence=len(symbols))
        if self.offset == began:
            raise self.unexpected("a word, a rule or a group")
        return symbols

    def _words(self) -> tuple[Symbols, Symbols]:
        """A run of words, normalised together as a sentence's would be. An operator takes the last."""
        place = self.place
        run: list[str] = []
        while self.kind == "word" and len(run) <= MAX_SEQUENCE:
            if _SHELL_COMMENT.match(self.text):
                raise self.error(_COMMENT_HINT)
            run.append(self.advance())
        words = self.builder.spoken_words
        if len(run) > 1 and self.kind in self.postfixes:
            return words(" ".join(run[:-1]), place), words(run[-1], place)
        return [], words(" ".join(run), place)

    def _brackets(self, depth: int) -> Symbols:
        if depth > MAX_NESTING:
            raise self.error(f"brackets may be nested {MAX_NESTING} deep at most. Move some to a rule")
        opened = self.offset
        closer = ")" if self.advance() == "(" else "]"
        inner = (
            self.empty_brackets() if self.kind == closer else self.builder.choice(*self._alternatives(depth))
        )
        if self.kind != closer:
            _, line, column = self.source.place(opened)
            raise self.unexpected(f"'{closer}' to close the bracket at line {line}, column {column}")
        self.advance()
        return inner if closer == ")" else self.builder.repeat(inner, 0, 1)


def unescape(text: str) -> str:
    """What stands between the first and last character, with backslashes taken as escapes."""
    return re.sub(r"\\(.)", r"\1", text[1:-1])

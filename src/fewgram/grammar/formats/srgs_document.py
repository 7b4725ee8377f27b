"""What the ABNF and XML forms of SRGS mean in the same way."""

import re
from typing import NamedTuple

from fewgram.errors import Place
from fewgram.grammar.builder import Builder, Symbols
from fewgram.grammar.formats.source import Source

SPECIAL_RULES = ("NULL", "VOID", "GARBAGE")

_NUMBER = re.compile(r"\s*(?:\d{1,30}\.?\d*|\.\d+)\s*")
_REPEAT = re.compile(r"\s*(\d{1,9})\s*(?:(-)\s*(\d{1,9})?)?\s*")
_ASSIGNMENT = re.compile(
    r"""\s*+(?:out\.)?(?P<slot>\w+)\s*+
    (?:=\s*+
        (?: rules(?:\.\w+)+(?:\(\))? | "(?P<double>[^"]*)" | '(?P<single>[^']*)'
        | (?!out\.|meta\.)(?P<bare>[\w.-]+) )
    \s*+)?
    (?:;\s*+|\Z)""",
    re.VERBOSE,
)


class Reference(NamedTuple):
    """`rule` stands for a rule of another file."""

    rule: int
    uri: str
    media_type: str | None
    place: Place


class Document:
    def __init__(self, source: Source, builder: Builder) -> None:
        self.source, self.builder = source, builder
        self.names: dict[str, int] = {}
        self.public: list[str] = []
        self.references: list[Reference] = []
        self.root: str | None = None
        self.mode: str | None = None
        self.language: str | None = None
        self.base: str | None = None
        self.meta_base: str | None = None

    def announce(self, name: str, is_public: bool, place: Place) -> None:
        """Before a rule's definition."""
        if name in SPECIAL_RULES:
            raise self.source.error(f"the rule {name} is built in and cannot be defined", place)
        if is_public:
            self.public.append(name)

    def rule(self, name: str, place: Place) -> Symbols:
        if name in SPECIAL_RULES:
            if name == "GARBAGE":
                return self.builder.wildcard(0, place)
            return [self.builder.part([])] if name == "VOID" else []
        return [self.builder.named(self.names, name, place)]

    def reference(self, uri: str, media_type: str | None, place: Place) -> Symbols:
        if uri.startswith("#"):
            return self.rule(uri[1:], place)
        self.references.append(Reference(self.builder.declare(uri, place), uri, media_type, place))
        return [self.references[-1].rule]

    def number(self, text: str, place: Place) -> float:
        if not _NUMBER.fullmatch(text):
            raise self.source.error(f"'{text}' is not a number such as 2 or 0.5", place)
        return float(text)

    def repeat(self, body: Symbols, counts: str, probability: str | None, place: Place) -> Symbols:
        again = None if probability is None else self.number(probability, place)
        if again is not None and again > 1:
            raise self.source.error("a repeat's probability cannot be above 1", place)
        found = _REPEAT.fullmatch(counts)
        if not found or (found[3] and int(found[3]) < int(found[1])):
            raise self.source.error("a repeat is a count, as in 3, or a rising range, as in 0-3 or 1-", place)
        low, dash, high = found.groups()
        return self.builder.repeat(body, int(low), int(high or low) if high or not dash else None, again)

    def tagged(self, body: Symbols, tag: str, place: Place) -> Symbols:
        """Names and simple assignments fill slots. Other tags are scripts, which are never run."""
        assignments, offset = [], 0
        while found := _ASSIGNMENT.match(tag, offset):
            assignments.append(found)
            offset = found.end()
        for found in assignments if offset == len(tag) else ():
            slot = self.builder.current.name if found["slot"] == "out" else found["slot"]
            values = (value for value in found.group("double", "single", "bare") if value is not None)
            body = self.builder.tagged(body, slot, next(values, None), place)
        return body

"""The lists of Home Assistant's templates, as word lists."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from hassil import Intents, RangeSlotList, Sentence, SlotList, TextChunk, TextSlotList, WildcardSlotList
from hassil.errors import HassilError
from hassil.intents import IntentData
from hassil.sample import sample_expression
from hassil.util import check_excluded_context, check_required_context

from fewgram.errors import InputError, Place
from fewgram.grammar.builder import Builder, Symbols
from fewgram.grammar.formats.source import Source
from fewgram.grammar.rules import TooLargeError
from fewgram.text.normalize import normalize_all
from fewgram.text.wordlist import Entry, WordList, spelling

MAX_ENTRIES = 200_000


class Use(NamedTuple):
    """A list in a template, with the letters that are joined to it, as in `{name}'s`."""

    before: str = ""
    name: str = ""
    slot: str = ""
    after: str = ""


class _Value(NamedTuple):
    written: str
    value: str | None
    context: dict[str, Any]
    weight: float = 1.0


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str, skipkeys=True)


class Lists:
    def __init__(
        self, builder: Builder, files: Sequence[tuple[Source, Intents]], rules: dict[str, Sentence]
    ) -> None:
        self.builder = builder
        self.rules = rules
        self.shared = {name: each for _, file in files for name, each in file.slot_lists.items()}
        self.missing: dict[str, int] = {}
        self._values: dict[tuple[str, int], list[_Value]] = {}
        self._symbols: dict[tuple[str, tuple[Entry, ...]], int] = {}

    def symbols(self, use: Use, block: IntentData, place: Place) -> Symbols:
        """A list of the user's own takes the place of a wildcard, or of one that the files lack."""
        defined = block.slot_lists.get(use.name) or self.shared.get(use.name)
        if (defined is None or isinstance(defined, WildcardSlotList)) and use.name in self.builder.lists:
            own = self.builder.lists[use.name]
            if not use.before and not use.after:
                return [self.builder.word_list(use.name, own, place)]
            values = [_Value(e.written or e.spoken, e.value, {}, e.weight) for e in own.entries]
        elif defined is None:
            return [self.builder.named(self.missing, use.name, place)]
        elif isinstance(defined, WildcardSlotList):
            return self.builder.wildcard(1, place)
        else:
            values = self._expanded(use.name, defined, place)
        allowed = _allowed(values, block)
        return [self._symbol(use, allowed, len(allowed) < len(values), place)]

    def _expanded(self, name: str, defined: SlotList, place: Place) -> list[_Value]:
        key = name, id(defined)
        if key not in self._values:
            try:
                self._values[key] = list(islice(self._expand(defined), MAX_ENTRIES + 1))
            except (HassilError, RecursionError, ValueError) as error:
                raise InputError(f"the list {{{name}}} cannot be expanded: {error}", place) from error
            if len(self._values[key]) > MAX_ENTRIES:
                raise TooLargeError(f"the list {{{name}}} has over {MAX_ENTRIES:,} entries", place)
        return self._values[key]

    def _expand(self, defined: SlotList) -> Iterator[_Value]:
        if isinstance(defined, RangeSlotList):
            for number in defined.get_numbers():
                yield _Value(f"{number:.12g}", f"{number * (defined.multiplier or 1):.12g}", {})
        elif isinstance(defined, TextSlotList):
            for each in defined.values:
                value = None if each.value_out is None else as_text(each.value_out)
                plain = [each.text_in.original_text] if isinstance(each.text_in, TextChunk) else None
                for text in plain or sample_expression(each.text_in, expansion_rules=self.rules):
                    yield _Value(text.strip(), value, each.context or {})

    def _symbol(self, use: Use, values: list[_Value], is_subset: bool, place: Place) -> int:
        """Each different set of entries is a list of its own: `name`, `name:2` and so on."""
        written = [use.before + each.written + use.after for each in values]
        spoken = normalize_all(written, self.builder.language or "")
        entries: dict[str, Entry] = {}
        for each, text, phrase in zip(values, written, spoken, strict=True):
            if phrase:
                entries.setdefault(phrase, Entry(phrase, each.weight, each.value, spelling(text, phrase)))
        key = use.name, tuple(entries.values())
        if key not in self._symbols:
            is_plain = not (is_subset or use.before or use.after or self.builder.has_list(use.name))
            variants = sum(name == use.name for name, _ in self._symbols)
            name = "_".join(use.name.split()) + ("" if is_plain else f":{variants + 1}")
            self._symbols[key] = self.builder.word_list(name, WordList(key[1], place.file), place)
        return self._symbols[key]


def _allowed(values: list[_Value], block: IntentData) -> list[_Value]:
    """Those that fit the block's context. What no value states, such as the speaker's area, is met."""
    wanted: Mapping[str, Any] = block.requires_context | (
        {"domain": block.name_domains} if block.name_domains else {}
    )
    known = {key for each in values for key in each.context}
    required = {key: value for key, value in wanted.items() if key in known}
    return [
        each
        for each in values
        if check_required_context(required, each.context)
        and check_excluded_context(block.excludes_context, each.context)
    ]

"""The lists of Home Assistant's templates, as word lists."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import hassil
from hassil import Intents, RangeSlotList, Sentence, SlotList, TextChunk, TextSlotList, WildcardSlotList
from hassil.expression import Permutation
from hassil.intents import IntentData
from hassil.sample import sample_expression
from hassil.util import check_excluded_context, check_required_context

from fewgram.errors import Place
from fewgram.grammar.builder import Builder, Symbols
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
    context: str = "{}"
    """As text, since many values share one."""
    weight: float = 1.0


class _Expanded(NamedTuple):
    values: list[_Value]
    contexts: dict[str, dict[str, Any]]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str, skipkeys=True)


class Lists:
    def __init__(self, builder: Builder, files: Iterable[Intents], rules: dict[str, Sentence]) -> None:
        self.builder = builder
        self.rules = rules
        self.shared: dict[str, SlotList] = {}
        for name, each in (item for file in files for item in file.slot_lists.items()):
            earlier = self.shared.get(name)
            if isinstance(earlier, TextSlotList) and isinstance(each, TextSlotList):
                each.values[:0] = earlier.values  # As hassil joins files.
            self.shared[name] = each
        self.missing: dict[str, int] = {}
        self._expanded: dict[str | int, _Expanded] = {}
        self._by_context: dict[tuple[Use, str | int, frozenset[str]], int] = {}
        self._by_entries: dict[tuple[str, tuple[Entry, ...]], int] = {}
        self._variants: Counter[str] = Counter()
        self._forms_of_rules: dict[str, int] = {}

    def symbols(self, use: Use, block: IntentData, place: Place) -> Symbols:
        """A list of the user's own takes the place of a wildcard, or of one that the files lack."""
        defined: SlotList | WordList | None = block.slot_lists.get(use.name) or self.shared.get(use.name)
        if (defined is None or isinstance(defined, WildcardSlotList)) and use.name in self.builder.lists:
            defined = self.builder.lists[use.name]
            if not use.before and not use.after:
                return [self.builder.word_list(use.name, defined, place)]
        if defined is None:
            return [self.builder.named(self.missing, use.name, place)]
        if isinstance(defined, WildcardSlotList):
            return self.builder.wildcard(1, place)
        identity = use.name if isinstance(defined, WordList) else id(defined)
        if identity not in self._expanded:
            self._expanded[identity] = self._expand(use.name, defined, place)
        values, contexts = self._expanded[identity]
        allowed = _allowed(contexts, block)
        key = use._replace(slot=""), identity, allowed
        if key not in self._by_context:
            kept = [each for each in values if each.context in allowed]
            self._by_context[key] = self._symbol(use, kept, len(kept) < len(values), place)
        return [self._by_context[key]]

    def _expand(self, name: str, defined: SlotList | WordList, place: Place) -> _Expanded:
        contexts: dict[str, dict[str, Any]] = {"{}": {}}
        too_large = TooLargeError(f"the list {{{name}}} has over {MAX_ENTRIES:,} entries", place)
        values: list[_Value] = []
        if isinstance(defined, WordList):
            values = [_Value(e.written or e.spoken, e.value, weight=e.weight) for e in defined.entries]
        elif isinstance(defined, RangeSlotList):
            values = list(islice(_numbers(defined), MAX_ENTRIES + 1))
            if len(values) > MAX_ENTRIES:
                raise too_large
        elif isinstance(defined, TextSlotList):
            if sum(self._forms(each.text_in) for each in defined.values) > MAX_ENTRIES:
                raise too_large
            for each in defined.values:
                value = None if each.value_out is None else as_text(each.value_out)
                contexts[context := repr(each.context or {})] = each.context or {}
                plain = [each.text_in.original_text] if isinstance(each.text_in, TextChunk) else None
                texts = plain or sample_expression(each.text_in, expansion_rules=self.rules)
                values += [_Value(text.strip(), value, context) for text in texts]
        return _Expanded(values, contexts)

    def _forms(self, expression: hassil.Expression) -> int:
        """How many texts hassil would make of a value's template, up to just past the limit."""
        forms = 1
        match expression:
            case hassil.Alternative(items=items):
                forms = sum(map(self._forms, items))
            case Permutation(items=items):
                forms = math.factorial(min(len(items), 20)) * math.prod(map(self._forms, items))
            case hassil.Sequence(items=items):
                forms = math.prod(map(self._forms, items))
            case hassil.ListReference() if bounds := expression.get_inline_range():
                forms = len(range(*bounds))
            case hassil.RuleReference(rule_name=name) if name in self.rules:
                if name not in self._forms_of_rules:
                    self._forms_of_rules[name] = self._forms(self.rules[name].expression)
                forms = self._forms_of_rules[name]
        return min(forms, MAX_ENTRIES + 1)

    def _symbol(self, use: Use, values: list[_Value], is_subset: bool, place: Place) -> int:
        """Each different set of entries is a list of its own: `name`, `name:2` and so on."""
        written = [use.before + each.written + use.after for each in values]
        spoken = normalize_all(written, self.builder.language or "")
        entries: dict[str, Entry] = {}
        for each, text, phrase in zip(values, written, spoken, strict=True):
            if phrase:
                entries.setdefault(phrase, Entry(phrase, each.weight, each.value, spelling(text, phrase)))
        key = use.name, tuple(entries.values())
        if key not in self._by_entries:
            self._variants[use.name] += 1
            is_plain = not (is_subset or use.before or use.after or self.builder.has_list(use.name))
            name = "_".join(use.name.split()) + ("" if is_plain else f":{self._variants[use.name]}")
            self._by_entries[key] = self.builder.word_list(name, WordList(key[1], place.file), place)
        return self._by_entries[key]


def _numbers(defined: RangeSlotList) -> Iterator[_Value]:
    for number in defined.get_numbers():
        yield _Value(f"{number:.12g}", f"{number * (defined.multiplier or 1):.12g}")


def _allowed(contexts: dict[str, dict[str, Any]], block: IntentData) -> frozenset[str]:
    """Those that fit the block. What no value states, such as the speaker's area, is met."""
    wanted: Mapping[str, Any] = block.requires_context | (
        {"domain": block.name_domains} if block.name_domains else {}
    )
    known = {key for context in contexts.values() for key in context}
    required = {key: value for key, value in wanted.items() if key in known}
    return frozenset(
        text
        for text, context in contexts.items()
        if check_required_context(required, context)
        and check_excluded_context(block.excludes_context, context)
    )

"""The one weighted context-free grammar that every notation is read into."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from fewgram.arrays import Bools, Doubles, Longs
from fewgram.errors import InputError, Place
from fewgram.grammar import graphs
from fewgram.modelfile import Stored
from fewgram.text.vocabulary import END, SPECIAL_WORDS, START, UNKNOWN
from fewgram.text.wordlist import WordList, class_token

ROOT = 0
"""The rule that chooses among the public ones."""
ANY_WORD = SPECIAL_WORDS[UNKNOWN]
"""The terminal that wildcards are made of."""
MAX_SEQUENCE = 1000


class TooLargeError(InputError):
    """A grammar, or something made from it, is past a stated limit."""


class Rule(NamedTuple):
    name: str
    """The author's name for this rule or, for a part, for the rule that it stands in."""
    place: Place
    is_part: bool = False
    """Parts stand for groups, repetitions and tags. Trees do not show them."""
    weighted: bool = False
    """Whether the author wrote the weights."""
    slot: str | None = None
    value: str | None = None


class Flaw(NamedTuple):
    kind: Literal["undefined", "unreachable", "unproductive"]
    name: str
    place: Place


class Productions(NamedTuple):
    """Production `p` rewrites rule `head[p]` as `body[start[p]:start[p + 1]]`. Heads ascend."""

    head: Longs
    start: Longs
    body: Longs
    probability: Doubles

    @property
    def owner(self) -> Longs:
        """For each position in `body`, its production."""
        return graphs.owners(self.start)

    def take(self, chosen: Longs) -> "Productions":
        lengths = np.diff(self.start)[chosen]
        body = self.body[graphs.ranges(self.start[chosen], lengths)]
        return Productions(self.head[chosen], graphs.offsets(lengths), body, self.probability[chosen])

    def normalized(self) -> "Productions":
        return self._replace(
            probability=self.probability / np.bincount(self.head, self.probability)[self.head]
        )


@dataclass(frozen=True, eq=False, repr=False)
class Grammar:
    """Symbols number the rules first, then the terminals. Every rule takes part in some sentence.

    A list is one terminal, its class token. A rule's probabilities sum to one, except that a PCFG
    keeps those that its file gives.
    """

    rules: tuple[Rule, ...]
    terminals: tuple[str, ...]
    terminal_places: tuple[Place, ...]
    productions: Productions
    lists: Mapping[str, WordList]
    language: str | None
    """The language whose spoken form the words have, or None if they are literal."""
    flaws: tuple[Flaw, ...] = ()
    """The rules of the source that were left out."""
    decisive_slot: str | None = None
    """If set, a match is chosen as Home Assistant does, by the longest entry in this slot first."""

    @property
    def symbols(self) -> int:
        return len(self.rules) + len(self.terminals)

    @cached_property
    def first(self) -> Longs:
        """The productions of rule `r` are `first[r]:first[r + 1]`."""
        return np.searchsorted(self.productions.head, np.arange(len(self.rules) + 1))

    @cached_property
    def caller(self) -> Longs:
        """For each position in the bodies, the rule that it stands in."""
        return self.productions.head[self.productions.owner]

    @cached_property
    def component(self) -> Longs:
        """A number that symbols share if they lead to each other. Callers have higher ones."""
        return graphs.components(self.symbols, self.caller, self.productions.body)

    @cached_property
    def is_recursive(self) -> Bools:
        """For each position in the bodies, whether its symbol leads back to the rule it stands in."""
        same: Bools = self.component[self.caller] == self.component[self.productions.body]
        return same

    @cached_property
    def list_names(self) -> Mapping[int, str]:
        """The symbols that are lists."""
        names = {class_token(name): name for name in self.lists}
        numbered = enumerate(self.terminals, len(self.rules))
        return {symbol: names[token] for symbol, token in numbered if token in names}

    @cached_property
    def word_places(self) -> Mapping[str, Place]:
        """Each word and where it first stands, the lists' words aside."""
        tokens = {ANY_WORD, *map(class_token, self.lists)}
        places = zip(self.terminals, self.terminal_places, strict=True)
        return {word: place for word, place in places if word not in tokens}

    def alternatives(self) -> list[list[tuple[list[int], float]]]:
        """For each rule, its bodies with their probabilities."""
        head, start, body, probability = (array.tolist() for array in self.productions)
        table: list[list[tuple[list[int], float]]] = [[] for _ in self.rules]
        for index, rule in enumerate(head):
            table[rule].append((body[start[index] : start[index + 1]], probability[index]))
        return table

    def with_lists(self, lists: Mapping[str, WordList]) -> "Grammar":
        """A copy in which `lists` replace those of the same names. Others are passed over."""
        return replace(self, lists={name: lists.get(name, old) for name, old in self.lists.items()})

    def with_probabilities(self, probability: Doubles) -> "Grammar":
        return replace(self, productions=self.productions._replace(probability=probability))

    def to_stored(self) -> Stored:
        places = [*(rule.place for rule in self.rules), *self.terminal_places]
        files = {file: number for number, file in enumerate(dict.fromkeys(place.file for place in places))}
        settings = {
            "language": self.language,
            "decisive_slot": self.decisive_slot,
            "terminals": self.terminals,
            "lists": list(self.lists),
            # The folders of the author's machine are nobody else's business.
            "files": [Path(file).name for file in files],
            "rules": {key: [getattr(rule, key) for rule in self.rules] for key in _STORED_RULE_FIELDS},
        }
        numbers = np.array([(files[file], line, column) for file, line, column in places], np.int32)
        return Stored("rules", settings, {**self.productions._asdict(), "places": numbers})

    @classmethod
    def from_stored(cls, stored: Stored, lists: Mapping[str, WordList]) -> "Grammar":
        """Raises ValueError, TypeError or LookupError if `stored` is damaged."""
        settings, arrays = stored.settings, stored.arrays
        files, terminals = (_typed(settings[key], str) for key in ("files", "terminals"))
        places = [Place(files[file], line, column) for file, line, column in arrays["places"].tolist()]
        names, *others = (_typed(settings["rules"][key], kind) for key, kind in _STORED_RULE_FIELDS.items())
        rules = tuple(Rule(*fields) for fields in zip(names, places[: len(names)], *others, strict=True))
        head, start, body = (
            arrays[key].astype(np.int64, casting="safe") for key in ("head", "start", "body")
        )
        productions = Productions(head, start, body, arrays["probability"].astype(np.float64))
        if len(places) != len(rules) + len(terminals) or not _is_sound(productions, len(rules), len(places)):
            raise ValueError("the grammar's tables do not fit together")
        if any(rules[public].is_part for public in body[: (head == ROOT).sum()]):
            raise ValueError("a public rule has no name")
        used = {name: lists[name] for name in settings["lists"]}
        if not _are_words(terminals) or not {*map(class_token, used)} <= {*terminals}:
            raise ValueError("the grammar's words are ill-formed")
        language, slot = _typed([settings["language"], settings["decisive_slot"]], str | None)
        return cls(
            rules, tuple(terminals), tuple(places[len(rules) :]), productions, used, language, (), slot
        )


_STORED_RULE_FIELDS = {
    "name": str,
    "is_part": bool,
    "weighted": bool,
    "slot": str | None,
    "value": str | None,
}


def _typed(values: Any, kind: Any) -> list[Any]:
    if not all(isinstance(value, kind) for value in values):
        raise TypeError("a setting of the grammar has the wrong type")
    return list(values)


def _are_words(terminals: list[str]) -> bool:
    """Whether a vocabulary would give each a number of its own."""
    text = " ".join(terminals).encode().decode()  # Raises on lone surrogates.
    distinct = {*terminals} - {SPECIAL_WORDS[START], SPECIAL_WORDS[END]}
    return text.replace("\0", " ").split() == terminals and len(distinct) == len(terminals)


def _is_sound(productions: Productions, rules: int, symbols: int) -> bool:
    """Whether kernels can trust these tables."""
    head, start, body, probability = productions
    if not (
        all(array.ndim == 1 for array in productions)
        and len(head) == len(probability) == len(start) - 1 > 0
        and (head[0], head[-1], start[0], start[-1]) == (ROOT, rules - 1, 0, len(body))
        and np.isin(np.diff(head), (0, 1)).all()
        and ((np.diff(start) >= 0) & (np.diff(start) <= MAX_SEQUENCE)).all()
        and ((body > ROOT) & (body < symbols)).all()
        and ((probability > 0) & (probability <= 1)).all()
    ):
        return False
    is_rule = body < rules
    productive = graphs.heights(rules, head, productions.owner[is_rule], body[is_rule]) != graphs.NEVER
    chooses_a_rule = (np.diff(start)[head == ROOT] == 1).all() and is_rule[: (head == ROOT).sum()].all()
    return bool(productive.all() and chooses_a_rule)

"""Where readers put rules together. What takes part in no sentence is left out at the end."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import chain, compress

import numpy as np

from fewgram.arrays import Bools, Longs
from fewgram.errors import InputError, Place
from fewgram.grammar import graphs
from fewgram.grammar.rules import (
    ANY_WORD,
    MAX_SEQUENCE,
    ROOT,
    Flaw,
    Grammar,
    Productions,
    Rule,
    TooLargeError,
)
from fewgram.grammar.weights import with_ending_weights
from fewgram.text.normalize import tokenize
from fewgram.text.vocabulary import END, SPECIAL_WORDS, START
from fewgram.text.wordlist import WordList, class_token

MAX_ALTERNATIVES = 1_000_000
MAX_ITEMS = 10_000_000
"""Words and rules in all the alternatives."""
MAX_NESTING = 100

_LONGEST_WORD = 100
"""On average, in a phrase that is worth splitting into words at all."""

Symbols = list[int]
"""A sequence of rules and terminals. While building, terminal `t` is `~t`."""

UNDECODED = re.compile("[\ud800-\udfff]")


class FlawedGrammarError(InputError):
    """A grammar that cannot be used, with all that was found wrong in it."""

    flaws: Sequence[Flaw] = ()


class Builder:
    def __init__(self, file: str, language: str | None, lists: Mapping[str, WordList]) -> None:
        self.language = language
        self.lists = lists
        self.rules = [Rule("", Place(file), is_part=True)]
        self.current = self.rules[ROOT]
        """The rule being read. Its parts take its name."""
        self._heads: list[int] = []
        self._bodies: list[Symbols] = []
        self._weights: list[float] = []
        self._items = self._repeated = 0
        self._defined = {ROOT}
        self._aliases: dict[int, int] = {}
        self._terminals: dict[str, int] = {}
        self._terminal_places: list[Place] = []
        self._phrases: dict[str, Symbols] = {}
        self._used_lists: dict[str, WordList] = {}

    def declare(self, name: str, place: Place) -> int:
        """A new rule, which derives nothing until it is defined."""
        self.rules.append(Rule(_decoded(name, place), place))
        return len(self.rules) - 1

    def named(self, names: dict[str, int], name: str, place: Place) -> int:
        """The rule that `name` means in the scope `names`, declared at its first mention."""
        if name not in names:
            names[name] = self.declare(name, place)
        return names[name]

    def has_list(self, name: str) -> bool:
        return name in self._used_lists

    def is_defined(self, rule: int) -> bool:
        return rule in self._defined

    def begin(self, rule: int, place: Place) -> None:
        """Start on the definition of a declared rule."""
        old = self.rules[rule]
        if rule in self._defined:
            raise InputError(f"the rule <{old.name}> is already defined, on line {old.place.line}", place)
        self.current = self.rules[rule] = Rule(old.name, place)
        self._defined.add(rule)

    def add(self, rule: int, alternatives: Sequence[Symbols], weights: Sequence[float] | None = None) -> None:
        if weights is not None and not self.rules[rule].weighted:
            self.rules[rule] = self.rules[rule]._replace(weighted=True)
        self._heads += [rule] * len(alternatives)
        self._bodies += alternatives
        self._weights += [1.0] * len(alternatives) if weights is None else weights
        lengths = list(map(len, alternatives))
        self._items += sum(lengths)
        check_size(self.rules[rule].place, len(self._heads), max(lengths, default=0), self._items)

    def alias(self, rule: int, symbol: int) -> None:
        """Let a declared rule stand for a defined rule or a list."""
        self._aliases[rule] = self._aliases.get(symbol, symbol)
        self._defined.add(rule)

    def words(self, text: str, place: Place) -> Symbols:
        if text not in self._phrases:
            check_size(place, sequence=len(text) // _LONGEST_WORD)
            try:
                words = tokenize(_decoded(text, place), self.language)
            except InputError as error:
                raise InputError(error.message, place) from error
            if SPECIAL_WORDS[START] in words or SPECIAL_WORDS[END] in words:
                raise InputError("<s> and </s> are added to every sentence, and cannot be words", place)
            self._phrases[text] = [self._terminal(word, place) for word in words]
        return self._phrases[text].copy()

    def spoken_words(self, text: str, place: Place) -> Symbols:
        """Like `words`, but a sign such as `$` is refused, since it would make its place optional."""
        words = self.words(text, place)
        if not words and any(unicodedata.category(sign)[0] == "S" or sign in "@*" for sign in text):
            raise InputError(f"'{text.strip()}' has no spoken form. Write it as a word", place)
        return words

    def word_list(self, name: str, word_list: WordList, place: Place) -> int:
        if not word_list.entries:
            return self.part([])
        self._used_lists[name] = word_list
        return self._terminal(class_token(name), place)

    def wildcard(self, at_least: int, place: Place) -> Symbols:
        return self.repeat([self._terminal(ANY_WORD, place)], at_least, None)

    def part(self, alternatives: Sequence[Symbols], weights: Sequence[float] | None = None) -> int:
        self.rules.append(Rule(self.current.name, self.current.place, True, weights is not None))
        self.add(len(self.rules) - 1, alternatives, weights)
        return len(self.rules) - 1

    def choice(self, alternatives: Sequence[Symbols], weights: Sequence[float] | None = None) -> Symbols:
        if len(alternatives) == 1 and (weights is None or weights[0] > 0):
            return alternatives[0]
        return [self.part(alternatives, weights)]

    def repeat(self, body: Symbols, low: int, high: int | None, again: float | None = None) -> Symbols:
        """From `low` to `high` copies of `body`. Each one past `low` has the probability `again`."""
        if max(low, high or 0) > MAX_SEQUENCE:
            raise TooLargeError(f"a repeat count may be {MAX_SEQUENCE:,} at most", self.current.place)
        self._repeated += low
        check_size(self.current.place, items=self._repeated)
        if not body:
            return []
        if len(body) > 1 and (low, high) != (0, 1):
            body = [self.part([body])]
        weights = None if again is None else [again, 1 - again]
        tail: Symbols = []
        if high is None:
            tail = [len(self.rules)]
            self.part([body + tail, []], weights)
        else:
            for _ in range(high - low):
                tail = [self.part([body + tail, []], weights)]
        return body * low + tail

    def tagged(self, body: Symbols, slot: str, value: str | None, place: Place) -> Symbols:
        rule = self.part([body])
        self.rules[rule] = self.rules[rule]._replace(
            slot=_decoded(slot, place), value=value and _decoded(value, place)
        )
        return [rule]

    def finish(self, public: Sequence[int], *, relative_weights: bool = True) -> Grammar:
        self.add(ROOT, [[rule] for rule in public])
        productions, useful, flaws = self._trim(self._productions())
        if not len(productions.head):
            causes = (flaw for kind in ("undefined", "unproductive") for flaw in flaws if flaw.kind == kind)
            stuck = next(causes, None)
            cause = f": <{stuck.name}> is {stuck.kind}, so no words can complete it" if stuck else ""
            error = FlawedGrammarError(
                f"the grammar has no sentences{cause}", (stuck or self.rules[ROOT]).place
            )
            error.flaws = flaws
            raise error
        number = np.cumsum(useful) - 1
        productions = productions._replace(head=number[productions.head], body=number[productions.body])
        kept = useful.tolist()
        terminals = tuple(compress(self._terminals, kept[len(self.rules) :]))
        tokens = set(terminals)
        grammar = Grammar(
            rules=tuple(compress(self.rules, kept)),
            terminals=terminals,
            terminal_places=tuple(compress(self._terminal_places, kept[len(self.rules) :])),
            productions=_relative(productions) if relative_weights else productions,
            lists={name: each for name, each in self._used_lists.items() if class_token(name) in tokens},
            language=self.language,
            flaws=tuple(flaws),
        )
        return with_ending_weights(grammar) if relative_weights else grammar

    def flaws(self, public: Sequence[int]) -> list[Flaw]:
        """Instead of `finish`, for a grammar that is refused."""
        self.add(ROOT, [[rule] for rule in public])
        return self._trim(self._productions())[2]

    def _terminal(self, token: str, place: Place) -> int:
        if token not in self._terminals:
            self._terminals[token] = ~len(self._terminals)
            self._terminal_places.append(place)
        return self._terminals[token]

    def _productions(self) -> Productions:
        lengths = np.fromiter(map(len, self._bodies), np.int64)
        rules = len(self.rules)
        # Terminals index this table from its end.
        symbol = np.concatenate([np.arange(rules), rules + np.arange(len(self._terminals))[::-1]])
        symbol[list(self._aliases)] = symbol[list(self._aliases.values())]
        body = symbol[np.fromiter(chain.from_iterable(self._bodies), np.int64)]
        head = np.array(self._heads, np.int64)
        unsorted = Productions(head, graphs.offsets(lengths), body, np.array(self._weights, np.float64))
        return unsorted.take(np.argsort(head, kind="stable"))

    def _trim(self, written: Productions) -> tuple[Productions, Bools, list[Flaw]]:
        """The productions and symbols that take part in a sentence, and why named rules do not."""
        rules, symbols = len(self.rules), len(self.rules) + len(self._terminals)

        def reached(productions: Productions) -> Bools:
            return graphs.reachable(symbols, productions.head[productions.owner], productions.body)

        live = written.take(np.flatnonzero(written.probability > 0))
        is_rule = live.body < rules
        owner: Longs = live.owner[is_rule]
        barren = graphs.heights(rules, live.head, owner, live.body[is_rule]) == graphs.NEVER
        live = live.take(np.flatnonzero(np.bincount(owner, barren[live.body[is_rule]], len(live.head)) == 0))
        useful, mentioned = reached(live), reached(written)
        flaws = []
        for index in np.flatnonzero(barren | ~mentioned[:rules]).tolist():
            name, place, is_part, *_ = self.rules[index]
            if is_part or index in self._aliases:
                continue
            if index not in self._defined:
                flaws.append(Flaw("undefined", name, place))
            elif barren[index]:
                flaws.append(Flaw("unproductive", name, place))
            else:
                flaws.append(Flaw("unreachable", name, place))
        return live.take(np.flatnonzero(useful[live.head])), useful, flaws


def check_size(place: Place, alternatives: int = 0, sequence: int = 0, items: int = 0) -> None:
    """Readers call this as they go, so that a grammar past a limit is refused before it fills the memory."""
    if alternatives > MAX_ALTERNATIVES or items > MAX_ITEMS:
        raise TooLargeError(
            f"a grammar may have {MAX_ALTERNATIVES:,} alternatives, with {MAX_ITEMS:,} items in all. "
            "Move long choices to lists",
            place,
        )
    if sequence > MAX_SEQUENCE:
        raise TooLargeError(f"a sequence may have {MAX_SEQUENCE:,} items at most", place)


def _relative(productions: Productions) -> Productions:
    """Weights of any size as probabilities, none of which overflows or is rounded to zero."""
    largest = np.zeros(productions.head[-1] + 1)
    np.maximum.at(largest, productions.head, productions.probability)
    scaled = np.maximum(productions.probability / largest[productions.head], 1e-300)
    return productions._replace(probability=scaled).normalized()


def undecoded_error(place: Place) -> InputError:
    return InputError(
        "this is neither UTF-8 nor in an encoding that the file declares. "
        "Save it as UTF-8, or name its --encoding",
        place,
    )


def _decoded(text: str, place: Place) -> str:
    """Bytes that the encoding lacks do no harm in comments, so they are refused only here."""
    if not text.isascii() and UNDECODED.search(text):
        raise undecoded_error(place)
    return text

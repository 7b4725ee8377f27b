"""NLTK's notation for CFGs and PCFGs. Terminals are literal, and an undefined symbol derives nothing."""

import re
from collections.abc import Iterator
from itertools import chain

from fewgram.errors import InputError, Place
from fewgram.grammar.builder import MAX_ITEMS, Builder, Symbols, check_size
from fewgram.grammar.formats.source import Source
from fewgram.grammar.rules import Grammar

SUM_TOLERANCE = 0.01
"""How far from one NLTK lets a symbol's probabilities sum."""

_NAME = r"[\w/](?:[\w/^<>]|-(?!>))*"
_IS_NAME = re.compile(_NAME).fullmatch
_TOKEN = re.compile(rf"""{_NAME}|"[^"]*"|'[^']*'|\[[^\]]*\]|->|\#.*|\S""")
_PROBABILITY = re.compile(r"\[\s*((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*\]")


def declared_language(source: Source) -> None:
    return None


def read(builder: Builder, source: Source) -> Grammar:
    source.check_alternatives("|", "->")
    return _Reader(source, builder).read()


class _Reader:
    def __init__(self, source: Source, builder: Builder) -> None:
        self.source, self.builder = source, builder
        self.symbols: dict[str, Symbols] = {}
        """What each token that has been met stands for."""
        self.column = 0
        """How far the line being read has been searched for the places of new tokens."""
        self.alternatives: dict[int, list[Symbols]] = {}
        self.probabilities: dict[int, list[float]] = {}

    def read(self) -> Grammar:
        start = None
        for number, line in _logical_lines(self.source.text):
            self.column = 0
            # Most lines of a large grammar are known symbols with spaces between them.
            tokens = line.split(maxsplit=MAX_ITEMS)
            if len(tokens) > MAX_ITEMS:
                check_size(Place(self.source.file, number), items=len(tokens))
            if len(tokens) < 2 or tokens[1] != "->" or not all(map(self.symbols.__contains__, tokens[2:])):
                tokens = [token for token in _TOKEN.findall(line) if token[0] != "#"]
            if tokens[0] != "%":
                self._production(tokens, number, line)
            elif len(tokens) == 3 and tokens[1] == "start" and _IS_NAME(tokens[2]):
                start = self._symbol(tokens[2], number, line)[0]
            else:
                raise self._error("the only directive is '%start SYMBOL'", number, line, "%")
        if not self.alternatives:
            raise InputError("there are no rules. One looks like: S -> NP 'sleeps'", Place(self.source.file))
        return self._finish(next(iter(self.alternatives)) if start is None else start)

    def _production(self, tokens: list[str], number: int, line: str) -> None:
        if len(tokens) < 2 or tokens[1] != "->" or not _IS_NAME(tokens[0]):
            raise self._error("expected a symbol and '->'", number, line, tokens[0])
        (head,) = self.symbols.get(tokens[0]) or self._symbol(tokens[0], number, line)
        if head not in self.alternatives:
            self.builder.begin(head, Place(self.source.file, number, 1))
            self.alternatives[head], self.probabilities[head] = [], []
        body: Symbols = []
        self.alternatives[head].append(body)
        for token in tokens[2:]:
            if known := self.symbols.get(token):
                body += known
            elif token == "|":
                self.alternatives[head].append(body := [])
            elif token[0] != "[":
                body += self._symbol(token, number, line)
            elif not (probability := _PROBABILITY.fullmatch(token)) or float(probability[1]) > 1:
                raise self._error("a probability is a number from 0 to 1, as in [0.5]", number, line, token)
            elif len(self.probabilities[head]) != len(self.alternatives[head]) - 1:
                raise self._error("each alternative must have one probability", number, line, token)
            else:
                self.probabilities[head].append(float(probability[1]))

    def _symbol(self, token: str, number: int, line: str) -> Symbols:
        if token not in self.symbols:
            self.column = line.find(token, self.column)
            place = Place(self.source.file, number, self.column + 1)
            if len(token) > 1 and token[0] in "\"'":
                self.symbols[token] = self.builder.words(token[1:-1], place)
            elif _IS_NAME(token):
                self.symbols[token] = [self.builder.declare(token, place)]
            else:
                raise self._error("expected a symbol, or a word in straight quotes", number, line, token)
        return self.symbols[token]

    def _finish(self, start: int) -> Grammar:
        is_pcfg = any(self.probabilities.values())
        for head, bodies in self.alternatives.items():
            name, place, *_ = self.builder.rules[head]
            probabilities = self.probabilities[head]
            if is_pcfg and len(probabilities) != len(bodies):
                raise InputError(f"each alternative of {name} must have one probability", place)
            if is_pcfg and abs(sum(probabilities) - 1) >= SUM_TOLERANCE:
                raise InputError(f"the probabilities of {name} sum to {sum(probabilities):.4g}, not 1", place)
            if not is_pcfg and len(bodies) > 1:  # A rule written twice makes no second tree in NLTK.
                bodies = list({tuple(body): body for body in bodies}.values())
            self.builder.add(head, bodies, probabilities if is_pcfg else None)
        for name, symbols in self.symbols.items():
            if name not in self.builder.lists or not _IS_NAME(name):
                continue
            if (rule := symbols[0]) not in self.alternatives and rule != start:
                place = self.builder.rules[rule].place
                self.builder.alias(rule, self.builder.word_list(name, self.builder.lists[name], place))
        return self.builder.finish([start], relative_weights=not is_pcfg)

    def _error(self, message: str, number: int, line: str, token: str) -> InputError:
        return self.source.error(message, Place(self.source.file, number, line.find(token) + 1))


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Those with content, each with its number. A backslash at the end continues a line."""
    begun: list[str] = []
    for number, line in enumerate(chain(text.split("\n"), [""]), 1):
        line = line.rstrip()
        if not begun and line.lstrip().startswith("#"):
            continue
        begun.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if (whole := " ".join(begun)).strip()[:1] not in ("", "#"):
                yield number - len(begun) + 1, whole
            begun = []

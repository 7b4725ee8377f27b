"""NLTK's notation for CFGs and PCFGs. Terminals are literal, and an undefined symbol derives nothing."""

import re
from collections.abc import Iterator
from itertools import chain

from fewgram.errors import InputError, Place
from fewgram.grammar.builder import Builder, Symbols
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


def read(source: Source, builder: Builder, encoding: str | None) -> Grammar:
    return _Reader(source, builder).read()


class _Reader:
    def __init__(self, source: Source, builder: Builder) -> None:
        self.source, self.builder = source, builder
        self.symbols: dict[str, Symbols] = {}
        """What each token that has been met stands for."""
        self.alternatives: dict[int, list[Symbols]] = {}
        self.probabilities: dict[int, list[float]] = {}

    def read(self) -> Grammar:
        start = None
        for number, line in _logical_lines(self.source.text):
            # Most lines of a large grammar are known symbols with spaces between them.
            tokens = line.split()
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
            place = Place(self.source.file, number, line.find(token) + 1)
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
            if (
                symbols
                and symbols[0] > 0
                and symbols[0] not in self.alternatives
                and name in self.builder.lists
            ):
                place = self.builder.rules[symbols[0]].place
                self.builder.alias(symbols[0], self.builder.word_list(name, self.builder.lists[name], place))
        return self.builder.finish([start], relative_weights=not is_pcfg)

    def _error(self, message: str, number: int, line: str, token: str) -> InputError:
        return self.source.error(message, Place(self.source.file, number, line.find(token) + 1))


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Those with content, each with its number. A backslash at the end continues a line."""
    begun, first = "", 0
    for number, line in enumerate(chain(text.split("\n"), [""]), 1):
        line = begun + line.rstrip()
        if not line or line.lstrip()[0] == "#":
            begun, first = "", 0
        elif line[-1] == "\\":
            begun, first = line[:-1].rstrip() + " " if line[:-1].strip() else "", first or number
        else:
            yield first or number, line
            begun, first = "", 0

"""Templates expand letter by letter, as in `light[s]`, but a grammar is made of words.

So each expression is read for a given unfinished word before it, and yields a branch for each
unfinished word that it can leave behind.
"""

import math
import re
from collections import ChainMap
from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import NamedTuple

import hassil
from hassil.expression import Permutation
from hassil.intents import IntentData

from fewgram.errors import InputError, Place
from fewgram.grammar.builder import MAX_NESTING, Builder, Symbols, check_size
from fewgram.grammar.formats.hassil_files import TemplateFile, hassil_errors
from fewgram.grammar.formats.hassil_lists import Lists, Use, as_text
from fewgram.grammar.formats.source import suggestion
from fewgram.grammar.rules import TooLargeError

MAX_WORD_FORMS = 10_000
"""The ways in which joined pieces can make one word."""
MAX_PERMUTED = 6
MAX_BRANCHES = 3_000_000
"""Pieces of templates, each counted for every word that it can continue."""

_NOTHING = Use()


class _Branch(NamedTuple):
    unfinished: Use
    symbols: Symbols
    probability: float = 1.0


class Templates:
    def __init__(self, builder: Builder, rules: dict[str, hassil.Sentence], lists: Lists) -> None:
        self.builder, self.shared_rules, self.lists = builder, rules, lists
        self._made: dict[object, Symbols] = {}
        """Blocks share the parts that come out the same."""
        self._known: dict[tuple[int, Use, bool], tuple[object, list[_Branch]]] = {}
        self._spoken: dict[Use, Symbols] = {}
        self._block = IntentData([])
        self._place = Place("")
        self._branches_made = 0

    def sentences(self, block: IntentData, file: TemplateFile) -> list[Symbols]:
        self._block, self._known, self._spoken = block, {}, {}
        if not isinstance(block.sentence_texts, list):
            raise InputError("'sentences' must be a list", file.place(block.sentence_texts))
        sentences = []
        for text in block.sentence_texts:
            self._place = file.place(text)
            with hassil_errors(self._place):
                ((_, symbols, _),) = self._read(hassil.parse_sentence(text).expression, _NOTHING, True, 0)
                for slot, value in block.slots.items():
                    symbols = self.builder.tagged(symbols, str(slot), as_text(value), self._place)
            sentences.append(symbols)
        return sentences

    def _read(self, expression: hassil.Expression, begun: Use, ends_word: bool, depth: int) -> list[_Branch]:
        """`ends_word` says that a space follows, so that one branch will do."""
        if depth > MAX_NESTING:
            raise TooLargeError(
                f"rules and brackets nest over {MAX_NESTING} deep, or in a circle", self._place
            )
        key = id(expression), begun, ends_word
        if key not in self._known:
            branches = self._branches(expression, begun, ends_word, depth + 1)
            if ends_word:
                branches = [
                    _Branch(_NOTHING, symbols + self._speak(word), p) for word, symbols, p in branches
                ]
            self._known[key] = expression, self._merged(branches)  # Holding it keeps its id unique.
        return self._known[key][1]

    def _branches(
        self, expression: hassil.Expression, begun: Use, ends_word: bool, depth: int
    ) -> list[_Branch]:
        match expression:
            case hassil.TextChunk(text=text):
                first, *others = re.split(r"\s+", text)
                word = begun._replace(after=begun.after + first) if begun.name else Use(begun.before + first)
                if not others:
                    return [_Branch(word, [])]
                return [_Branch(Use(others[-1]), self._speak(word) + self._speak(Use(" ".join(others[:-1]))))]
            case hassil.ListReference(list_name=name, slot_name=slot):
                if bounds := expression.get_inline_range():
                    self.lists.shared.setdefault(name, hassil.RangeSlotList(name, *bounds))
                if begun.name:
                    return [_Branch(Use("", name, slot), self._speak(begun))]
                return [_Branch(Use(begun.before, name, slot), [])]
            case hassil.RuleReference(rule_name=name):
                return self._rule(name, begun, ends_word, depth)
            case hassil.Alternative(items=items):
                return _either([self._read(item, begun, ends_word, depth) for item in items])
            case Permutation(items=items):
                if len(items) > MAX_PERMUTED:
                    orders = f"{math.factorial(MAX_PERMUTED)} orders"
                    raise TooLargeError(
                        f"a permutation may have {MAX_PERMUTED} items ({orders}) at most", self._place
                    )
                return _either([self._chain(order, begun, ends_word, depth) for order in permutations(items)])
            case hassil.Sequence(items=items):
                return self._chain(items, begun, ends_word, depth)
        raise TypeError(f"an expression of the kind {type(expression).__name__}")

    def _rule(self, name: str, begun: Use, ends_word: bool, depth: int) -> list[_Branch]:
        rules = ChainMap(self._block.expansion_rules, self.shared_rules)
        if name not in rules:
            raise InputError(
                f"there is no expansion rule called <{name}>{suggestion(name, rules)}", self._place
            )
        branches = self._read(rules[name].expression, begun, ends_word, depth)
        if begun != _NOTHING or not ends_word:  # A rule that shares a word has no node in a tree.
            return branches
        key = name, *branches[0].symbols
        if key not in self._made:
            intent, rule = self.builder.current, self.builder.declare(name, self._place)
            self.builder.begin(rule, self._place)
            self.builder.add(rule, [branches[0].symbols])
            self.builder.current, self._made[key] = intent, [rule]
        return [_Branch(_NOTHING, self._made[key])]

    def _chain(
        self, items: Sequence[hassil.Expression], begun: Use, ends_word: bool, depth: int
    ) -> list[_Branch]:
        branches = [_Branch(begun, [])]
        for item, following in zip(items, [*items[1:], None], strict=False):
            is_end = ends_word if following is None else _begins_with_space(following)
            branches = self._merged(
                _Branch(word, so_far.symbols + symbols, so_far.probability * probability)
                for so_far in branches
                for word, symbols, probability in self._read(item, so_far.unfinished, is_end, depth)
            )
        return branches

    def _merged(self, branches: Iterable[_Branch]) -> list[_Branch]:
        """One branch for each unfinished word."""
        groups: dict[Use, dict[tuple[int, ...], float]] = {}
        for word, symbols, probability in branches:
            group = groups.setdefault(word, {})
            group[tuple(symbols)] = group.get(tuple(symbols), 0.0) + probability
            self._branches_made += 1
            if len(groups) > MAX_WORD_FORMS or self._branches_made > MAX_BRANCHES:
                raise TooLargeError(
                    f"joined pieces make over {MAX_WORD_FORMS:,} forms of a word, "
                    f"or {MAX_BRANCHES:,} pieces in all",
                    self._place,
                )
            check_size(self._place, sequence=max(len(symbols), len(word.before), len(word.after)))
        merged = []
        for word, group in groups.items():
            key = tuple(group.items())
            if key not in self._made:
                self._made[key] = self.builder.choice([list(body) for body in group], list(group.values()))
            merged.append(_Branch(word, self._made[key], sum(group.values())))
        return merged

    def _speak(self, word: Use) -> Symbols:
        if not word.name:
            return self.builder.words(word.before, self._place)
        if word not in self._spoken:
            symbols = self.lists.symbols(word, self._block, self._place)
            key = word.slot, None, *symbols
            if key not in self._made:
                self._made[key] = self.builder.tagged(symbols, word.slot, None, self._place)
            self._spoken[word] = self._made[key]
        return self._spoken[word]


def _begins_with_space(expression: hassil.Expression) -> bool:
    return isinstance(expression, hassil.TextChunk) and expression.text[:1].isspace()


def _either(options: list[list[_Branch]]) -> list[_Branch]:
    return [
        branch._replace(probability=branch.probability / len(options)) for each in options for branch in each
    ]

"""Finding a grammar's terminals in a sentence: words, the entries of lists, and wildcards."""

import math
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from fewgram.grammar.rules import ANY_WORD, Grammar
from fewgram.text.wordlist import Entry, WordList, distinct_entries

WILDCARD_LOGPROB = math.log(1e-5)
"""A wildcard takes each word as one of 100,000, so a rule that names the word is preferred."""


class Leaf(NamedTuple):
    length: int
    start: int
    symbol: int
    logprob: float


class _Phrases:
    def __init__(self, word_list: WordList) -> None:
        self.entry = distinct_entries(word_list.entries)
        self.log_total = math.log(sum(entry.weight for entry in self.entry.values()))

    @cached_property
    def _ordered(self) -> list[str]:
        return sorted(self.entry)

    def beginning_with(self, words: Sequence[str]) -> range:
        """In alphabetical order, the phrases that go on after `words`."""
        begun = " ".join(words)
        return range(bisect_left(self._ordered, f"{begun} "), bisect_left(self._ordered, f"{begun}!"))

    def words_after(self, words: Sequence[str]) -> set[str]:
        return {self._ordered[index].split()[len(words)] for index in self.beginning_with(words)}


class Lexicon:
    def __init__(self, grammar: Grammar) -> None:
        self._lists = {symbol: _Phrases(grammar.lists[name]) for symbol, name in grammar.list_names.items()}
        numbered = enumerate(grammar.terminals, len(grammar.rules))
        self._words = {word: symbol for symbol, word in numbered if symbol not in self._lists}
        self.wildcard = self._words.pop(ANY_WORD, None) if grammar.language else None
        self._lists_with: dict[str, tuple[int, ...]] = {}
        self._longest: dict[str, int] = {}
        """For a word, the longest entry that begins with it."""
        for symbol, phrases in self._lists.items():
            alone = (symbol,)
            for spoken in phrases.entry:
                self._lists_with[spoken] = self._lists_with.get(spoken, ()) + alone
                first, *others = spoken.split(" ")
                if len(others) >= self._longest.get(first, 0):
                    self._longest[first] = len(others) + 1

    def leaves(self, words: Sequence[str]) -> list[Leaf]:
        """Shortest first, then from the left."""
        words = _composed(words)
        found = []
        for at, word in enumerate(words):
            if word in self._words:
                found.append(Leaf(1, at, self._words[word], 0.0))
            if self.wildcard is not None:
                found.append(Leaf(1, at, self.wildcard, WILDCARD_LOGPROB))
            for length in range(1, min(self._longest.get(word, 0), len(words) - at) + 1):
                spoken = " ".join(words[at : at + length])
                for symbol in self._lists_with.get(spoken, ()):
                    phrases = self._lists[symbol]
                    logprob = math.log(phrases.entry[spoken].weight) - phrases.log_total
                    found.append(Leaf(length, at, symbol, logprob))
        return sorted(found)

    def entry(self, symbol: int, words: Sequence[str]) -> Entry:
        return self._lists[symbol].entry[" ".join(_composed(words))]

    def begun_entry(self, symbol: int, words: Sequence[str]) -> int:
        """How many of `words` begin a longer entry of a list."""
        words, taken = _composed(words[: self._longest.get(words[0], 0)] if words else []), 0
        while taken < len(words) and self._lists[symbol].beginning_with(words[: taken + 1]):
            taken += 1
        return taken

    def words_after(self, symbol: int, words: Sequence[str]) -> set[str]:
        """Those that follow `words` in the entries of a list."""
        return self._lists[symbol].words_after(_composed(words))


def _composed(words: Sequence[str]) -> list[str]:
    """As grammar files are read."""
    return [unicodedata.normalize("NFC", word) for word in words]

"""Finding a grammar's terminals in a sentence: words, the entries of lists, and wildcards."""

import math
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from fewgram.grammar.rules import ANY_WORD, Grammar
from fewgram.text.wordlist import Entry, WordList

WILDCARD_LOGPROB = math.log(1e-5)
"""A wildcard takes each word as one of 100,000, so a rule that names the word is preferred."""


class Leaf(NamedTuple):
    length: int
    start: int
    symbol: int
    logprob: float


def distinct_entries(word_list: WordList) -> dict[str, Entry]:
    """By what is spoken. Entries that sound the same are one, with the first one's value."""
    entries: dict[str, Entry] = {}
    for entry in word_list.entries:
        if (first := entries.setdefault(entry.spoken, entry)) is not entry:
            entries[entry.spoken] = first._replace(weight=first.weight + entry.weight)
    return entries


class _Phrases:
    def __init__(self, word_list: WordList) -> None:
        self.entry = distinct_entries(word_list)
        self.total = sum(entry.weight for entry in self.entry.values())
        self.longest = 1 + max((spoken.count(" ") for spoken in self.entry), default=0)


class Lexicon:
    def __init__(self, grammar: Grammar) -> None:
        self._lists = {symbol: _Phrases(grammar.lists[name]) for symbol, name in grammar.list_names.items()}
        self._longest = max((phrases.longest for phrases in self._lists.values()), default=0)
        numbered = enumerate(grammar.terminals, len(grammar.rules))
        self._words = {word: symbol for symbol, word in numbered if symbol not in self._lists}
        self.wildcard = self._words.pop(ANY_WORD, None) if grammar.language else None

    def leaves(self, words: Sequence[str]) -> list[Leaf]:
        """Shortest first, then from the left."""
        words = [unicodedata.normalize("NFC", word) for word in words]  # As grammar files are read.
        found = [Leaf(1, at, self._words[word], 0.0) for at, word in enumerate(words) if word in self._words]
        if self.wildcard is not None:
            found += [Leaf(1, at, self.wildcard, WILDCARD_LOGPROB) for at in range(len(words))]
        spans: dict[str, list[tuple[int, int]]] = {}
        for length in range(1, min(self._longest, len(words)) + 1):
            for at in range(len(words) - length + 1):
                spans.setdefault(" ".join(words[at : at + length]), []).append((length, at))
        for symbol, phrases in self._lists.items():
            for spoken in phrases.entry.keys() & spans.keys():
                logprob = math.log(phrases.entry[spoken].weight) - math.log(phrases.total)
                found += [Leaf(length, at, symbol, logprob) for length, at in spans[spoken]]
        return sorted(found)

    def entry(self, symbol: int, words: Sequence[str]) -> Entry:
        return self._lists[symbol].entry[unicodedata.normalize("NFC", " ".join(words))]

    def continuations(self, symbol: int, words: Sequence[str]) -> tuple[int, list[str]]:
        """How many of `words` can begin a longer entry of a list, and the words that then follow."""
        matching = list(self._lists[symbol].entry)
        reached, following = 0, []
        for count in range(1, min(len(words) + 1, self._lists[symbol].longest)):
            begun = " ".join(words[:count]) + " "
            matching = [spoken for spoken in matching if spoken.startswith(begun)]
            if not matching:
                break
            reached, following = count, [spoken.split()[count] for spoken in matching]
        return reached, following

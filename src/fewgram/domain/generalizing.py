"""Finding list phrases in real sentences, so that what is said of one is learnt for all."""

import math
from collections.abc import Mapping

from fewgram.ngram.voting import Reading
from fewgram.text.wordlist import WordList, class_token


class Generalizer:
    def __init__(self, lists: Mapping[str, WordList], frequency: Mapping[str, float]) -> None:
        """A phrase in several lists goes to the one that says it most, by the lists' `frequency`."""
        self._phrases: dict[str, tuple[float, str, float]] = {}
        self._longest: dict[str, int] = {}
        for name, word_list in lists.items():
            token, total = class_token(name), sum(entry.weight for entry in word_list.entries)
            for entry in word_list.entries:
                share = entry.weight / total
                claim = (share * frequency[name], token, share)
                self._phrases[entry.spoken] = max(claim, self._phrases.get(entry.spoken, claim))
                first, *rest = entry.spoken.split()
                self._longest[first] = max(1 + len(rest), self._longest.get(first, 0))

    def generalize(self, words: list[str]) -> Reading:
        """`words` with a class token for each phrase; the longest where they overlap."""
        tokens, logprob, start = [], 0.0, 0
        while start < len(words):
            token, share, start = self._at(words, start)
            tokens.append(token)
            logprob += math.log(share)
        return Reading(tokens, logprob)

    def _at(self, words: list[str], start: int) -> tuple[str, float, int]:
        for stop in range(min(start + self._longest.get(words[start], 0), len(words)), start, -1):
            if claim := self._phrases.get(" ".join(words[start:stop])):
                return claim[1], claim[2], stop
        return words[start], 1.0, start + 1

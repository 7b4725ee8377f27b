"""Finding list phrases in real sentences, so that what is said of one is learnt for all."""

from collections.abc import Mapping

from fewgram.ngram.lattice import Span
from fewgram.text.wordlist import WordList, class_token

_LISTS_PER_PHRASE = 2
_LOOSE_FREQUENCY = 0.01
"""How often a sentence names a list, where the grammar does not say."""


class PhraseFinder:
    def __init__(self, lists: Mapping[str, WordList], frequency: Mapping[str, float]) -> None:
        """A phrase in many lists belongs to those that say it most, by the `frequency` of their tokens."""
        self._claims: dict[str, list[tuple[float, str, float]]] = {}
        self._longest: dict[str, int] = {}
        self._generalized: dict[str, str] = {}
        for name, word_list in lists.items():
            token, total = class_token(name), sum(entry.weight for entry in word_list.entries)
            for entry in word_list.entries:
                share = entry.weight / total
                self._claims.setdefault(entry.spoken, []).append(
                    (-share * frequency.get(token, _LOOSE_FREQUENCY), token, share)
                )
                first, *rest = entry.spoken.split()
                self._longest[first] = max(1 + len(rest), self._longest.get(first, 0))

    def spans(self, words: list[str], start: int) -> list[Span]:
        """The word at `start`, and then the phrases that begin there, the longest and likeliest first."""
        spans = [Span(words[start], start + 1, 1.0)]
        for stop in range(min(start + self._longest.get(words[start], 0), len(words)), start, -1):
            claims = sorted(self._claims.get(" ".join(words[start:stop]), ()))
            spans += [Span(token, stop, share) for _, token, share in claims[:_LISTS_PER_PHRASE]]
        return spans

    def generalize(self, sentence: str) -> str:
        """`sentence` with a class token for each phrase. Each fold of cross-validation asks again."""
        if sentence not in self._generalized:
            words, tokens, start = sentence.split(), [], 0
            while start < len(words):
                token, start, _ = self.spans(words, start)[:2][-1]
                tokens.append(token)
            self._generalized[sentence] = " ".join(tokens)
        return self._generalized[sentence]

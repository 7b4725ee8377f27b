"""A back-off n-gram model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Doubles, Floats, Longs
from fewgram.automaton import Automaton
from fewgram.files import StrPath
from fewgram.modelfile import Stored, write_model
from fewgram.ngram.arpa_writing import write_arpa
from fewgram.ngram.assembling import build_trie
from fewgram.ngram.binding import bind
from fewgram.ngram.counts import Table
from fewgram.ngram.drawing import drawer
from fewgram.ngram.querying import Matches, Scorer, match_text, score_sentence, take_arc
from fewgram.ngram.recursion import normalize
from fewgram.ngram.storage import check_contents, stored_arrays, trie_from_stored
from fewgram.ngram.trie import Trie
from fewgram.scoring import LanguageModel, TokenScores, names_arpa
from fewgram.text.corpus import sentence_batches, token_bytes, tokens_of
from fewgram.text.numbering import Numbering
from fewgram.text.vocabulary import END, START, UNKNOWN, Vocabulary
from fewgram.threads import in_threads

_SENTENCES_AT_ONCE = 2048


class _SentenceScorer:
    __slots__ = ("_as_written", "_characters", "_language", "_score_text", "_scorer")

    def __init__(self, scorer: Scorer, language: str | None, characters: bool) -> None:
        self._scorer, self._language, self._characters = scorer, language, characters
        self._as_written = not (language or characters)
        self._score_text: Callable[[bytes, bool, bool], float] = bind(score_sentence, scorer, b"", True, True)

    def __reduce__(self) -> tuple[Any, ...]:
        return _SentenceScorer, (self._scorer, self._language, self._characters)

    def score(self, sentence: str, bos: bool = True, eos: bool = True) -> float:
        """Without `bos`, the words need not begin a sentence. Without `eos`, they need not end it."""
        # Text that is printable has no white space but spaces.
        if self._as_written and (sentence.isascii() or sentence.isprintable()):
            return self._score_text(sentence.encode(), bos, eos)
        words = " ".join(tokens_of(sentence, self._language, self._characters))
        return self._score_text(words.encode(errors="replace"), bos, eos)


class NgramModel(LanguageModel[int]):
    """A state is the number of the longest known n-gram that the words so far end in; 0 is none."""

    kind = "ngram"

    def __init__(
        self,
        vocabulary: Vocabulary,
        trie: Trie,
        logprob: Floats,
        backoff: Floats,
        language: str | None = None,
        characters: bool = False,
    ) -> None:
        self.vocabulary, self.language, self.characters = vocabulary, language, characters
        self.automaton = Automaton(trie.first_arc, trie.word, logprob, trie.link, backoff)
        self.order = trie.order
        self.search_weights: dict[str, float] = {}
        """Settings of the search that were tuned for this model."""
        self._trie = trie
        self._is_checked = True

    @classmethod
    def from_ngrams(
        cls, vocabulary: Vocabulary, tables: Sequence[Table], language: str | None = None
    ) -> Self:
        """`tables[k]` has n-grams of length `k + 1`, and log P(last word | the others) of each.

        Missing prefixes and suffixes get what backing off gives them, and missing words share what the
        unigrams leave. Back-off weights are set so that each context sums to one.
        """
        trie, numbers = build_trie(len(vocabulary), [ngrams for ngrams, _ in tables])
        probability = np.zeros(len(trie), np.float32)
        for arcs, (_, logprob) in zip(numbers, tables, strict=True):
            probability[arcs] = np.exp(logprob)
        return cls(vocabulary, trie, probability, normalize(trie, probability), language)

    @property
    def ngram(self) -> Self:
        return self

    def to_ngram(self) -> Self:
        return self

    def with_search_weights(self, weights: Mapping[str, float]) -> Self:
        model = copy(self)
        model.search_weights = dict(weights)
        return model

    @property
    def trie(self) -> Trie:
        """For work on the whole model. That of a large file is checked here, not when it opens."""
        self._check()
        return self._trie

    def _check(self) -> None:
        if not self._is_checked:
            check_contents(self._trie, self.automaton)
            self._is_checked = True

    @property
    def sizes(self) -> list[int]:
        """The number of n-grams of each length from 1."""
        return [level.stop - level.start for level in self._trie.levels[1:]]

    def summary(self) -> str:
        return ", ".join(f"{size:,} {length}-grams" for length, size in enumerate(self.sizes, 1))

    def tables(self) -> list[Table]:
        """The reverse of `from_ngrams`."""
        logprobs = [self.automaton.logprob[level].astype(np.float64) for level in self.trie.levels[1:]]
        return list(zip(self.trie.ngrams(), logprobs, strict=True))

    def start(self) -> int:
        return 1 + START if self.order > 1 else 0

    def step(self, state: int, word: int) -> tuple[float, int]:
        return self._take_arc(state, word)

    def next_logprobs(self, state: int) -> Doubles:
        trie, (_, _, logprob, _, backoff) = self.trie, self.automaton
        if state == 0:
            result = logprob[trie.levels[1]].astype(np.float64)
        else:
            result = self.next_logprobs(int(trie.link[state])) + backoff[state]
            arcs = trie.children(slice(state, state + 1))
            result[trie.word[arcs]] = logprob[arcs]
        result[START] = -np.inf
        return result

    def _drawer(self, temperature: float, random: "np.random.Generator") -> Callable[[int], int]:
        self._check()
        quick = drawer(self.automaton, temperature, random)
        sure = super()._drawer(temperature, random)
        return lambda state: quick(state) or sure(state)

    @cached_property
    def _scorer(self) -> Scorer:
        _, _, logprob, link, backoff = self.automaton
        table, words = Numbering(self.vocabulary).table, len(self.vocabulary)
        return Scorer(table, self._trie.finder, logprob, link, backoff, words, self.start(), self.order)

    @cached_property
    def _take_arc(self) -> Callable[[int, int], tuple[float, int]]:
        return bind(take_arc, self.automaton, 0, 0)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("score", "_take_arc")}

    def _match(self, sentences: list[str]) -> Matches:
        matches = match_text(self._scorer, token_bytes("\n".join(sentences), self.language, self.characters))
        if len(matches.totals) > len(sentences):
            return self._match([sentence.replace("\n", " ") for sentence in sentences])
        return matches

    def matched_orders(self, sentences: Sequence[str]) -> Longs:
        """For each word and sentence end, the length of the n-gram that gives its score."""
        (arcs,) = self._matched(["arcs"], sentences, threads=1)
        return np.searchsorted([level.stop for level in self._trie.levels], arcs, "right")

    def _matched(self, fields: list[str], sentences: Iterable[str], threads: int) -> list[NDArray[Any]]:
        """Some fields of the `Matches` of any number of sentences."""

        def step(part: list[str]) -> list[NDArray[Any]]:
            matches = self._match(part)
            return [getattr(matches, field).copy() for field in fields]

        parts = sentence_batches(sentences, _SENTENCES_AT_ONCE)
        results = list(in_threads(step, parts, threads) if threads > 1 else map(step, parts))
        return [
            np.concatenate([result[index] for result in results] or [np.empty(0)])
            for index in range(len(fields))
        ]

    def token_scores(self, sentences: Sequence[str], *, threads: int = 1) -> TokenScores:
        words, scores = self._matched(["words", "scores"], sentences, threads)
        return TokenScores(scores, words != UNKNOWN, np.append(0, np.flatnonzero(words == END) + 1))

    def score_batch(self, sentences: Iterable[str], *, threads: int = 1) -> Doubles:
        return self._matched(["totals"], sentences, threads)[0]

    @cached_property
    def score(self) -> Callable[..., float]:
        """`score(sentence, bos=True, eos=True)`. As a method of the model it would take a third longer."""
        return _SentenceScorer(self._scorer, self.language, self.characters).score

    def to_stored(self) -> Stored:
        arrays = stored_arrays(self.vocabulary, self.automaton, self._trie.finder)
        settings = {name: getattr(self, name) for name in ("language", "characters", "search_weights")}
        return Stored(self.kind, settings, arrays)

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        vocabulary, trie, is_checked = trie_from_stored(stored)
        language, characters = stored.settings["language"], stored.settings["characters"]
        if not (isinstance(language, str | None) and isinstance(characters, bool)):
            raise ValueError("its settings are ill-formed")
        model = cls(
            vocabulary, trie, stored.arrays["logprob"], stored.arrays["backoff"], language, characters
        )
        model._is_checked = is_checked
        model.search_weights = {
            name: float(value) for name, value in stored.settings["search_weights"].items()
        }
        return model

    def save(self, path: StrPath) -> None:
        if names_arpa(path):
            write_arpa(self.vocabulary, self.trie, self.automaton, path)
        else:
            write_model(self.to_stored(), path, self._trie.space.release)

"""A back-off n-gram model."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from fewgram.arrays import Doubles, Floats, Ints
from fewgram.automaton import Automaton
from fewgram.files import StrPath
from fewgram.modelfile import Stored, write_model
from fewgram.ngram.arpa_writing import write_arpa
from fewgram.ngram.counts import Table
from fewgram.ngram.drawing import Drawer
from fewgram.ngram.finding import ABSENT
from fewgram.ngram.querying import Scorer, score_sentence, score_words, take_arc
from fewgram.ngram.recursion import normalize
from fewgram.ngram.storage import check_contents, stored_arrays, trie_from_stored
from fewgram.ngram.trie import Trie, build_trie
from fewgram.ngram.workspace import divide, in_threads
from fewgram.scoring import LanguageModel, TokenScores, names_arpa
from fewgram.text.corpus import join_lines, token_bytes
from fewgram.text.numbering import Numbering, sentence_spans
from fewgram.text.scanning import WordTable, look_up
from fewgram.text.vocabulary import END, START, UNKNOWN, Vocabulary

_SENTENCES_AT_ONCE = 2048


class NgramModel(LanguageModel[int]):
    """A state is the number of the longest known n-gram that the words so far end in."""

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
        if not self._is_checked:
            check_contents(self._trie, self.automaton)
            self._is_checked = True
        return self._trie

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

    def logprobs(self, ngrams: Ints) -> Doubles:
        """log P(last word | the others) for each row of word numbers, whatever their length."""
        rows = np.asarray(ngrams, np.int32)[:, -self.order :]
        if rows.size and not 0 <= rows.min() <= rows.max() < len(self.vocabulary):
            raise ValueError("an n-gram has a word outside the vocabulary")
        result, waiting = np.zeros(len(rows)), np.arange(len(rows))
        while len(waiting):
            context = self.trie.walk(rows[:, :-1])
            arc = self.trie.find(context, rows[:, -1]) if rows.shape[1] > 1 else 1 + rows[:, 0]
            missed = arc == ABSENT
            backoff = np.where(context == ABSENT, 0, self.automaton.backoff[context])
            result[waiting] += np.where(missed, backoff, self.automaton.logprob[arc])
            waiting, rows = waiting[missed], rows[missed, 1:]
        return result

    def start(self) -> int:
        return 1 + START if self.order > 1 else 0

    def step(self, state: int, word: int) -> tuple[float, int]:
        return take_arc(self.automaton, int(state), int(word))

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
        quick = Drawer(self.automaton, self.trie, temperature, random)
        sure = super()._drawer(temperature, random)
        return lambda state: quick.draw(state) or sure(state)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self._trie.finder, self.automaton.logprob, self.automaton.backoff, self.order)

    @cached_property
    def _word_table(self) -> WordTable:
        return Numbering(self.vocabulary).table

    def match(self, sentences: list[str]) -> tuple[Ints, Doubles, Ints]:
        """For each word and sentence end: its number, its score and the length of its n-gram."""
        text = token_bytes(join_lines(sentences), self.language, self.characters)
        spans = sentence_spans(text, keep_blank=True)[: None if sentences else 0]
        words, scores, lengths = (np.empty(len(spans), dtype) for dtype in (np.int32, np.float64, np.int32))
        look_up(self._word_table, text, spans, UNKNOWN, words)
        score_words(self._scorer, words, scores, lengths)
        return words, scores, lengths

    def token_scores(self, sentences: Sequence[str], *, threads: int = 1) -> TokenScores:
        parts = [list(sentences[part]) for part in divide(slice(0, len(sentences)), _SENTENCES_AT_ONCE)]
        matches = [
            self.match([]),
            *(in_threads(self.match, parts, threads) if threads > 1 else map(self.match, parts)),
        ]
        words, scores, _ = (np.concatenate(column) for column in zip(*matches, strict=True))
        return TokenScores(scores, words != UNKNOWN, np.concatenate([[0], np.flatnonzero(words == END) + 1]))

    def score(self, sentence: str) -> float:
        text = token_bytes(sentence.replace("\n", " "), self.language, self.characters)
        return score_sentence(self._scorer, self._word_table, text)

    def to_stored(self) -> Stored:
        arrays = stored_arrays(self.vocabulary, self.automaton, self._trie.finder)
        settings = {name: getattr(self, name) for name in ("language", "characters", "search_weights")}
        return Stored(self.kind, settings, arrays)

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        vocabulary, trie, is_checked = trie_from_stored(stored)
        language, characters = stored.settings["language"], stored.settings["characters"]
        if not isinstance(language, str | None):
            raise ValueError("its language is not a name")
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

"""An n-gram model of what a network says, for recognisers that cannot run the network.

A sampled word shows only one of the many that the network weighed for its place. So many are drawn at
each place of each sample, which costs little more, and they count as fractions of an n-gram.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

import numpy as np

from fewgram.arrays import Ints
from fewgram.errors import InputError
from fewgram.neural.model import NeuralModel
from fewgram.ngram.counts import Counts
from fewgram.ngram.model import NgramModel
from fewgram.ngram.smoothers import Rule
from fewgram.ngram.smoothing import smooth
from fewgram.progress import task
from fewgram.text.corpus import tokens_of
from fewgram.text.frequencies import word_frequencies
from fewgram.text.vocabulary import END, SPECIAL_WORDS, START, UNKNOWN, Vocabulary

MAX_SAMPLES = 100_000

_ORDER = 4
_TEMPERATURE = 0.9
_WORDS_IN_A_SAMPLE = 30
_DRAWS = 256
_DRAWS_IN_ALL_SAMPLES = 10_000 * _DRAWS
"""More samples get fewer draws each, which bounds the memory."""
# These suit the weights that `build` gives to sampled text. They were chosen on development data.
_TRUST, _DISCOUNT = 0.5, 0.5
_CUTOFFS_IN_DRAWS = np.array([0, 0, 1.5, 4.5])
_NO_WORD = -1


def distill(model: NeuralModel, samples: int = 10_000, *, seed: int | None = 0) -> NgramModel:
    """A 4-gram model from `samples` sentences of `model`, to give to `build` as `sampled`."""
    if not 0 < samples <= MAX_SAMPLES:
        raise InputError(f"there can be 1 to {MAX_SAMPLES:,} samples, not {samples:,}")
    random, draws = np.random.default_rng(seed), min(_DRAWS, _DRAWS_IN_ALL_SAMPLES // samples)
    places = _Places(model)
    with task("Sampling", samples) as advance:
        for drawn in model.sampler([], random, _TEMPERATURE, _WORDS_IN_A_SAMPLE).sentences(samples, draws):
            places.add(drawn)
            advance(1)
    with task("Counting"):
        return _smoothed(places.counts(random), draws, model.language)


def _smoothed(counts: Counts, draws: int, language: str | None) -> NgramModel:
    cutoffs = (_CUTOFFS_IN_DRAWS * _TRUST / draws).tolist()
    return smooth(counts.scaled(_TRUST), language=language, rules=[Rule((_DISCOUNT,))], cutoffs=cutoffs)


class _Places:
    """The places in the samples where a word begins, each with the words before it and the tokens drawn."""

    def __init__(self, model: NeuralModel) -> None:
        self._model, self._opens_word = model, model.alphabet.opens_word.numpy()
        self._ids = {word: number for number, word in enumerate(SPECIAL_WORDS)}
        self._number = cache(self._number_anew)
        self._contexts: list[list[int]] = []
        self._said: list[int] = []
        self._drawn: list[Ints] = []
        self._begun_by: dict[int, list[int]] = defaultdict(list, {model.alphabet.end: [END]})

    def add(self, drawn: Ints) -> None:
        tokens, starts = drawn[:, 0].tolist(), np.flatnonzero(self._opens_word[drawn[:, 0]])
        words = [_NO_WORD] * (_ORDER - 2) + [START]
        for start, stop in pairwise(starts.tolist()):
            words.append(self._number(tuple(tokens[start:stop])))
            self._begun_by[tokens[start]].append(words[-1])
        self._contexts += [words[place : place + _ORDER - 1] for place in range(len(starts))]
        self._said += [*words[_ORDER - 1 :], END if tokens[-1] == self._model.alphabet.end else _NO_WORD]
        self._drawn.append(drawn[starts, 1:])

    def counts(self, random: np.random.Generator) -> Counts:
        # Counted twice, the word that was said passes the cut-off, as the context of others has to.
        said = np.array(self._said, np.int32)
        words = np.column_stack([said, said, self._finished(np.concatenate(self._drawn), random)])
        words.sort(1)
        is_word = words != _NO_WORD
        # Equal draws now stand together, and the first of each run is counted for all of it.
        firsts = np.flatnonzero(np.diff(words, axis=1, prepend=np.int32(_NO_WORD - 1)))
        times, kept = np.diff(firsts, append=words.size), is_word.ravel()[firsts]
        firsts, place = firsts[kept], firsts[kept] // words.shape[1]
        shares = times[kept] / is_word.sum(1)[place]
        ngrams = np.column_stack([np.array(self._contexts, np.int32)[place], words.ravel()[firsts]])
        whole = [ngrams[:, -length] != _NO_WORD for length in range(1, _ORDER + 1)]
        tables = [(ngrams[rows, -length:], shares[rows]) for length, rows in enumerate(whole, 1)]
        return Counts.from_ngrams(Vocabulary.from_words(self._ids), tables)

    def _finished(self, drawn: Ints, random: np.random.Generator) -> Ints:
        """A drawn token is only a word's first piece. It is finished as in one of the samples that use it."""
        is_drawn = np.zeros_like(self._opens_word)
        is_drawn[drawn] = True
        self._add_whole_words(np.flatnonzero(is_drawn & self._opens_word).tolist())
        endings = [self._begun_by.get(token, [_NO_WORD]) for token in range(len(self._opens_word))]
        sizes = np.array([len(words) for words in endings], np.int32)
        picks = random.integers(sizes[drawn], dtype=np.int32) + (sizes.cumsum(dtype=np.int32) - sizes)[drawn]
        finished: Ints = np.concatenate(endings, dtype=np.int32)[picks]
        return finished

    def _add_whole_words(self, tokens: Iterable[int]) -> None:
        """A piece that no sample uses counts only if it is a common word by itself."""
        are_words, common = self._opens_word.all(), word_frequencies(self._model.language or "en")
        for token in tokens:
            if token not in self._begun_by and (are_words or self._word((token,)).lower() in common):
                self._begun_by[token] = [self._number((token,))]

    def _word(self, tokens: tuple[int, ...]) -> str:
        return "".join(tokens_of(self._model.read_out(tokens), None)) or SPECIAL_WORDS[UNKNOWN]

    def _number_anew(self, tokens: tuple[int, ...]) -> int:
        return self._ids.setdefault(self._word(tokens), len(self._ids))

"""Each thing that a model is built from, as an n-gram model of its own."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from fewgram.files import STANDARD_STREAM, StrPath, open_input
from fewgram.errors import InputError, Place
from fewgram.grammar.counting import expected_counts
from fewgram.grammar.rules import Grammar
from fewgram.models.loading import load
from fewgram.ngram.counts import Counts, count_sentences
from fewgram.ngram.merging import frequencies
from fewgram.ngram.model import NgramModel
from fewgram.ngram.smoothers import Rule
from fewgram.ngram.smoothing import smooth
from fewgram.text.normalize import base_language, normalize_all
from fewgram.text.vocabulary import SPECIAL_WORDS, Vocabulary

COMMON_WORDS = 30_000

_GRAMMAR_SENTENCES = 10_000
"""A grammar's counts are smoothed as those expected in this many sentences."""
_GRAMMAR_DISCOUNT = 0.8
_SENTENCE_END_FREQUENCY = 0.1
_WORDFREQ_NAMES = {"hr": "sh", "bs": "sh", "no": "nb", "tl": "fil"}
_MODEL_NAME = re.compile(r"\.(fg|(arpa|lm)(\.(gz|bz2|xz))?)$", re.IGNORECASE)


def grammar_model(grammar: Grammar, order: int) -> NgramModel:
    return expected_model(expected_counts(grammar, order))


def expected_model(counts: Counts) -> NgramModel:
    """Kneser-Ney on expected counts (Zhang and Chiang 2014)."""
    return smooth(counts.scaled(_GRAMMAR_SENTENCES), rules=[Rule((_GRAMMAR_DISCOUNT,))] * counts.order)


def text_model(sentences: Iterable[str], order: int) -> NgramModel:
    return smooth(count_sentences(sentences, order))


def word_model(frequency: Mapping[str, float]) -> NgramModel:
    """Unigrams in the proportions of `frequency`, and an end of sentence."""
    frequency = {**frequency, "</s>": _SENTENCE_END_FREQUENCY}
    vocabulary, values = Vocabulary.from_words(frequency), np.array(list(frequency.values()))
    return NgramModel.from_ngrams(
        vocabulary, [(vocabulary.encode(frequency)[:, None], np.log(values / values.sum()))]
    )


def common_words(language: str | None, most: int) -> dict[str, float]:
    """The frequencies of a language's commonest words; none if `wordfreq` lacks the language."""
    if not (language and most):
        return {}
    import wordfreq

    code = _WORDFREQ_NAMES.get(base_language(language), base_language(language))
    # Asked for a language that it lacks, wordfreq may answer with English.
    if code not in wordfreq.available_languages("small"):
        return {}
    buckets = wordfreq.get_frequency_list(code, "small" if most <= COMMON_WORDS else "best")
    listed = [(word, 10 ** (-index / 100)) for index, words in enumerate(buckets) for word in words]
    listed = [(word, value) for word, value in listed[:most] if not re.search(r"[\d&%]", word)]
    spoken = normalize_all((word for word, _ in listed), language)
    return {word: value for (word, value), said in zip(listed, spoken, strict=True) if word == said}


def is_model_file(path: StrPath) -> bool:
    if _MODEL_NAME.search(str(path)):
        return True
    if str(path) == STANDARD_STREAM or not Path(path).is_file():
        return False
    with open_input(path) as stream:
        return bool(re.search(rb"\\data\\\s+ngram", stream.read(1 << 16)))


def model_from_file(path: StrPath, language: str | None, order: int, encoding: str | None) -> NgramModel:
    """An ARPA or `.fg` model, cut to `order`, with its words in spoken form."""
    loaded = load(path, encoding)
    if not hasattr(loaded, "to_ngram"):
        raise InputError(
            f"a {loaded.kind} model cannot be a background. Give text or n-grams", Place(str(path))
        )
    model: NgramModel = loaded.to_ngram()
    words = model.vocabulary.words
    spoken = [*SPECIAL_WORDS, *normalize_all(words[len(SPECIAL_WORDS) :], language)] if language else words
    if spoken == words and model.order <= order:
        return model
    # Spellings of one word pool their frequencies. Tokens that are not one spoken word are left out.
    is_kept = np.array([bool(word) and " " not in word for word in spoken])
    vocabulary = Vocabulary.from_words(word for word, kept in zip(spoken, is_kept, strict=True) if kept)
    renumber, trie = vocabulary.encode(spoken), model.trie
    frequency = frequencies(trie, np.exp(model.automaton.logprob, dtype=np.float64))
    tables = []
    for rows, level in zip(trie.ngrams(), trie.levels[1 : order + 1], strict=False):
        kept = is_kept[rows].all(axis=1)
        tables.append((renumber[rows[kept]], frequency[level][kept]))
    pooled = Counts.from_ngrams(vocabulary, tables)
    context = pooled.count[pooled.trie.parents(slice(0, len(pooled.trie.first_arc) - 1))]
    context[: len(vocabulary)] = 1
    probability = np.append(0, pooled.count[1:] / np.maximum(context, 1e-300)).clip(0, 1)
    listed = Counts(vocabulary, pooled.trie, probability).tables()
    return NgramModel.from_ngrams(vocabulary, [(rows, np.log(values)) for rows, values in listed])

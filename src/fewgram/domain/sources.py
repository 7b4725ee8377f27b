"""Each thing that a model is built from, as an n-gram model of its own."""

import logging
from collections.abc import Collection, Iterable

import numpy as np

from fewgram.errors import InputError, Place
from fewgram.files import StrPath
from fewgram.grammar.counting import expected_counts
from fewgram.grammar.rules import Grammar
from fewgram.models.loading import load
from fewgram.ngram.counts import Counts, count_sentences
from fewgram.ngram.model import NgramModel
from fewgram.ngram.pruning import frequencies
from fewgram.ngram.smoothers import Rule
from fewgram.ngram.smoothing import smooth
from fewgram.text.frequencies import word_frequencies
from fewgram.text.normalize import normalize_all
from fewgram.text.vocabulary import SPECIAL_WORDS, Vocabulary
from fewgram.text.wordlist import class_token

MAX_GRAMMAR_NGRAMS = 1_000_000
"""Of a grammar with more n-grams than this, the rarest are left to back-off."""

_GRAMMAR_SENTENCES = 10_000
"""A grammar's counts are smoothed as those expected in this many sentences."""
_GRAMMAR_DISCOUNT = 0.7
_SENTENCE_ENDS = 0.1
_LOOSE_LISTS = 0.02
"""How much of speech the lists make up that the grammar does not name."""

log = logging.getLogger(__name__)


def grammar_counts(grammar: Grammar, order: int) -> Counts:
    """The n-grams expected in a sentence, up to `order` or as far as they can be counted."""
    return expected_counts(grammar, order, MAX_GRAMMAR_NGRAMS)


def grammar_model(counts: Counts) -> NgramModel:
    """Kneser-Ney on expected counts (Zhang and Chiang 2014)."""
    return smooth(counts.scaled(_GRAMMAR_SENTENCES), rules=[Rule((_GRAMMAR_DISCOUNT,))] * counts.order)


def text_model(sentences: Iterable[str], order: int) -> NgramModel:
    return smooth(count_sentences(sentences, order))


def base_model(language: str | None, common_words: int, loose_lists: Collection[str] = ()) -> NgramModel:
    """Unigrams for what no other source has: a language's commonest words, with `<unk>` for the rest."""
    frequency = (
        dict(word_frequencies(language, common_words)) if language and common_words else {"<unk>": 1.0}
    )
    if language and common_words and len(frequency) == 1:
        log.warning(f"No common words are known for the language '{language}'. Check that the code is right.")
    frequency |= {class_token(name): _LOOSE_LISTS / len(loose_lists) for name in loose_lists}
    frequency["</s>"] = _SENTENCE_ENDS
    vocabulary, values = Vocabulary.from_words(frequency), np.array(list(frequency.values()))
    table = vocabulary.encode(frequency)[:, None], np.log(values / values.sum())
    return NgramModel.from_ngrams(vocabulary, [table])


def model_from_file(path: StrPath, language: str | None, order: int, encoding: str | None) -> NgramModel:
    """An ARPA or `.fg` model, cut to `order`, with its words in spoken form."""
    loaded = load(path, encoding)
    if loaded.characters or not hasattr(loaded, "to_ngram"):
        raise InputError("a background must be text or an n-gram model of words", Place(str(path)))
    model: NgramModel = loaded.to_ngram()
    words = model.vocabulary.words
    if language and model.language != language:
        # Markers such as <sil> and [noise] are not the words in their brackets.
        ordinary = (
            "" if word[0] + word[-1] in ("<>", "[]", "++") else word for word in words[len(SPECIAL_WORDS) :]
        )
        words = [*SPECIAL_WORDS, *normalize_all(ordinary, language)]
    return (
        model if words == model.vocabulary.words and model.order <= order else _respelled(model, words, order)
    )


def _respelled(model: NgramModel, words: list[str], order: int) -> NgramModel:
    """Spellings of one word pool their frequencies. A token that is not one spoken word is left out."""
    is_kept = np.array([len(word.split()) == 1 for word in words])
    vocabulary = Vocabulary.from_words(word for word, kept in zip(words, is_kept, strict=True) if kept)
    frequency = frequencies(model.trie, np.exp(model.automaton.logprob, dtype=np.float64))
    renumber, tables = vocabulary.encode(words), []
    for level, ngrams in zip(model.trie.levels[1 : order + 1], model.trie.ngrams(), strict=False):
        kept = is_kept[ngrams].all(axis=1)
        tables.append((renumber[ngrams[kept]], frequency[level][kept]))
    pooled = Counts.from_ngrams(vocabulary, tables)
    trie, probability = pooled.trie, pooled.count.copy()
    longer = slice(trie.levels[1].stop, len(trie))
    probability[longer] /= np.maximum(pooled.count[trie.parents(slice(1, len(trie.first_arc) - 1))], 1e-300)
    listed = Counts(vocabulary, trie, probability.clip(0, 1)).tables()
    return NgramModel.from_ngrams(vocabulary, [(ngrams, np.log(values)) for ngrams, values in listed])

import numpy as np
import pytest

from fewgram.ngram.counts import Counts, count_sentences
from fewgram.ngram.workspace import MEMORY
from fewgram.text.vocabulary import Vocabulary
from tests.ngram import oracles


@pytest.mark.parametrize("order", [1, 2, 3, 5, 9, 15])
@pytest.mark.parametrize("sentences", [1, 7, 300])
def test_counts_are_those_of_a_dictionary(sentences, order, monkeypatch):
    monkeypatch.setattr(MEMORY, "block_size", 200)
    text = oracles.corpus(sentences, seed=order)
    counts = count_sentences(text, order)
    assert oracles.spelled(counts.vocabulary, counts.tables()) == oracles.count(text, order)


def test_shuffled_and_repeated_tables_give_the_same_trie():
    counts, random = count_sentences(oracles.corpus(200), 4), np.random.default_rng(0)
    tables = []
    for ngrams, values in counts.tables():
        rows = random.permutation(2 * len(values)) // 2
        tables.append((ngrams[rows], values[rows] / 2))
    again = Counts.from_ngrams(counts.vocabulary, tables)
    for name in ("first_arc", "word", "link"):
        assert np.array_equal(getattr(again.trie, name), getattr(counts.trie, name))
    assert np.array_equal(again.count, counts.count)


def test_missing_prefixes_and_suffixes_are_added():
    vocabulary = Vocabulary.from_words("abcd")
    tables = [(np.empty((0, length), np.int32), np.empty(0)) for length in (1, 2, 3)]
    trie = Counts.from_ngrams(vocabulary, [*tables, (vocabulary.encode("abcd")[None], np.ones(1))]).trie
    spelled = ["".join(vocabulary.words[word] for word in row) for rows in trie.ngrams() for row in rows]
    assert spelled[len(vocabulary) :] == ["ab", "bc", "cd", "abc", "bcd", "abcd"]


def test_words_of_any_length_stay_apart():
    words = [stem[:length] + end for stem in ("x" * 40, "é" * 20) for length in range(21) for end in "ab\x01"]
    words += [f"long-common-prefix-{number}-and-suffix" for number in range(3000)]
    counts = count_sentences([" ".join(words), *words], 1)
    assert oracles.spelled(counts.vocabulary, counts.tables()) == oracles.count([" ".join(words), *words], 1)

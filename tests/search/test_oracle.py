"""The search against enumerating every path through small matrices."""

import math
from itertools import groupby, product

import numpy as np
import pytest

import fewgram
from fewgram.search.alphabet import Alphabet
from fewgram.search.beam import BeamSearch
from fewgram.search.language import Language
from fewgram.search.network import SearchSpace
from fewgram.search.settings import Settings
from fewgram.search.spelling import spell

LABEL_SETS = [["_", "a", "b", " "], ["_", "▁a", "▁b", "a", "b", "▁ab"]]
PLAIN = Settings(
    lm_weight=0.7, word_bonus=0.3, divides_out=False, word_offset=0, restarts=False, beam=500, label_share=1,
    most_hypotheses=4096,
)  # fmt: skip


def collapsed(path):
    return [label for label, _ in groupby(path) if label]


def best_by_text(scores, labels):
    """The best acoustic score of each text, relative to the best path."""
    gaps, best = scores - scores.max(axis=1, keepdims=True), {}
    for path in product(range(len(labels)), repeat=len(scores)):
        text = " ".join("".join(labels[label] for label in collapsed(path)).replace("▁", " ").split())
        best[text] = max(best.get(text, -math.inf), gaps[range(len(path)), path].sum())
    return best


def random_scores(seed, frames, labels):
    return np.random.default_rng(seed).normal(0, 2, (frames, labels)).astype(np.float32)


def search(alphabet, language, scores, readings=1):
    beam = BeamSearch(SearchSpace(alphabet, language, spell(alphabet, language), PLAIN, "en"), 0.02, readings)
    beam.feed(scores)
    return [(" ".join(word.word for word in one.words), one.score) for one in beam.finished(readings)]


@pytest.mark.parametrize("labels", LABEL_SETS)
@pytest.mark.parametrize("seed", range(3))
def test_nbest_without_a_model_is_the_best_texts(labels, seed):
    scores = random_scores(seed, 5, len(labels))
    expected = sorted(best_by_text(scores, labels).items(), key=lambda item: -item[1])[:4]
    found = fewgram.Decoder(labels, beam=100).nbest(scores, 4)
    assert [one.text for one in found] == [text for text, _ in expected]
    assert [one.score for one in found] == pytest.approx([score for _, score in expected], abs=1e-4)


@pytest.mark.parametrize("labels", LABEL_SETS)
@pytest.mark.parametrize("seed", range(4))
def test_strict_search_finds_the_grammars_best_sentence(model_of, labels, seed):
    model = model_of("public <s> = /3/ a <name> | /1/ <name> b;", name=["ab", "b a", "b"])
    chances = {"a ab": 3, "a b a": 3, "a b": 3, "ab b": 1, "b a b": 1, "b b": 1}
    scores = random_scores(seed, 7 if len(labels) == 4 else 5, len(labels))
    acoustic = best_by_text(scores, labels)
    totals = {
        text: acoustic[text] + 0.7 * math.log(chance / 12) + 0.3 * len(text.split())
        for text, chance in chances.items()
    }
    ((text, score),) = search(Alphabet(labels), Language.of_grammar(model.grammar), scores)
    assert (text, score) == (max(totals, key=totals.get), pytest.approx(max(totals.values()), abs=1e-4))


@pytest.mark.parametrize("seed", range(4))
def test_hmm_search_finds_the_best_words_under_an_ngram(seed):
    # "two" and "too" sound alike, "one" has a variant, and "ah" must last two frames.
    lexicon = {"one": [(1, 2), (1, 3)], "two": [(3, 2)], "too": [(3, 2)], "ah": [(2, 2)]}
    lm = fewgram.train(["one two", "two one too", "ah one", "one two ah", "too"], order=3)
    scores = random_scores(seed, 6, 4)
    gaps = scores - scores.max(axis=1, keepdims=True)

    def best_from(frame, words):
        """The best way to spend the remaining frames on `words`, with optional silence around them."""
        if frame == len(gaps):
            return -math.inf if words else 0.0
        options = [gaps[frame, 0] + best_from(frame + 1, words)]
        for first, second in lexicon[words[0]] if words else ():
            for middle in range(frame + 1, len(gaps)):
                for stop in range(middle + 1, len(gaps) + 1):
                    spent = gaps[frame:middle, first].sum() + gaps[middle:stop, second].sum()
                    options.append(spent + best_from(stop, words[1:]))
        return max(options)

    totals = {
        " ".join(words): best_from(0, words) + 0.7 * lm.score(" ".join(words)) + 0.3 * len(words)
        for length in range(4)
        for words in product(lexicon, repeat=length)
    }
    alphabet = Alphabet(list("0123"), 0, lambda word: lexicon.get(word, []))
    ((text, score),) = search(alphabet, Language.of_model(lm), scores)
    assert (text, score) == (max(totals, key=totals.get), pytest.approx(max(totals.values()), abs=1e-4))

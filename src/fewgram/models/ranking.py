"""Scores of sentences and of their words, for any model."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from fewgram.ngram.model import NgramModel
from fewgram.scoring import LanguageModel, TokenScores
from fewgram.text.corpus import Text, sentence_batches, sentences_of


class WordScore(NamedTuple):
    word: str
    logprob: float
    known: bool
    order: int | None
    """The length of the n-gram that gave the score, in an n-gram model."""


class SentenceScore(NamedTuple):
    sentence: str
    logprob: float
    naturalness: float
    """The log probability per token, so that long and short sentences can be compared."""
    words: list[WordScore]


def score_sentences(
    model: LanguageModel[Any],
    text: Text,
    *,
    words: bool = False,
    encoding: str | None = None,
    threads: int = 1,
) -> Iterator[SentenceScore]:
    """The sentences of `text` in order, as one conversation. `words` asks for their words' scores too."""
    for batch, scores in model.score_text(text, encoding=encoding, threads=threads):
        yield from _sentence_scores(model, batch, scores, words)


def rank(
    model: LanguageModel[Any],
    text: Text,
    *,
    words: bool = False,
    encoding: str | None = None,
    threads: int = 1,
) -> list[SentenceScore]:
    """The sentences of `text`, each scored by itself, the most natural first."""
    results: list[SentenceScore] = []
    for batch in sentence_batches(sentences_of(text, encoding)):
        results += _sentence_scores(model, batch, model.token_scores(batch, threads=threads), words)
    return sorted(results, key=lambda result: -result.naturalness)


def _sentence_scores(
    model: LanguageModel[Any], sentences: list[str], scores: TokenScores, with_words: bool
) -> Iterator[SentenceScore]:
    logprob, known, offsets = scores
    totals = np.add.reduceat(logprob, offsets[:-1])
    # `<unk>` stands for many words, taken to be as many as the known ones, and a sentence has only one.
    penalty = math.log(len(model.vocabulary)) * np.add.reduceat(~known, offsets[:-1])
    naturalness = (totals - penalty) / np.diff(offsets)
    words: Iterable[list[WordScore]] = ([] for _ in sentences)
    if with_words:
        orders = (
            model.matched_orders(sentences).tolist() if isinstance(model, NgramModel) else [None] * len(known)
        )
        rows = zip(logprob.tolist(), known.tolist(), orders, strict=True)
        words = (
            [WordScore(word, *next(rows)) for word in (*model.tokenize(each), "</s>")] for each in sentences
        )
    return map(SentenceScore, sentences, totals.tolist(), naturalness.tolist(), words)

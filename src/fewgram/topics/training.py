"""From documents to a topic model."""

import logging
import os
from collections.abc import Iterable

import numpy as np

from fewgram.errors import InputError
from fewgram.files import StrPath
from fewgram.text.corpus import Text, sentences_of
from fewgram.text.vocabulary import END
from fewgram.topics.documents import Documents
from fewgram.topics.hmmlda import TOPICAL, best_start, count_transitions
from fewgram.topics.lda import LdaSampler
from fewgram.topics.model import TopicModel

logger = logging.getLogger(__name__)

MAX_SOURCES = 1000
MAX_CELLS = 200_000_000
"""Of a table of words or documents by topics and classes."""


def train_topics(
    documents: StrPath | Iterable[Text],
    *,
    topics: int = 20,
    classes: int = 20,
    sweeps: int = 500,
    seed: int = 0,
    language: str | None = None,
    encoding: str | None = None,
) -> TopicModel:
    """HMM-LDA, or plain LDA if there are no `classes`.

    Each document is a file or a list of sentences. If there is just one, its sentences are the documents.
    """
    if not (0 < topics <= MAX_SOURCES and 0 <= classes <= MAX_SOURCES and sweeps > 0):
        raise InputError(
            f"there can be 1 to {MAX_SOURCES:,} topics and as many classes, and a sweep is needed"
        )
    listed = [documents] if isinstance(documents, str | os.PathLike) else documents
    texts: list[Iterable[str]] = [sentences_of(document, encoding) for document in listed]
    if len(texts) == 1:
        logger.info("There is one document, so each of its lines is taken as one.")
        texts = [[sentence] for sentence in texts[0]]
    corpus = Documents.from_sentences(texts, language)
    rows = max(len(corpus.vocabulary), len(corpus.offsets))
    if rows * (topics + classes) > MAX_CELLS:
        raise InputError(
            f"this many words or documents allow at most {MAX_CELLS // rows} topics and classes in all"
        )
    random = np.random.default_rng(seed)
    if classes:
        hmm_lda = best_start(corpus, topics, classes, sweeps // 5, random)
        counts, transitions = hmm_lda.run(sweeps)
        return TopicModel(corpus.vocabulary, counts, transitions, hmm_lda.prior, language)
    lda = LdaSampler(corpus, topics, random)
    lda.run(sweeps)
    transitions = count_transitions(np.where(corpus.words == END, 1, TOPICAL), 1).astype(np.float64)
    return TopicModel(corpus.vocabulary, lda.word_topics.astype(np.float32), transitions, lda.prior, language)

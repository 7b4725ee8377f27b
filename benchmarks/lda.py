"""LDA sampling on one thread beside tomotopy, with the same priors, sweeps and likelihood formula."""

import argparse
import time
from collections import Counter
from itertools import chain, islice

import numpy as np
import tomotopy

from benchmarks.common import print_table
from fewgram.text.corpus import read_sentences
from fewgram.text.normalize import tokenize
from fewgram.topics.documents import Documents, pair_counts
from fewgram.topics.lda import LdaSampler
from fewgram.topics.priors import FIRST_TOPIC_PRIOR, SWEEPS_BETWEEN_REFITS, WORD_PRIOR, log_evidence


def likelihood(documents, assignments, prior):
    """log P(words, topics) a token."""
    by_document = pair_counts(documents.owners(), assignments, (len(documents.offsets) - 1, len(prior)))
    by_word = pair_counts(documents.words, assignments, (len(documents.vocabulary), len(prior)))
    return (log_evidence(by_document, prior) + log_evidence(by_word.T, WORD_PRIOR)) / len(assignments)


def ours(documents, topics, sweeps):
    started = time.process_time()
    sampler = LdaSampler(documents, topics, np.random.default_rng(0))
    sampler.run(sweeps)
    return time.process_time() - started, sampler.assignments, sampler.prior


def theirs(texts, topics, sweeps):
    model = tomotopy.LDAModel(k=topics, alpha=FIRST_TOPIC_PRIOR, eta=WORD_PRIOR, seed=0)
    model.optim_interval = SWEEPS_BETWEEN_REFITS
    for words in texts:
        model.add_doc(words)
    started = time.process_time()
    model.train(sweeps, workers=1)
    seconds = time.process_time() - started
    return seconds, np.concatenate([document.topics for document in model.docs]).astype(np.int64), model.alpha


def rows(words, options):
    for stop_words in options.stop_words:
        common = {word for word, _ in Counter(words).most_common(stop_words)}
        pieces = (words[first : first + options.length] for first in range(0, len(words), options.length))
        texts = [kept for piece in pieces if (kept := [word for word in piece if word not in common])]
        documents = Documents.from_sentences([[" ".join(text)] for text in texts], None).without_ends()
        ours(documents, 2, 1)
        for topics in options.topics:
            runs = [ours(documents, topics, options.sweeps), theirs(texts, topics, options.sweeps)]
            speeds = [len(documents.words) * options.sweeps / seconds / 1e6 for seconds, _, _ in runs]
            fits = [f"{likelihood(documents, *run[1:]):.3f}" for run in runs]
            shown = [f"{speed:.1f}" for speed in speeds]
            yield [
                f"{len(documents.words):,}",
                stop_words,
                topics,
                *shown,
                f"{speeds[0] / speeds[1]:.2f}x",
                *fits,
            ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", help="running prose, which is cut into documents")
    parser.add_argument("--words", type=int, default=300_000)
    parser.add_argument("--length", type=int, default=300, help="words in a document")
    parser.add_argument("--stop-words", type=int, nargs="+", default=[0, 100], help="how many to leave out")
    parser.add_argument("--topics", type=int, nargs="+", default=[20, 100])
    parser.add_argument("--sweeps", type=int, default=200)
    options = parser.parse_args()
    words = chain.from_iterable(tokenize(line, "en") for line in read_sentences(options.text))
    print(f"tomotopy {tomotopy.__version__}, {tomotopy.isa}. Speeds are millions of tokens a CPU second.")
    header = [
        "Tokens",
        "Stop words",
        "Topics",
        "fewgram",
        "tomotopy",
        "Ratio",
        "Our likelihood",
        "tomotopy's",
    ]
    print_table(header, rows(list(islice(words, options.words)), options))


if __name__ == "__main__":
    main()

"""Perplexity of whole consultations of day 3, with and without adaptation, from days 1 and 2.

Then the likelihood that LDA reaches on all the consultations, beside tomotopy's.
"""

import numpy as np
import tomotopy

import fewgram
from benchmarks.common import arguments, print_table
from fewgram.models.mixture import Mixture
from fewgram.text.corpus import sentences_of
from fewgram.topics.adaptation import AdaptedModel
from fewgram.topics.documents import Documents, pair_counts
from fewgram.topics.lda import LdaSampler
from fewgram.topics.priors import FIRST_TOPIC_PRIOR, WORD_PRIOR, log_evidence
from fewgram.topics.training import train_topics


def perplexity(score, consultations):
    """Over the words that the models know, which are the same for all."""
    scores = [score(consultation) for consultation in consultations]
    return np.exp(-np.concatenate([each.logprob[each.known] for each in scores]).mean())


def likelihoods(texts, topics, seed, sweeps=200):
    """log P(words, topics) a token, by one formula from each tool's last sample."""
    documents = Documents.from_sentences([[text] for text in texts], None).without_ends()
    ours = LdaSampler(documents, topics, np.random.default_rng(seed))
    ours.run(sweeps)
    theirs = tomotopy.LDAModel(k=topics, alpha=FIRST_TOPIC_PRIOR, eta=WORD_PRIOR, seed=seed)
    for text in texts:
        theirs.add_doc(text.split())
    theirs.train(sweeps, workers=1)

    def likelihood(assignments, prior):
        by_document = pair_counts(documents.owners(), assignments, (len(texts), topics))
        by_word = pair_counts(documents.words, assignments, (len(documents.vocabulary), topics))
        return (log_evidence(by_document, prior) + log_evidence(by_word.T, WORD_PRIOR)) / len(assignments)

    their_topics = np.concatenate([document.topics for document in theirs.docs]).astype(np.int64)
    return likelihood(ours.assignments, ours.prior), likelihood(their_topics, theirs.alpha)


def likelihood_row(texts, topics):
    runs = np.array([likelihoods(texts, topics, seed) for seed in range(5)])
    return [topics, *(f"{each.mean():.3f} ± {each.std(ddof=1):.3f}" for each in runs.T)]


def main():
    folder = arguments(__doc__).parse_args().data / "clinic/consultations"
    training = sorted(folder.glob("day[12]*.txt"))
    test = [list(sentences_of(path)) for path in sorted(folder.glob("day3*.txt"))]
    static = fewgram.train(training, order=4, smoothing="modified-kneser-ney")
    baseline = perplexity(static.token_scores, test)
    print(f"The static 4-gram has a perplexity of {baseline:.1f}.")
    hmm_lda = train_topics(training)
    adapted = AdaptedModel(static, hmm_lda)
    scorers = {
        "adapted with HMM-LDA": adapted.conversation_scores,
        "the same, forgetting after each sentence": adapted.token_scores,
        "adapted, with the classes but one topic": AdaptedModel(
            static, train_topics(training, topics=1)
        ).conversation_scores,
        "adapted with plain LDA": AdaptedModel(static, train_topics(training, classes=0)).conversation_scores,
        "only mixed with HMM-LDA, at 0.15": Mixture([static, hmm_lda], [0.85, 0.15]).conversation_scores,
    }
    measured = {name: perplexity(score, test) for name, score in scorers.items()}
    rows = [[name, f"{value:.1f}", f"{1 - value / baseline:.1%}"] for name, value in measured.items()]
    print_table(["Model", "Perplexity", "Below the static 4-gram"], rows)
    texts = [" ".join(sentences_of(path)) for path in sorted(folder.glob("*.txt"))]
    print_table(["Topics", "fewgram", "tomotopy"], (likelihood_row(texts, topics) for topics in (20, 100)))


if __name__ == "__main__":
    main()

"""The Dirichlet priors of both topic models."""

import numpy as np
from scipy.special import digamma, gammaln

from fewgram.arrays import Doubles, Ints

WORD_PRIOR = 0.01
TRANSITION_PRIOR = 0.1
FIRST_TOPIC_PRIOR = 0.1
SWEEPS_BETWEEN_REFITS = 10


def log_evidence(counts: Ints, prior: Doubles | float) -> float:
    """The log probability of the draws behind rows of counts, each row from a Dirichlet distribution."""
    priors = np.broadcast_to(np.asarray(prior, float), counts.shape[1])
    rows, columns = np.nonzero(counts)
    cells = gammaln(counts[rows, columns] + priors[columns]) - gammaln(priors[columns])
    return float(cells.sum() + (gammaln(priors.sum()) - gammaln(counts.sum(1) + priors.sum())).sum())


def refit_topic_prior(prior: Doubles, document_topics: Ints) -> Doubles:
    """Steps of Minka's fixed point towards the prior that makes these topic counts likeliest."""
    # Documents with the same count add the same term, so each count is worked out once.
    tallies = [np.bincount(counts) for counts in document_topics.T]
    counts = np.concatenate([np.flatnonzero(tally) for tally in tallies])
    times = np.concatenate([tally[tally > 0] for tally in tallies])
    topics = np.repeat(np.arange(len(prior)), [np.count_nonzero(tally) for tally in tallies])
    lengths, documents = np.unique(document_topics.sum(1), return_counts=True)
    if not lengths.any():
        return prior
    for _ in range(5):
        gain = np.bincount(topics, times * (digamma(counts + prior[topics]) - digamma(prior)[topics]))
        loss = documents @ (digamma(lengths + prior.sum()) - digamma(prior.sum()))
        prior = np.maximum(prior * gain / loss, 1e-5)
    return prior

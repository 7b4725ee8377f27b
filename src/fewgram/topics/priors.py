"""The Dirichlet priors of both topic models."""

import numpy as np
from scipy.special import gammaln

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
    documents, topics = np.nonzero(document_topics)
    if not len(documents):
        return prior
    counts = document_topics[documents, topics]
    lengths = document_topics.sum(1)
    # digamma(n + a) - digamma(a) is the sum of 1 / (a + i) for i below n, so only tallies are needed.
    longest = int(counts.max())
    tallies = np.bincount(topics * longest + counts - 1, minlength=len(prior) * longest).reshape(-1, longest)
    above = tallies[:, ::-1].cumsum(1)[:, ::-1]
    longer = np.bincount(lengths)[:0:-1].cumsum()[::-1]
    for _ in range(5):
        gain = (above / (prior[:, None] + np.arange(longest))).sum(1)
        prior = np.maximum(prior * gain / (longer / (prior.sum() + np.arange(len(longer)))).sum(), 1e-5)
    return prior

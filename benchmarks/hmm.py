"""How far forward, Viterbi and one EM step are from hmmlearn's results."""

import copy
import logging
from itertools import product
from typing import NamedTuple

import numpy as np
from hmmlearn.hmm import GMMHMM, CategoricalHMM, GaussianHMM

from benchmarks.common import print_table
from fewgram import hmm

FEATURES, COMPONENTS, SYMBOLS = 13, 4, 32
FRAMES = {5: 20_000, 50: 1_500, 500: 150}


class Case(NamedTuple):
    ours: hmm.Hmm
    peer: object
    observations: np.ndarray


def make_case(kind, shape, states, frames=None):
    """The same random model for both, with every prior of hmmlearn's off, and frames sampled from it."""
    random, frames = np.random.default_rng(states), frames or FRAMES[states]
    transitions = random.uniform(0.2, 1, (states, states))
    if shape == "bakis":
        # Closed into a ring, so that a long sequence does not sit in the last state.
        transitions *= (np.arange(states) - np.arange(states)[:, None]) % states < 3
    transitions /= transitions.sum(axis=1, keepdims=True)
    start = random.dirichlet(np.ones(states))
    options = {"n_components": states, "n_iter": 1, "init_params": ""}
    size = (states, COMPONENTS, FEATURES) if kind == "mixtures" else (states, FEATURES)
    means, variances = random.normal(0, 0.5, size), random.uniform(0.5, 2, size)
    if kind == "discrete":
        peer = CategoricalHMM(n_features=SYMBOLS, **options)
        peer.emissionprob_ = random.dirichlet(np.ones(SYMBOLS), states)
        emissions = hmm.Discrete(peer.emissionprob_)
    elif kind == "gaussian":
        peer = GaussianHMM(covars_prior=0, **options)
        peer.n_features, peer.means_, peer.covars_ = FEATURES, means, variances
        emissions = hmm.GaussianMixtures(means, variances, floor=1e-12)
    else:
        peer = GMMHMM(n_mix=COMPONENTS, **options)
        peer.means_, peer.covars_, peer.weights_ = (
            means,
            variances,
            random.dirichlet([5] * COMPONENTS, states),
        )
        # Its fit runs k-means even when it initialises nothing, which is no part of an EM step.
        peer._init = lambda *_: peer._init_covar_priors() or peer._fix_priors_shape()
        peer.n_features = FEATURES
        emissions = hmm.GaussianMixtures(means, variances, peer.weights_, floor=1e-12)
    peer.startprob_, peer.transmat_ = start, transitions
    ours = hmm.Hmm(hmm.MarkovChain(start, transitions), emissions)
    return Case(ours, peer, ours.sample(frames, random)[0].reshape(frames, -1))


def disagreement(case):
    """The largest difference in log probabilities, the best path, posteriors and new parameters."""
    ours, peer, observations = case
    path, (logprob, states) = ours.viterbi(observations), peer.decode(observations)
    new, fitted = hmm.baum_welch(ours, [observations], iterations=1).model, copy.copy(peer).fit(observations)
    # hmmlearn's ratios are noise, or clamped, for a state with next to no frames.
    used = ours.posteriors(observations).sum(axis=0) > 1e-3
    scores = ours.emissions.scores(observations)
    pairs = [
        (ours.forward(observations), peer.score(observations)),
        (path.logprob, logprob),
        # Equally good paths may differ, so the peer's is scored.
        (path.logprob, ours.chain.logprob(states) + scores[np.arange(len(states)), states].sum()),
        (ours.posteriors(observations), peer.predict_proba(observations)),
        (np.exp(new.chain.log_start), fitted.startprob_),
        (new.chain.transitions.toarray()[used], fitted.transmat_[used]),
    ]
    if isinstance(peer, CategoricalHMM):
        pairs.append((new.emissions.probabilities[used], fitted.emissionprob_[used]))
    else:
        means, variances = (
            a.reshape(fitted.means_.shape) for a in (new.emissions.means, new.emissions.variances)
        )
        if isinstance(peer, GMMHMM):
            # It measures a mixture's variances around the old means.
            variances = variances + (means - peer.means_) ** 2
            pairs.append((new.emissions.weights.reshape(-1, COMPONENTS)[used], fitted.weights_[used]))
        theirs = fitted.covars_ if isinstance(peer, GMMHMM) else fitted.covars_.diagonal(axis1=1, axis2=2)
        pairs += [(means[used], fitted.means_[used]), (variances[used], theirs[used])]
    return np.max([np.abs(np.subtract(*pair)).max() for pair in pairs])


def main():
    logging.disable(logging.WARNING)
    cases = product(FRAMES, ("discrete", "gaussian", "mixtures"), ("ergodic", "bakis"))
    rows = (
        (states, kind, shape, f"{disagreement(make_case(kind, shape, states)):.0e}")
        for states, kind, shape in cases
    )
    print_table(["States", "Emissions", "Transitions", "Difference"], rows)


if __name__ == "__main__":
    main()

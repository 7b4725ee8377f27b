"""The usual shapes of chain, and word models joined into connected speech."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from fewgram.arrays import Ints
from fewgram.errors import InputError
from fewgram.hmm.chain import MarkovChain
from fewgram.hmm.kernels import GLUE
from fewgram.hmm.probabilities import check_distributions, log
from fewgram.hmm.recursions import Path

Topology = Literal["linear", "bakis", "left-to-right", "ergodic"]


def topology(shape: Topology, states: int, *, end: bool = False) -> MarkovChain:
    """A chain in which each state's arcs are equally likely.

    A state may stay or step on (linear), also skip one (bakis), go to any later state
    (left-to-right), or to any state (ergodic). With `end`, as a word model needs it, a sequence
    ends from the last state, or from any state of an ergodic chain.
    """
    if shape not in get_args(Topology) or states < 1:
        raise InputError(f"a topology is one of {', '.join(get_args(Topology))}, with at least one state")
    ergodic = shape == "ergodic"
    moves = np.arange(1 - states if ergodic else 0, {"linear": 2, "bakis": 3}.get(shape, states))
    reached = np.arange(states)[:, None] + moves
    allowed = (reached >= 0) & (reached < states)
    sources = allowed.nonzero()[0]
    starts = ergodic | (np.arange(states) == 0)
    ends = starts[::-1] & end
    share = 1 / (allowed.sum(axis=1) + ends)
    log_end = log(ends * share) if end else None
    return MarkovChain.from_arcs(
        log(starts / starts.sum()), sources, reached[allowed], log(share[sources]), log_end
    )


class Connected(NamedTuple):
    """A loop over words. Its scores are those of the word models, side by side."""

    chain: MarkovChain
    names: list[str]
    word_of_state: Ints
    begins_word: Ints
    """The arcs that enter a word."""

    def words(self, path: Path) -> list[str]:
        beginnings = (path.arcs < 0) | np.isin(path.arcs, self.begins_word)
        return [self.names[word] for word in self.word_of_state[path.states[beginnings]]]


def connect(
    words: Mapping[str, MarkovChain], priors: ArrayLike | None = None, *, glue: bool = True
) -> Connected:
    """Let any word follow any other, with its prior probability. The frames may stop after any word.

    Through a glue state, which comes last, that takes two arcs for each word; directly, one for
    each pair of words. Every path has the same probability either way.
    """
    for name, word in words.items():
        if not word.has_end or word.glue:
            raise InputError(f"the model of '{name}' must have end probabilities, and no glue states")
    chains = list(words.values())
    shares = check_distributions(
        np.ones(len(chains)) / len(chains) if priors is None else priors, "the priors"
    )
    if shares.shape != (len(chains),):
        raise InputError("each word needs one prior")
    offsets = np.cumsum([0, *map(len, chains)])
    word_of_state = np.repeat(np.arange(len(chains), dtype=np.int32), np.diff(offsets))
    enter = np.concatenate([word.log_start for word in chains]) + log(shares)[word_of_state]
    leave = np.concatenate([word.log_end for word in chains])
    entries, exits = np.flatnonzero(enter > -np.inf), np.flatnonzero(leave > -np.inf)
    groups = [
        (word.sources + offset, word.targets + offset, word.logprobs)
        for word, offset in zip(chains, offsets, strict=False)
    ]
    glue_states = [len(enter)] if glue else []
    if glue:
        groups.append((exits, np.full_like(exits, len(enter)), leave[exits]))
        groups.append((np.full_like(entries, len(enter)), entries, enter[entries]))
        enter, leave = np.append(enter, -np.inf), np.append(leave, -np.inf)
        word_of_state = np.append(word_of_state, np.int32(GLUE))
    else:
        last, first = np.repeat(exits, len(entries)), np.tile(entries, len(exits))
        groups.append((last, first, leave[last] + enter[first]))
    sources, targets, logprobs = map(np.concatenate, zip(*groups, strict=True))
    begins_word = np.flatnonzero(np.lexsort((sources, targets)) >= len(sources) - len(groups[-1][0]))
    chain = MarkovChain.from_arcs(enter, sources, targets, logprobs, leave, glue_states)
    return Connected(chain, list(words), word_of_state, begins_word.astype(np.int32))

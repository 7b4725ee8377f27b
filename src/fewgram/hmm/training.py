"""Baum-Welch and Viterbi training."""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fewgram.arrays import Doubles
from fewgram.errors import InputError
from fewgram.hmm.emissions import GenerativeEmissions, Observations, path_statistics
from fewgram.hmm.kernels import GLUE
from fewgram.hmm.model import Hmm
from fewgram.hmm.recursions import expectation
from fewgram.progress import track
from fewgram.threads import one_blas_thread

Kind = TypeVar("Kind", bound=GenerativeEmissions)

_logger = logging.getLogger(__name__)
_UNUSED = 1e-10


class Training(NamedTuple, Generic[Kind]):
    model: Hmm[Kind]
    logprobs: list[float]
    """Of the usable sequences, before each iteration."""
    converged: bool
    """False if the iterations ran out first."""


class _Sums(NamedTuple):
    logprobs: list[float]
    counts: Doubles
    statistics: Doubles


def baum_welch(
    model: Hmm[Kind], sequences: Iterable[ArrayLike], *, iterations: int = 50, tolerance: float = 1e-4
) -> Training[Kind]:
    """Train on all paths, until an iteration gains less than `tolerance` in log probability a frame."""
    return _train(model, sequences, iterations, tolerance, _over_all_paths)


def viterbi_training(
    model: Hmm[Kind], sequences: Iterable[ArrayLike], *, iterations: int = 50, tolerance: float = 1e-4
) -> Training[Kind]:
    """Like `baum_welch`, on each sequence's best path alone."""
    return _train(model, sequences, iterations, tolerance, _over_best_paths)


def _over_all_paths(model: Hmm[Kind], sequences: Sequence[Observations]) -> _Sums:
    logprobs, counts, statistics = [], np.zeros(1), np.zeros(1)
    for sequence in sequences:
        expected = expectation(model.chain, model.emissions.scores(sequence))
        posteriors = (
            expected.posteriors[:, model.chain.columns != GLUE] if model.chain.glue else expected.posteriors
        )
        logprobs.append(expected.logprob)
        counts = counts + expected.counts
        statistics = statistics + model.emissions.statistics(sequence, posteriors)
    return _Sums(logprobs, counts, statistics)


def _over_best_paths(model: Hmm[Kind], sequences: Sequence[Observations]) -> _Sums:
    logprobs, counts, frames, states = [], np.zeros(1), [], []
    for sequence in sequences:
        path = model.viterbi(sequence)
        logprobs.append(path.logprob)
        counts = counts + path.counts
        frames.append(sequence[: len(path.states)])
        states.append(model.chain.columns[path.states])
    return _Sums(
        logprobs, counts, path_statistics(model.emissions, np.concatenate(frames), np.concatenate(states))
    )


@one_blas_thread()
def _train(
    model: Hmm[Kind],
    sequences: Iterable[ArrayLike],
    iterations: int,
    tolerance: float,
    gather: Callable[[Hmm[Kind], Sequence[Observations]], _Sums],
) -> Training[Kind]:
    if isinstance(sequences, np.ndarray) and sequences.shape[1:] in ((), (1,)):
        raise InputError("training takes a list of sequences. For one sequence, write [observations]")
    usable = dict(enumerate(map(np.asarray, sequences)))
    _leave_out(usable, [number for number, sequence in usable.items() if not len(sequence)])
    history, unused = list[float](), set[int]()
    for _ in track(range(iterations), "Training"):
        sums = gather(model, list(usable.values()))
        _leave_out(
            usable, [n for n, logprob in zip(usable, sums.logprobs, strict=True) if logprob == -np.inf]
        )
        history.append(sum(logprob for logprob in sums.logprobs if logprob > -np.inf))
        arcs, states = len(model.chain.targets), len(model.chain)
        visits = np.bincount(model.chain.targets, sums.counts[:arcs], states) + sums.counts[arcs:-states]
        if newly_unused := set(np.flatnonzero(visits < _UNUSED).tolist()) - unused:
            _logger.warning(f"No sequence uses these states: {sorted(newly_unused)}")
            unused |= newly_unused
        model = Hmm(model.chain.reestimated(sums.counts), model.emissions.reestimated(sums.statistics))
        if len(history) > 1 and abs(history[-1] - history[-2]) < tolerance * sum(map(len, usable.values())):
            return Training(model, history, converged=True)
    return Training(model, history, converged=False)


def _leave_out(usable: dict[int, Observations], impossible: list[int]) -> None:
    for number in impossible:
        _logger.warning(
            f"Sequence {number} is left out: no path explains its {len(usable.pop(number))} frames"
        )
    if not usable:
        raise InputError("there is no sequence that the model can explain")

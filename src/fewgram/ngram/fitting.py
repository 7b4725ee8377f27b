"""Fitting a smoother's parameters on held-out text, by cross-validation, or by leaving one out."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from fewgram import progress
from fewgram.arrays import Doubles, Ints
from fewgram.errors import InputError
from fewgram.ngram.counting import count_tokens
from fewgram.ngram.counts import Counts
from fewgram.ngram.heldout import HeldOut
from fewgram.ngram.sharding import sentence_start
from fewgram.ngram.smoothers import COUNTS_OF_COUNTS, SMOOTHERS, Smoother
from fewgram.ngram.tilting import FEATURES
from fewgram.ngram.workspace import MEMORY, Workspace
from fewgram.text.vocabulary import END, Vocabulary
from fewgram.threads import one_blas_thread

METHODS = ("cross-validation", "leave-one-out")
TRAINING_TOKENS = 2_000_000
"""A longer text is sampled. The shifts carry over, as they are relative to what its own counts give."""

_HELD_OUT_TOKENS = 80_000
_FOLDS = 10
# Neighbouring sentences share rare words, so they are held out together, as new text would be.
_STRETCHES = 200
_ROUNDS = 20
_LONGEST_SENTENCE = 1000


def check_method(name: str, method: str | None, has_dev: bool) -> None:
    if method is not None and method not in METHODS:
        raise InputError(f"parameters are fitted by {' or '.join(METHODS)}, or on --dev, not by '{method}'")
    if method and has_dev:
        raise InputError("give either --fit or --dev")
    if (method or has_dev) and SMOOTHERS[name].parameter is None:
        raise InputError(f"{name} smoothing has no parameter to fit")
    if method == "leave-one-out" and SMOOTHERS[name].parameter == "tilt":
        raise InputError(f"{name} smoothing is fitted by cross-validation or on --dev")


def sample(tokens: Ints, size: int, space: Workspace = MEMORY) -> Ints:
    """About `size` tokens, as stretches of whole sentences from all over the text."""
    if len(tokens) <= size:
        return tokens

    def stretch(start: int) -> Ints:
        return _stretch(tokens, start, _boundary(tokens, start + max(size // _STRETCHES, 1)))

    return np.concatenate(list(space.map(stretch, _boundaries(tokens, space)[:-1])))


def _boundary(tokens: Ints, position: int) -> int:
    """The next sentence's start, or `position` itself in a text that is not divided into sentences."""
    limit = position + _LONGEST_SENTENCE
    start = sentence_start(tokens[:limit], position)
    return start if start < limit else position


def _boundaries(tokens: Ints, space: Workspace = MEMORY) -> list[int]:
    positions = [len(tokens) * part // _STRETCHES for part in range(_STRETCHES + 1)]
    return sorted({*space.map(partial(_boundary, tokens), positions)})


def _stretch(tokens: Ints, start: int, stop: int) -> Ints:
    """It ends as a sentence does, even if it was cut out of one."""
    return np.append(tokens[start : stop - 1], np.int32(END))


def _folds(tokens: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Training and held-out tokens, until enough have been held out."""
    stretches = [_stretch(tokens, start, stop) for start, stop in pairwise(_boundaries(tokens))]
    held_out = 0
    for fold in range(min(_FOLDS, len(stretches)) if len(stretches) > 1 else 0):
        training = np.concatenate([part for index, part in enumerate(stretches) if index % _FOLDS != fold])
        testing = sample(np.concatenate(stretches[fold::_FOLDS]), _HELD_OUT_TOKENS)
        yield training, testing
        if (held_out := held_out + len(testing)) >= 0.9 * _HELD_OUT_TOKENS:
            return


def fit(
    tokens: Ints, vocabulary: Vocabulary, order: int, smoother: Smoother, method: str | None, dev: Ints | None
) -> Doubles:
    """The `shifts` for `smooth` under which the held-out tokens are likeliest."""
    leave_out = method == "leave-one-out"
    if dev is not None or leave_out:
        splits = iter([(tokens, sample(tokens if dev is None else dev, _HELD_OUT_TOKENS))])
    else:
        splits = _folds(tokens)
    with progress.task("Fitting the smoothing"), one_blas_thread():
        folds = [
            HeldOut(
                Counts(vocabulary, *count_tokens(training, len(vocabulary), order)),
                testing,
                smoother,
                leave_out=leave_out,
            )
            for training, testing in splits
        ]
        # The penalty keeps parameters near the usual estimate where there is little text to move them.
        size, penalty = {"tilt": (2 * FEATURES, 30.0), "discounts": (COUNTS_OF_COUNTS, 1.0)}.get(
            smoother.parameter or "", (1, 0.1)
        )
        return _maximize(folds, np.zeros((order, size)), penalty)


def _maximize(folds: list[HeldOut], shifts: Doubles, penalty: float) -> Doubles:
    """Newton's method, with the outer product of the tokens' slopes for the curvature."""

    def objective(at: Doubles) -> float:
        return float(sum(fold.logprobs(at).sum() for fold in folds) - penalty / 2 * np.sum(at**2))

    value, tolerance = objective(shifts), 2e-5 * sum(fold.size for fold in folds)
    for _ in range(_ROUNDS):
        gradient, curvature = -penalty * shifts.ravel(), penalty * np.eye(shifts.size)
        for fold in folds:
            slopes = fold.slopes(shifts).reshape(shifts.size, -1)
            gradient += slopes.sum(axis=1)
            curvature += slopes @ slopes.T
        step = np.linalg.solve(curvature, gradient)
        gain = 0.0
        for share in 0.5 ** np.arange(6):
            moved = shifts + share * step.reshape(shifts.shape)
            if (gain := objective(moved) - value) >= 0.3 * share * (gradient @ step):
                shifts, value = moved, value + gain
                break
        else:
            break
        if gain <= tolerance:
            break
    return shifts

"""Where to pass from one window's scores to the next's, or to cut them, without harming a word."""

import numpy as np

from fewgram.arrays import Floats, Longs
from fewgram.results import Seconds

# Two windows put the same label at times that differ by up to this much.
_DRIFT: Seconds = 0.4
_NEIGHBOURS = (-2, -1, 1, 2)


def find_seam(earlier: Floats, later: Floats, blank: int, frame_seconds: Seconds) -> tuple[int, int]:
    """The frame at which to leave `earlier`, and that at which to enter `later`; both cover the same time.

    Cutting both at one time would lose or double a label that drifts across it. So each is cut just
    before the same label, one on whose neighbours they agree too.
    """
    (starts, labels), (later_starts, later_labels) = _labels(earlier, blank), _labels(later, blank)
    same = labels[:, None] == later_labels
    drift = np.abs(starts[:, None] - later_starts) * frame_seconds / _DRIFT
    if not (same & (drift <= 1)).any():
        gap = _gap(np.minimum(_blankness(earlier, blank), _blankness(later, blank)), frame_seconds)
        return gap, gap
    rows, columns = np.nonzero(same & (drift <= 1))
    padded = np.pad(same, 2)
    agreeing = sum(padded[rows + 2 + step, columns + 2 + step].astype(int) for step in _NEIGHBOURS)
    off_centre = np.abs(starts[rows] / len(earlier) - 0.5)
    # In a repeated word all neighbours agree, also one repeat further on; only the time tells them apart.
    best = np.argmin(4 * drift[rows, columns] + off_centre - agreeing / 2)
    return int(starts[rows[best]]), int(later_starts[columns[best]])


def find_gap(scores: Floats, blank: int, frame_seconds: Seconds) -> int:
    """The frame that is most surely between two words."""
    return _gap(_blankness(scores, blank), frame_seconds)


def _labels(scores: Floats, blank: int) -> tuple[Longs, Longs]:
    """The frames at which the best labels begin, and those labels."""
    best = scores.argmax(axis=1)
    starts = np.flatnonzero((best[1:] != best[:-1]) & (best[1:] != blank)) + 1
    return starts, best[starts]


def _blankness(scores: Floats, blank: int) -> Floats:
    """1 where the blank is the best label. An HMM's scores are not normalised."""
    ratios: Floats = np.exp(scores[:, blank] - scores.max(axis=1))
    return ratios


def _gap(blankness: Floats, frame_seconds: Seconds) -> int:
    """The middle of the most blank stretch."""
    weights = np.hanning(2 * round(_DRIFT / frame_seconds) + 1)
    padded = np.pad(blankness, len(weights) // 2)
    return int(np.convolve(padded, weights, "valid").argmax())

"""The kernel that turns n-grams into lines of an ARPA file."""

import math

import numpy as np

from fewgram.arrays import Bytes, Floats, Ints, Longs
from fewgram.jit import kernel, subkernel
from fewgram.machine import inline, load_eight, prefetch, store_eight

OVERRUN = 16
"""Words are copied this many bytes at a time, so the spelling needs as many to spare at its end."""

_TAB, _LINE_FEED, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"
_UNITS_PER_NAT = 1e7 / math.log(10)
_UNITS_OF_ZERO = 990_000_000
_MOST_UNITS = 9_999_999_999
_LONGEST_NUMBER = len("-999.9999999\t")
_FOUR_DIGITS = np.frombuffer(b"".join(b"%04d" % number for number in range(10_000)), "<u4")


@inline
@subkernel
def _print_log10(value: float, out: Bytes, at: int) -> int:
    """Print a natural log as log10, to seven decimals. Returns where the number ends."""
    units = np.uint64(min(abs(value) * _UNITS_PER_NAT + 0.5, _MOST_UNITS))
    # Single precision cannot hold the log of ARPA's zero, -99, to seven decimals.
    if abs(np.int64(units) - _UNITS_OF_ZERO) < 50:
        units = np.uint64(_UNITS_OF_ZERO)
    if not units:
        out[at] = _ZERO
        return at + 1
    out[at] = _MINUS
    at += value < 0
    tens, rest = units // np.uint64(100_000_000), units % np.uint64(100_000_000)
    if tens >= 10:
        out[at] = _ZERO + np.int64(tens) // 10
        at += 1
    if tens:
        out[at] = _ZERO + np.int64(tens) % 10
        at += 1
    digits = np.uint64(_FOUR_DIGITS[rest // np.uint64(10_000)])
    digits |= np.uint64(_FOUR_DIGITS[rest % np.uint64(10_000)]) << np.uint64(32)
    store_eight(out, at + 1, digits)
    out[at], out[at + 1] = digits & np.uint64(0xFF), _POINT
    return at + 9


@kernel
def print_lines(ngrams: Ints, logprob: Floats, backoff: Floats, spelling: Bytes, starts: Longs) -> Bytes:
    """`backoff` is empty at the top order."""
    rows, length = ngrams.shape
    size = 2 * _LONGEST_NUMBER * rows + OVERRUN
    for row in range(rows):
        for column in range(length):
            word = np.uint32(ngrams[row, column])
            size += starts[word + 1] - starts[word]
        prefetch(spelling, starts[ngrams[row, length - 1]])
    out, at = np.empty(size, np.uint8), 0
    for row in range(rows):
        at = _print_log10(min(logprob[row], 0.0), out, at)
        out[at] = _TAB
        for column in range(length):
            word = np.uint32(ngrams[row, column])
            start, end = starts[word], starts[word + 1]
            while True:
                store_eight(out, at + 1, load_eight(spelling, start))
                store_eight(out, at + 9, load_eight(spelling, start + 8))
                if end - start <= OVERRUN:
                    break
                at, start = at + OVERRUN, start + OVERRUN
            at += end - start
            out[np.uint64(at)] = _SPACE
        if len(backoff):
            out[at] = _TAB
            at = _print_log10(backoff[row], out, at + 1)
        out[at] = _LINE_FEED
        at += 1
    return out[:at]

"""The kernel that reads the n-gram lines of an ARPA file."""

import math
from enum import IntEnum

import numpy as np

from fewgram.arrays import Floats, Ints
from fewgram.jit import kernel, subkernel
from fewgram.machine import inline
from fewgram.text.scanning import LINE_FEED, Records, is_separator, note_span, word_end

_SEPARATORS = sum(1 << byte for byte in b"\0\t\n\r ")
_BACKSLASH, _MINUS, _PLUS, _POINT, _ZERO, _E, _I, _N, _F = b"\\-+.0einf"
_LOWER_CASE = 0x20
_NATS_PER_POWER = math.log(10) / 10.0 ** np.arange(20)
_LOG_ZERO = -99 * math.log(10)
_ROUNDING_ABOVE_ONE = 0.01


class Stop(IntEnum):
    END_OF_TEXT = 0
    HEADING = 1
    BAD_PROBABILITY = 2
    TOO_FEW_WORDS = 3
    BAD_BACKOFF = 4
    TOO_MANY_FIELDS = 5


@inline
@subkernel
def _skip_blanks(text: bytes, at: int) -> int:
    while text[at] != LINE_FEED and is_separator(text[at], _SEPARATORS):
        at += 1
    return at


@inline
@subkernel
def _read_digits(text: bytes, at: int, value: np.int64) -> tuple[np.int64, int, int]:
    """Append digits to `value` while it has room. Returns it, how many it took, and where they end."""
    taken = 0
    while 0 <= text[np.uint64(at)] - _ZERO <= 9:
        if value < 10**17:
            value, taken = 10 * value + (text[np.uint64(at)] - _ZERO), taken + 1
        at += 1
    return value, taken, at


@inline
@subkernel
def _read_log10(text: bytes, at: int) -> tuple[float, int]:
    """A log10 as a natural log, or NaN if the field is no number; and where the next field begins."""
    sign = -1.0 if text[at] == _MINUS else 1.0
    start = at = at + (text[at] == _MINUS or text[at] == _PLUS)
    if text[at] | _LOWER_CASE == _I and text[at + 1] | _LOWER_CASE == _N and text[at + 2] | _LOWER_CASE == _F:
        return _LOG_ZERO if sign < 0 else np.nan, _skip_blanks(text, word_end(text, at, _SEPARATORS))
    digits, whole, at = _read_digits(text, at, np.int64(0))
    power, decimals = at - start - whole, 0
    if text[at] == _POINT:
        digits, decimals, at = _read_digits(text, at + 1, digits)
    is_number = whole + decimals > 0
    if text[at] | _LOWER_CASE == _E:
        is_negative = text[at + 1] == _MINUS
        exponent, taken, at = _read_digits(text, at + 1 + (is_negative or text[at + 1] == _PLUS), np.int64(0))
        power, is_number = power + int(-exponent if is_negative else exponent), is_number and taken > 0
    if not (is_number and is_separator(text[at], _SEPARATORS)):
        return np.nan, at
    if power or decimals >= len(_NATS_PER_POWER):
        size = digits * _NATS_PER_POWER[0] * 10.0 ** float(power - decimals)
    else:
        size = digits * _NATS_PER_POWER[decimals]
    if size > -10 * _LOG_ZERO:
        return _LOG_ZERO if sign < 0 else np.nan, _skip_blanks(text, at)
    return sign * size, _skip_blanks(text, at)


@kernel
def parse_lines(
    text: bytes, length: int, logprob: Floats, backoff: Floats, line: Ints, spans: Records
) -> tuple[int, int, int, int]:
    """Read n-grams of one length from `text`, which ends in a line feed.

    Returns why it stopped, the offset and number (from 0) of the line where it did, and the rows read.
    """
    at = lines = rows = 0
    while at < len(text):
        line_start, at = at, _skip_blanks(text, at)
        if text[at] == _BACKSLASH:
            return Stop.HEADING.value, line_start, lines, rows
        if text[at] != LINE_FEED:
            value, at = _read_log10(text, at)
            if not value <= _ROUNDING_ABOVE_ONE:
                return Stop.BAD_PROBABILITY.value, line_start, lines, rows
            for column in range(length):
                if text[at] == LINE_FEED:
                    return Stop.TOO_FEW_WORDS.value, line_start, lines, rows
                end = word_end(text, at, _SEPARATORS)
                note_span(text, at, end, spans, rows * length + column)
                at = _skip_blanks(text, end + (text[end] != LINE_FEED))
            weight = 0.0
            if text[at] != LINE_FEED:
                weight, at = _read_log10(text, at)
                if math.isnan(weight):
                    return Stop.BAD_BACKOFF.value, line_start, lines, rows
                if text[at] != LINE_FEED:
                    return Stop.TOO_MANY_FIELDS.value, line_start, lines, rows
            logprob[rows], backoff[rows], line[rows] = min(value, 0.0), weight, lines
            rows += 1
        at, lines = at + 1, lines + 1
    return Stop.END_OF_TEXT.value, at, lines, rows

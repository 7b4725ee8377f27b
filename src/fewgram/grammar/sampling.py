"""Random sentences, by a grammar's weights."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from fewgram.arrays import Doubles, Longs
from fewgram.grammar.rules import ROOT, Grammar
from fewgram.grammar.weights import expected_uses
from fewgram.jit import kernel

_DRAWS_AT_ONCE = 1 << 14
_SENTENCE_END = -1


def sample(grammar: Grammar, n: int, seed: int | None = None) -> Iterator[str]:
    """`n` independent sentences. With the same seed, a larger `n` continues a smaller one's."""
    expected_uses(grammar)  # Refuses weights under which this would not end.
    return islice(_sentences(grammar, np.random.default_rng(seed)), n)


def _sentences(grammar: Grammar, random: np.random.Generator) -> Iterator[str]:
    _, start, body, probability = grammar.productions.normalized()
    # Rule r's productions divide the interval from r to r + 1.
    bounds = np.cumsum(probability)
    spelling = np.array(
        [""] * len(grammar.rules) + [f"{word} " for word in grammar.terminals] + ["\n"], object
    )
    lists = {}
    for symbol, name in grammar.list_names.items():
        entries = grammar.lists[name].entries
        phrases = np.array([f"{entry.spoken} " for entry in entries], object)
        lists[symbol] = phrases, np.cumsum([entry.weight for entry in entries])
    stack, depth, unfinished = np.empty(0, np.int64), 0, ""
    longest = int(np.diff(start).max())
    while True:
        if len(stack) < depth + longest + 2:
            stack = np.resize(stack, 2 * (depth + longest + 2))
        symbols = np.empty(_DRAWS_AT_ONCE, np.int64)
        draws = random.random(_DRAWS_AT_ONCE)
        size, depth = _derive(grammar.first, bounds, start, body, draws, stack, depth, longest, symbols)
        symbols = symbols[:size]
        pieces = spelling[symbols]
        for symbol, (phrases, weights) in lists.items():
            at = np.flatnonzero(symbols == symbol)
            pieces[at] = phrases[np.searchsorted(weights, random.random(len(at)) * weights[-1])]
        *sentences, unfinished = (unfinished + "".join(pieces.tolist())).split("\n")
        yield from (sentence[:-1] for sentence in sentences)


@kernel
def _derive(
    first: Longs,
    bounds: Doubles,
    start: Longs,
    body: Longs,
    draws: Doubles,
    stack: Longs,
    depth: int,
    longest: int,
    terminals: Longs,
) -> tuple[int, int]:
    """Go on rewriting the stack until the draws or the room run out. Returns the two new sizes."""
    size = 0
    for draw in draws:
        if depth + longest + 2 > len(stack):
            break
        if not depth:
            stack[0], stack[1], depth = _SENTENCE_END, ROOT, 2
        depth -= 1
        symbol = stack[depth]
        if not 0 <= symbol < len(first) - 1:
            terminals[size] = symbol
            size += 1
            continue
        low, high = first[symbol], first[symbol + 1] - 1
        while low < high:
            middle = (low + high) >> 1
            if bounds[middle] <= symbol + draw:
                low = middle + 1
            else:
                high = middle
        for position in range(start[low + 1] - 1, start[low] - 1, -1):
            stack[depth] = body[position]
            depth += 1
    return size, depth

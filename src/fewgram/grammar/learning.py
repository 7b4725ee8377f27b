"""Rule weights from sentences, by inside-outside (Baker 1979; Lari and Young 1990)."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from fewgram.arrays import Doubles
from fewgram.errors import InputError
from fewgram.grammar.binary import HELPER, Pairs
from fewgram.grammar.chart import Chart, Leaves, Weighted, can_split, find_item, find_way
from fewgram.grammar.parsing import Parser
from fewgram.grammar.rules import Grammar, TooLargeError
from fewgram.grammar.semiring import TOTAL
from fewgram.grammar.weights import endless_error
from fewgram.jit import kernel, subkernel
from fewgram.text.normalize import tokenize

_CONVERGED = 1e-4
"""The gain in log probability, for each sentence, below which rounds stop."""
_NEGLIGIBLE_VISITS = 1e-12


def learn_weights(
    grammar: Grammar, sentences: Iterable[str], *, prior: float = 10.0, rounds: int = 20
) -> Grammar:
    """The most probable weights, given the sentences that parse; `grammar` itself if none does.

    The grammar's own weights count as `prior` uses of each rule, so no alternative is lost. Lists
    keep their weights.
    """
    if not 0 < prior < np.inf:
        raise InputError("the prior must be a number above zero")
    sentences = [sentences] if isinstance(sentences, str) else sentences
    parser = Parser(grammar)
    productions = grammar.productions.normalized()
    written = productions.probability
    # The only parse of a sentence stays so under any weights: its uses are counted once.
    certain = prior * written
    ambiguous: list[tuple[Leaves, int, int]] = []
    weighted, parsed = parser.weighted(written, TOTAL), 0
    for words, repeats in Counter(tuple(tokenize(text, grammar.language)) for text in sentences).items():
        try:
            parses = parser.rough_count(words) if words else 0
        except TooLargeError:
            continue
        parsed += repeats if parses else 0
        if parses == 1:
            certain += _expect(parser, weighted, [(parser.leaves(words), len(words), repeats)])[0]
        elif parses:
            ambiguous.append((parser.leaves(words), len(words), repeats))
    learned, best = grammar, -np.inf
    for _ in range(rounds if parsed else 0):
        uses, logprob = _expect(parser, weighted, ambiguous)
        objective = logprob + float((certain * np.log(productions.probability)).sum())
        if objective - best < _CONVERGED * parsed:
            break
        productions, best = productions._replace(probability=certain + uses).normalized(), objective
        if endless_error(candidate := grammar.with_probabilities(productions.probability)):
            break
        learned, weighted = candidate, parser.weighted(productions.probability, TOTAL)
    return learned


def _expect(
    parser: Parser, weighted: Weighted, sentences: list[tuple[Leaves, int, int]]
) -> tuple[Doubles, float]:
    """The expected uses of each production in these sentences, and their log probability."""
    form, logprob = parser.form, 0.0
    uses = np.zeros(len(form.production))
    for leaves, length, repeats in sentences:
        chart = weighted.fill(leaves, length)
        logprob += repeats * weighted.total(chart, parser.root)
        _outside(
            form.pairs, weighted.weight, chart, parser.root, float(repeats), np.zeros(len(chart.symbol)), uses
        )
    own = form.production != HELPER
    return np.bincount(form.production[own], uses[own]).astype(np.float64), logprob


@kernel
def _outside(
    pairs: Pairs, weight: Doubles, chart: Chart, root: int, repeats: float, visits: Doubles, uses: Doubles
) -> None:
    """Pass each item's expected visits (inside times outside, over the total) down to its children."""
    words = len(chart.low) - 1
    visits[find_item(chart, root, 0, words)] = repeats
    for length in range(words, -1, -1):
        for start in range(words - length + 1 if length else 1):
            again = True
            while again:  # Unary cycles lead back into the cell.
                again = False
                for item in range(
                    chart.high[start, start + length] - 1, chart.low[start, start + length] - 1, -1
                ):
                    if visits[item] > _NEGLIGIBLE_VISITS:
                        _pass_down(pairs, weight, chart, item, start, start + length, visits, uses)
                        again = True


@subkernel
def _pass_down(
    pairs: Pairs,
    weight: Doubles,
    chart: Chart,
    item: int,
    start: int,
    end: int,
    visits: Doubles,
    uses: Doubles,
) -> None:
    symbol, arrived = chart.symbol[item], visits[item]
    visits[item] = 0.0
    for split in range(start, end + 1):
        if can_split(chart, start, split, end):
            for pair in range(pairs.first[symbol], pairs.first[symbol + 1]):
                score, left, right = find_way(pairs, weight, chart, pair, start, split, end)
                if score > -np.inf:
                    share = arrived * np.exp(score - chart.weight[item])
                    uses[pair] += share
                    visits[left] += share
                    visits[right] += share

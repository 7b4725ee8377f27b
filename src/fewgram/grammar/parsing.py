"""What a grammar says of a sentence: how many parses it has, how likely it is, and its best trees."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

import numpy as np

from fewgram.arrays import Doubles
from fewgram.errors import InputError
from fewgram.grammar.binary import HELPER, binarize
from fewgram.grammar.chart import Chart, Leaves, Weighted
from fewgram.grammar.derivations import Step, best_derivations
from fewgram.grammar.lexicon import Lexicon
from fewgram.grammar.rules import ROOT, Grammar, TooLargeError
from fewgram.grammar.semiring import BEST, COUNT, MAX_MODULUS, TOTAL, Semiring, residues
from fewgram.grammar.slots import choose_match
from fewgram.grammar.trees import Tree, to_tree
from fewgram.grammar.weights import endless_error
from fewgram.results import Match

MAX_WORDS = 500
MAX_COUNT_DIGITS = 1000

_MOST_RIVALS = 32

Derivation = tuple[float, list[Step]]
"""With its log probability."""


class Parser:
    """Takes sentences as words in the grammar's form: see `text.normalize.tokenize`. Thread-safe."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.form = binarize(grammar)
        # Only sums over cycles need the weights to be those of sentences that end.
        if self.form.cyclic.any():
            if error := endless_error(grammar):
                raise error
            if (np.bincount(grammar.productions.head, grammar.productions.probability) > 1 + 1e-9).any():
                self.grammar = grammar.with_probabilities(grammar.productions.normalized().probability)
        self.lexicon = Lexicon(grammar)
        self.root = int(self.form.number[ROOT])
        self._own_symbol = np.full(self.form.symbols, HELPER)
        self._own_symbol[self.form.number] = np.arange(grammar.symbols)

    def accepts(self, words: Sequence[str]) -> bool:
        return self._weigh(self.best, self.leaves(words), words) > -math.inf

    def logprob(self, words: Sequence[str]) -> float:
        """The log of the summed probability of all parses; -inf if there are none."""
        return self._weigh(self.total, self.leaves(words), words)

    def rough_count(self, words: Sequence[str]) -> float:
        """The number of parses, to the precision and range of a double."""
        leaves = self.leaves(words)
        return self._weigh(self.counting, leaves._replace(weight=np.ones(len(leaves.weight))), words)

    def count(self, words: Sequence[str]) -> int | float:
        """The exact number of parses, or infinity if one of them has a part that can repeat unheard."""
        if (rough := self.rough_count(words)) < 2**53:
            return int(rough)
        leaves = self.leaves(words)
        ones = leaves._replace(weight=np.ones(len(leaves.weight)))
        in_logs = leaves._replace(weight=np.zeros(len(leaves.weight)))
        log_count = self._weigh(self._with_unit_weights(TOTAL, math.inf), in_logs, words)
        if log_count == math.inf:
            return math.inf
        if log_count > MAX_COUNT_DIGITS * math.log(10):
            raise TooLargeError(f"the number of parses has over {MAX_COUNT_DIGITS:,} digits")
        # The Chinese remainder theorem. No parse of this sentence has a cyclic symbol.
        total, product, modulus = 0, 1, MAX_MODULUS
        while math.log(product) < log_count + 1:
            modulus -= 1
            if math.gcd(product, modulus) == 1:
                residue = int(self._weigh(self._with_unit_weights(residues(modulus), 0.0), ones, words))
                total += product * ((residue - total) * pow(product, -1, modulus) % modulus)
                product *= modulus
        return total

    def trees(self, words: Sequence[str], k: int | None = None) -> Iterator[Tree]:
        """The `k` most probable parses, best first."""
        for logprob, steps in islice(self.derivations(words), k):
            yield to_tree(self.grammar, words, logprob, steps)

    def match(self, words: Sequence[str]) -> Match | None:
        """The rule and slots of the most probable parse, unless the grammar has a decisive slot."""
        return self.match_among(words, self.derivations(words))

    def match_among(self, words: Sequence[str], derivations: Iterable[Derivation]) -> Match | None:
        rivals = 1 if self.grammar.decisive_slot is None else _MOST_RIVALS
        chosen = [steps for _, steps in islice(derivations, rivals)]
        return choose_match(self.grammar, self.lexicon, words, chosen) if chosen else None

    def derivations(self, words: Sequence[str]) -> Iterator[Derivation]:
        """Best first, in the grammar's own symbols."""
        leaves = self.leaves(words)
        if _covers(leaves, words):
            for logprob, steps in best_derivations(self.best, self.best.fill(leaves, len(words)), self.root):
                steps[:, 0] = self._own_symbol[steps[:, 0]]
                yield logprob, [Step._make(step) for step in steps.tolist() if step[0] != HELPER]

    def chart(self, words: Sequence[str]) -> Chart:
        """The best log probability of each symbol over each span."""
        return self.best.fill(self.leaves(words), len(words))

    def leaves(self, words: Sequence[str]) -> Leaves:
        if isinstance(words, str):
            raise InputError("give the sentence as a list of its words")
        if len(words) > MAX_WORDS:
            raise TooLargeError(
                f"a sentence may have {MAX_WORDS} words at most. Put each on a line of its own"
            )
        found = self.lexicon.leaves(words)
        table = np.fromiter(chain.from_iterable(found), np.float64, 4 * len(found)).reshape(-1, 4).T.copy()
        spans = table[:3].astype(np.int64)
        return Leaves(self.form.number[spans[2]], spans[1], spans[1] + spans[0], table[3])

    def weighted(self, probability: Doubles, semiring: Semiring) -> Weighted:
        """The grammar under these probabilities of its productions."""
        return Weighted(self.form, np.log(self.form.pair_probabilities(probability)), semiring)

    @cached_property
    def best(self) -> Weighted:
        return self.weighted(self.grammar.productions.probability, BEST)

    @cached_property
    def total(self) -> Weighted:
        return self.weighted(self.grammar.productions.probability, TOTAL)

    @cached_property
    def counting(self) -> Weighted:
        return self._with_unit_weights(COUNT, math.inf)

    def _with_unit_weights(self, semiring: Semiring, cyclic: float) -> Weighted:
        weight = np.where(self.form.cyclic[self.form.pairs.head], cyclic, semiring.one)
        return Weighted(self.form, weight, semiring)

    def _weigh(self, weighted: Weighted, leaves: Leaves, words: Sequence[str]) -> float:
        if not _covers(leaves, words):
            return weighted.semiring.zero
        return weighted.total(weighted.fill(leaves, len(words)), self.root)


def _covers(leaves: Leaves, words: Sequence[str]) -> bool:
    """Whether every word is part of some terminal. Most sentences from outside a grammar end here."""
    covered: set[int] = set()
    for start, end in zip(leaves.start.tolist(), leaves.end.tolist(), strict=True):
        covered.update(range(start, end))
    return len(covered) == len(words)

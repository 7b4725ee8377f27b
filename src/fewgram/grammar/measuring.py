"""How many sentences a grammar has, and how hard they are to predict."""

import math
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from fewgram.automaton import Automaton
from fewgram.grammar import graphs
from fewgram.grammar.inlining import inline_lists
from fewgram.grammar.regular import is_regular, unfold
from fewgram.grammar.rules import ROOT, Grammar, TooLargeError
from fewgram.grammar.weights import expected_uses
from fewgram.text.vocabulary import END, Vocabulary
from fewgram.text.wordlist import distinct_entries

_MAX_STATES = 200_000
_MAX_ARCS_FOLLOWED = 2_000_000
_TOO_MANY = 10**300


class Size(NamedTuple):
    sentences: int | None
    """None if they are endless, or too many to count."""
    is_exact: bool
    """If not, a sentence with several parses was counted once for each."""


def is_finite(grammar: Grammar) -> bool:
    """Whether no recursion can add a word."""
    productions = grammar.productions
    terminals = np.arange(len(grammar.rules), grammar.symbols)
    speaks = graphs.leading_to(grammar.symbols, grammar.caller, productions.body, terminals)[productions.body]
    speakers = np.bincount(productions.owner, speaks)[productions.owner]
    return not (grammar.is_recursive & (speakers > speaks)).any()


def count_sentences(grammar: Grammar) -> Size:
    """Distinct sentences, where a deterministic automaton is within reach; otherwise derivations."""
    if not is_finite(grammar):
        return Size(None, True)
    if is_regular(grammar):
        with suppress(TooLargeError):
            inlined = inline_lists(grammar)
            distinct = _count_distinct(unfold(inlined, Vocabulary.from_words(inlined.terminals), _MAX_STATES))
            if distinct is not None:
                return Size(distinct, True) if distinct < _TOO_MANY else Size(None, False)
    return Size(_count_derivations(grammar), False)


def perplexity(grammar: Grammar) -> float:
    """For each word and sentence end, under the grammar's own weights.

    It rests on the entropy of derivations, so it is an upper bound if sentences have several.
    """
    uses, productions = expected_uses(grammar), grammar.productions.normalized()
    entropy = -float(uses @ np.log(productions.probability))
    occurrences = np.bincount(productions.body, uses[productions.owner], grammar.symbols)
    words = float(occurrences[len(grammar.rules) :].sum())
    for symbol, name in grammar.list_names.items():
        entries = distinct_entries(grammar.lists[name].entries)
        chance = np.array([entry.weight for entry in entries.values()])
        chance /= chance.sum()
        entropy -= occurrences[symbol] * float(chance @ np.log(chance))
        words += occurrences[symbol] * float(chance @ [spoken.count(" ") for spoken in entries])
    return math.exp(min(entropy / (words + 1), 700))


def _count_derivations(grammar: Grammar) -> int | None:
    if grammar.is_recursive.any():
        return None
    count = [1] * grammar.symbols
    for symbol, name in grammar.list_names.items():
        count[symbol] = len(distinct_entries(grammar.lists[name].entries))
    alternatives = grammar.alternatives()
    for rule in np.argsort(grammar.component[: len(grammar.rules)]).tolist():
        count[rule] = sum(math.prod(count[symbol] for symbol in body) for body, _ in alternatives[rule])
        if count[rule] >= _TOO_MANY:
            return None
    return count[ROOT]


def _count_distinct(automaton: Automaton) -> int | None:
    """The paths of the subset construction, for an automaton without cycles."""
    first, word, target = (array.tolist() for array in (automaton.first_arc, automaton.word, automaton.link))
    count: dict[frozenset[int], int] = {}
    successors: dict[frozenset[int], list[frozenset[int]]] = {}
    start, ended, budget = frozenset([0]), frozenset[int](), _MAX_ARCS_FOLLOWED
    count[ended] = 1
    stack = [start]
    while stack:
        states = stack[-1]
        if states in count:
            stack.pop()
        elif states in successors:
            count[states] = sum(count[each] for each in successors.pop(states))
        else:
            by_word: dict[int, set[int]] = defaultdict(set)
            for state in states:
                for arc in range(first[state], first[state + 1]):
                    by_word[word[arc]].add(target[arc])
                budget -= first[state + 1] - first[state]
            if budget < 0:
                return None
            successors[states] = [ended if label == END else frozenset(to) for label, to in by_word.items()]
            stack += successors[states]
    return count[start]

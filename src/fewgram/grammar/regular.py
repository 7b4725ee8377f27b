"""A grammar as a finite automaton: exact where it is regular in form, and a superset elsewhere.

Each use of a rule gets states for the rule and what follows it. A recursion gets one state where
each of its rules begins and one where it ends (Nederhof 2000). If the recursion is always at the
right, all its rules end together; if always at the left, they begin together; both are exact.
Otherwise a rule may return to any of its callers, which lets in further sentences.
"""

import logging
from collections import Counter
from contextlib import suppress

import numpy as np

from fewgram.arrays import Longs
from fewgram.automaton import Automaton
from fewgram.grammar import graphs
from fewgram.grammar.rules import ROOT, Grammar, TooLargeError
from fewgram.grammar.sparse import MAX_ENTRIES, Matrix, TooManyEntriesError
from fewgram.grammar.weights import expected_uses
from fewgram.text.vocabulary import END, Vocabulary

MAX_STATES = 1_000_000


def is_regular(grammar: Grammar) -> bool:
    """Whether each recursion is only ever at the left, or only ever at the right, of its rules."""
    return not self_embedding_rules(grammar)


def self_embedding_rules(grammar: Grammar) -> list[int]:
    not_left, not_right = _sidedness(grammar)
    both = list(not_left & not_right)
    return [int(rule) for rule in np.flatnonzero(np.isin(grammar.component, both))]


def search_automaton(grammar: Grammar, vocabulary: Vocabulary) -> tuple[Automaton, bool]:
    """An automaton, and whether it is exact. If not, confirm what is found in it with a `Matcher`.

    It is a superset if the grammar is not regular in form, or is too large to unfold.
    """
    expected_uses(grammar)
    with suppress(TooLargeError):
        return unfold(grammar, vocabulary, MAX_STATES), is_regular(grammar)
    logging.getLogger(__name__).info("The grammar is too large to unfold, so a superset stands in for it.")
    as_one = (np.arange(grammar.symbols) < len(grammar.rules)).astype(np.int64)
    return _automaton(grammar, vocabulary, as_one, ({1}, {1}), MAX_STATES), False


def unfold(grammar: Grammar, vocabulary: Vocabulary, max_states: int = MAX_STATES) -> Automaton:
    """State 0 is the start, no arc is empty, and a sentence ends by an arc for `</s>`.

    If the grammar is regular in form, the paths of a sentence sum to its probability.
    """
    expected_uses(grammar)  # Refuses weights under which loops would not converge.
    return _automaton(grammar, vocabulary, grammar.component, _sidedness(grammar), max_states)


def _automaton(
    grammar: Grammar,
    vocabulary: Vocabulary,
    component: Longs,
    sides: tuple[set[int], set[int]],
    max_states: int,
) -> Automaton:
    words = np.append(vocabulary.encode(grammar.terminals), END)
    try:
        return _Network(grammar, component, *sides, max_states).without_empty_arcs(words)
    except TooManyEntriesError:
        raise TooLargeError(
            f"as an automaton, the grammar takes over {max_states:,} states or {MAX_ENTRIES:,} arcs",
            grammar.rules[ROOT].place,
        ) from None


def _sidedness(grammar: Grammar) -> tuple[set[int], set[int]]:
    """The components with a recursive call that is not first in its body, and with one that is not last."""
    positions = np.flatnonzero(grammar.is_recursive)
    start, production = grammar.productions.start, grammar.productions.owner[positions]
    component = grammar.component[grammar.caller[positions]]
    not_first, not_last = positions != start[production], positions != start[production + 1] - 1
    return set(component[not_first].tolist()), set(component[not_last].tolist())


class _Network:
    """An automaton with empty arcs. A state either has only those, or reads one terminal."""

    def __init__(
        self, grammar: Grammar, component: Longs, not_left: set[int], not_right: set[int], max_states: int
    ) -> None:
        self.rules = len(grammar.rules)
        self.alternatives = grammar.with_probabilities(
            grammar.productions.normalized().probability
        ).alternatives()
        self.component: list[int] = component.tolist()
        self.not_left, self.not_right = not_left, not_right
        self.members: dict[int, list[int]] = {}
        for rule in range(self.rules):
            self.members.setdefault(self.component[rule], []).append(rule)
        inner = component[grammar.caller] == component[grammar.productions.body]
        self.callers = Counter(grammar.productions.body[inner].tolist())
        self.size, self.max_states = 0, max_states
        self.states: dict[tuple[int, int], int] = {}
        """For a symbol and the state that follows it, the state before it."""
        self.unexpanded: list[tuple[int, int, int]] = []
        self.empty_arcs: list[tuple[int, int, float]] = []
        self.word_arcs: list[tuple[int, int, int]] = []
        self.start = self._before([ROOT, grammar.symbols], self._new_state())
        while self.unexpanded:
            self._expand(*self.unexpanded.pop())

    def _new_state(self) -> int:
        self.size += 1
        if self.size > self.max_states:
            raise TooManyEntriesError
        return self.size - 1

    def _before(self, symbols: list[int], state: int) -> int:
        for symbol in reversed(symbols):
            after, known = state, self.states.get((symbol, state))
            state = self._new_state() if known is None else known
            if known is None:
                self.states[symbol, after] = state
                if symbol < self.rules:
                    self.unexpanded.append((symbol, state, after))
                else:
                    self.word_arcs.append((state, symbol - self.rules, after))
        return state

    def _expand(self, rule: int, before: int, after: int) -> None:
        if self.component[rule] in self.not_right:
            self._expand_recursion(rule, before, after)
            return
        # A call at the right is followed by `after` too, so it finds its state and closes the loop.
        for body, probability in self.alternatives[rule]:
            self.empty_arcs.append((before, self._before(body, after), probability))

    def _expand_recursion(self, entry: int, before: int, after: int) -> None:
        component = self.component[entry]
        members, is_left = self.members[component], component not in self.not_left
        begin = {rule: before if is_left or rule == entry else self._new_state() for rule in members}
        end = {rule: self._new_state() for rule in members}

        def returning(rule: int) -> float:
            return 1.0 if is_left else 1 / (self.callers[rule] + (rule == entry))

        self.empty_arcs.append((end[entry], after, returning(entry)))
        for rule in members:
            for body, probability in self.alternatives[rule]:
                state = end[rule]
                for position in reversed(range(len(body))):
                    symbol = body[position]
                    if symbol >= self.rules or self.component[symbol] != component:
                        state = self._before([symbol], state)
                    elif is_left:
                        self.empty_arcs.append((end[symbol], state, probability))
                        break
                    else:
                        self.empty_arcs.append((end[symbol], state, returning(symbol)))
                        state = begin[symbol]
                else:
                    self.empty_arcs.append((begin[rule], state, probability))

    def without_empty_arcs(self, words: Longs) -> Automaton:
        reader, terminal, target = np.array(self.word_arcs, np.int64).T
        source, follower, probability = np.array(self.empty_arcs).T
        step = Matrix.from_entries(
            self.size, self.size, source.astype(np.int64), follower.astype(np.int64), probability
        )
        kept = np.append(self.start, np.setdiff1d(target, [self.start]))
        number = np.zeros(self.size, np.int64)
        number[kept] = np.arange(len(kept))
        chosen = Matrix(np.arange(len(kept) + 1), kept, np.ones(len(kept)), self.size)
        reading = Matrix.from_entries(
            self.size, len(reader), reader, np.arange(len(reader)), np.ones(len(reader))
        )
        arcs = chosen.times_star(step).times(reading)
        logprob = np.log(np.maximum(arcs.value, np.finfo(float).tiny))
        return Automaton.from_arcs(
            len(kept),
            graphs.owners(arcs.first),
            words[terminal[arcs.column]],
            logprob,
            number[target[arcs.column]],
        )

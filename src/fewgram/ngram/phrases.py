"""Word lists as one automaton, which an n-gram model or a grammar calls for its class tokens."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Ints
from fewgram.automaton import NO_STATE, Automaton
from fewgram.text.vocabulary import END, Vocabulary
from fewgram.text.wordlist import WordList, class_token

OUTSIDE = 0
"""The state between phrases. It has an arc for each list that a word can begin."""


class Phrases(NamedTuple):
    """A prefix tree for each list. Arcs hold P(word | list, prefix); one for `</s>` ends a phrase."""

    tree: Automaton
    token: Ints
    """For each state, the class token of its list."""

    @classmethod
    def from_lists(
        cls, lists: Mapping[str, WordList], vocabulary: Vocabulary, *, midway: bool = False
    ) -> "Phrases":
        """`vocabulary` holds the lists' words and class tokens.

        With `midway`, a phrase can be entered at any of its words, as when the words before are unknown.
        """
        ids = vocabulary.ids
        token = [NO_STATE]
        arcs: list[tuple[int, int, float, int]] = []
        for name, word_list in lists.items():
            child: dict[tuple[int, int], int] = {}
            mass = {OUTSIDE: 0.0}
            ending: dict[int, float] = {}
            for entry in word_list.entries:
                state = OUTSIDE
                mass[state] += entry.weight
                for word in entry.spoken.split():
                    state = child.setdefault((state, ids[word]), len(token) + len(child))
                    mass[state] = mass.get(state, 0.0) + entry.weight
                ending[state] = ending.get(state, 0.0) + entry.weight
            token += [ids[class_token(name)]] * len(child)
            arcs += [(at, word, math.log(mass[to] / mass[at]), to) for (at, word), to in child.items()]
            if midway:
                inner = [(word, to) for (at, word), to in child.items() if at != OUTSIDE]
                arcs += [(OUTSIDE, word, math.log(mass[to] / mass[OUTSIDE]), to) for word, to in inner]
            arcs += [(at, END, math.log(weight / mass[at]), OUTSIDE) for at, weight in ending.items()]
        columns = np.array(arcs, np.float64).reshape(-1, 4).T
        return cls(Automaton.from_arcs(len(token), *columns), np.array(token, np.int32))

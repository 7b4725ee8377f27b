"""Word lists as one automaton, which an n-gram model or a grammar calls for its class tokens."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Ints, Longs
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
    def from_lists(cls, lists: Mapping[str, WordList], vocabulary: Vocabulary) -> "Phrases":
        """`vocabulary` holds the lists' words and class tokens."""
        parent, word, owner, mass, ending = _prefixes(list(lists.values()), vocabulary)
        # The lists' empty prefixes all become the one state `OUTSIDE`.
        state = (np.arange(len(mass)) - len(lists) + 1).clip(OUTSIDE)
        longer, whole = np.arange(len(lists), len(mass)), np.flatnonzero(ending)
        tree = Automaton.from_arcs(
            states=1 + len(longer),
            source=state[np.append(parent[longer], whole)],
            word=np.append(word[longer], np.full(len(whole), END)),
            logprob=np.log(np.append(mass[longer] / mass[parent[longer]], ending[whole] / mass[whole])),
            target=np.append(state[longer], np.full(len(whole), OUTSIDE)),
        )
        tokens = vocabulary.encode(map(class_token, lists))
        return cls(tree, np.append(np.int32(NO_STATE), tokens[owner[longer]]))

    def entered_midway(self) -> "Phrases":
        """These phrases for when the words before are unknown, so that each can begin at any of its words."""
        tree, states = self.tree, len(self.token)
        source = np.repeat(np.arange(states), np.diff(tree.first_arc))
        word, logprob, target = tree.word[states:], tree.logprob[states:], tree.link[states:]
        onward = word != END
        parent, from_outside = np.zeros(states, np.int64), np.zeros(states)
        parent[target[onward]], from_outside[target[onward]] = source[onward], logprob[onward]
        while parent.any():
            from_outside, parent = from_outside + from_outside[parent], parent[parent]
        inner = onward & (source != OUTSIDE)
        with_shortcuts = Automaton.from_arcs(
            states,
            source=np.append(source, np.full_like(source[inner], OUTSIDE)),
            word=np.append(word, word[inner]),
            logprob=np.append(logprob, from_outside[target[inner]]),
            target=np.append(target, target[inner]),
        )
        return self._replace(tree=with_shortcuts)


class _Prefixes(NamedTuple):
    """The beginnings of each list's phrases, shortest first. Number `i` is the empty one of list `i`."""

    parent: Longs
    word: Longs
    owner: Longs
    """The number of the list."""
    mass: Doubles
    """The weight of the phrases that begin so."""
    ending: Doubles
    """The weight of those that are no longer."""


def _prefixes(lists: list[WordList], vocabulary: Vocabulary) -> _Prefixes:
    entries = [entry for word_list in lists for entry in word_list.entries]
    weight = np.array([entry.weight for entry in entries], np.float64)
    words = vocabulary.encode("".join(f"{entry.spoken} </s> " for entry in entries).split())
    # Each entry's prefix so far, and the position of its next word.
    owner = np.arange(len(lists))
    prefix = np.repeat(owner, [len(word_list.entries) for word_list in lists])
    position = np.append(0, np.flatnonzero(words == END) + 1)[:-1]
    parent, word, first, levels = owner, np.zeros_like(owner), 0, []
    while True:
        ends = words[position] == END
        mass, ending = (
            np.bincount(prefix, each, len(owner)).astype(float) for each in (weight, weight * ends)
        )
        levels.append(_Prefixes(parent, word, owner, mass, ending))
        if ends.all():
            return _Prefixes(*map(np.concatenate, zip(*levels, strict=True)))
        pairs, prefix = np.unique((prefix * len(vocabulary) + words[position])[~ends], return_inverse=True)
        shorter, word = np.divmod(pairs, len(vocabulary))
        parent, first, owner = first + shorter, first + len(owner), owner[shorter]
        position, weight = position[~ends] + 1, weight[~ends]

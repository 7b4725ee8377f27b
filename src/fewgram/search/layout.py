"""The arrays that the search kernels read."""

from typing import NamedTuple

from fewgram.arrays import Bools, Ints
from fewgram.automaton import Automaton
from fewgram.ngram.phrases import Phrases
from fewgram.search.lexicon import Lexicon

NO_CONTEXT = 0
HOTWORD = -2
"""The class token of phrases that may follow any state."""


class Labels(NamedTuple):
    alias: Ints
    aliased: Ints
    """The labels that another one stands for."""
    follows_word: Bools
    blank: int
    blank_inside_words: bool
    beam: float
    """Only labels this close to a frame's best can begin in it."""
    blank_penalty: float
    """The most that the blank loses, which it does in frames with an entropy of a nat or more."""


class Words(NamedTuple):
    model: Automaton
    phrases: Phrases
    weight: float
    hotword_logprob: float
    restart: int
    """The state in which a further sentence begins, or NO_STATE if there is only one."""


class Network(NamedTuple):
    labels: Labels
    lexicon: Lexicon
    words: Words

"""A topic model as a language model, which learns the conversation's topics as it hears them."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from fewgram.arrays import Doubles, Floats
from fewgram.modelfile import Stored
from fewgram.text.vocabulary import END, SPECIAL_WORDS, START, UNKNOWN, Vocabulary
from fewgram.topics.conversation import ConversationModel
from fewgram.topics.hmmlda import TOPICAL, source_states
from fewgram.topics.priors import TRANSITION_PRIOR, WORD_PRIOR

_TABLES = ("counts", "transitions", "prior")


class Belief(NamedTuple):
    """What the words so far say of the hidden variables."""

    state: Doubles
    """The chance of each state for the next word."""
    topics: Doubles
    """The expected count of each topic in the conversation, with the prior's."""


class Group(NamedTuple):
    """A topic or a class, as it is shown."""

    kind: str
    number: int
    share: float
    """Of the training words."""
    words: list[str]


class TopicModel(ConversationModel[Belief]):
    """HMM-LDA. Plain LDA is the case with no classes."""

    kind = "topics"

    def __init__(
        self,
        vocabulary: Vocabulary,
        counts: Floats,
        transitions: Doubles,
        prior: Doubles,
        language: str | None,
    ) -> None:
        """`counts[word, source]` has the topics, then the classes; `transitions` counts pairs of states."""
        self.vocabulary, self.language = vocabulary, language
        self.counts, self.transitions, self.prior = counts, transitions, prior
        self.topics, self.classes = len(prior), len(transitions) - 2
        self._states = source_states(self.topics, self.classes)[:-1]
        smoothed = transitions + TRANSITION_PRIOR
        self._next_state = smoothed / smoothed.sum(1, keepdims=True)
        self._sizes = counts.sum(0, dtype=np.float64)
        self._opening = Belief(self._next_state[-1], prior)

    @cached_property
    def emissions(self) -> Doubles:
        """P(word | source), as `[word, source]`."""
        smoothed = self.counts.astype(np.float64) + WORD_PRIOR
        smoothed[[START, END]] = 0
        smoothed /= smoothed.sum(0)
        return smoothed

    def groups(self, words: int = 10) -> list[Group]:
        """The topics and classes that are in use, largest first, each with its commonest words."""
        groups = []
        for source in np.lexsort((-self._sizes, self._states != TOPICAL)).tolist():
            counts = self.counts[:, source]
            top = [self.vocabulary.words[word] for word in np.argsort(-counts)[:words] if counts[word] >= 0.5]
            kind, number = ("topic", source) if source < self.topics else ("class", source - self.topics)
            if top:
                groups.append(Group(kind, number + 1, float(self._sizes[source] / self._sizes.sum()), top))
        return groups

    def step(self, state: Belief, word: int) -> tuple[float, Belief]:
        if word == END:
            return float(np.log(state.state[-1])), Belief(self._next_state[-1], state.topics)
        if word == START:
            return -np.inf, state
        joint = self._source_chances(state) * self.emissions[word]
        probability = joint.sum()
        posterior = joint / probability
        # An unknown word says nothing of the topic.
        topics = state.topics if word == UNKNOWN else state.topics + posterior[: self.topics]
        return float(np.log(probability)), Belief(posterior @ self._next_state[self._states], topics)

    def next_logprobs(self, state: Belief) -> Doubles:
        with np.errstate(divide="ignore"):
            return np.log(self.next_probabilities(state))

    def next_probabilities(self, state: Belief) -> Doubles:
        probabilities = self.emissions @ self._source_chances(state)
        probabilities[END] = state.state[-1]
        return probabilities

    def _source_chances(self, state: Belief) -> Doubles:
        chances = state.state[self._states]
        chances[: self.topics] *= state.topics / state.topics.sum()
        return chances

    def to_stored(self) -> Stored:
        arrays = {"vocabulary": self.vocabulary.spelling} | {name: getattr(self, name) for name in _TABLES}
        return Stored(self.kind, {"language": self.language}, arrays)

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        vocabulary = Vocabulary(stored.arrays["vocabulary"])
        counts, transitions, prior = tables = [stored.arrays[name] for name in _TABLES]
        (topics,), states, language = prior.shape, max(len(transitions), 2), stored.settings["language"]
        if (counts.shape, transitions.shape) != ((len(vocabulary), topics + states - 2), (states, states)):
            raise ValueError("its tables do not fit one another")
        if prior.min() <= 0 or not all(0 <= table.min() <= table.max() < 1e12 for table in tables):
            raise ValueError("a count is out of range")
        if tuple(vocabulary.words[: END + 1]) != SPECIAL_WORDS or not isinstance(language, str | None):
            raise ValueError("its words or its language are ill-formed")
        return cls(vocabulary, counts, transitions, prior, language)

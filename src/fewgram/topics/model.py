"""A topic model as a language model, which learns the conversation's topics as it hears them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from fewgram.arrays import Doubles, Floats, Ints
from fewgram.jit import kernel
from fewgram.modelfile import Stored
from fewgram.scoring import TokenScores
from fewgram.text.vocabulary import END, SPECIAL_WORDS, START, UNKNOWN, Vocabulary
from fewgram.topics.conversation import ConversationModel
from fewgram.topics.hmmlda import TOPICAL
from fewgram.topics.priors import TRANSITION_PRIOR, WORD_PRIOR

_TABLES = ("counts", "transitions", "prior")


class Belief(NamedTuple):
    """What the words so far say of the hidden variables."""

    sources: Doubles
    """The chance that the next word comes from each topic, from each class, and that it is the end."""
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
        smoothed = transitions + TRANSITION_PRIOR
        self._next_state = smoothed / smoothed.sum(1, keepdims=True)
        self.sizes = counts.sum(0, dtype=np.float64)
        """The training words of each topic and class."""
        self.emissions = _emissions(counts)
        """P(word | source), as `[word, source]`."""
        self._opening = self._hear(Belief(np.ones(len(self.sizes) + 1), prior), np.array([END], np.int32))[1]

    def groups(self, words: int = 10) -> list[Group]:
        """The topics and classes that are in use, largest first, each with its commonest words."""
        # In a short text, a word may be spread so thinly that no group has half an occurrence of it.
        groups, least = [], self.counts.max(1).clip(1e-6, 0.5)
        for source in np.lexsort((-self.sizes, np.arange(len(self.sizes)) >= self.topics)).tolist():
            counts = self.counts[:, source]
            members = np.flatnonzero(counts >= least)
            top = [self.vocabulary.words[word] for word in members[np.argsort(-counts[members])[:words]]]
            kind, number = ("topic", source) if source < self.topics else ("class", source - self.topics)
            if top:
                groups.append(Group(kind, number + 1, float(self.sizes[source] / self.sizes.sum()), top))
        return groups

    def step(self, state: Belief, word: int) -> tuple[float, Belief]:
        if not 0 <= word < len(self.emissions):
            raise IndexError(f"the vocabulary has no word number {word}")
        logprobs, belief = self._hear(state, np.array([word], np.int32))
        return float(logprobs[0]), belief

    def state_after(self, words: Sequence[str], state: Belief | None = None) -> Belief:
        return self._hear(state or self._opening, self.vocabulary.encode(words))[1]

    def _step_through(self, sentences: Iterable[str], *, carry_state: bool) -> TokenScores:
        belief, logprobs, known = self._opening, [np.zeros(0)], [np.zeros(0, bool)]
        for sentence in sentences:
            words = self.vocabulary.encode([*self.tokenize(sentence), SPECIAL_WORDS[END]])
            scores, belief = self._hear(belief if carry_state else self._opening, words)
            logprobs.append(scores)
            known.append(words != UNKNOWN)
        return TokenScores(np.concatenate(logprobs), np.concatenate(known), np.cumsum([*map(len, known)]))

    def _hear(self, before: Belief, words: Ints) -> tuple[Doubles, Belief]:
        sources, topics, logprobs = before.sources.copy(), before.topics.copy(), np.empty(len(words))
        _forward(words, self.emissions, self._next_state, sources, topics, logprobs)
        return logprobs, Belief(sources, topics)

    def next_logprobs(self, state: Belief) -> Doubles:
        with np.errstate(divide="ignore"):
            return np.log(self.emissions @ state.sources)

    def to_stored(self) -> Stored:
        arrays = {"vocabulary": self.vocabulary.spelling} | {name: getattr(self, name) for name in _TABLES}
        return Stored(self.kind, {"language": self.language}, arrays)

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        vocabulary, language = (
            Vocabulary.from_stored(stored.arrays["vocabulary"]),
            stored.settings["language"],
        )
        counts, transitions, prior = tables = [stored.arrays[name] for name in _TABLES]
        (topics,), states = prior.shape, max(len(transitions), 2)
        if (counts.shape, transitions.shape) != ((len(vocabulary), topics + states - 2), (states, states)):
            raise ValueError("its tables do not fit one another")
        if [table.dtype for table in tables] != [np.float32, np.float64, np.float64]:
            raise ValueError("a table has the wrong type")
        if prior.min() < 1e-12 or not all(0 <= table.min() <= table.max() < 1e12 for table in tables):
            raise ValueError("a count is out of range")
        if not isinstance(language, str | None):
            raise ValueError("its language is not a name")
        return cls(vocabulary, counts, transitions, prior, language)


def _emissions(counts: Floats) -> Doubles:
    """The last source is the sentence boundary, which gives `</s>` alone."""
    emissions = np.zeros((len(counts), counts.shape[1] + 1))
    np.add(counts, WORD_PRIOR, out=emissions[:, :-1], dtype=np.float64)
    emissions[[START, END]] = 0
    emissions[END, -1] = 1
    emissions /= emissions.sum(0)
    return emissions


@kernel
def _forward(
    words: Ints, emissions: Doubles, next_state: Doubles, sources: Doubles, topics: Doubles, logprobs: Doubles
) -> None:
    """Score `words`, and move `sources` and `topics` on past them."""
    states, first_class = np.empty(len(next_state)), len(topics)
    for token, word in enumerate(words):
        if word == START:
            logprobs[token] = -np.inf
            continue
        probability = 0.0
        for source in range(len(sources)):
            sources[source] *= emissions[word, source]
            probability += sources[source]
        logprobs[token], topical, all_topics = np.log(probability), 0.0, 0.0
        for topic in range(first_class):
            posterior = sources[topic] / probability
            topical += posterior
            # An unknown word says nothing of the topic.
            topics[topic] += 0.0 if word == UNKNOWN else posterior
            all_topics += topics[topic]
        states[:] = 0
        for state in range(len(states)):
            posterior = topical if state == TOPICAL else sources[first_class + state - 1] / probability
            for following in range(len(states)):
                states[following] += posterior * next_state[state, following]
        for topic in range(first_class):
            sources[topic] = states[TOPICAL] * topics[topic] / all_topics
        for state in range(1, len(states)):
            sources[first_class + state - 1] = states[state]

"""An n-gram model that adapts to the conversation so far, after Hsu and Glass (2006).

Each word's probability is scaled by how much more often the conversation uses it than the n-gram
model expects. That rate has a gamma prior, whose mean comes from the conversation's topics and whose
weight is least for rare content words, since those come in bursts. The result is then blended with the
topic model's own prediction, and with the word pairs already heard.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fewgram.arrays import Doubles, Floats, Ints, Longs
from fewgram.errors import InputError
from fewgram.jit import kernel
from fewgram.modelfile import Stored
from fewgram.ngram.model import NgramModel
from fewgram.text.vocabulary import END, START, UNKNOWN
from fewgram.topics.conversation import ConversationModel
from fewgram.topics.model import Belief, TopicModel

# These were fitted on consultations other than the ones that the docs report.
_RATE_PRIOR = 1.3
"""In occurrences, for a content word that makes up a thousandth of the text."""
_RATE_PRIOR_GROWTH = 0.8
_FUNCTION_WORD_STEADINESS = 2.0
_TOPIC_PRIOR_WORDS = 25.0
_TOPIC_MODEL_SHARE = 0.15
_PAIR_PRIOR = 130.0
_RECENT_WEIGHT = 10.0
"""Of counts that fade, beside those over the whole conversation."""
_FADING = math.exp(-1 / 135)
_PAIR_WINDOW = 3000


class Heard(NamedTuple):
    context: int
    belief: Belief
    tallies: Doubles
    """For each word, how often it was heard and how often the n-gram model expected it; then both, fading."""
    latest: Ints


class AdaptedModel(ConversationModel[Heard]):
    """It has the n-gram model's vocabulary, and learns nothing from unknown words."""

    kind = "adapted"

    def __init__(self, ngram: NgramModel, topics: TopicModel) -> None:
        if ngram.characters:
            raise InputError("a model of characters cannot be adapted to topics, which are made of words")
        self.static, self.topics = ngram, topics
        self.vocabulary, self.language = ngram.vocabulary, ngram.language or topics.language
        self._in_topics = topics.vocabulary.encode(self.vocabulary.words)
        # A word that the topic model lacks gets what `<s>` does, and `<unk>` all that only it has.
        self._predicted_as = np.where(self._in_topics == UNKNOWN, START, self._in_topics)
        lacked = self.vocabulary.encode(topics.vocabulary.words) == UNKNOWN
        self._only_in_topics = lacked @ topics.emissions
        self.unshared = float(topics.counts.sum(1)[lacked].sum() / (topics.sizes.sum() + 1))
        """The share of the topic model's text whose words the n-gram model lacks."""
        topic_sizes = topics.sizes[: topics.topics] + 1
        self._usual_topics = topic_sizes / topic_sizes.sum()
        self._topic_rates = _topic_rates(topics, topic_sizes)
        self._rate_prior = _rate_prior(topics)[self._in_topics]
        nothing = np.zeros((4, len(self.vocabulary)))
        self._opening = Heard(ngram.start(), topics.start(), nothing, np.array([END], np.int32))

    def step(self, state: Heard, word: int) -> tuple[float, Heard]:
        static = self._static(state)
        return float(self._adapt(state, static, np.array([word]))[0]), self._after(state, static, word)

    def state_after(self, words: Sequence[str], state: Heard | None = None) -> Heard:
        state = state or self._opening
        for word in self.vocabulary.encode(words).tolist():
            state = self._after(state, self._static(state), word)
        return state

    def next_logprobs(self, state: Heard) -> Doubles:
        return self._adapt(state, self._static(state), np.arange(len(self.vocabulary)))

    def _static(self, state: Heard) -> Floats:
        # Single precision is enough here, and its exponential is much faster.
        static: Floats = np.exp(self.static.next_logprobs(state.context), dtype=np.float32)
        return static

    def _after(self, state: Heard, static: Floats, word: int) -> Heard:
        tallies = np.empty_like(state.tallies)
        _expect(state.tallies, static, tallies)
        tallies[::2, word] += 1
        return Heard(
            self.static.start() if word == END else self.static.step(state.context, word)[1],
            self.topics.step(state.belief, self._in_topics[word])[1],
            tallies,
            np.append(state.latest[-_PAIR_WINDOW:], np.int32(word)),
        )

    def _adapt(self, state: Heard, static: Floats, words: Longs) -> Doubles:
        """The log probabilities of `words`."""
        topics = state.belief.topics - self.topics.prior + _TOPIC_PRIOR_WORDS * self._usual_topics
        topic_rates, scaled = (
            (topics / topics.sum()).astype(np.float32) @ self._topic_rates,
            np.empty(len(static)),
        )
        _scale(static, state.tallies, self._rate_prior, topic_rates[self._in_topics], scaled)
        by_topics = self.topics.emissions[self._predicted_as[words]] @ state.belief.sources
        by_topics[words == UNKNOWN] = self._only_in_topics @ state.belief.sources
        blended = (1 - _TOPIC_MODEL_SHARE) / scaled.sum() * scaled[words] + _TOPIC_MODEL_SHARE * by_topics
        followers = state.latest[1:][state.latest[:-1] == state.latest[-1]]
        followers = np.sort(followers[followers != UNKNOWN])
        pairs = followers.searchsorted(words, "right") - followers.searchsorted(words)
        with np.errstate(divide="ignore"):
            logprobs: Doubles = np.log((pairs + _PAIR_PRIOR * blended) / (len(followers) + _PAIR_PRIOR))
        return logprobs

    def to_stored(self) -> Stored:
        return Stored(self.kind, parts={"ngram": self.static.to_stored(), "topics": self.topics.to_stored()})

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        return cls(
            NgramModel.from_stored(stored.parts["ngram"]), TopicModel.from_stored(stored.parts["topics"])
        )


def _topic_rates(model: TopicModel, topic_sizes: Doubles) -> Floats:
    """As `[topic, word]`, how much commoner than usual each word is if all content comes from one topic."""
    in_classes = model.emissions[:, model.topics : -1] @ model.sizes[model.topics :]
    expected = model.emissions[:, : model.topics].T * topic_sizes.sum()
    expected += in_classes
    expected[:, : END + 1] = 1
    expected /= topic_sizes / topic_sizes.sum() @ expected
    rates: Floats = expected.astype(np.float32, order="C")
    return rates


def _rate_prior(model: TopicModel) -> Doubles:
    """For each word of the topic model, the weight of the prior on its rate."""
    counts = model.counts.sum(1, dtype=np.float64)
    as_content = (model.counts[:, : model.topics].sum(1, dtype=np.float64) + 0.5) / (counts + 1)
    counts[END], as_content[END] = model.transitions[-1].sum(), 0
    per_thousand = 1000 * (counts + 1) / (model.sizes.sum() + 1)
    prior: Doubles = (
        _RATE_PRIOR * per_thousand**_RATE_PRIOR_GROWTH * _FUNCTION_WORD_STEADINESS ** (1 - as_content)
    )
    return prior


@kernel
def _scale(static: Floats, tallies: Doubles, prior: Doubles, usual_rates: Floats, scaled: Doubles) -> None:
    for word in range(len(static)):
        heard = tallies[0, word] + _RECENT_WEIGHT * tallies[2, word] + prior[word] * usual_rates[word]
        expected = tallies[1, word] + _RECENT_WEIGHT * tallies[3, word] + prior[word]
        scaled[word] = static[word] * heard / expected
    scaled[UNKNOWN] = static[UNKNOWN]


@kernel
def _expect(before: Doubles, static: Floats, after: Doubles) -> None:
    for word in range(len(static)):
        after[0, word], after[1, word] = before[0, word], before[1, word] + static[word]
        after[2, word], after[3, word] = _FADING * before[2, word], _FADING * before[3, word] + static[word]

"""An n-gram model that adapts to the conversation so far, after Hsu and Glass (2006).

Each word's probability is scaled by how much more often the conversation uses it than the n-gram
model expects. That rate has a gamma prior, whose mean comes from the conversation's topics and whose
weight is least for rare content words, since those come in bursts. The result is then blended with the
topic model's own prediction, and with the word pairs already heard.
"""

from typing import NamedTuple, Self

import numpy as np

from fewgram.arrays import Doubles, Ints
from fewgram.errors import InputError
from fewgram.modelfile import Stored
from fewgram.ngram.model import NgramModel
from fewgram.text.vocabulary import END, UNKNOWN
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
_SPAN_WEIGHTS = np.array([1.0, 10.0])
"""Of counts over the whole conversation, and of counts that fade."""
_SPAN_FADING = np.exp([[0.0], [-1 / 135]])
_PAIR_WINDOW = 3000


class Heard(NamedTuple):
    context: int
    belief: Belief
    counts: Doubles
    """`[span, word]`: how often each word was heard."""
    expected: Doubles
    """How often the n-gram model alone expected it."""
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
        self._in_ngram = self.vocabulary.encode(topics.vocabulary.words)
        counts = topics.counts.astype(np.float64)
        sizes, word_counts = counts.sum(0), counts.sum(1)
        topic_sizes = sizes[: topics.topics] + 1
        self._usual_topics = topic_sizes / topic_sizes.sum()
        # How many times each word is expected if all content words come from one topic.
        by_topic = topics.emissions[:, : topics.topics] * topic_sizes.sum()
        by_topic += (topics.emissions[:, topics.topics :] @ sizes[topics.topics :])[:, None]
        by_topic[: END + 1] = 1
        self._topic_rates = by_topic / (by_topic @ self._usual_topics)[:, None]
        as_content = (counts[:, : topics.topics].sum(1) + 0.5) / (word_counts + 1)
        word_counts[END], as_content[END] = topics.transitions[-1].sum(), 0
        per_thousand = 1000 * (word_counts + 1) / (sizes.sum() + 1)
        prior = _RATE_PRIOR * per_thousand**_RATE_PRIOR_GROWTH * _FUNCTION_WORD_STEADINESS ** (1 - as_content)
        self._rate_prior = prior[self._in_topics]
        nothing = np.zeros((len(_SPAN_WEIGHTS), len(self.vocabulary)))
        self._opening = Heard(ngram.start(), topics.start(), nothing, nothing, np.array([END], np.int32))

    def step(self, state: Heard, word: int) -> tuple[float, Heard]:
        static = np.exp(self.static.next_logprobs(state.context))
        with np.errstate(divide="ignore"):
            logprob = float(np.log(self._adapt(state, static)[word]))
        counts, expected = state.counts * _SPAN_FADING, state.expected * _SPAN_FADING + static
        counts[:, word] += 1
        return logprob, Heard(
            self.static.start() if word == END else self.static.step(state.context, word)[1],
            self.topics.step(state.belief, self._in_topics[word])[1],
            counts,
            expected,
            np.append(state.latest[-_PAIR_WINDOW:], np.int32(word)),
        )

    def next_logprobs(self, state: Heard) -> Doubles:
        with np.errstate(divide="ignore"):
            return np.log(self._adapt(state, np.exp(self.static.next_logprobs(state.context))))

    def _adapt(self, state: Heard, static: Doubles) -> Doubles:
        topics = state.belief.topics - self.topics.prior + _TOPIC_PRIOR_WORDS * self._usual_topics
        topic_rates = (self._topic_rates @ (topics / topics.sum()))[self._in_topics]
        rates = _SPAN_WEIGHTS @ state.counts + self._rate_prior * topic_rates
        rates /= _SPAN_WEIGHTS @ state.expected + self._rate_prior
        rates[UNKNOWN] = 1
        scaled = static * rates
        scaled *= (1 - _TOPIC_MODEL_SHARE) / scaled.sum()
        by_topics = np.bincount(self._in_ngram, self.topics.next_probabilities(state.belief), len(static))
        followers = state.latest[1:][state.latest[:-1] == state.latest[-1]]
        followers = followers[followers != UNKNOWN]
        pairs = np.bincount(followers, minlength=len(static))
        adapted: Doubles = pairs + _PAIR_PRIOR * (scaled + _TOPIC_MODEL_SHARE * by_topics)
        return adapted / (len(followers) + _PAIR_PRIOR)

    def to_stored(self) -> Stored:
        return Stored(self.kind, parts={"ngram": self.static.to_stored(), "topics": self.topics.to_stored()})

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        return cls(
            NgramModel.from_stored(stored.parts["ngram"]), TopicModel.from_stored(stored.parts["topics"])
        )

"""From text to a model."""

from fewgram.ngram.counts import count_sentences
from fewgram.ngram.model import NgramModel
from fewgram.ngram.smoothers import DEFAULT_SMOOTHER
from fewgram.ngram.smoothing import smooth
from fewgram.text.corpus import Text, sentences_of


def train(
    text: Text,
    order: int = 3,
    smoothing: str = DEFAULT_SMOOTHER,
    *,
    language: str | None = None,
    encoding: str | None = None,
) -> NgramModel:
    counts = count_sentences(sentences_of(text, encoding), order, language=language)
    return smooth(counts, smoothing, language=language)

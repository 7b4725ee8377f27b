"""A second opinion on the search's best readings, from a model too costly to search with."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fewgram.arrays import Doubles
from fewgram.errors import InputError
from fewgram.files import StrPath
from fewgram.models.pretrained import load_or_fetch
from fewgram.ngram.classes import LANGUAGE_SIZE
from fewgram.results import Transcript
from fewgram.scoring import LanguageModel
from fewgram.search.meaning import negations, numbers


class Rescorer:
    """Ranks the `n` best readings by the search's score plus `weight` times the model's.

    It keeps nothing from one utterance to the next, so threads and speakers can share it.
    """

    def __init__(self, model: LanguageModel[Any] | StrPath, *, weight: float = 0.2, n: int = 10) -> None:
        if not (0 <= weight < math.inf and n > 0):
            raise InputError("rescoring needs a weight of zero or more, and at least one reading")
        self.model = model if isinstance(model, LanguageModel) else load_or_fetch(model)
        self.weight, self.n = weight, n

    def best(self, transcripts: Sequence[Transcript], language: str | None = None) -> Transcript:
        """The best of one utterance's readings that keep the first one's negations and numbers."""
        spoken = language or self.model.language or "en"
        meanings = [(negations(each.words, spoken), numbers(each.words, spoken)) for each in transcripts]
        rivals = [each for each, meaning in zip(transcripts, meanings, strict=True) if meaning == meanings[0]]
        if len(rivals) <= 1 or not self.weight:
            return rivals[0] if rivals else Transcript()
        scores = [rival.score for rival in rivals] + self.weight * self.logprobs(rivals)
        return rivals[int(scores.argmax())]

    def logprobs(self, transcripts: Sequence[Transcript]) -> Doubles:
        """The model's score of each, from one batch."""
        scores = self.model.token_scores([transcript.text for transcript in transcripts])
        # `<unk>` stands for many words. At its whole probability, a misspelling would beat a rare word.
        spelled = scores.logprob - ~scores.known * math.log(LANGUAGE_SIZE)
        return np.add.reduceat(spelled, scores.offsets[:-1])

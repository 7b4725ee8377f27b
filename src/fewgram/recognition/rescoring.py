"""A second opinion on the search's best readings, from a model too costly to search with."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fewgram.arrays import Doubles
from fewgram.files import StrPath
from fewgram.models.pretrained import load_or_fetch
from fewgram.results import Transcript
from fewgram.scoring import LanguageModel

_WORDS_BEHIND_UNKNOWN = 1_000_000
"""`<unk>` stands for many words. At its whole probability, a misspelling would beat a rare word."""


class Rescorer:
    """Ranks the `n` best readings by the search's score plus `weight` times the model's.

    It keeps nothing from one utterance to the next, so threads and speakers can share it.
    """

    def __init__(self, model: LanguageModel[Any] | StrPath, *, weight: float = 0.2, n: int = 10) -> None:
        self.model = model if isinstance(model, LanguageModel) else load_or_fetch(model)
        self.weight, self.n = weight, n

    def best(self, transcripts: Sequence[Transcript]) -> Transcript:
        """The best of one utterance's readings, which are scored in one batch."""
        if len(transcripts) <= 1:
            return transcripts[0] if transcripts else Transcript()
        return self.choose(transcripts, self.logprobs(transcripts))

    def logprobs(self, transcripts: Sequence[Transcript]) -> Doubles:
        scores = self.model.token_scores([transcript.text for transcript in transcripts])
        spelled = scores.logprob - ~scores.known * math.log(_WORDS_BEHIND_UNKNOWN)
        return np.add.reduceat(spelled, scores.offsets[:-1])

    def choose(self, transcripts: Sequence[Transcript], logprobs: Doubles) -> Transcript:
        scores = [transcript.score for transcript in transcripts] + self.weight * logprobs
        return transcripts[int(scores.argmax())]

"""Whether a model of any kind sums to one, and which tools would refuse it."""

from typing import Any

import numpy as np

from fewgram.files import StrPath
from fewgram.ngram.checking import TOLERANCE, Findings, check_model
from fewgram.scoring import LanguageModel

_SAMPLED_SENTENCES, _SAMPLED_WORDS = 5, 10


def check_any_model(model: LanguageModel[Any], path: StrPath, encoding: str | None = None) -> Findings:
    """`path` is where it came from. Without a table of n-grams, only sampled contexts can be summed."""
    if hasattr(model, "to_ngram"):
        return check_model(model.to_ngram(), None if str(path).lower().endswith(".fg") else path, encoding)
    sums = [
        float(np.exp(model.next_logprobs(model.state_after(words[:length]))).sum())
        for words in map(model.tokenize, model.sample(_SAMPLED_SENTENCES, seed=0, max_words=_SAMPLED_WORDS))
        for length in range(len(words) + 1)
    ]
    worst = max(sums, key=lambda total: abs(total - 1))
    return Findings(
        worst, abs(worst - 1) <= TOLERANCE, {"any tool": f"a {model.kind} model has no ARPA form"}
    )

"""The likeliest words and sentences of any model. `LanguageModel.sample` draws random ones."""

import math
from typing import Any, NamedTuple

import numpy as np

from fewgram.arrays import Doubles
from fewgram.errors import InputError
from fewgram.scoring import MAX_GENERATED_WORDS, LanguageModel
from fewgram.text.vocabulary import END

MAX_BEAM = 1000
MAX_SEARCHED_WORDS = 10_000


class Candidate(NamedTuple):
    text: str
    logprob: float


class _Path(NamedTuple):
    logprob: float
    words: tuple[str, ...]
    state: Any


def predict(model: LanguageModel[Any], prompt: str = "", n: int = 5) -> list[Candidate]:
    """The `n` likeliest words after the beginning of a sentence. `</s>` is its end."""
    logprobs = model.next_logprobs(model.state_after(model.tokenize(prompt)))
    return [Candidate(model.vocabulary.words[word], float(logprobs[word])) for word in _best(logprobs, n)]


def beam_search(
    model: LanguageModel[Any], prompt: str = "", *, beam: int = 10, max_words: int = MAX_GENERATED_WORDS
) -> list[Candidate]:
    """Up to `beam` likely sentences that begin with `prompt`, best first. A beam of 1 is greedy search.

    The score is that of what follows the prompt. Sentences that reach `max_words` more are cut there.
    """
    if not (1 <= beam <= MAX_BEAM and max_words <= MAX_SEARCHED_WORDS):
        raise InputError(
            f"a search has a beam of 1 to {MAX_BEAM:,}, and at most {MAX_SEARCHED_WORDS:,} words"
        )
    opening = model.tokenize(prompt)
    paths, finished = [_Path(0.0, tuple(opening), model.state_after(opening))], list[_Path]()
    for _ in range(max_words):
        steps = []
        for path in paths:
            logprobs = model.next_logprobs(path.state)
            # A blank line is no sentence.
            choices = [word for word in _best(logprobs, beam + 1) if path.words or word != END]
            steps += [(path.logprob + float(logprobs[word]), word, path) for word in choices]
        paths = []
        for logprob, word, path in sorted(steps, key=lambda step: -step[0])[: beam - len(finished)]:
            if word == END:
                finished.append(path._replace(logprob=logprob))
            else:
                words = (*path.words, model.vocabulary.words[word])
                paths.append(_Path(logprob, words, model.step(path.state, word)[1]))
    ranked = sorted(finished + paths, key=lambda path: -path.logprob)
    return [Candidate(model.join(path.words), path.logprob) for path in ranked]


def _best(logprobs: Doubles, n: int) -> list[int]:
    """The likeliest words, but for `<unk>` and `<s>`."""
    costs = -logprobs[END:]
    chosen = np.sort(costs.argpartition(min(n, len(costs)) - 1)[:n])
    return [
        END + int(word) for word in chosen[costs[chosen].argsort(kind="stable")] if costs[word] < math.inf
    ]

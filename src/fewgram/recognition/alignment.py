"""Forced alignment: when each word of a known transcript is said."""

import math
import reprlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from fewgram.acoustic.hmm.sentence import NO_WORD, Sentence, SentenceBuilder, sentence_of
from fewgram.acoustic.model import AcousticModel
from fewgram.arrays import Floats
from fewgram.errors import InputError
from fewgram.hmm.recursions import viterbi
from fewgram.recognition.frames import Frames, in_recording_time
from fewgram.recognition.passages import Audio, expected_seconds, score_passages, share_processors
from fewgram.results import Seconds, Transcript, Word
from fewgram.search.alphabet import SPACE, Alphabet
from fewgram.text.normalize import tokenize

LONGEST_SECONDS: Seconds = 1800

_TOO_SHORT = "the recording holds too little speech for its transcript"
_LEAST_PROBABILITY = np.finfo(np.float32).tiny
_STRETCH: Seconds = 30
# People repeat phrases of ten words, which would be false anchors in speech that the transcript leaves out.
_ANCHOR_WORDS, _ANCHOR_FIT = 20, 0.5


class _Span(NamedTuple):
    """The frames of one word."""

    start: int
    end: int
    confidence: float
    fit: float
    """The confidence of the word and the pause after it, in which speech that is not written would fall."""


def align(acoustic: AcousticModel, audio: Audio, transcript: str, language: str | None = None) -> list[Word]:
    """The words of `transcript` in spoken form, with their times.

    A word's confidence is 1 if it is what the model hears anyway, and falls as the two disagree.
    """
    spoken = next(iter(acoustic.languages)) if len(acoustic.languages) == 1 else "en"
    words = tokenize(transcript, language or spoken)
    alphabet = Alphabet(acoustic.labels, acoustic.blank, acoustic.pronounce)
    fewest_frames = _fewest_frames(words, alphabet)
    passages = list(_passages_within_limit(acoustic, audio))
    if not words:
        return []
    if sum(map(len, passages)) < fewest_frames:
        raise InputError(_TOO_SHORT)
    frames, step = Frames.joined(passages), acoustic.frame_seconds
    del passages
    spans = _spans_by_stretches(words, frames.scores, alphabet, round(_STRETCH / step))
    timed = (
        Word(word, span.start * step, span.end * step, span.confidence)
        for word, span in zip(words, spans, strict=True)
    )
    return list(in_recording_time(Transcript(tuple(timed)), frames.times, step).words)


def _fewest_frames(words: Sequence[str], alphabet: Alphabet) -> int:
    spellings = {word: alphabet.spellings(word) for word in dict.fromkeys(words)}
    if unknown := [word for word, spelled in spellings.items() if not spelled]:
        raise InputError(f"the acoustic model cannot say {', '.join(map(reprlib.repr, unknown[:10]))}")
    longest_piece = max(map(len, alphabet.label_of))
    return sum(
        math.ceil(min(len(one.strip(SPACE)) for one in spellings[word]) / longest_piece) for word in words
    )


def _passages_within_limit(acoustic: AcousticModel, audio: Audio) -> Iterator[Frames]:
    def check(seconds: Seconds) -> None:
        if seconds > LONGEST_SECONDS:
            raise InputError(
                f"at most {LONGEST_SECONDS / 60:g} minutes can be aligned at once. Cut it into parts"
            )

    length = expected_seconds(audio, acoustic.sample_rate)
    check(length)
    acoustic, workers = share_processors(acoustic, length)
    for passage in score_passages(acoustic, audio, workers=workers):
        check(passage.times.max(initial=0))
        yield passage


def _spans_by_stretches(
    words: Sequence[str], scores: Floats, alphabet: Alphabet, stretch: int
) -> list[_Span]:
    """One search would take the frames times the words. So a stretch is aligned with the next words, and
    kept up to an anchor: a run of words that the model hears clearly. Without one, the stretch doubles.
    """
    done: list[_Span] = []
    first, size = 0, stretch
    while 2 * size < len(scores) - first:
        left = words[len(done) :]
        ample = 2 * (_ANCHOR_WORDS + len(left) * size // (len(scores) - first))
        spans = _spans(left[:ample], scores[: first + size], first, alphabet, may_stop=True)
        if anchor := _last_anchor(spans):
            done += spans[:anchor]
            first, size = spans[anchor].start, stretch
        else:
            size *= 2
    return done + _spans(words[len(done) :], scores, first, alphabet, may_stop=False)


def _last_anchor(spans: list[_Span]) -> int:
    """The position of the word in its middle, or 0."""
    if len(spans) < _ANCHOR_WORDS:
        return 0
    runs = sliding_window_view([span.fit for span in spans], _ANCHOR_WORDS)
    clear = np.flatnonzero(runs.min(axis=1) > _ANCHOR_FIT)
    return int(clear[-1]) + _ANCHOR_WORDS // 2 if len(clear) else 0


def _spans(
    words: Sequence[str], scores: Floats, first: int, alphabet: Alphabet, may_stop: bool
) -> list[_Span]:
    """The best path through the frames from `first` on. If it `may_stop`, it need not reach the last word."""
    if alphabet.pronounce:
        variants = {word: alphabet.pronounce(word) for word in set(words)}
        sentence = sentence_of([variants[word] for word in words], alphabet.blank, may_stop)
        scores = scores[first:]
    else:
        sentence, scores = _ctc_sentence(words, alphabet, may_stop), _merged(scores[first:], alphabet)
    used, columns = np.unique(sentence.labels, return_inverse=True)
    path = viterbi(sentence.chain, scores.take(used, axis=1), columns)
    if path.logprob == -np.inf:
        raise InputError(_TOO_SHORT)
    doubt = scores[np.arange(len(scores)), sentence.labels[path.states]] - scores.max(axis=1)
    positions = sentence.words[path.states]
    said = np.flatnonzero(positions != NO_WORD)
    starts = said[np.diff(positions[said], prepend=NO_WORD) != 0].tolist()
    spans = []
    for start, following in pairwise([*starts, len(scores)]):
        end = start + int(np.flatnonzero(positions[start:following] != NO_WORD)[-1]) + 1
        own = doubt[start:end][positions[start:end] != NO_WORD]
        spans.append(
            _Span(first + start, first + end, math.exp(own.mean()), math.exp(doubt[start:following].mean()))
        )
    return spans


def _merged(scores: Floats, alphabet: Alphabet) -> Floats:
    """Add up the labels that spell the same. Spaces and punctuation count as the blank."""
    target = alphabet.alias.copy()
    target[alphabet.is_space | np.isin(target, alphabet.unmodelled)] = alphabet.blank
    merge = sparse.csr_array(
        (np.ones(len(target), np.float32), (np.arange(len(target)), target)), 2 * target.shape
    )
    probabilities = np.exp(scores - scores.max(axis=1, keepdims=True)) @ merge
    merged: Floats = np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
    return merged


def _ctc_sentence(words: Sequence[str], alphabet: Alphabet, may_stop: bool) -> Sentence:
    """Every way to spell the words in the model's pieces."""
    builder = SentenceBuilder()
    longest = max(map(len, alphabet.label_of))
    last = [builder.START]
    for position, word in enumerate(words):
        (spelling,) = alphabet.spellings(word)
        ending_at: list[list[int]] = [last, *([] for _ in spelling)]
        for start in range(len(spelling)):
            if not (before := ending_at[start]):
                continue
            blank = builder.add(alphabet.blank, NO_WORD, before)
            for end in range(start + 1, min(start + longest, len(spelling)) + 1):
                label = alphabet.label_of.get(spelling[start:end])
                if label is not None and spelling[start:end] == SPACE:
                    ending_at[end] += [*before, blank]
                elif label is not None:
                    # CTC needs a blank between two of the same label.
                    others = [
                        state for state in before if state == builder.START or builder.labels[state] != label
                    ]
                    ending_at[end].append(builder.add(label, position, [*others, blank]))
        last = ending_at[-1]
    return builder.finish([*last, builder.add(alphabet.blank, NO_WORD, last)], may_stop)

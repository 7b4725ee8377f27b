"""Forced alignment: when each word of a known transcript is said."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from fewgram.acoustic.hmm.sentence import NO_WORD, Sentence, SentenceBuilder, sentence_of
from fewgram.acoustic.model import AcousticModel
from fewgram.arrays import Floats
from fewgram.errors import InputError, require_extra
from fewgram.hmm.recursions import viterbi
from fewgram.recognition.frames import Frames, in_recording_time
from fewgram.recognition.passages import Audio, score_passages
from fewgram.results import Seconds, Transcript, Word
from fewgram.search.alphabet import SPACE, Alphabet
from fewgram.text.normalize import tokenize

LONGEST_SECONDS: Seconds = 1800

_TOO_SHORT = "the recording holds too little speech for its transcript"
_LEAST_PROBABILITY = np.finfo(np.float32).tiny


def align(acoustic: AcousticModel, audio: Audio, transcript: str, language: str | None = None) -> list[Word]:
    """The words of `transcript` in spoken form, with their times.

    A word's confidence is 1 if it is what the model hears anyway, and falls as the two disagree.
    """
    spoken = next(iter(acoustic.languages)) if len(acoustic.languages) == 1 else "en"
    words = tokenize(transcript, language or spoken)
    alphabet = Alphabet(acoustic.labels, acoustic.blank, acoustic.pronounce)
    if unknown := [word for word in dict.fromkeys(words) if not alphabet.can_spell(word)]:
        raise InputError(f"the acoustic model cannot say {', '.join(map(repr, unknown[:10]))}")
    passages = list(_within_limit(score_passages(acoustic, audio)))
    if not words:
        return []
    if sum(map(len, passages)) < len(words):
        raise InputError(_TOO_SHORT)
    frames = Frames.joined(passages)
    if acoustic.pronounce:
        variants = {word: acoustic.pronounce(word) for word in set(words)}
        sentence, scores = sentence_of([variants[word] for word in words], acoustic.blank), frames.scores
    else:
        sentence, scores = _ctc_sentence(words, alphabet), _merged(frames.scores, alphabet)
    used, columns = np.unique(sentence.labels, return_inverse=True)
    path = viterbi(sentence.chain, scores.take(used, axis=1), columns)
    if path.logprob == -np.inf:
        raise InputError(_TOO_SHORT)
    doubt = scores[np.arange(len(scores)), sentence.labels[path.states]] - scores.max(axis=1)
    said = np.flatnonzero(sentence.words[path.states] != NO_WORD)
    spans = np.split(said, 1 + np.flatnonzero(np.diff(sentence.words[path.states[said]])))
    step = acoustic.frame_seconds
    timed = (
        Word(word, float(span[0] * step), float((span[-1] + 1) * step), float(np.exp(doubt[span].mean())))
        for word, span in zip(words, spans, strict=True)
    )
    return list(in_recording_time(Transcript(tuple(timed)), frames.times, step).words)


def _within_limit(passages: Iterable[Frames]) -> Iterable[Frames]:
    for passage in passages:
        if len(passage) and passage.times[-1, 1] > LONGEST_SECONDS:
            raise InputError(
                f"at most {LONGEST_SECONDS / 60:g} minutes can be aligned at once. Cut it into parts"
            )
        yield passage


def _merged(scores: Floats, alphabet: Alphabet) -> Floats:
    """Add up the labels that spell the same. Spaces and punctuation count as the blank."""
    target = alphabet.alias.copy()
    target[alphabet.is_space | np.isin(target, alphabet.punctuation)] = alphabet.blank
    merge = sparse.csr_array(
        (np.ones(len(target), np.float32), (np.arange(len(target)), target)), 2 * target.shape
    )
    probabilities = np.exp(scores - scores.max(axis=1, keepdims=True)) @ merge
    merged: Floats = np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
    return merged


def _ctc_sentence(words: Sequence[str], alphabet: Alphabet) -> Sentence:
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
    return builder.finish([*last, builder.add(alphabet.blank, NO_WORD, last)])


def to_ctm(words: Iterable[Word], name: str) -> str:
    """NIST's format: the recording, its channel, and a word's start, duration, text and confidence."""
    name = "_".join(name.split()).replace(";;", "__")
    return "".join(
        f"{name} 1 {w.start:.3f} {w.end - w.start:.3f} {w.word} {w.confidence:.2f}\n" for w in words
    )


def to_textgrid(words: Sequence[Word], seconds: Seconds = 0) -> str:
    """Praat's format, with a tier of words, for a recording of `seconds`."""
    require_extra("speech", "praatio")
    from praatio.textgrid import IntervalTier, Textgrid
    from praatio.utilities.constants import Interval

    end = max(seconds, words[-1].end if words else 0.01)
    grid = Textgrid(0, end)
    grid.addTier(IntervalTier("words", [Interval(w.start, w.end, w.word) for w in words], 0, end))
    with TemporaryDirectory() as folder:
        file = Path(folder, "words.TextGrid")
        grid.save(str(file), "long_textgrid", includeBlankSpaces=True)
        return file.read_text("utf-8")

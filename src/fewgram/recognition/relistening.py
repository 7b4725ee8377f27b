"""A second and a third hearing for a strict match with a word that was barely heard.

In noise an acoustic model loses different words when the same sound is a little slower or faster.
"""

import numpy as np

from fewgram.acoustic.model import AcousticModel
from fewgram.arrays import Floats
from fewgram.audio.reading import Resampler
from fewgram.recognition.frames import Frames, in_recording_time
from fewgram.recognition.passages import score_passages
from fewgram.results import Seconds, Transcript
from fewgram.search.decoder import Decoder

LONGEST_RELISTENED: Seconds = 30

_BARELY_HEARD = 0.02
_STRETCHES = (1.1, 0.9)
_READINGS = 10
_UNLISTED = -10.0
"""The score of a sentence that one hearing does not offer, beside that of its best."""


def is_shaky(transcript: Transcript) -> bool:
    """A refusal is never heard again, which would give other speech three chances to pass."""
    return transcript.match is not None and min(word.confidence for word in transcript.words) < _BARELY_HEARD


def relisten(acoustic: AcousticModel, decoder: Decoder, samples: Floats, first: Frames) -> list[Transcript]:
    """The matches of three hearings, best over all of them first."""
    passages = [first]
    for stretch in _STRETCHES:
        resampler = Resampler(acoustic.sample_rate, stretch * acoustic.sample_rate)
        stretched = np.concatenate([resampler.feed(samples), resampler.finish()])
        heard = score_passages(acoustic, stretched, strict=True)
        passages += [Frames(passage.scores, passage.times / stretch) for passage in heard]

    transcripts: dict[str, Transcript] = {}
    hearings: list[dict[str, float]] = []
    for passage in passages:
        matches = [one for one in decoder.nbest(passage.scores, _READINGS) if one.match]
        hearings.append({one.text: one.score - matches[0].score for one in matches})
        for one in matches:
            transcripts.setdefault(one.text, in_recording_time(one, passage.times, acoustic.frame_seconds))
    totals = {text: sum(scores.get(text, _UNLISTED) for scores in hearings) for text in transcripts}
    ranked = sorted(transcripts.values(), key=lambda one: -totals[one.text])
    return [Transcript(one.words, one.match, totals[one.text]) for one in ranked]

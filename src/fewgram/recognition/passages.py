"""The front end for recordings: from audio to the score matrices that the search gets."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, takewhile
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from fewgram.acoustic.ctc import CtcModel
from fewgram.acoustic.model import AcousticModel
from fewgram.arrays import Floats
from fewgram.audio.reading import BLOCK_SAMPLES, Source, is_sound, read_blocks, stated_seconds
from fewgram.audio.windows import Pacing, Window, Windower
from fewgram.errors import InputError
from fewgram.recognition.frames import Frames, Joiner, score_window
from fewgram.results import Seconds
from fewgram.threads import in_threads, processor_threads

Audio = Source | NDArray[Any] | Iterator[Floats]
"""A path, an open binary file, or mono samples at the acoustic model's rate, whole or in blocks."""

_Event = tuple[Window, Frames] | InputError | None

LONGEST_PASSAGE: Seconds = 60
LONGEST_SENTENCE: Seconds = 300
# Each needs memory for a window.
_MOST_WORKERS = 4
_WORTH_A_WORKER: Seconds = 25
# An HMM takes little time, and has learnt its silence and its mean from recordings as they come.
_HMM_PACING = Pacing(margin=1.5)


def score_passages(
    acoustic: AcousticModel, audio: Audio, *, strict: bool = False, workers: int = 1
) -> Iterator[Frames]:
    """The passages that `transcribe` searches, in order: one for up to 36 s of speech, none for silence.

    For `strict` search, a passage holds up to `LONGEST_SENTENCE` seconds, whatever pauses they have.
    """
    for passages in score_recordings(acoustic, [audio], strict=strict, workers=workers):
        yield from passages


def score_recordings(
    acoustic: AcousticModel, recordings: Iterable[Audio], *, strict: bool = False, workers: int = 1
) -> Iterator[Iterator[Frames]]:
    """Each recording's passages, to be read in turn, while `workers` threads score later windows.

    Reading the passages of a bad recording raises its `InputError`, and the others go on.
    """

    def score(event: Window | InputError | None) -> _Event:
        return (event, score_window(acoustic, event)) if isinstance(event, Window) else event

    unscored = _windows_and_ends(acoustic, recordings)
    events = map(score, unscored) if workers == 1 else in_threads(score, unscored, workers, ahead=4)
    for first in events:
        recording = takewhile(lambda event: event is not None, chain([first], events))
        yield _passages(acoustic, recording, strict)
        deque(recording, maxlen=0)


def share_processors(acoustic: AcousticModel, speech: Seconds) -> tuple[AcousticModel, int]:
    """The model and the number of workers for so much speech.

    Processors that each take their own window never wait for one another, as they do when they share one.
    """
    workers = min(processor_threads(), _MOST_WORKERS)
    if acoustic.pronounce:
        return acoustic, workers
    if speech < workers * _WORTH_A_WORKER or not (isinstance(acoustic, CtcModel) and acoustic.network_on):
        return acoustic, 1
    # A network's threads are its caller and a pool, which all workers share.
    return replace(acoustic, network=acoustic.network_on(1 + processor_threads() - workers)), workers


def expected_seconds(audio: Audio, sample_rate: int) -> Seconds:
    """0 if the length will be known only at the end."""
    if _is_file(audio):
        return stated_seconds(audio)
    return audio.size / sample_rate if isinstance(audio, np.ndarray) else 0


def sample_blocks(audio: Audio, sample_rate: int) -> Iterator[Floats]:
    if _is_file(audio):
        yield from read_blocks(audio, sample_rate)
    elif isinstance(audio, Iterator):
        yield from chain.from_iterable(map(checked_blocks, audio))
    elif np.asarray(audio).size:
        yield from checked_blocks(audio)
    else:
        raise InputError("the recording is empty")


def checked_blocks(samples: object) -> Iterator[Floats]:
    """Floats, a few seconds at a time, from floats or 16-bit integers."""
    if isinstance(samples, bytes | bytearray):
        raise InputError("give raw bytes as numpy.frombuffer(data, '<i2'), and a file's as io.BytesIO(data)")
    array = np.asarray(samples)
    if array.ndim != 1:
        raise InputError(f"samples must be one channel in one dimension, but their shape is {array.shape}")
    for start in range(0, len(array), BLOCK_SAMPLES):
        block = array[start : start + BLOCK_SAMPLES]
        block = block / 32768 if block.dtype == np.int16 else block
        if block.dtype.kind != "f" or not is_sound(block):
            raise InputError("samples must be finite floats from -1 to 1, or 16-bit integers")
        yield block.astype(np.float32)


def _is_file(audio: Audio) -> TypeGuard[Source]:
    return isinstance(audio, str | os.PathLike) or hasattr(audio, "read")


def _passages(acoustic: AcousticModel, events: Iterable[_Event], strict: bool) -> Iterator[Frames]:
    joiner = Joiner(acoustic, *((LONGEST_SENTENCE, LONGEST_SENTENCE) if strict else (0, LONGEST_PASSAGE)))
    parts = []
    for event in filter(None, events):
        if isinstance(event, InputError):
            raise event
        for part, ends in joiner.add(*event):
            parts.append(part)
            if ends:
                yield Frames.joined(parts)
                parts = []
    if parts:
        yield Frames.joined(parts)


def _windows_and_ends(
    acoustic: AcousticModel, recordings: Iterable[Audio]
) -> Iterator[Window | InputError | None]:
    """Each recording's windows, the error that ended it if any, and then None."""
    for audio in recordings:
        try:
            windower = Windower(acoustic.sample_rate, _HMM_PACING if acoustic.pronounce else Pacing())
            for block in sample_blocks(audio, acoustic.sample_rate):
                yield from windower.feed(block)
            yield from windower.finish()
        except InputError as error:
            yield error
        yield None

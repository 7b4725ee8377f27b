"""The front end for recordings: from audio to the score matrices that the search gets."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, takewhile
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fewgram.acoustic.ctc import CtcModel
from fewgram.acoustic.model import AcousticModel
from fewgram.arrays import Floats
from fewgram.audio.reading import Source, read_blocks
from fewgram.audio.windows import Pacing, Window, Windower
from fewgram.errors import InputError
from fewgram.recognition.frames import Frames, Joiner, score_window
from fewgram.results import Seconds
from fewgram.threads import processor_threads

Audio = Source | NDArray[Any] | Generator[Floats, None, None]
"""A path, an open binary file, or mono samples at the acoustic model's rate, whole or in blocks."""

_Event = tuple[Window, Frames] | InputError | None

LONGEST_PASSAGE: Seconds = 60
LONGEST_SENTENCE: Seconds = 300
_BLOCK = 65_536
# Each needs memory for a window.
_MOST_WORKERS = 4
# An HMM takes little time, and has learnt its silence and its mean from recordings as they come.
_HMM_PACING = Pacing(margin=1.5)


def score_passages(acoustic: AcousticModel, audio: Audio, *, strict: bool = False) -> Iterator[Frames]:
    """The passages that `transcribe` searches, in order: one for up to 36 s of speech, none for silence.

    For `strict` search, a passage holds up to `LONGEST_SENTENCE` seconds, whatever pauses they have.
    """
    for passages in score_recordings(acoustic, [audio], strict=strict):
        yield from passages


def score_recordings(
    acoustic: AcousticModel, recordings: Iterable[Audio], *, strict: bool = False, workers: int = 1
) -> Iterator[Iterator[Frames]]:
    """Each recording's passages, to be read in turn, while `workers` threads score later windows.

    Reading the passages of a bad recording raises its `InputError`, and the others go on.
    """
    events = _scored_ahead(acoustic, _windows_and_ends(acoustic, recordings), workers)
    for first in events:
        recording = takewhile(lambda event: event is not None, chain([first], events))
        yield _passages(acoustic, recording, strict)
        deque(recording, maxlen=0)


def share_processors(acoustic: AcousticModel) -> tuple[AcousticModel, int]:
    """The model and the number of workers for much speech.

    Processors that each take their own window never wait for one another, as they do when they share one.
    """
    if not (isinstance(acoustic, CtcModel) and acoustic.network_on):
        return acoustic, 1
    workers = min(processor_threads(), _MOST_WORKERS)
    return replace(acoustic, network=acoustic.network_on(-(-processor_threads() // workers))), workers


def as_samples(array: NDArray[Any]) -> Floats:
    """Checked float samples, from floats or 16-bit integers."""
    array = np.asarray(array)
    if array.ndim != 1:
        raise InputError(f"samples must be one channel in one dimension, but their shape is {array.shape}")
    if array.dtype == np.int16:
        array = array / 32768
    if array.dtype.kind != "f" or not np.isfinite(array).all():
        raise InputError("samples must be finite floats from -1 to 1, or 16-bit integers")
    return array.astype(np.float32, copy=False)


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


def sample_blocks(audio: Audio, sample_rate: int) -> Iterator[Floats]:
    if isinstance(audio, Generator):
        return map(as_samples, audio)
    if isinstance(audio, str | os.PathLike) or hasattr(audio, "read"):
        return read_blocks(cast(Source, audio), sample_rate)
    audio = np.asarray(audio)
    if not audio.size:
        raise InputError("the recording is empty")
    return map(as_samples, np.array_split(audio, 1 + audio.size // _BLOCK) if audio.ndim == 1 else [audio])


def _scored_ahead(
    acoustic: AcousticModel, events: Iterable[Window | InputError | None], workers: int
) -> Iterator[_Event]:
    def score(event: Window | InputError | None) -> _Event:
        return (event, score_window(acoustic, event)) if isinstance(event, Window) else event

    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[_Event]] = deque()
    try:
        for event in events:
            pending.append(pool.submit(score, event))
            if workers == 1 or len(pending) > 4 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)

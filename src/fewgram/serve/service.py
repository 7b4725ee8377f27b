"""What a server offers, and how its clients share the processor."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from typing import TypeVar

from fewgram.acoustic.ctc import CtcModel
from fewgram.arrays import Floats
from fewgram.errors import InputError
from fewgram.recognition.passages import Audio, expected_seconds, sample_blocks
from fewgram.recognition.recognizer import Recognizer
from fewgram.results import Seconds, Transcript

Result = TypeVar("Result")

_GIVE_WAY: Seconds = 2.0
_WINDOWS_AT_ONCE = 2


@dataclass(frozen=True)
class Limits:
    streams: int = 8
    recordings: int = 16
    """Uploads and Wyoming requests that are being recognised."""
    upload_bytes: int = 200 * 2**20
    held_bytes: int = 800 * 2**20
    """Of all uploads and Wyoming requests together. They are kept in memory, never on disk."""
    recording_seconds: Seconds = 4 * 3600
    wyoming_seconds: Seconds = 300
    message_bytes: int = 2**20
    backlog_bytes: int = 16 * 2**20
    """Of one stream. Beyond it, the client is held back."""
    names: int = 1000
    name_length: int = 100
    patience: Seconds = 20
    """How long a client may send nothing, or read nothing."""
    page_idle: Seconds = 180


class Busy(Exception):
    """The server is at one of its limits; the same request may succeed later."""


class TooLarge(InputError):
    """A request is past a limit."""


class Service:
    """Recognizers by the names that clients may ask for; the first is the default."""

    def __init__(self, recognizers: Mapping[str, Recognizer], limits: Limits | None = None) -> None:
        self.recognizers, self.limits = recognizers, limits or Limits()
        self.default = next(iter(recognizers))
        self.in_use: Counter[str] = Counter()
        self._live_threads = ThreadPoolExecutor(self.limits.streams + 1)
        self._recording_threads = ThreadPoolExecutor(self.limits.recordings)
        self._window_threads = ThreadPoolExecutor(_WINDOWS_AT_ONCE)
        self._live_until = 0.0

    async def recognizer(self, domain: str | None, names: Sequence[str] = ()) -> Recognizer:
        if (domain or self.default) not in self.recognizers:
            raise InputError(f"the domain must be one of: {', '.join(self.recognizers)}")
        if len(names) > self.limits.names or any(len(name) > self.limits.name_length for name in names):
            raise InputError(
                f"there may be {self.limits.names} names, one a line, "
                f"of up to {self.limits.name_length} characters each"
            )
        recognizer = self.recognizers[domain or self.default]
        return await asyncio.to_thread(recognizer.with_hotwords, names) if any(names) else recognizer

    @contextmanager
    def holding(self, limit: str, amount: int = 1) -> Iterator[None]:
        """Count `amount` against the field `limit` of the limits. Only the event loop calls this."""
        if self.in_use[limit] + amount > getattr(self.limits, limit):
            raise Busy("the server is busy; try again in a moment")
        self.in_use[limit] += amount
        try:
            yield
        finally:
            self.in_use[limit] -= amount

    async def run_live(self, step: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._live_threads, step)

    def note_live_speech(self) -> None:
        """Recordings give way for a while to someone who is reading captions."""
        self._live_until = time.monotonic() + _GIVE_WAY

    async def transcribe(self, recognizer: Recognizer, audio: Audio) -> tuple[Transcript, Seconds]:
        """A recording's text and length, worked out in the background. Cancelling this stops the work."""
        abandoned, heard, rate = threading.Event(), 0.0, recognizer.acoustic.sample_rate

        def paced() -> Iterator[Floats]:
            nonlocal heard
            self._check_length(expected_seconds(audio, rate))
            for block in sample_blocks(audio, rate):
                heard += len(block) / rate
                self._check_length(heard)
                if abandoned.wait(self._delay(len(block) / rate)):
                    raise InputError("the client has gone")
                yield block

        def run() -> Transcript:
            (result,) = self._taking_turns(recognizer).transcribe_all([paced()], workers=1)
            if isinstance(result, InputError):
                raise result
            return result[0]

        try:
            return await asyncio.get_running_loop().run_in_executor(self._recording_threads, run), heard
        finally:
            abandoned.set()

    def _check_length(self, seconds: Seconds) -> None:
        if seconds > self.limits.recording_seconds:
            raise TooLarge(f"a recording may last {self.limits.recording_seconds / 60:g} minutes")

    def _delay(self, speech: Seconds) -> Seconds:
        """While someone reads captions, all recordings together go at twice real time."""
        return speech / 2 * self.in_use["recordings"] if time.monotonic() < self._live_until else 0

    def _taking_turns(self, recognizer: Recognizer) -> Recognizer:
        """Windows wait in one queue, so that a short recording never waits for the whole of a long one."""
        acoustic, queued, submit = recognizer.acoustic, copy(recognizer), self._window_threads.submit
        if isinstance(acoustic, CtcModel):
            queued.acoustic = replace(acoustic, network=lambda part: submit(acoustic.network, part).result())
        return queued

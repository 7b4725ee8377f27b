"""Speech to text over Wyoming, the protocol of Home Assistant's voice pipeline."""

import asyncio
import ipaddress
import logging
import socket
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from importlib.metadata import version
from typing import Any

import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event
from wyoming.info import AsrModel, AsrProgram, Attribution, Describe, Info
from wyoming.ping import Ping, Pong

from fewgram.arrays import Floats
from fewgram.audio.reading import Resampler, from_pcm16
from fewgram.errors import InputError
from fewgram.recognition.recognizer import Recognizer
from fewgram.recognition.records import as_text
from fewgram.serve.service import Busy, Service, TooLarge
from fewgram.text.normalize import base_language

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

_log = logging.getLogger(__name__)
_LOOPBACK = (ipaddress.ip_network("127.0.0.0/8"), ipaddress.ip_network("::1"))
# What each piece of a request costs in memory, beyond its samples.
_PIECE_BYTES = 500


async def serve_wyoming(service: Service, listener: socket.socket, allowed: Sequence[Network] = ()) -> None:
    """Serve the clients in `allowed`, or without any, those on this machine."""

    async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError):
            address = ipaddress.ip_address(writer.get_extra_info("peername")[0])
            if any(address in network for network in allowed or _LOOPBACK):
                await _Connection(service, reader, writer).run()
            else:
                _log.warning("Refused %s, which --allow does not name.", address)

    async with await asyncio.start_server(connected, sock=listener) as server:
        await server.serve_forever()


class _Connection:
    def __init__(self, service: Service, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._service, self._writer = service, writer
        self._reader: Any = _BoundedReader(reader, service.limits.message_bytes)

    async def run(self) -> None:
        wanted = Transcribe()
        try:
            while event := await self._read():
                if Describe.is_type(event.type):
                    await self._write(_description(self._service).event())
                elif Ping.is_type(event.type):
                    await self._write(Pong(Ping.from_event(event).text).event())
                elif Transcribe.is_type(event.type):
                    wanted = Transcribe.from_event(event)
                elif AudioStart.is_type(event.type) or AudioChunk.is_type(event.type):
                    await self._write(await self._transcribe(wanted, event))
                    wanted = Transcribe()
        except (InputError, Busy) as error:
            await self._write(Error(error.message if isinstance(error, InputError) else str(error)).event())
        except (KeyError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError):
            # The wyoming package takes an event's fields on trust.
            await self._write(Error("this is not a valid Wyoming event").event())

    async def _transcribe(self, wanted: Transcribe, first: Event) -> Event:
        recognizer = await self._service.recognizer(wanted.name or self._domain_for(wanted.language))
        with ExitStack() as held:
            samples = await self._recording(first, recognizer.acoustic.sample_rate, held)
            if not len(samples):
                return Transcript("").event()
            held.enter_context(self._service.holding("recordings"))
            heard, _ = await self._service.transcribe(recognizer, samples)
        # Wyoming cannot say "no match", and its client acts on whatever text it gets.
        words = () if recognizer.strict and not heard.match else heard.words
        return Transcript(as_text(recognizer.written(words))).event()

    def _domain_for(self, language: str | None) -> str | None:
        """Home Assistant names only the language of its pipeline."""
        wanted, recognizers = language and base_language(language), self._service.recognizers
        return next((name for name in recognizers if wanted in _languages(recognizers[name])), None)

    async def _recording(self, event: Event | None, sample_rate: int, held: ExitStack) -> Floats:
        blocks, length, resampler = [], 0, None
        longest = self._service.limits.wyoming_seconds
        while event and not AudioStop.is_type(event.type):
            if AudioChunk.is_type(event.type):
                chunk = AudioChunk.from_event(event)
                resampler = resampler or Resampler(chunk.rate, sample_rate)
                if chunk.rate != resampler.rate or chunk.width not in (1, 2, 3, 4) or chunk.channels < 1:
                    raise InputError("audio must keep one rate, and have samples of 1 to 4 bytes")
                if len(chunk.audio) % (chunk.width * chunk.channels):
                    raise InputError("an audio chunk must hold whole samples")
                pcm = AudioChunkConverter(width=2).convert(chunk).audio
                blocks.append(resampler.feed(from_pcm16(pcm, chunk.channels)))
                held.enter_context(self._service.holding("held_bytes", blocks[-1].nbytes + _PIECE_BYTES))
                length += max(len(blocks[-1]), 1)
                if length > longest * sample_rate:
                    raise TooLarge(f"a request may last {longest:g} seconds")
            event = await self._read()
        if event is None:
            raise EOFError
        return np.concatenate([*blocks, resampler.finish()]) if resampler else np.empty(0, np.float32)

    async def _read(self) -> Event | None:
        return await asyncio.wait_for(async_read_event(self._reader), self._service.limits.patience)

    async def _write(self, event: Event) -> None:
        await asyncio.wait_for(async_write_event(event, self._writer), self._service.limits.patience)


class _BoundedReader:
    """The wyoming package reads as many bytes as an event's header announces."""

    def __init__(self, reader: asyncio.StreamReader, most: int) -> None:
        self._reader, self._most = reader, most
        self.readline = reader.readline

    async def readexactly(self, size: int) -> bytes:
        if size > self._most:
            # Not an InputError: the package takes any ValueError for the end of the stream.
            raise Busy(f"an event may have {self._most} bytes; send the audio in smaller chunks")
        return await self._reader.readexactly(size)


def _languages(recognizer: Recognizer) -> list[str]:
    if recognizer.language:
        return [base_language(recognizer.language)]
    return sorted(recognizer.acoustic.languages) or ["en"]


def _description(service: Service) -> Info:
    about: dict[str, Any] = {
        "attribution": Attribution(name="fewgram", url=""),
        "installed": True,
        "version": version("fewgram"),
    }
    models = [
        AsrModel(name, description=name, languages=_languages(recognizer), **about)
        for name, recognizer in service.recognizers.items()
    ]
    return Info(asr=[AsrProgram("fewgram", description="Speech to text", models=models, **about)])

"""The WebSocket `/v1/listen`: samples in, captions out."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from fewgram.audio.reading import from_pcm16
from fewgram.errors import InputError
from fewgram.recognition.recognizer import Recognizer
from fewgram.recognition.records import Record, caption_record
from fewgram.results import Seconds
from fewgram.serve.service import Busy, Service

_LONGEST_STEP: Seconds = 2.0
_CATCHING_UP: Seconds = 10.0
_CRUMB_BYTES = 128
_NORMAL, _POLICY, _TRY_LATER = 1000, 1008, 1013


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid")

    type: Literal["start", "stop"]
    sample_rate: int = 16_000
    domain: str | None = None
    names: list[str] = []


async def caption_stream(service: Service, client: WebSocket) -> None:
    await client.accept()
    code, last = _NORMAL, {"type": "done"}
    try:
        start = await _receive(service, client)
        if not isinstance(start, _Message) or start.type != "start":
            raise InputError('the first message must be {"type": "start"}')
        with service.holding("streams"):
            recognizer = await service.recognizer(start.domain, start.names)
            await _Stream(service, client, recognizer, start.sample_rate).run()
    except WebSocketDisconnect:
        return
    except InputError as error:
        code, last = _POLICY, {"type": "error", "message": error.message}
    except TimeoutError:
        code, last = _POLICY, {"type": "error", "message": "the client stopped sending or reading"}
    except Busy as error:
        code, last = _TRY_LATER, {"type": "error", "message": str(error)}
    with suppress(WebSocketDisconnect, TimeoutError):
        await _send(service, client, last)
        await asyncio.wait_for(client.close(code), service.limits.patience)


class _Stream:
    """One task takes in audio while another recognises what has gathered."""

    def __init__(self, service: Service, client: WebSocket, recognizer: Recognizer, rate: int) -> None:
        self._service, self._client, self._recognizer, self._rate = service, client, recognizer, rate
        self._session = recognizer.listen(rate)
        self._backlog = bytearray()
        self._stopped = False
        self._changed = asyncio.Condition()

    async def run(self) -> None:
        try:
            await _send(self._service, self._client, {"type": "ready"})
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._gather())
                tasks.create_task(self._recognise())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            # An error's traceback would keep the client's speech until the next garbage collection.
            del self._session, self._backlog

    @property
    def _behind(self) -> Seconds:
        return len(self._backlog) // 2 / self._rate

    async def _gather(self) -> None:
        most = self._service.limits.backlog_bytes
        while not self._stopped:
            message = await _receive(self._service, self._client)
            if isinstance(message, bytes) and len(message) < _CRUMB_BYTES:
                # A flood of these would keep the event loop from everyone else.
                await asyncio.sleep(0.001)
            async with self._changed:
                if isinstance(message, bytes):
                    self._backlog += message
                elif message.type == "stop":
                    self._stopped = True
                else:
                    raise InputError("a stream starts only once")
                self._changed.notify()
                await self._changed.wait_for(lambda: self._stopped or len(self._backlog) < most)

    async def _recognise(self) -> None:
        due = time.monotonic() - _LONGEST_STEP
        while step := await self._next_step():
            if self._service.in_use["streams"] > 1:
                # With others listening, a client gets no more than real time, however fast it sends.
                await asyncio.sleep(due - time.monotonic())
            due = min(due, time.monotonic()) + 0.95 * len(step) / 2 / self._rate
            due = max(due, time.monotonic() - _CATCHING_UP)
            is_current = self._behind < _LONGEST_STEP and not self._stopped
            await self._caption(step, is_current)
        await self._caption(None, is_current=False)

    async def _next_step(self) -> bytes:
        async with self._changed:
            await self._changed.wait_for(lambda: self._stopped or self._behind > 0)
            size = 2 * min(len(self._backlog) // 2, round(_LONGEST_STEP * self._rate))
            step = bytes(self._backlog[:size])
            del self._backlog[:size]
            self._changed.notify()
        return step

    async def _caption(self, step: bytes | None, is_current: bool) -> None:
        for record in await self._service.run_live(partial(self._records, step, is_current)):
            self._service.note_live_speech()
            await _send(self._service, self._client, record | {"behind": round(self._behind, 1)})

    def _records(self, step: bytes | None, is_current: bool) -> list[Record]:
        session = self._session
        captions = session.finish() if step is None else session.feed(from_pcm16(step), partial=is_current)
        return [caption_record(self._recognizer, caption) for caption in captions]


async def _receive(service: Service, client: WebSocket) -> bytes | _Message:
    message = await asyncio.wait_for(client.receive(), service.limits.patience)
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    if message.get("text") is None:
        return bytes(message["bytes"])
    try:
        return _Message.model_validate_json(message["text"])
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, fault['loc'])) or 'message'}: {fault['msg']}") from None


async def _send(service: Service, client: WebSocket, record: Record) -> None:
    if WebSocketState.DISCONNECTED in (client.client_state, client.application_state):
        raise WebSocketDisconnect
    await asyncio.wait_for(client.send_json(record), service.limits.patience)

"""`POST /v1/audio/transcriptions`, as in OpenAI's interface."""

import asyncio
import sys
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack

from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from fewgram.errors import InputError
from fewgram.recognition.recognizer import Recognizer
from fewgram.recognition.records import Record, as_text, shown_words, transcript_record
from fewgram.recognition.subtitles import split_at_pauses, to_srt, to_vtt
from fewgram.results import Seconds, Transcript
from fewgram.serve.guard import error_response
from fewgram.serve.service import Busy, Service, TooLarge
from fewgram.text.normalize import base_language

_FORMATS = ("json", "verbose_json", "text", "srt", "vtt")
_SLOWEST_BYTES_A_SECOND = 50_000


class _InMemory(MultiPartParser):
    """Starlette would move a large upload to a temporary file."""

    spool_max_size = sys.maxsize


async def transcribe_upload(service: Service, request: Request) -> Response:
    try:
        if not request.headers.get("content-type", "").startswith("multipart/form-data"):
            raise InputError("send multipart/form-data, with the recording in the field `file`")
        async with AsyncExitStack() as held:
            form = await _InMemory(request.headers, _body(service, request, held), max_files=1).parse()
            # The audio decoder would otherwise keep the recording until the next garbage collection.
            held.push_async_callback(form.close)
            held.enter_context(service.holding("recordings"))
            answer = asyncio.create_task(_answer(service, form))
            # Now that the body is read, the next message can only say that the client has gone.
            gone = asyncio.ensure_future(request.receive())
            try:
                await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
                return answer.result() if answer.done() else Response(status_code=400)
            finally:
                answer.cancel()
                gone.cancel()
    except InputError as error:
        return error_response(413 if isinstance(error, TooLarge) else 400, error.message)
    except (MultiPartException, ClientDisconnect, ValueError):
        return error_response(400, "the form is damaged, or holds more than one file")
    except TimeoutError:
        return error_response(408, "the upload is too slow")
    except Busy as error:
        return error_response(503, str(error))


async def _body(service: Service, request: Request, held: AsyncExitStack) -> AsyncGenerator[bytes, None]:
    limits, clock = service.limits, asyncio.get_running_loop().time
    stated, size, started = int(request.headers.get("content-length", 0)), 0, clock()
    pieces = request.stream()
    while max(stated, size) <= limits.upload_bytes:
        async with asyncio.timeout_at(
            min(clock(), started + size / _SLOWEST_BYTES_A_SECOND) + limits.patience
        ):
            piece = await anext(pieces, None)
        if piece is None:
            return
        size += len(piece)
        held.enter_context(service.holding("held_bytes", len(piece)))
        yield piece
    raise TooLarge(f"an upload may have {limits.upload_bytes / 2**20:g} MB")


async def _answer(service: Service, form: FormData) -> Response:
    fields = {name: value for name, value in form.items() if isinstance(value, str)}
    upload, wanted = form.get("file"), fields.get("response_format", "json")
    if not isinstance(upload, UploadFile):
        raise InputError("the field `file` must hold the recording")
    if wanted not in _FORMATS:
        raise InputError(f"response_format must be one of: {', '.join(_FORMATS)}")
    # OpenAI's clients have to name a model, so one that is not a domain here means the default.
    model = fields.get("model", "")
    domain = fields.get("domain") or (model if model in service.recognizers else service.default)
    recognizer = await service.recognizer(domain, fields.get("names", "").splitlines())
    spoken, asked = recognizer.language, fields.get("language")
    if spoken and asked and base_language(asked) != base_language(spoken):
        raise InputError(f"the language of this domain is '{spoken}'")
    transcript, seconds = await service.transcribe(recognizer, upload.file)
    return await asyncio.to_thread(_formatted, recognizer, transcript, wanted, domain, seconds)


def _formatted(
    recognizer: Recognizer, transcript: Transcript, wanted: str, domain: str, seconds: Seconds
) -> Response:
    if wanted == "text":
        return PlainTextResponse(transcript.text + "\n")
    if wanted == "srt":
        return PlainTextResponse(to_srt(recognizer.written(transcript.words)))
    if wanted == "vtt":
        return Response(to_vtt(recognizer.written(transcript.words)), media_type="text/vtt")
    record = transcript_record(recognizer, transcript) | {"domain": domain}
    if wanted == "verbose_json":
        record |= {"language": recognizer.language, "duration": round(seconds, 3)}
        record["segments"] = _segments(recognizer, transcript)
    return JSONResponse(record)


def _segments(recognizer: Recognizer, transcript: Transcript) -> list[Record]:
    return [
        {
            "id": number,
            "start": words[0].start,
            "end": words[-1].end,
            "text": as_text(words),
            "shown": shown_words(recognizer, words, settled=len(words)),
        }
        for number, words in enumerate(split_at_pauses(transcript.words))
    ]

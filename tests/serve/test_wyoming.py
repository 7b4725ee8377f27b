import asyncio
from dataclasses import replace
from ipaddress import ip_network

import numpy as np
import pytest
import soxr
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import Event
from wyoming.info import Describe, Info

from fewgram.recognition.recognizer import Recognizer
from fewgram.serve.connections import listening_socket
from fewgram.serve.service import Service
from fewgram.serve.wyoming import serve_wyoming
from tests.recognition.speech import pcm, question, saying, silence
from tests.serve.servers import service_with


def answers(service, events, count=1, allowed=()):
    async def converse(listener):
        server = asyncio.create_task(serve_wyoming(service, listener, allowed))
        async with AsyncTcpClient(*listener.getsockname()) as client:
            for event in events:
                await client.write_event(event if isinstance(event, Event) else event.event())
            received = [await client.read_event() for _ in range(count)]
        server.cancel()
        return received

    with listening_socket("127.0.0.1", 0) as listener:
        return asyncio.run(converse(listener))


def spoken(samples, rate=16_000, channels=1):
    sound = pcm(np.repeat(soxr.resample(samples, 16_000, rate), channels))
    chunks = [AudioChunk(rate, 2, channels, sound[at : at + 8192]) for at in range(0, len(sound), 8192)]
    return [AudioStart(rate, 2, channels), *chunks, AudioStop()]


def test_it_describes_itself_and_answers_each_request():
    events = [Describe(), Transcribe(name="post"), *spoken(question()), *spoken(question(), 48_000, 2)]
    info, *heard = answers(service_with(), [*events, *spoken(silence(0))], count=4)
    models = Info.from_event(info).asr[0].models
    assert [(model.name, model.languages) for model in models] == [("general", ["en"]), ("post", ["en"])]
    assert [Transcript.from_event(one).text for one in heard] == [
        "one stamp for mcbride",
        "take 2 tablets",
        "",
    ]


def test_in_strict_mode_no_match_is_no_text(tmp_path):
    (tmp_path / "home.jsgf").write_text("#JSGF V1.0;\ngrammar home;\npublic <on> = lights on;")
    service = Service({"home": Recognizer(tmp_path / "home.jsgf", acoustic=saying("lights on"), strict=True)})
    heard = answers(service, [*spoken(question()), *spoken(question() / 10)], count=2)
    assert [Transcript.from_event(one).text for one in heard] == ["lights on", ""]


def test_the_language_chooses_the_domain():
    speaking = {code: replace(saying(code), languages=frozenset([code])) for code in ("en", "de")}
    service = Service({f"{code}-home": Recognizer(acoustic=model) for code, model in speaking.items()})
    events = [event for code in ("de-AT", "fr") for event in (Transcribe(language=code), *spoken(question()))]
    assert [Transcript.from_event(one).text for one in answers(service, events, count=2)] == ["de", "en"]


def test_only_allowed_clients_are_served():
    assert answers(service_with(), [], allowed=[ip_network("127.0.0.2")]) == [None]


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([Transcribe(name="x.fg"), AudioStart(16_000, 2, 1)], "must be one of"),
        ([AudioChunk(16_000, 2, 1, bytes(3))], "whole samples"),
        ([AudioChunk(0, 2, 1, bytes(2))], "sample rate"),
        ([AudioChunk(16_000, 2, 1, bytes(10_002))], "smaller chunks"),
        ([AudioChunk(16_000, 2, 1, bytes(8000))] * 5, "may last 1 seconds"),
        ([Event("audio-chunk", {"rate": "fast"})], "not a valid"),
    ],
)
def test_bad_requests_get_their_cause(events, cause):
    service = service_with(wyoming_seconds=1, message_bytes=10_000)
    (answer,) = answers(service, events)
    assert answer.type == "error"
    assert cause in answer.data["text"]
    assert not any(service.in_use.values())

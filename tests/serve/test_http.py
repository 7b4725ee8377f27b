import json
import socket
import ssl
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import httpx
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from fewgram.recognition.recognizer import Recognizer
from fewgram.serve.service import Limits, Service
from tests.recognition.speech import pcm, question, saying, silence, wav
from tests.serve.servers import eventually, make_certificate, service_with, serving, stream

PLAIN = {"trust_env": False, "verify": False, "timeout": 120}


@pytest.fixture(scope="module")
def address():
    with serving(service_with(upload_bytes=3 * 2**20)) as address:
        yield address


def upload(address, data=None, **fields):
    files = {"file": ("visit.wav", wav(question()) if data is None else data)}
    return httpx.post(f"http://{address}/v1/audio/transcriptions", files=files, data=fields, **PLAIN)


def messages(client):
    received = []
    with suppress(ConnectionClosed):
        for message in client:
            received.append(json.loads(message))
    return received


def test_an_upload_in_each_format(address):
    answer = upload(address, model="whisper-1").json()
    assert (answer["text"], answer["written"]) == ("take two tablets", "take 2 tablets")
    assert upload(address, response_format="text").text == "take two tablets\n"
    assert upload(address, response_format="srt").text.endswith("\ntake 2 tablets\n\n")
    assert upload(address, response_format="vtt").text.startswith("WEBVTT")
    twice = wav(np.concatenate([question(), silence(2), question()]))
    verbose = upload(address, twice, response_format="verbose_json").json()
    assert [segment["text"] for segment in verbose["segments"]] == ["take two tablets"] * 2
    assert verbose["duration"] == 6.2


def test_names_belong_to_one_request(address):
    assert upload(address, model="post", names="Ng\r\nMcBride").json()["written"].endswith("McBride")
    assert upload(address, model="post").json()["written"].endswith("mcbride")


def test_a_client_cannot_name_a_model_of_its_own(address, tmp_path):
    assert upload(address, model=str(tmp_path)).json()["domain"] == "general"
    for domain in ("clinic", str(tmp_path)):
        assert upload(address, domain=domain).status_code == 400
        with stream(address, domain=domain) as client:
            assert messages(client) == [
                {"type": "error", "message": "the domain must be one of: general, post"}
            ]


@pytest.mark.parametrize(
    ("data", "fields", "status", "cause"),
    [
        (b"not sound" * 99, {}, 400, "not audio"),
        (b"", {}, 400, "empty"),
        (None, {"response_format": "pdf"}, 400, "response_format"),
        (None, {"language": "de"}, 400, "language"),
        (None, {"names": "a\n" * 1001}, 400, "1000 names"),
        (bytes(3 * 2**20), {}, 413, "3 MB"),
    ],
    ids=range(6),
)
def test_bad_uploads_get_their_cause(address, data, fields, status, cause):
    answer = upload(address, data, **fields)
    assert answer.status_code == status
    assert cause in answer.json()["error"]["message"]


def test_an_upload_touches_no_disk_and_no_log(address, monkeypatch, caplog, capfd):
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    with caplog.at_level("DEBUG"):
        answer = upload(address, wav(np.concatenate([silence(50), question()])))
    assert answer.json()["text"] == "take two tablets"
    assert "tablets" not in caplog.text + "".join(capfd.readouterr())


def test_a_recording_is_refused_by_its_header_or_else_by_its_length_and_is_not_kept(monkeypatch):
    files, windows, transcribe = [], [], Service.transcribe
    monkeypatch.setattr(Service, "transcribe", lambda *given: files.append(given[2]) or transcribe(*given))
    acoustic = replace(saying("tea"), network=lambda heard: windows.append(1) or saying("tea").network(heard))
    service = Service({"general": Recognizer(acoustic=acoustic)}, Limits(recording_seconds=45))
    sound = np.tile(question(), 22)
    with serving(service) as address:
        assert (upload(address, wav(sound)).status_code, len(windows)) == (413, 0)
        monkeypatch.setattr("fewgram.serve.service.expected_seconds", lambda *_: 0)
        assert (upload(address, wav(sound)).status_code, len(windows)) == (413, 1)
    assert [file.closed for file in files] == [True, True]


def test_each_stream_gets_its_own_text(address):
    with stream(address) as first, stream(address, domain="post") as second, stream(address) as third:
        sounds = {first: pcm(question()), second: pcm(question()), third: pcm(question() / 10)}
        for at in range(0, len(sounds[first]), 3001):
            for client, sound in sounds.items():
                client.send(sound[at : at + 3001])
        for client in sounds:
            client.send('{"type": "stop"}')
        received = [messages(client) for client in sounds]
    assert [(one[0]["type"], one[-1]["type"]) for one in received] == [("ready", "done")] * 3
    assert [one[-2]["text"] for one in received] == [
        "take two tablets",
        "one stamp for mcbride",
        "stelbat owt ekat",
    ]
    assert received[0][-2]["shown"][1] == {"text": "2", "settled": True, "doubtful": False}


@pytest.mark.parametrize("start", [{"sample_rate": 0}, {"names": "Ng"}, {"lm": "x.fg"}, {"type": "stop"}])
def test_a_bad_start_is_explained(address, start):
    with stream(address, **start) as client:
        assert [message["type"] for message in messages(client)] == ["error"]
        assert client.close_code == 1008


def test_a_full_server_says_so_and_a_vanished_client_frees_its_place():
    service = service_with(streams=1)
    with serving(service) as address:
        with stream(address) as first:
            assert json.loads(first.recv())["type"] == "ready"
            with stream(address) as second:
                assert "busy" in messages(second)[0]["message"]
            first.send(pcm(question()))
            first.socket.shutdown(socket.SHUT_RDWR)
        eventually(lambda: not service.in_use["streams"])


def test_silent_clients_are_sent_away():
    service = service_with(patience=0.3)
    with serving(service) as address:
        with stream(address) as client:
            assert "stopped sending" in messages(client)[-1]["message"]
        with socket.create_connection(("127.0.0.1", address.split(":")[1])) as slow:
            slow.sendall(
                b"POST /v1/audio/transcriptions HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
                b"Content-Type: multipart/form-data; boundary=x\r\n\r\n--x\r\n"
            )
            assert b" 408 " in slow.recv(100)
        for sent in (b"", b"GET / HT", b"GET /v1/info HTTP/1.1\r\nHost: localhost\r\n\r\nGET / HT"):
            with socket.create_connection(("127.0.0.1", address.split(":")[1]), timeout=60) as mute:
                mute.sendall(sent)
                assert mute.makefile("rb").read().count(b" 200 ") == sent.count(b"info")
    assert not any(service.in_use.values())


def test_a_short_upload_passes_long_ones_and_one_too_many_is_told():
    go_on, windows = threading.Semaphore(0), []

    def network(samples):
        windows.append("short" if len(samples) < 50_000 else "long")
        assert go_on.acquire(timeout=60)
        return saying("tea").network(samples)

    recognizer = Recognizer(acoustic=replace(saying("tea"), network=network))
    service, long = Service({"general": recognizer}, Limits(recordings=3)), wav(np.tile(question(), 40))
    with serving(service) as address, ThreadPoolExecutor(3) as clients:
        answers = [clients.submit(upload, address, long) for _ in range(2)]
        eventually(lambda: len(windows) == 2)
        answers.append(clients.submit(upload, address))
        eventually(service._window_threads._work_queue.qsize)
        assert upload(address).status_code == 503
        go_on.release()
        eventually(lambda: len(windows) == 3)
        go_on.release(99)
        assert [answer.result().status_code for answer in answers] == [200] * 3
    assert windows[:4] == ["long", "long", "short", "long"]


def test_work_stops_when_the_uploader_leaves():
    scoring, left, windows = threading.Event(), threading.Event(), []

    def slow(samples):
        windows.append(len(samples))
        scoring.set()
        left.wait(60)
        return saying("tea").network(samples)

    service = Service({"general": Recognizer(acoustic=replace(saying("tea"), network=slow))})
    request = httpx.Request("POST", "http://localhost/", files={"file": wav(np.tile(question(), 50))})
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with serving(service) as address:
        with socket.create_connection(("127.0.0.1", address.split(":")[1])) as client:
            client.sendall(f"POST /v1/audio/transcriptions HTTP/1.1\r\n{head}\r\n".encode() + request.read())
            assert scoring.wait(60)
        eventually(lambda: not any(service.in_use.values()))
        left.set()
        service._recording_threads.shutdown()
    assert len(windows) == 1


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "pages.example"},
        {"Origin": "http://pages.example"},
        {"Origin": "null"},
        {"Host": "["},
        {"Origin": "http://127.0.0.1:1"},
    ],
)
def test_other_sites_are_kept_out(address, headers):
    assert httpx.get(f"http://{address}/v1/info", headers=headers, **PLAIN).status_code == 403
    if "Origin" in headers:
        with pytest.raises(InvalidStatus):
            connect(f"ws://{address}/v1/listen", origin=headers["Origin"], proxy=None)


def test_the_token_guards_everything_over_tls(tmp_path):
    pem = tmp_path / "server.pem"
    make_certificate(pem, pem)
    trust = ssl.create_default_context(cafile=pem)
    with (
        serving(service_with(), "s3 cret", pem) as address,
        httpx.Client(base_url=f"https://{address}", verify=trust, trust_env=False) as browser,
    ):
        for path in ("/", "/v1/info", "/?token=žádný"):
            assert browser.get(path).status_code == 401
        with pytest.raises(InvalidStatus):
            connect(f"wss://{address}/v1/listen", ssl=trust, proxy=None)
        assert browser.get("/v1/info", headers={"Authorization": "Bearer s3 cret"}).status_code == 200
        page = browser.get("/", params={"token": "s3 cret"})
        assert "default-src 'self'" in page.headers["content-security-policy"]
        assert browser.get("/v1/info").json()["domains"][0] == {"name": "general", "language": "en"}

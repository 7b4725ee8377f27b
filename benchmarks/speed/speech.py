"""From sound to text with the default acoustic model, on recordings that no setting was chosen on."""

import asyncio
import json
import shlex
import sys
import wave

import numpy as np

import fewgram
from benchmarks.common import FEWGRAM
from benchmarks.speed.features import Command, Served, command, feature

RATE = 16_000
CHUNK_BYTES = 2048
CLINIC = ["--lm", "clinic"]


def books(inputs):
    return sorted((inputs.data / "librispeech").rglob("*.flac"))[70:]


def orders(inputs):
    return sorted((inputs.data / "barista/audio").iterdir())[100:]


def talk(inputs, seconds):
    """A WAV file of books, read back to back."""

    def write(path):
        from fewgram.audio.reading import read_audio

        samples = np.concatenate([read_audio(book, RATE) for book in books(inputs)])
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((np.resize(samples, seconds * RATE) * 32767).astype("<i2").tobytes())

    return inputs.made(f"talk-{seconds}.wav", write)


def chunks(path):
    with wave.open(str(path)) as file:
        return list(iter(lambda: file.readframes(CHUNK_BYTES // 2), b""))


@feature("Transcribe one recording", "CLI", sizes=(4, 40, 400), unit="s of speech")
def transcribe(inputs, size):
    jobs = {"fewgram": command("transcribe", talk(inputs, size))}
    if size < 400:  # transformers hears a recording whole, in memory that grows with its square
        jobs["transformers"] = Command([sys.executable, "-m", "benchmarks.speech_peers", talk(inputs, size)])
    return jobs


def many_recordings(paths, with_peer):
    """Loading is left out: each contestant first hears one recording."""

    def one_at_a_time(make):
        def prepare():
            transcribe = make()
            transcribe(paths[0])
            return lambda: [transcribe(path) for path in paths]

        return prepare

    def as_a_batch():
        recognizer = fewgram.Recognizer()
        # A batch has its own copy of the network, which enough silence sets up.
        list(recognizer.transcribe_all([paths[0], np.zeros(100 * RATE, np.float32)]))
        return lambda: list(recognizer.transcribe_all(paths))

    def transformers():
        from benchmarks.speech_peers import with_transformers

        return with_transformers()

    jobs = {"fewgram, one at a time": one_at_a_time(lambda: fewgram.Recognizer().transcribe)}
    if len(paths) > 1:
        jobs["fewgram, as a batch"] = as_a_batch
    if with_peer:
        jobs["transformers"] = one_at_a_time(transformers)
    return jobs


@feature("Transcribe LibriSpeech", "Python", sizes=(1, 7, 70), unit="recordings")
def transcribe_books(inputs, size):
    jobs = many_recordings(books(inputs)[:: 70 // size], with_peer=size < 70)
    return jobs if size < 70 else {"fewgram, as a batch": jobs["fewgram, as a batch"]}


@feature("Transcribe coffee orders", "Python", sizes=(1, 8, 80), unit="recordings")
def transcribe_orders(inputs, size):
    jobs = many_recordings(orders(inputs)[:size], with_peer=size == 8)
    return jobs if size < 80 else {"fewgram, as a batch": jobs["fewgram, as a batch"]}


@feature("Start, and caption a pipe with `clinic`", "CLI", sizes=(1, 10, 100), unit="s of speech")
def listen(inputs, size):
    line = f"{shlex.join([*FEWGRAM, 'listen', '-', *CLINIC])} < {shlex.quote(str(talk(inputs, size)))}"
    return {"fewgram": Command(["sh", "-c", line])}


@feature("Transcribe an upload with `clinic`", "server", sizes=(2, 15, 150), unit="s of speech")
def upload(inputs, size):
    import httpx

    files = {"file": talk(inputs, size).read_bytes()}

    def client(port):
        address = f"http://127.0.0.1:{port}/v1/audio/transcriptions"
        assert httpx.post(address, files=files, timeout=600, trust_env=False, verify=False).json()["text"]

    return {"fewgram": Served(CLINIC, client)}


@feature("Caption a WebSocket stream with `clinic`", "server", sizes=(2, 15, 150), unit="s of speech")
def stream(inputs, size):
    """Sent at once. benchmarks/captions.py measures the delays at the pace of speech."""
    from websockets.sync.client import connect

    messages = ['{"type": "start"}', *chunks(talk(inputs, size)), '{"type": "stop"}']

    def client(port):
        with connect(f"ws://127.0.0.1:{port}/v1/listen", proxy=None, max_queue=None) as server:
            for message in messages:
                server.send(message)
            assert [json.loads(answer)["type"] for answer in server][-2:] == ["final", "done"]

    return {"fewgram": Served(CLINIC, client)}


@feature("Answer over Wyoming with `clinic`", "server", sizes=(2, 15, 150), unit="s of speech")
def wyoming(inputs, size):
    from wyoming.audio import AudioChunk, AudioStart, AudioStop
    from wyoming.client import AsyncTcpClient

    sound = [AudioChunk(RATE, 2, 1, chunk) for chunk in chunks(talk(inputs, size))]

    async def client(port):
        async with AsyncTcpClient("127.0.0.1", port) as server:
            for message in [AudioStart(RATE, 2, 1), *sound, AudioStop()]:
                await server.write_event(message.event())
            assert (await server.read_event()).type == "transcript"

    return {"fewgram": Served([*CLINIC, "--wyoming"], lambda port: asyncio.run(client(port)))}

"""Delays of live captions at the pace of speech, and what 8 bits, windows and length cost in word errors."""

import asyncio
import json
import re
import subprocess
import time
import wave
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from websockets.asyncio.client import connect

from benchmarks.common import FEWGRAM, arguments, print_table, run_process
from benchmarks.scored import word_error_rate
from benchmarks.speech_peers import with_transformers
from fewgram.audio.manifest import read_manifest
from fewgram.audio.reading import read_audio
from fewgram.recognition.recognizer import Recognizer

RATE, STEP = 16_000, 800


def pcm(samples):
    return (samples * 32767).astype("<i2").tobytes()


def conversation(recordings, seconds=float("inf")):
    """Recordings in a row, with a second of silence after each, until they fill `seconds`."""
    parts = []
    for recording in recordings:
        parts += [read_audio(recording.path, RATE), np.zeros(RATE, np.float32)]
        if sum(map(len, parts)) > seconds * RATE:
            break
    return np.concatenate(parts)


@contextmanager
def server():
    with subprocess.Popen([*FEWGRAM, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[1] for line in process.stderr if (found := re.search(r"http(://\S+)", line)))
        finally:
            process.terminate()


async def speak(address, samples):
    """Each message, with the time of the speech at which it arrived."""
    async with connect(f"ws{address}v1/listen", proxy=None) as client:
        await client.send(json.dumps({"type": "start", "domain": "clinic"}))
        await client.recv()
        started = time.perf_counter()

        async def send():
            for at in range(0, len(samples), STEP):
                await asyncio.sleep(started + (at + STEP) / RATE - time.perf_counter())
                await client.send(pcm(samples[at : at + STEP]))
            await client.send('{"type": "stop"}')

        sending = asyncio.create_task(send())
        received = [(time.perf_counter() - started, json.loads(message)) async for message in client]
        await sending
    return [(at, message) for at, message in received if message.get("words")]


def delays(received):
    """From each word's end until some word is shown for it; from each line's last word until it settles."""
    finals = [(at, message["words"]) for at, message in received if message["type"] == "final"]
    shown = [
        next(at for at, message in received if message["words"][-1]["end"] > word["start"] + 0.01)
        - word["end"]
        for _, words in finals
        for word in words
    ]
    return shown, [at - words[-1]["end"] for at, words in finals]


def delay_rows(recordings, clients, seconds):
    async def together(address, count):
        talks = [conversation(recordings[client::11], seconds) for client in range(count)]
        return await asyncio.gather(*(speak(address, samples) for samples in talks))

    with server() as address:
        for count in clients:
            measured = zip(*map(delays, asyncio.run(together(address, count))), strict=True)
            spreads = [np.percentile(np.concatenate(kind), [50, 95, 100]) for kind in measured]
            yield count, *(" / ".join(f"{value:.2f}" for value in spread) for spread in spreads)


def wer(recordings, texts):
    """Over all at once, since the texts may be cut up otherwise than the recordings."""
    return f"{word_error_rate([' '.join(one.transcript for one in recordings)], [' '.join(texts)]):.2%}"


def as_files(recordings):
    return [readings[0].text for readings in Recognizer().transcribe_all(one.path for one in recordings)]


def precision_rows(recordings):
    transformers = with_transformers()
    yield "transformers, float32", wer(recordings, [transformers(one.path) for one in recordings])
    yield "fewgram, 8 bits", wer(recordings, as_files(recordings))


def live_rows(recordings):
    """Final captions do not depend on the pace, so this does not wait for the speech."""
    session = Recognizer().listen()
    lines = session.feed(conversation(recordings), partial=False) + session.finish()
    yield "live, as one stream", wer(recordings, [one.transcript.text for one in lines])
    yield "as files", wer(recordings, as_files(recordings))


def join(recordings, seconds, path):
    """Write the recordings back to back, over and over, and return those that it took."""
    taken = []
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        for recording in cycle(recordings):
            if file.getnframes() >= seconds * RATE:
                break
            file.writeframes(pcm(read_audio(recording.path, RATE)))
            taken.append(recording)
    return taken


def length_rows(recordings):
    alone = dict(zip((one.path for one in recordings), as_files(recordings), strict=True))
    with TemporaryDirectory() as folder:
        sound, text = Path(folder, "long.wav"), Path(folder, "long.txt")
        for name, seconds in {"one minute": 60, "one hour": 3600}.items():
            parts = join(recordings, seconds, sound)
            usage = run_process([*FEWGRAM, "transcribe", sound, "-o", text])
            whole, apart = wer(parts, [text.read_text()]), wer(parts, [alone[part.path] for part in parts])
            yield name, f"{usage.peak_bytes / 1e6:,.0f}", whole, apart


def main():
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=["delay", "precision", "live", "length"])
    parser.add_argument("--clients", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--seconds", type=float, default=30, help="how long each client speaks")
    parser.add_argument("--every", type=int, default=10, help="transformers hears every n-th recording")
    options = parser.parse_args()
    recordings = read_manifest(options.data / "librispeech" / "test.tsv")
    tables = {
        "delay": (
            ["Clients", "Word shown after (median / 95% / worst, s)", "Line settled after (s)"],
            delay_rows(recordings, options.clients, options.seconds),
        ),
        "precision": (["System", "WER"], precision_rows(recordings[:: options.every])),
        "live": (["LibriSpeech", "WER"], live_rows(recordings)),
        "length": (["Recording", "Peak memory, MB", "WER", "WER of its parts"], length_rows(recordings)),
    }
    for name in [options.only] if options.only else tables:
        print_table(*tables[name])


if __name__ == "__main__":
    main()

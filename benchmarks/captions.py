"""Live captions through `fewgram serve`: delays at real-time pace, and WER beside the file's."""

import asyncio
import json
import re
import subprocess
import time
from contextlib import contextmanager

import jiwer
import numpy as np
from websockets.asyncio.client import connect

from benchmarks.common import FEWGRAM, arguments, print_table
from fewgram.audio.manifest import read_manifest
from fewgram.audio.reading import read_audio
from fewgram.recognition.recognizer import Recognizer

RATE, STEP = 16_000, 800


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
                await client.send((samples[at : at + STEP] * 32767).astype("<i2").tobytes())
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


def wer_rows(recordings):
    """Final captions do not depend on the pace, so this does not wait for the speech."""
    recognizer, reference = Recognizer(), " ".join(recording.transcript for recording in recordings)
    session = recognizer.listen()
    lines = session.feed(conversation(recordings), partial=False) + session.finish()
    yield "live, as one stream", f"{jiwer.wer(reference, ' '.join(one.transcript.text for one in lines)):.2%}"
    files = recognizer.transcribe_all(recording.path for recording in recordings)
    yield "as files", f"{jiwer.wer(reference, ' '.join(readings[0].text for readings in files)):.2%}"


def main():
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=["delay", "wer"])
    parser.add_argument("--clients", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--seconds", type=float, default=60, help="how long each client speaks")
    options = parser.parse_args()
    recordings = read_manifest(options.data / "librispeech" / "test.tsv")
    if options.only != "wer":
        print_table(
            ["Clients", "Word shown after (median / 95% / worst, s)", "Line settled after (s)"],
            delay_rows(recordings, options.clients, options.seconds),
        )
    if options.only != "delay":
        print_table(["LibriSpeech", "WER"], wer_rows(recordings))


if __name__ == "__main__":
    main()

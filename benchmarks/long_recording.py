"""An hour of speech in one file: memory beside one minute's, and WER beside that of its parts."""

import json
import wave
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import jiwer

from benchmarks.common import FEWGRAM, arguments, print_table, run_process
from fewgram.audio.manifest import read_manifest
from fewgram.audio.reading import read_audio

RATE = 16_000


def join(recordings, seconds, path):
    """Write the recordings back to back, over and over, and return those that it took."""
    taken = []
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        for recording in cycle(recordings):
            if file.getnframes() >= seconds * RATE:
                break
            file.writeframes((read_audio(recording.path, RATE) * 32767).astype("<i2").tobytes())
            taken.append(recording)
    return taken


def transcribe(paths, folder):
    usage = run_process([*FEWGRAM, "transcribe", *paths, "-o", folder / "out.json"])
    return usage, [json.loads(line)["text"] for line in (folder / "out.json").read_text().splitlines()]


def rows(recordings, folder):
    def wer(parts, texts):
        return f"{jiwer.wer(' '.join(part.transcript for part in parts), ' '.join(texts)):.2%}"

    paths = [recording.path for recording in recordings]
    alone = dict(zip(paths, transcribe(paths, folder)[1], strict=True))
    for name, seconds in {"one minute": 60, "one hour": 3600}.items():
        parts = join(recordings, seconds, folder / "long.wav")
        usage, texts = transcribe([folder / "long.wav"], folder)
        yield (
            name,
            f"{usage.peak_bytes / 1e6:.0f}",
            wer(parts, texts),
            wer(parts, [alone[p.path] for p in parts]),
        )


def main():
    recordings = read_manifest(arguments(__doc__).parse_args().data / "librispeech" / "test.tsv")
    with TemporaryDirectory() as folder:
        print_table(
            ["Recording", "Peak memory, MB", "WER", "WER of its parts"], rows(recordings, Path(folder))
        )


if __name__ == "__main__":
    main()

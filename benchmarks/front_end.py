"""Audio to text with the default model, beside transformers in float32, on all cores."""

import time

import jiwer
import numpy as np
import torch
from transformers import AutoModelForCTC, AutoProcessor

from benchmarks.common import arguments, print_table
from fewgram.acoustic.hub import model_folder
from fewgram.acoustic.loading import DEFAULT_ACOUSTIC
from fewgram.audio.manifest import read_manifest
from fewgram.audio.reading import read_audio, stated_seconds
from fewgram.recognition.recognizer import Recognizer


def with_transformers():
    folder = model_folder(DEFAULT_ACOUSTIC)
    processor = AutoProcessor.from_pretrained(folder)
    model = AutoModelForCTC.from_pretrained(folder, dtype=torch.float32).eval()

    def transcribe(path):
        inputs = processor.feature_extractor(
            read_audio(path, 16_000), sampling_rate=16_000, return_tensors="pt"
        )
        with torch.inference_mode():
            return processor.batch_decode(model.generate(**inputs), skip_special_tokens=True)[0]

    return lambda paths: [transcribe(path) for path in paths]


def rows(name, paths, references, systems):
    audio_seconds, baseline = sum(map(stated_seconds, paths)), None
    for system, transcribe in systems.items():
        started = time.perf_counter()
        texts = transcribe(paths)
        speed = audio_seconds / (time.perf_counter() - started)
        baseline = baseline or speed
        wer = f"{jiwer.wer(references, texts):.2%}" if references else ""
        yield f"{name}, {len(paths)} recordings", system, f"{speed:.1f}", f"{speed / baseline:.2f}", wer


def main():
    parser = arguments(__doc__)
    parser.add_argument("--every", type=int, default=1, help="take every n-th recording")
    options = parser.parse_args()
    recognizer = Recognizer()
    systems = {
        "transformers, float32": with_transformers(),
        "fewgram, as a batch": lambda paths: [found[0].text for found in recognizer.transcribe_all(paths)],
        "fewgram, one at a time": lambda paths: [recognizer.transcribe(path).text for path in paths],
    }
    read = read_manifest(options.data / "librispeech" / "test.tsv")[:: options.every]
    orders = sorted((options.data / "barista" / "audio").iterdir())[:: options.every]
    # Loading is not timed. A batch has its own copy of the model, which enough silence sets up.
    recognizer.transcribe(np.concatenate([read_audio(orders[0], 16_000), np.zeros(60 * 16_000)]))
    for transcribe in systems.values():
        transcribe(orders[:1])
    print_table(
        ["Set", "System", "Times real time", "Speed-up", "WER"],
        [
            *rows("LibriSpeech", [one.path for one in read], [one.transcript for one in read], systems),
            *rows("Barista", orders, None, systems),
        ],
    )


if __name__ == "__main__":
    main()

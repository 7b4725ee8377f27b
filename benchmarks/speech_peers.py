"""The default acoustic model as transformers runs it: in float32, on all cores, with the best labels."""

import sys

from fewgram.acoustic.hub import model_folder
from fewgram.acoustic.loading import DEFAULT_ACOUSTIC
from fewgram.audio.reading import read_audio


def with_transformers():
    """A function from a recording's path to its text."""
    import torch
    from transformers import AutoModelForCTC, AutoProcessor

    folder = model_folder(DEFAULT_ACOUSTIC)
    processor = AutoProcessor.from_pretrained(folder)
    model = AutoModelForCTC.from_pretrained(folder, dtype=torch.float32).eval()

    def transcribe(path):
        samples = read_audio(path, 16_000)
        inputs = processor.feature_extractor(samples, sampling_rate=16_000, return_tensors="pt")
        with torch.inference_mode():
            return processor.batch_decode(model.generate(**inputs), skip_special_tokens=True)[0]

    return transcribe


if __name__ == "__main__":
    print(with_transformers()(sys.argv[1]))

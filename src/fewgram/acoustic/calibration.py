"""Measuring the values that a network works with, so that 8 bits can be spent where they lie."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from fewgram.acoustic.pretrained import Pretrained
from fewgram.audio.reading import read_audio

# Three sentences of synthetic speech (Piper's en_US-ljspeech-medium), each at another pitch.
_SPEECH = Path(__file__).with_name("calibration.ogg")


def calibrate(source: Pretrained) -> None:
    """Give each layer norm the `usual_mean` and `usual_spread` of its channels, on speech in rising noise."""

    def note(norm: Any, _inputs: object, output: torch.Tensor) -> None:
        norm.usual_spread, norm.usual_mean = torch.std_mean(output[0], dim=0)

    for module in source.model.modules():
        if isinstance(module, torch.nn.LayerNorm):
            module.register_forward_hook(note)
    speech = read_audio(_SPEECH, source.extractor.sampling_rate)
    loudness = speech.std() / 2 * np.linspace(0, 1, len(speech)) ** 2
    source((speech + np.random.default_rng(0).normal(scale=loudness)).astype(np.float32))

"""Any CTC model that transformers can load."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from fewgram.acoustic.ctc import CtcModel
from fewgram.acoustic.hub import offline
from fewgram.arrays import Floats
from fewgram.errors import InputError, Place
from fewgram.results import Seconds


class Pretrained:
    """The network and its feature extractor, in float32, on a GPU if there is one."""

    def __init__(self, folder: Path, device: str | None = None) -> None:
        try:
            with _quietly(), offline():
                self.model, loaded = transformers.AutoModelForCTC.from_pretrained(
                    folder,
                    dtype=torch.float32,
                    attn_implementation=None,
                    output_loading_info=True,
                    trust_remote_code=False,
                )
                self.extractor = transformers.AutoFeatureExtractor.from_pretrained(
                    folder, trust_remote_code=False
                )
                self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
                    folder, trust_remote_code=False
                )
        except Exception as error:  # Each reader of a damaged file raises its own kind.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"cannot be loaded as a CTC model: {cause}", Place(str(folder))) from error
        if any("head" in name for name in loaded["missing_keys"]):
            raise InputError("this model has not been trained to write text", Place(str(folder)))
        self.model.eval().to(device or ("cuda" if torch.cuda.is_available() else "cpu"))

    def __call__(self, samples: Floats) -> Floats:
        inputs = self.extractor(samples, sampling_rate=self.extractor.sampling_rate, return_tensors="pt")
        with torch.inference_mode():
            logits = self.model(**inputs.to(self.model.device)).logits[0]
            scores: Floats = logits.log_softmax(dim=-1).cpu().numpy()
        return scores

    def as_ctc_model(self) -> CtcModel:
        config = self.model.config
        labels = self._tokenizer.convert_ids_to_tokens(list(range(config.vocab_size)))
        # transformers trains with the padding label as the blank.
        blank = self._tokenizer.pad_token_id
        return CtcModel(
            network=self,
            labels=tuple(label or "<unk>" for label in labels),
            blank=config.pad_token_id if blank is None else blank,
            sample_rate=self.extractor.sampling_rate,
            frame_seconds=self._frame_seconds(),
        )

    def _frame_seconds(self) -> Seconds:
        """Measured, as each architecture states its stride in its own way."""
        rate, step = self.extractor.sampling_rate, 0.32
        short, long = (len(self(np.zeros(round(count * step * rate), np.float32))) for count in (1, 2))
        return step / (long - short)


@contextmanager
def _quietly() -> Iterator[None]:
    """transformers draws bars and reports on weights that only training uses."""
    settings = transformers.utils.logging
    verbosity, had_bars = settings.get_verbosity(), settings.is_progress_bar_enabled()
    settings.set_verbosity(logging.ERROR)
    settings.disable_progress_bar()
    try:
        yield
    finally:
        settings.set_verbosity(verbosity)
        if had_bars:
            settings.enable_progress_bar()

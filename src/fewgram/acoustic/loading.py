"""Acoustic models by name."""

import os
from dataclasses import replace

from fewgram.acoustic.hub import model_folder, stated_languages
from fewgram.acoustic.model import AcousticModel
from fewgram.errors import require_extra
from fewgram.files import StrPath

DEFAULT_ACOUSTIC = "nvidia/parakeet-ctc-0.6b"
# A copy that another program cached lacks the model card, where the languages are stated.
_ENGLISH_ONLY = (DEFAULT_ACOUSTIC, "facebook/wav2vec2-base-960h")


def load_acoustic(name: StrPath | None = None) -> AcousticModel:
    """A Hugging Face CTC model by name or folder, or the `.fg` file of `fewgram hmm train`."""
    name = os.fspath(name or DEFAULT_ACOUSTIC)
    if name.lower().endswith(".fg") or os.path.isfile(name):  # noqa: PTH113
        from fewgram.acoustic.hmm import HmmAcousticModel

        return HmmAcousticModel.load(name)
    require_extra("speech", "torch", "transformers", "onnx", "onnxruntime")
    folder = model_folder(name)
    from fewgram.acoustic.pretrained import Pretrained

    model = Pretrained(folder).as_ctc_model()
    return replace(model, languages=frozenset({"en"}) if name in _ENGLISH_ONLY else stated_languages(folder))

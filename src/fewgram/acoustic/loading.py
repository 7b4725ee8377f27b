"""Acoustic models by name."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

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
    if name.lower().endswith(".fg") or Path(name).is_file():
        from fewgram.acoustic.hmm import HmmAcousticModel

        return HmmAcousticModel.load(name)
    require_extra("speech", "torch", "transformers", "onnx", "onnxruntime", "filelock", "platformdirs")
    from fewgram.acoustic.converted import is_convertible, load_converted

    folder = model_folder(name)
    if is_convertible(folder) and not _has_gpu():
        model = load_converted(folder)
    else:
        from fewgram.acoustic.pretrained import Pretrained

        model = Pretrained(folder).as_ctc_model()
    return replace(model, languages=frozenset({"en"}) if name in _ENGLISH_ONLY else stated_languages(folder))


def _has_gpu() -> bool:
    # PyTorch takes seconds to import, so it is asked only where a driver is installed.
    if not (shutil.which("nvidia-smi") or shutil.which("rocm-smi")):
        return False
    import torch

    return torch.cuda.is_available()

"""Opening a model that may be named on the Hugging Face hub."""

from pathlib import Path
from typing import Any

from fewgram.errors import require_extra
from fewgram.files import StrPath
from fewgram.models.loading import load
from fewgram.scoring import LanguageModel


def load_or_fetch(name: StrPath, language: str | None = None) -> LanguageModel[Any]:
    """A model file, or else a Hugging Face causal model by name or folder, which is to read `language`."""
    if Path(name).is_file() or Path(name).suffix.lower() in (".fg", ".arpa", ".lm", ".gz", ".bz2", ".xz"):
        return load(name)
    require_extra("neural", "torch", "transformers")
    from fewgram.neural.subwords import SubwordModel

    return SubwordModel.from_pretrained(str(name), language)

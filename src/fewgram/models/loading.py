"""Opening a model of any kind."""

from importlib import import_module
from pathlib import Path
from typing import Any

from fewgram.errors import InputError, require_extra
from fewgram.files import StrPath
from fewgram.modelfile import Stored, open_model
from fewgram.scoring import LanguageModel

# A kind's module is imported only when a file holds it, since some need PyTorch.
_KINDS = {
    "ngram": "ngram.model.NgramModel",
    "class": "ngram.classes.ClassModel",
    "grammar": "grammar.model.GrammarModel",
    "mixture": "models.mixture.Mixture",
    "neural": "neural.words.WordModel",
    "subword": "neural.subwords.SubwordModel",
    "topics": "topics.model.TopicModel",
    "adapted": "topics.adaptation.AdaptedModel",
}


def load(path: StrPath, encoding: str | None = None) -> LanguageModel[Any]:
    """Open a `.fg` file, or an ARPA file, which is UTF-8 unless `encoding` says otherwise."""
    if Path(path).suffix.lower() == ".fg":
        with open_model(path) as stored:
            return from_stored(stored)
    from fewgram.ngram.arpa import read_arpa

    return read_arpa(path, encoding)


def from_stored(stored: Stored) -> LanguageModel[Any]:
    """The model of whatever kind `stored` is."""
    if stored.kind not in _KINDS:
        raise InputError(f"holds a model of the kind '{stored.kind}', which is not a language model")
    module, _, name = _KINDS[stored.kind].rpartition(".")
    if module.startswith("neural."):
        require_extra("neural", "torch", "transformers")
    model_class: type[LanguageModel[Any]] = getattr(import_module(f"fewgram.{module}"), name)
    return model_class.from_stored(stored)

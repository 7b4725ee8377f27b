"""Finding a Hugging Face model's files, and asking the network only for those that are missing."""

import json
import logging
import re
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fewgram.errors import InputError, Place

_log = logging.getLogger(__name__)
_SETTINGS = ["*.json", "*.model", "*.txt", "README.md"]
_NEEDED_SETTINGS = {
    "config.json": ["config.json"],
    "preprocessor_config.json": ["*processor_config.json"],
    "tokenizer": ["tokenizer.*", "vocab.json"],
}
SAFE_WEIGHTS = "model*.safetensors"
_WEIGHTS = (SAFE_WEIGHTS, "pytorch_model*.bin")


def model_folder(name: str) -> Path:
    """The folder called `name`, or the cached copy of the model that has this name on the hub."""
    if Path(name).is_dir():
        if lacking := _lacking(Path(name)):
            raise InputError(f"this folder lacks a speech model's {lacking}", Place(name))
        return Path(name)
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and not _lacking(Path(config).parent):
            return Path(config).parent
    return _download(name)


@contextmanager
def offline() -> Iterator[None]:
    """For transformers, which fetches and runs a kernel for some settings, or on importing GPT-Neo."""
    from huggingface_hub import constants

    before, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, True
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = before


def stated_languages(folder: Path) -> frozenset[str]:
    """The two-letter codes on the model's card; none if there is no card, or it lists other codes."""
    from huggingface_hub.repocard import metadata_load

    try:
        listed = (metadata_load(folder / "README.md") or {}).get("language") or []
    except Exception:  # The model works whatever is wrong with its card.
        return frozenset()
    # YAML reads Norwegian's `no` as false.
    names = [listed] if isinstance(listed, str) else [name or "no" for name in listed]
    codes = frozenset(str(name).lower().replace("_", "-").split("-")[0] for name in names)
    return codes if all(len(code) == 2 for code in codes) else frozenset()


def _lacking(folder: Path) -> str | None:
    """Another program, or a download that broke off, may have left only a part of a model."""
    for part, patterns in _NEEDED_SETTINGS.items():
        if not any(any(folder.glob(pattern)) for pattern in patterns):
            return part
    return None if any(_has_all_shards(folder, weights) for weights in _WEIGHTS) else "weights"


def _has_all_shards(folder: Path, weights: str) -> bool:
    """Large weights come as model-00001-of-00003.safetensors and so on."""
    names = [file.name for file in folder.glob(weights)]
    counts = [int(found[1]) for name in names if (found := re.search(r"-of-(\d+)\.", name))]
    return len(names) >= max(counts, default=1)


def _download(name: str) -> Path:
    # The weights come last, so that their presence says that the rest has arrived.
    folder = fetch_settings(name)
    # This takes seconds, which a mistyped name need not wait for.
    from transformers.models.auto.modeling_auto import MODEL_FOR_CTC_MAPPING_NAMES

    require_kind(folder, name, MODEL_FOR_CTC_MAPPING_NAMES, "a CTC model")
    for weights in _WEIGHTS:
        if _lacking(folder) == "weights":
            fetch_files(name, [weights])
    if lacking := _lacking(folder):
        raise InputError(f"this model has no {lacking} that transformers can load", Place(name))
    return folder


def fetch_files(name: str, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        # Subfolders hold checkpoints and other decoders' language models.
        return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*"))
    except Exception as error:  # The hub's client and its HTTP library share no base class.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"there is no such folder, and fetching failed: {cause}", Place(name)) from error


def fetch_settings(name: str) -> Path:
    _log.info("Fetching %s from Hugging Face. Later runs work offline.", name)
    return fetch_files(name, _SETTINGS)


def require_kind(folder: Path, name: str, kinds: Container[str], needed: str) -> None:
    """Before gigabytes are fetched for a model that is of no use."""
    with suppress(OSError, json.JSONDecodeError, KeyError):
        kind = json.loads((folder / "config.json").read_bytes())["model_type"]
        if kind not in kinds:
            raise InputError(f"this is a {kind} model, and fewgram needs {needed}", Place(name))

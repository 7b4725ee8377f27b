"""Finding a Hugging Face model's files, and asking the network only for those that are missing."""

import logging
from contextlib import suppress
from pathlib import Path

from fewgram.errors import InputError, Place

_log = logging.getLogger(__name__)
_SETTINGS = ["*.json", "*.model", "*.txt", "README.md"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


def model_folder(name: str) -> Path:
    """The folder called `name`, or the cached copy of the model that has this name on the hub."""
    if Path(name).is_dir():
        if not _is_whole(Path(name)):
            raise InputError("this folder lacks a model's config.json or its weights", Place(name))
        return Path(name)
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and _is_whole(Path(config).parent):
            return Path(config).parent
    return _download(name)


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


def _is_whole(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(any(folder.glob(weights)) for weights in _WEIGHTS)


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    _log.info("Fetching %s from Hugging Face. Later runs work offline.", name)
    try:
        # The weights come last, so that their presence says that the rest has arrived.
        folder = Path(snapshot_download(name, allow_patterns=_SETTINGS))
        for weights in _WEIGHTS:
            if not _is_whole(folder):
                snapshot_download(name, allow_patterns=weights)
    except Exception as error:  # The hub's client and its HTTP library share no base class.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"there is no such folder, and no model to fetch: {cause}", Place(name)) from error
    if not _is_whole(folder):
        raise InputError("this model has no weights that transformers can load", Place(name))
    return folder

"""Parakeet models, converted once to an 8-bit graph that runs without PyTorch."""

import atexit
import hashlib
import json
import logging
import os
import shutil
import threading
from functools import cache, partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
from filelock import FileLock
from isal.isal_zlib import crc32
from platformdirs import user_cache_path

from fewgram.acoustic.ctc import CtcModel
from fewgram.arrays import Floats
from fewgram.audio.runtime import open_session
from fewgram.threads import in_threads, processor_threads

_log = logging.getLogger(__name__)

Facts = dict[str, Any]
"""The fields of a `CtcModel` that say what its scores mean."""

# Raise this when the graph changes, so that stored ones are made again.
_GRAPH_VERSION = 1
_GRAPH, _DESCRIPTION = "network.onnx", "description.json"


def is_convertible(folder: Path) -> bool:
    try:
        config = json.loads((folder / "config.json").read_bytes())
        encoder = config["encoder_config"]
        return bool(
            config["model_type"] == "parakeet_ctc"
            and encoder["num_key_value_heads"] == encoder["num_attention_heads"]
            and (encoder["hidden_act"], encoder.get("subsampler_hidden_act", "relu")) == ("silu", "relu")
        )
    except (ValueError, KeyError, TypeError):
        return False


def load_converted(folder: Path) -> CtcModel:
    """The converted model from the user's cache, made first if `folder` is new or has changed."""
    home = Path(os.environ.get("FEWGRAM_CACHE") or user_cache_path("fewgram"))
    stored = home / f"acoustic-{hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]}"
    if facts := _facts_if_current(stored, folder):
        return _open(stored, facts)
    _log.info("Converting the acoustic model to 8 bits. Later runs skip this step.")
    try:
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(stored.with_suffix(".lock")):
            return _open(stored, _facts_if_current(stored, folder) or _convert(folder, stored))
    except OSError as error:
        _log.warning("The converted model cannot be kept (%s). Set FEWGRAM_CACHE to a folder for it.", error)
    temporary = Path(mkdtemp())
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return _open(temporary / "model", _convert(folder, temporary / "model"))


def _stamp(stored: Path, folder: Path, facts: Facts) -> str:
    """Changes if the model is edited or replaced, or its conversion is damaged, which might go unheard."""
    sources = sorted(path for path in folder.iterdir() if path.suffix in (".json", ".safetensors", ".bin"))
    # Archives and container images keep only whole seconds.
    changes = [(path.name, path.stat().st_size, int(path.stat().st_mtime)) for path in sources]
    files = [np.memmap(path, mode="r") for path in sorted(stored.glob("network.*"))]
    parts = [part for file in files for part in np.array_split(file, 8)]
    return repr((_GRAPH_VERSION, changes, crc32(json.dumps(facts).encode()), list(in_threads(crc32, parts))))


def _facts_if_current(stored: Path, folder: Path) -> Facts | None:
    try:
        description = json.loads((stored / _DESCRIPTION).read_bytes())
        facts: Facts = description["model"]
        return facts if description["stamp"] == _stamp(stored, folder, facts) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _convert(folder: Path, stored: Path) -> Facts:
    from fewgram.acoustic.conformer import write_conformer
    from fewgram.acoustic.pretrained import Pretrained

    shutil.rmtree(stored, ignore_errors=True)
    stored.mkdir()
    source = Pretrained(folder, "cpu")
    model = source.as_ctc_model()
    write_conformer(source, stored / _GRAPH)
    facts = {name: getattr(model, name) for name in ("labels", "blank", "sample_rate", "frame_seconds")}
    # Written last: without it, the folder counts as unfinished.
    (stored / _DESCRIPTION).write_text(json.dumps({"stamp": _stamp(stored, folder, facts), "model": facts}))
    return facts


def _open(stored: Path, facts: Facts) -> CtcModel:
    # Each session holds its own copy of the weights, so it is opened only when it is used.
    session_on, opening = cache(partial(open_session, stored / _GRAPH)), threading.Lock()

    def run(threads: int, samples: Floats) -> Floats:
        with opening:
            session = session_on(threads)
        scores: Floats = session.run(None, {"samples": samples})[0]
        return scores

    return CtcModel(partial(run, processor_threads()), network_on=lambda count: partial(run, count), **facts)

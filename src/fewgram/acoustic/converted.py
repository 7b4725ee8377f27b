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

from filelock import FileLock
from platformdirs import user_cache_path

from fewgram.acoustic.ctc import CtcModel
from fewgram.arrays import Floats
from fewgram.audio.runtime import open_session
from fewgram.threads import processor_threads

_log = logging.getLogger(__name__)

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
    if _is_current(stored, folder):
        return _open(stored)
    try:
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(stored.with_suffix(".lock")):
            if not _is_current(stored, folder):
                shutil.rmtree(stored, ignore_errors=True)
                stored.mkdir()
                _convert(folder, stored)
        return _open(stored)
    except OSError as error:
        _log.warning("The converted model cannot be kept (%s). Set FEWGRAM_CACHE to a folder for it.", error)
    temporary = Path(mkdtemp())
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    _convert(folder, temporary)
    return _open(temporary)


def _stamp(stored: Path, folder: Path) -> str:
    """Changes if the model is edited or replaced, or the graph is cut off."""
    sources = sorted(path for path in folder.iterdir() if path.suffix in (".json", ".safetensors", ".bin"))
    changes = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in sources]
    sizes = [path.stat().st_size for path in sorted(stored.glob("network.*"))]
    return repr((_GRAPH_VERSION, changes, sizes))


def _is_current(stored: Path, folder: Path) -> bool:
    try:
        return bool(json.loads((stored / _DESCRIPTION).read_bytes())["stamp"] == _stamp(stored, folder))
    except (OSError, ValueError):
        return False


def _convert(folder: Path, stored: Path) -> None:
    _log.info("Converting the acoustic model to 8 bits. Later runs skip this step.")
    from fewgram.acoustic.conformer import write_conformer
    from fewgram.acoustic.pretrained import Pretrained

    source = Pretrained(folder, "cpu")
    model = source.as_ctc_model()
    write_conformer(source, stored / _GRAPH)
    facts = {name: getattr(model, name) for name in ("labels", "blank", "sample_rate", "frame_seconds")}
    # Written last: without it, the folder counts as unfinished.
    (stored / _DESCRIPTION).write_text(json.dumps({"stamp": _stamp(stored, folder), "model": facts}))


def _open(stored: Path) -> CtcModel:
    # Each session holds its own copy of the weights, so it is opened only when it is used.
    session_on, opening = cache(partial(open_session, stored / _GRAPH)), threading.Lock()

    def run(threads: int, samples: Floats) -> Floats:
        with opening:
            session = session_on(threads)
        scores: Floats = session.run(None, {"samples": samples})[0]
        return scores

    facts = json.loads((stored / _DESCRIPTION).read_bytes())["model"]
    return CtcModel(partial(run, processor_threads()), network_on=lambda count: partial(run, count), **facts)

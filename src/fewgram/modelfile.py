"""The `.fg` file: a safetensors file whose metadata says what its arrays are."""

import json
import mmap
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from fewgram.errors import FewgramError, InputError, Place
from fewgram.files import StrPath, open_output

FORMAT_VERSION = 1

_ALIGNMENT = 64
_PIECE_BYTES = 1 << 23
_PACKED = {".gz", ".bz2", ".xz", ".zst"}
_DTYPES = {
    "BOOL": "?", "U8": "u1", "I8": "i1", "U16": "<u2", "I16": "<i2", "U32": "<u4", "I32": "<i4",
    "U64": "<u8", "I64": "<i8", "F16": "<f2", "F32": "<f4", "F64": "<f8",
}  # fmt: skip

_SIGNS_OF_DAMAGE = (
    SafetensorError, ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError,
)  # fmt: skip


@dataclass(frozen=True)
class Stored:
    """A model as a file holds it: JSON settings, arrays, and the models that it is made of."""

    kind: str
    settings: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    parts: dict[str, "Stored"] = field(default_factory=dict)


def write_model(stored: Stored, path: StrPath, after_piece: Callable[[], None] = lambda: None) -> None:
    """Arrays are written a piece at a time, so `after_piece` can keep a mapped model out of memory."""
    if Path(path).suffix in _PACKED:
        raise InputError("cannot be packed, as it is read in place. End its name in .fg", Place(str(path)))
    arrays: dict[str, NDArray[Any]] = {}

    def describe(part: Stored, prefix: str) -> dict[str, Any]:
        arrays.update({prefix + name: np.ascontiguousarray(array) for name, array in part.arrays.items()})
        parts = {name: describe(inner, f"{prefix}{name}/") for name, inner in part.parts.items()}
        return {"kind": part.kind, "settings": part.settings, "arrays": list(part.arrays), "parts": parts}

    description = {"version": FORMAT_VERSION, "model": describe(stored, "")}
    # Wide elements come first, which leaves each array aligned.
    ordered = sorted(arrays.items(), key=lambda item: -item[1].itemsize)
    with open_output(path) as file:
        written = file.write(_header(ordered, description))
        for _, array in ordered:
            data = array.reshape(-1).view(np.uint8).data
            while data:
                # Pieces that end at round offsets let the system cache the file in huge pages.
                size = file.write(data[: _PIECE_BYTES - written % _PIECE_BYTES])
                data, written = data[size:], written + size
                after_piece()


def _header(arrays: list[tuple[str, NDArray[Any]]], description: dict[str, Any]) -> bytes:
    header: dict[str, Any] = {"__metadata__": {"fewgram": json.dumps(description)}}
    type_names, end = {np.dtype(code): name for name, code in _DTYPES.items()}, 0
    for name, array in arrays:
        offsets = [end, end := end + array.nbytes]
        header[name] = {"dtype": type_names[array.dtype], "shape": array.shape, "data_offsets": offsets}
    text = json.dumps(header).encode()
    text += b" " * (-(8 + len(text)) % _ALIGNMENT)
    return len(text).to_bytes(8, "little") + text


@contextmanager
def open_model(path: StrPath) -> Iterator[Stored]:
    """Map a model file into memory; the arrays outlive the block.

    Make the model inside the block: a missing or ill-formed field is then reported as damage.
    """
    place = Place(str(path))
    try:
        yield _read(Path(path))
    except InputError as error:
        raise InputError(error.message, error.place or place) from error
    except FewgramError:
        raise
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", place) from error
    except _SIGNS_OF_DAMAGE as error:
        raise InputError(
            f"is cut off, damaged or not a fewgram model ({error}). Copy or build it again", place
        ) from error


def _read(path: Path) -> Stored:
    with path.open("rb") as file:
        with safe_open(path, "numpy") as checked:
            description = json.loads(checked.metadata()["fewgram"])
        # Private pages make the arrays writable, so kernels compile once for built and loaded models.
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    # Look-ups jump all over the file, which is a fifth faster in huge pages. Not every system has them.
    with suppress(AttributeError, OSError):
        mapped.madvise(mmap.MADV_HUGEPAGE)
    if description["version"] > FORMAT_VERSION:
        raise InputError("was written by a newer fewgram. Upgrade to open it")
    # The library copies arrays out, so its layout is followed here to map them in place.
    data_start = 8 + int.from_bytes(mapped[:8], "little")
    header = json.loads(mapped[8:data_start])

    def array(name: str) -> NDArray[Any]:
        start, end = (data_start + offset for offset in header[name]["data_offsets"])
        dtype = _DTYPES[header[name]["dtype"]]
        values = np.frombuffer(memoryview(mapped)[start:end], dtype).reshape(header[name]["shape"])
        return np.require(values, requirements=["ALIGNED"])

    def assemble(part: dict[str, Any], prefix: str) -> Stored:
        arrays = {name: array(prefix + name) for name in part["arrays"]}
        parts = {name: assemble(inner, f"{prefix}{name}/") for name, inner in part["parts"].items()}
        return Stored(part["kind"], part["settings"], arrays, parts)

    return assemble(description["model"], "")

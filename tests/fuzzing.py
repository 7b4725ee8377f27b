"""Feeding damaged files to our readers: `python -m tests.fuzzing READER --seconds 60` does it with atheris.

Each `tests/*/damage.py` names its `READERS`. tests/test_damage.py gives them a few seeded mutations.
"""

import argparse
import copy
import json
import logging
import os
import random
import re
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from fewgram.errors import FewgramError

_NUMBERS = [0, 1, -1, 2, 255, 65_536, 2**31 - 1, -(2**31), 10**18, 10**400, 0.5, -1e308, np.inf, np.nan]
_VALUES = [*_NUMBERS, None, True, "", "x", "<s>", "\ud800", [], {}, [[]], [0], ["x"], {"x": 0}]
_TOKENS = [*(str(number).encode() for number in _NUMBERS), b"", b"\n", b"\0", b"\xff", "²٣\u2028".encode()]


class Reader(NamedTuple):
    samples: Sequence[Path]
    """Small valid files. A damaged one keeps its name, alone in a folder."""
    use: Callable[[Path], object]
    """Opens a file and uses it in every way that reaches a kernel. Only a `FewgramError` may come out."""


def all_readers():
    packages = sorted(file.parent.name for file in Path(__file__).parent.glob("*/damage.py"))
    return {f"{name}/{kind}": reader for name in packages for kind, reader in _readers_of(name).items()}


def _readers_of(package):
    return import_module(f"tests.{package}.damage").READERS


def damaged(data, suffix, chance):
    """`data` with a fault or two. Most faults in a model file leave its container whole, to get past it."""
    if suffix == ".fg" and chance.random() < 0.95:
        return _damaged_model(data, chance)
    pieces = re.findall(rb"[\w.]+|\W", data) or [b""]
    for _ in range(chance.choice([1, 1, 2, 4])):
        start = chance.randrange(len(pieces) + 1)
        end = start + chance.choice([0, 1, 1, 1, 2, 20, len(pieces)])
        borrowed = chance.randrange(len(pieces) + 1)
        copied = pieces[borrowed : borrowed + chance.choice([1, 1, 5, 30])]
        pieces[start:end] = chance.choice([[], copied, copied, [chance.choice(_TOKENS)], copied[:2] * 1500])
    return b"".join(pieces)


def _damaged_model(data, chance):
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    description = json.loads(header["__metadata__"]["fewgram"])
    arrays = dict(sorted(safetensors.numpy.load(data).items()))
    for _ in range(chance.choice([1, 1, 1, 3])):
        if arrays and chance.random() < 0.7:
            name = chance.choice(list(arrays))
            arrays[name] = np.array(_damaged_array(arrays[name].copy(), chance), order="C")
        else:
            _damage_settings(description, chance)
    return safetensors.numpy.save(arrays, {"fewgram": json.dumps(description)})


def _damaged_array(array, chance):
    flat, fault = array.reshape(-1), chance.random()
    with np.errstate(all="ignore"):
        if fault < 0.1 or not flat.size or not array.ndim:
            other = array.astype(chance.choice(["u1", "i4", "i8", "f4", "f8"]))
            return chance.choice(
                [flat[1:], flat[:0], array[None], array.T, np.tile(flat, 2), other, flat.sum()]
            )
        if fault < 0.2:
            return chance.choice([array[1:], array[..., 1:], array[::-1], np.zeros_like(array)])
        for _ in range(chance.choice([1, 1, 2, 20])):
            at, number = chance.randrange(flat.size), chance.choice([n for n in _NUMBERS if n != 10**400])
            near = float(flat[at]) + chance.choice([-1, 1])
            value = chance.choice([number, near, chance.choice(flat), flat.size])
            flat[at] = np.array(value).astype(array.dtype)
    return array


def _damage_settings(description, chance):
    places, containers = [], [description]
    for container in containers:
        keys = list(container if isinstance(container, dict) else range(len(container)))
        # A long list of words would otherwise draw every fault.
        for key in keys if isinstance(container, dict) else chance.sample(keys, min(len(keys), 3)):
            places.append((container, key))
            if isinstance(container[key], dict | list):
                containers.append(container[key])
    (container, key), (other, other_key) = chance.choice(places), chance.choice(places)
    if chance.random() < 0.1:
        del container[key]
    else:
        near = [container[key] + chance.choice([-1, 1])] * 8 if isinstance(container[key], int) else []
        container[key] = copy.deepcopy(chance.choice([*_VALUES, *near, *[other[other_key]] * 4]))


def try_file(reader, path, data):
    """Whether `data` was taken. Any error but ours comes out."""
    # A new file, since a model that is still mapped must not change.
    path.unlink(missing_ok=True)
    path.write_bytes(data)
    with suppress(FewgramError):
        reader.use(path)
        return True
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", help="the folder under tests/ and a key of its READERS, as in ngram/arpa")
    parser.add_argument("--seconds", type=int, default=60)
    options, for_libfuzzer = parser.parse_known_args()
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    logging.disable()
    package, kind = options.reader.split("/")
    reader = _readers_of(package)[kind]
    # This imports and compiles all that the reader needs, which must not count as a hang.
    for sample in reader.samples:
        reader.use(sample)
    with tempfile.TemporaryDirectory() as folder:
        _fuzz(reader, Path(folder), [f"-max_total_time={options.seconds}", *for_libfuzzer])


def _fuzz(reader, folder, flags):
    """An input's first byte chooses the sample whose name it gets. A failing one is saved as crash-*."""
    import atheris

    def sample_of(data):
        return reader.samples[data[0] % len(reader.samples)]

    def mutate(data, most, seed):
        chance = random.Random(seed)
        if data and chance.random() < (0.95 if sample_of(data).suffix == ".fg" else 0.4):
            # Earlier damage may have left no container to work inside.
            with suppress(Exception):
                return (data[:1] + damaged(data[1:], sample_of(data).suffix, chance))[:most]
        return atheris.Mutate(data, most)

    _instrument(atheris)
    (folder / "corpus").mkdir()
    for number, sample in enumerate(reader.samples):
        (folder / "corpus" / str(number)).write_bytes(bytes([number]) + sample.read_bytes())
    longest = 2 * max(sample.stat().st_size for sample in reader.samples) + 8192
    atheris.Setup(
        [sys.argv[0], f"-max_len={longest}", "-timeout=60", "-rss_limit_mb=4000", *flags, f"{folder}/corpus"],
        lambda data: data and try_file(reader, folder / sample_of(data).name, data[1:]),
        custom_mutator=mutate,
    )
    atheris.Fuzz()


def _instrument(atheris):
    """Coverage of our Python functions guides the fuzzer. Numba cannot compile instrumented ones."""
    import gc
    from types import FunctionType

    from numba.core.dispatcher import Dispatcher

    everything = gc.get_objects()
    compiled = {found.py_func for found in everything if issubclass(type(found), Dispatcher)}
    for found in everything:
        ours = type(found) is FunctionType and (found.__module__ or "").startswith("fewgram.")
        if ours and found not in compiled and "fewgram" in found.__code__.co_filename:
            atheris.instrument_func(found)


if __name__ == "__main__":
    main()

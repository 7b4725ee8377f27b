"""How a module of this package says what is to be timed.

    @feature("Train a trigram", "CLI", sizes=(1_000, 1_000_000, 10_000_000), unit="words")
    def train(inputs, size):
        text = inputs.text(size)
        return {"fewgram": command("train", text, "-o", inputs.scratch / "lm.fg"), "lmplz": Command([...])}

A feature gives one job for each contestant. Ours come first, and their names begin with "fewgram".
Each job runs in a process of its own, which calls the feature again. So a feature only names files and
makes closures, and leaves loading to the job. A job is one of:

- a `Command`, timed whole;
- a function that loads what it needs and returns the function to time;
- a `Served`: a server is started, and a client of it is timed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import FEWGRAM


class Command(NamedTuple):
    arguments: Sequence[object]


def command(*arguments):
    """A run of `fewgram`."""
    return Command([*FEWGRAM, *arguments])


class Served(NamedTuple):
    """The peak memory is the server's."""

    options: Sequence[object]
    """For `fewgram serve`, but for `--port`."""
    client: Callable[[int], object]
    """Takes the port."""


class Feature(NamedTuple):
    name: str
    interface: str
    """CLI, Python or server."""
    sizes: Sequence[int]
    """Small, usual, and ten times the usual."""
    unit: str
    jobs: Callable

    @property
    def title(self):
        return f"{self.name} ({self.interface})"

    @property
    def area(self):
        return self.jobs.__module__.rpartition(".")[2]


FEATURES: list[Feature] = []


def feature(name, interface, *, sizes, unit):
    def register(jobs):
        FEATURES.append(Feature(name, interface, sizes, unit, jobs))
        return jobs

    return register


@dataclass(frozen=True)
class Inputs:
    data: Path
    corpus: Path
    folder: Path
    scratch: Path
    """A folder for outputs, removed after the feature."""

    def made(self, name, make):
        """The file or folder `name`, which `make(path)` writes once and later runs reuse."""
        path = self.folder / "inputs" / name
        if not path.exists():
            unfinished = path.with_name(f"unfinished-{name}")
            path.parent.mkdir(parents=True, exist_ok=True)
            make(unfinished)
            unfinished.rename(path)
        return path

    def text(self, words, *, held_out=False):
        """About `words` words, from all over the corpus. Every 20th sentence is held out, and repeats."""

        def write(path):
            lines = self.corpus.read_bytes().splitlines(keepends=True)
            lines = [line for number, line in enumerate(lines) if (number % 20 == 0) == held_out]
            count = max(1, words * len(lines) // sum(line.count(b" ") + 1 for line in lines))
            step = max(1, len(lines) / count)
            path.write_bytes(b"".join(lines[int(at * step) % len(lines)] for at in range(count)))

        return self.made(f"{'held-out' if held_out else 'text'}-{words}.txt", write)

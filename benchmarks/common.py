"""What the benchmark scripts share."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

FEWGRAM = [sys.executable, "-m", "fewgram"]


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of benchmark data")
    return parser


def run_process(command: Sequence[object], env: dict[str, str] | None = None) -> Usage:
    """Wall time and peak memory of a whole process, which must succeed."""
    started = time.perf_counter()
    # A child's peak starts at its parent's size, so a small process stands between them.
    timed = ["time", "--format=%M", *map(str, command)]
    environment = os.environ | (env or {})
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment)
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr.decode()}")
    return Usage(seconds, 1024 * int(done.stderr.split()[-1]))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is known."""
    print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)

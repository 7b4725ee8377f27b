"""Time and memory of `fewgram build` as a whole process, and of starting up."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import FEWGRAM, arguments, print_table, run_process

LONG_LISTS = """#JSGF V1.0; grammar calls;
public <request> = (call | send a parcel to) <name> {name} [please] | take me to <number> <street> {street}
  | (set the timer to | i owe you) <number> {number} [minutes | pounds];
"""
# Everything that the README's first command compiles, without an acoustic model's own time.
MAIN_JOB = """
import numpy as np, fewgram
labels = ["", " ", "'", *"abcdefghijklmnopqrstuvwxyz"]
scores = np.full((14, len(labels)), -9, np.float32)
scores[np.arange(14), [labels.index(letter) for letter in "any chest pain"]] = 0
fewgram.build("clinic").save(r"{path}")
for strict in (False, True):
    decoder = fewgram.Decoder(labels, fewgram.load(r"{path}"), strict=strict)
    assert decoder.decode(scores).text == "any chest pain"
"""


def write_long_lists(folder):
    """100,000 invented names and streets of two or three words, and the numbers to 1,500 as digits."""
    rng = random.Random(0)
    syllables = [first + second for first in "bdfghklmnprstvz" for second in "aeiou"]

    def word(length):
        return "".join(rng.choices(syllables, k=length)).title()

    names, streets = set(), set()
    while len(names) < 70_000:
        names.add(f"{word(2)} {word(4)}")
    while len(streets) < 30_000:
        streets.add(f"{rng.choice(['', 'Old ', 'North '])}{word(3)} {rng.choice(['Street', 'Road', 'Lane'])}")
    (folder / "lists").mkdir(parents=True)
    for name, entries in {"name": sorted(names), "street": sorted(streets), "number": range(1501)}.items():
        (folder / f"lists/{name}.txt").write_text("\n".join(map(str, entries)))
    (folder / "grammar.jsgf").write_text(LONG_LISTS)
    return folder


def builds(data, folder, repeats):
    long_lists = write_long_lists(folder / "long")
    background = ["--background", data / "background/en.txt.gz"]
    text = ["--text", data / "clinic/doctor-train.txt"]
    for name, source, suffix in [
        ("`clinic`", ["clinic"], "fg"),
        ("`clinic`", ["clinic"], "arpa"),
        ("100,000 list entries and the numbers to 1,500", [long_lists], "fg"),
        ("100,000 list entries and the numbers to 1,500", [long_lists], "arpa"),
        ("`clinic`, 883k words of background", ["clinic", *background], "fg"),
        ("`clinic`, that background, 3,315 sentences", ["clinic", *background, *text], "fg"),
    ]:
        command = [*FEWGRAM, "build", *source, "-o", folder / f"model.{suffix}"]
        seconds, peak = min(run_process(command) for _ in range(repeats))
        yield name, f".{suffix}", f"{seconds:.2f}", f"{peak / 1e6:.0f}"


def start_up(folder, cold):
    shown = subprocess.run([sys.executable, "-X", "importtime", *FEWGRAM[1:], "--help"], capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in shown.stderr.decode().splitlines()}
    yield "`--help` loads Numba or PyTorch", "yes" if imported & {"numba", "torch"} else "no"
    yield "`--help`", f"{min(run_process([*FEWGRAM, '--help']).seconds for _ in range(3)):.2f} s"
    if cold:
        job = [sys.executable, "-c", MAIN_JOB.format(path=folder / "job.fg")]
        first, second = (
            run_process(job, {"NUMBA_CACHE_DIR": str(folder / "cache")}).seconds for _ in range(2)
        )
        yield "Build, save, load, decode softly and strictly: first run", f"{first:.1f} s"
        yield "The same, later", f"{second:.1f} s"


def main():
    parser = arguments(__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="the first may have to compile")
    parser.add_argument("--no-cold", action="store_true", help="leave out the run with no compiled code")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        print_table(
            ["Sources", "Output", "Seconds", "Peak MB"], builds(options.data, Path(name), options.repeats)
        )
        print_table(["Start-up", "Result"], start_up(Path(name), not options.no_cold))


if __name__ == "__main__":
    main()

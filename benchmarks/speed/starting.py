"""What a user waits for before any work is done."""

from pathlib import Path

import fewgram
from benchmarks.speed.features import Command, command, feature

SAMPLE = Path(fewgram.__file__).with_name("domain") / "builtin/clinic/sample.flac"


@feature("Show `--help`", "CLI", sizes=(1,), unit="run")
def show_help(_inputs, _size):
    return {"fewgram": command("--help")}


@feature("Build `clinic` and transcribe its sample", "CLI", sizes=(1,), unit="run")
def main_job(inputs, _size):
    job = command("transcribe", SAMPLE, "--lm", "clinic")
    return {
        "fewgram": job,
        "fewgram, the first time": Command(["env", f"NUMBA_CACHE_DIR={inputs.scratch}", *job.arguments]),
    }

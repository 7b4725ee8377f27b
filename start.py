"""Install fewgram into .venv, then show what it does or run its tests. Needs only Python 3.11 or later."""

import argparse
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
SAMPLE = Path("src/fewgram/domain/builtin/clinic/sample.flac")
TESTED_TORCH = "torch==2.13.0"


def python(*arguments):
    status = subprocess.call([PYTHON, *arguments], cwd=ROOT)
    if status:
        sys.exit(status)


def install(extra, *others):
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    print("Installing into .venv; the first time takes a few minutes.", file=sys.stderr)
    python("-m", "pip", "install", "--quiet", TESTED_TORCH, "--editable", f".[{extra}]", *others)


def demo():
    install("speech")
    python("-m", "fewgram", "build", "clinic", "-o", "clinic.fg")
    print("\nA synthetic voice, heard without a language model:", flush=True)
    python("-m", "fewgram", "transcribe", SAMPLE)
    print("\nWith the clinic model:", flush=True)
    python("-m", "fewgram", "transcribe", SAMPLE, "--lm", "clinic.fg")


def install_for_tests():
    # KenLM is built from source. Without a compiler, the tests that compare with it are skipped.
    install("dev", *(["kenlm"] if shutil.which("c++") else []))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["demo", "test", "install"], help="install: all that the tests need")
    options, for_pytest = parser.parse_known_args()
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("fewgram needs Python 3.11 or later.")
    if options.job == "demo":
        demo()
        return
    install_for_tests()
    if options.job == "test":
        python(
            "-m",
            "pytest",
            "--quiet",
            "--numprocesses=auto",
            "--maxprocesses=4",
            "--dist=loadfile",
            *for_pytest,
        )


if __name__ == "__main__":
    main()

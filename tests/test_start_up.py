import subprocess
import sys

import fewgram

HELP = """
import sys
from fewgram.cli.main import main
try:
    main(["--help"])
except SystemExit:
    print(sorted({"numba", "numpy", "torch"} & set(sys.modules)))
"""
CORE_ONLY = """
import sys
for extra in ("torch", "transformers", "onnxruntime", "av", "soxr", "fastapi", "distributed", "matplotlib"):
    sys.modules[extra] = None
from fewgram.cli.main import main
main(sys.argv[1:])
"""


def python(*arguments):
    return subprocess.run([sys.executable, "-c", *map(str, arguments)], capture_output=True, text=True)


def test_help_loads_nothing_heavy():
    lines = python(HELP).stdout.splitlines()
    assert any("transcribe" in line for line in lines)
    assert lines[-1] == "[]"


def test_the_core_builds_a_model_and_names_the_extra_for_speech(tmp_path):
    assert python(CORE_ONLY, "build", "post-office", "-o", tmp_path / "post.fg").returncode == 0
    refused = python(CORE_ONLY, "transcribe", "visit.wav")
    assert refused.returncode == 1
    assert 'pip install ".[speech]"' in refused.stderr
    assert "Traceback" not in refused.stderr


def test_every_public_name_loads():
    assert all(callable(getattr(fewgram, name)) for name in fewgram.__all__)

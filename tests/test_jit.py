"""The kernel cache, tried on a copy of the package in processes of its own."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

import fewgram

CALLER = """
from fewgram.callee import step
from fewgram.jit import kernel

@kernel
def run(value):
    return step(value)
"""
CALLEE = """
from fewgram.jit import subkernel

@subkernel
def step(value):
    return value + {}
"""
SCRIPT = "import logging; logging.basicConfig(level='INFO'); from fewgram.caller import run; print(run({}))"


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "fewgram"
    folder.mkdir()
    shutil.copy(Path(fewgram.__file__).with_name("jit.py"), folder)
    (folder / "__init__.py").touch()
    (folder / "caller.py").write_text(CALLER)
    (folder / "callee.py").write_text(CALLEE.format(1))
    return folder


def run(package, value=1, **variables):
    """What the kernel returns, and whether it had to be compiled."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | variables
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT.format(value)],
        cwd=package.parent,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return float(done.stdout), "Compiling" in done.stderr


def test_code_is_kept_until_a_callee_in_another_file_changes(package):
    assert run(package) == (2, True)
    assert run(package) == (2, False)
    (package / "callee.py").write_text(CALLEE.format(5))
    assert run(package) == (6, True)


def test_kernels_run_where_no_cache_can_be_written(package):
    # Unlike permissions, a file in a folder's place stops root too.
    blocked = package / "__pycache__"
    blocked.touch()
    assert run(package, NUMBA_CACHE_DIR=str(blocked), XDG_CACHE_HOME=str(blocked), HOME=str(blocked))[0] == 2


def test_a_cut_off_file_of_code_is_replaced(package):
    run(package)
    [file] = (package / "__pycache__").iterdir()
    file.write_bytes(file.read_bytes()[:100])
    assert [run(package), run(package)] == [(2, True), (2, False)]


def test_first_runs_at_once_each_keep_their_own_code(package):
    values = [1, 2.5, True]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(partial(run, package), values)) == [(value + 1, True) for value in values]
    assert [run(package, value) for value in values] == [(value + 1, False) for value in values]

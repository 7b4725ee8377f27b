import json
from typing import NamedTuple

import pytest

from fewgram import progress
from fewgram.cli.main import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capfd):
    """Run the command line in this process, which saves loading Numba each time."""

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Run(stopped.value.code or 0, *capfd.readouterr())

    yield run
    progress.show_with(None)


@pytest.fixture
def kenlm():
    return pytest.importorskip("kenlm", reason="KenLM is installed only where there is a C++ compiler")

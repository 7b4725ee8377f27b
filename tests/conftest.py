import json
import socket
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
def unplug(monkeypatch):
    """A function that cuts the network off, and returns a list of the hosts that are then asked for."""
    asked = []

    def refuse(host, *_, **__):
        asked.append(host)
        raise OSError

    def cut():
        monkeypatch.setattr(socket, "getaddrinfo", refuse)
        monkeypatch.setattr(socket.socket, "connect", lambda _socket, address: refuse(address))
        return asked

    return cut


@pytest.fixture
def kenlm():
    return pytest.importorskip("kenlm", reason="KenLM is installed only where there is a C++ compiler")

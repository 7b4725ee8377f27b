"""docs/serving.md, on loopback and with a stand-in for the network."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import uvicorn

from fewgram.recognition import recognizer
from fewgram.serve.service import Service
from tests.manual import DOCS, blocks, run_page
from tests.recognition.speech import question, saying, wav
from tests.serve.servers import make_certificate, serving, stream

PAGE = DOCS / "serving.md"


def test_each_server_starts(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recognizer, "load_acoustic", lambda _name: saying("lights on"))
    started = []

    async def serve_wyoming(service, _listener, allowed):
        started.append((service.default, list(map(str, allowed))))

    monkeypatch.setattr(uvicorn.Server, "run", lambda server, _sockets: started.append(server.config.is_ssl))
    monkeypatch.setattr("fewgram.serve.wyoming.serve_wyoming", serve_wyoming)
    monkeypatch.setattr("fewgram.domain.folder.builtin_names", list)
    make_certificate("desk.pem", "desk-key.pem")
    Path("my-home").mkdir()
    Path("my-home/grammar.jsgf").write_text("#JSGF V1.0;\ngrammar home;\npublic <on> = lights on;")
    local = {
        "--lm clinic": "--lm my-home",
        " --port 8443": "",
        "--host 0.0.0.0": "",
        "m serve": "m serve --port 0",
    }
    run_page(PAGE.name, cli, skip="^curl", replace=local)
    assert started == [False, True, ("my-home", ["192.0.2.10/32"])]


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_upload_and_the_start_message_work(tmp_path):
    (tmp_path / "visit.m4a").write_bytes(wav(question()))
    (curl,) = (block for block in blocks(PAGE, "sh") if block.startswith("curl"))
    start = json.loads(re.search(r'`(\{"type": "start".*?\})`', PAGE.read_text("utf-8"))[1])
    with serving(Service({"clinic": recognizer.Recognizer(acoustic=saying("two tablets"))})) as address:
        command = [*shlex.split(curl.replace("127.0.0.1:8000", address)), "--silent", "--noproxy", "*"]
        assert subprocess.check_output(command, cwd=tmp_path, text=True).endswith("\n2 tablets\n\n")
        with stream(address, **start) as client:
            assert json.loads(client.recv()) == {"type": "ready"}

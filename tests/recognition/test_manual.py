"""docs/transcribing.md, with a stand-in for the network."""

import json
import shutil
from pathlib import Path

from fewgram.recognition import recognizer
from tests.manual import run_page
from tests.recognition.speech import question, saying, wav


def test_the_examples_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recognizer, "load_acoustic", lambda _name: saying("two zorbex"))
    for folder in ("orders", "cafe"):
        Path(folder).mkdir()
    Path("visit.m4a").write_bytes(wav(question()))
    shutil.copy("visit.m4a", "orders/first.wav")
    Path("cafe/grammar.jsgf").write_text("#JSGF V1.0;\ngrammar cafe;\npublic <order> = two zorbex {drink};")
    Path("stock.csv").write_text("spoken\nZorbex\n")
    Path("names.txt").write_text("Dr Okafor\n")

    # test_commands.py has a cluster, a microphone and a pipe.
    names, outputs = run_page("transcribing.md", cli, skip="--scheduler|fewgram listen")
    plain, _, order = outputs.values()
    assert plain == "two zorbex\n"
    assert Path("visit.srt").read_text().splitlines()[2] == "2 Zorbex"
    assert json.loads(order)["match"] == {"rule": "order", "slots": {"drink": "zorbex"}}
    assert names["caption"].transcript.text.startswith("two zorbex")

import json
from pathlib import Path

import fewgram
from fewgram.recognition import recognizer
from tests.manual import run_page
from tests.recognition.speech import question, saying, wav


def test_the_examples_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recognizer, "load_acoustic", lambda _name: saying("any pain"))
    Path("a.wav").write_bytes(wav(question()))
    Path("visits.csv").write_text("path,transcript\na.wav,Any pain?\n")
    # Twenty trials with the whole clinic model would take long.
    fewgram.train(["any pain"]).save("small.fg")
    _, outputs = run_page("search.md", cli, replace={"clinic --tune": "small.fg --json --tune"})
    assert "any pain" in Path("report.html").read_text()
    assert fewgram.load("tuned.fg").search_weights == json.loads([*outputs.values()][-1])["tuned"]

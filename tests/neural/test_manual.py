from pathlib import Path

import fewgram
from tests.manual import run_page

DOMAIN = "#JSGF V1.0; grammar clinic; public <sentence> = pain in the (knee | elbow);"


def test_the_examples_run(cli, sentences, tiny_gpt, tmp_path, monkeypatch):
    """With a tiny pretrained model and domain. The recogniser has its own test of rescoring."""
    monkeypatch.chdir(tmp_path)
    for name in ("sentences", "general", "dev", "test"):
        Path(f"{name}.txt").write_text("\n".join(sentences[:18]))
    Path("lists").mkdir()
    Path("lists/body_part.txt").write_text("knee\nchest\n")
    Path("clinic.jsgf").write_text(DOMAIN)
    smaller = {
        "distilbert/distilgpt2": tiny_gpt,
        "neural train ": "neural train --epochs 2 ",
        'arch="lstm"': 'arch="lstm", epochs=2',
        "-n 10000": "-n 10",
        "build clinic": "build clinic.jsgf",
        'fewgram.Recognizer(lm="clinic", rescore=rescorer).transcribe("visit.wav")': "",
    }
    names, outputs = run_page("neural.md", cli, replace=smaller, skip="^fewgram transcribe")
    assert len(outputs["fewgram neural neighbours lstm.fg knee"].splitlines()) == 10
    assert {"aspirin", "elbow"} <= set(fewgram.load("clinic.arpa").vocabulary.words)
    assert names["rescorer"].model.kind == "subword"
    assert names["mixed"].weights.tolist() == [0.6, 0.4]

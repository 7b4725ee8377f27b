import shutil
from pathlib import Path

import numpy as np
import soundfile

from tests.hmm.speech import RATE, SAID, SAMPLES, speak, write_corpus
from tests.manual import run_page


def test_the_examples_run(cli, tmp_path, monkeypatch, hear_everything):
    monkeypatch.chdir(tmp_path)
    manifest = write_corpus(tmp_path, recordings=8)
    for name in ("test.tsv", "digits.tsv", "all.tsv"):
        shutil.copy(manifest, name)
    soundfile.write("visit.wav", SAMPLES, RATE)
    soundfile.write("seven.wav", speak(["bod"], np.random.default_rng(0))[0], RATE)
    Path("visit.txt").write_text(" ".join(SAID))
    Path("tones.jsgf").write_text("#JSGF V1.0 UTF-8 cs;\ngrammar tones;\npublic <say> = (ba | do | bod)+;\n")
    smaller = {
        "clinic-cs": "tones.jsgf",
        "--emissions dnn --plot": "--plot",
        "visit.wav visit.txt": "visit.wav visit.txt --acoustic mine.fg",
        '"any pain"': '"do ba" --acoustic mine.fg',
    }
    # Networks take long, and test_recognizer.py trains both kinds.
    _, outputs = run_page("hmm.md", cli, replace=smaller, skip="--units classes")
    assert '"word": "bod"' in outputs["fewgram hmm classify digits.fg seven.wav --json"]
    assert Path("visit.TextGrid").exists() and len(list(Path("grids").iterdir())) == 8

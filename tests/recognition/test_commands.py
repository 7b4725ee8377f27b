import os
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from distributed import LocalCluster

from fewgram.acoustic import remote
from fewgram.recognition import recognizer
from tests.recognition.speech import pcm, question, saying, silence, wav


@pytest.fixture(autouse=True)
def recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recognizer, "load_acoustic", lambda _name: saying("two lattes"))
    Path("a.wav").write_bytes(wav(question()))
    Path("b.wav").write_bytes(wav(question() / 10))
    Path("bad.wav").write_bytes(b"")
    Path("cafe/lists").mkdir(parents=True)
    Path("cafe/grammar.jsgf").write_text("#JSGF V1.0;\ngrammar cafe;\npublic <order> = two <drink> {drink};")
    Path("cafe/lists/drink.txt").write_text("mochas\n")
    Path("today.txt").write_bytes("\ufeffLattes \r\n\r\n".encode())


def test_json_has_the_fixed_fields(cli):
    run = cli("transcribe", "a.wav", "--json", "--lm", "cafe", "--strict", "--list", "drink=today.txt")
    (record,) = run.records
    assert (run.status, record["file"], record["text"]) == (0, "a.wav", "two lattes")
    assert record["match"] == {"rule": "order", "slots": {"drink": "lattes"}}
    assert record["written"] == "2 Lattes"
    assert [list(word) for word in record["words"]] == [["word", "start", "end", "confidence"]] * 2


def test_no_match_is_a_result(cli):
    run = cli("transcribe", "a.wav", "--lm", "cafe", "--strict")
    assert (run.status, run.out) == (0, "two lattes\tno match\n")


def test_the_best_readings_are_listed(cli):
    (record,) = cli("transcribe", "a.wav", "--json", "--nbest", 3, "--beam", 30).records
    assert len({reading["text"] for reading in record["nbest"]}) == 3
    assert record["nbest"][0]["text"] == record["text"]


def test_a_bad_recording_is_reported_and_the_others_are_written(cli):
    run = cli("transcribe", "a.wav", "bad.wav", "b.wav", "-o", "out.txt")
    assert run.status == 1
    assert "error: bad.wav: the file is empty\n" in run.err
    assert Path("out.txt").read_text() == "a.wav\ttwo lattes\nb.wav\tsettal owt\n"
    assert cli("transcribe", "bad.wav", "-o", "out.txt").status == 1
    assert Path("out.txt").read_text().startswith("a.wav")


def test_subtitles_go_to_a_file_or_a_folder(cli):
    assert cli("transcribe", "a.wav", "--hotwords", "today.txt", "-o", "a.srt").status == 0
    assert Path("a.srt").read_text().splitlines()[::2] == ["1", "2 Lattes"]
    assert cli("transcribe", "a.wav", "b.wav", "--format", "vtt", "-o", "subs").status == 0
    assert sorted(path.name for path in Path("subs").iterdir()) == ["a.vtt", "b.vtt"]
    assert cli("transcribe", "a.wav", "--format", "srt", "-o", "new/").status == 0
    assert Path("new/a.srt").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("transcribe a.wav --strict", "needs a grammar"),
        ("transcribe a.wav --lm cafe --list today.txt", "NAME=FILE"),
        ("transcribe a.wav --lm cafe --list drinks=today.txt", "drink"),
        ("transcribe a.wav --hotwords none.txt", "none.txt"),
        ("transcribe a.wav b.wav --format srt", "-o FOLDER"),
        ("transcribe a.wav cafe/a.wav --format srt -o subs", "same name"),
        ("transcribe -o a.wav b.wav", "a recording's name"),
        ("transcribe a.wav --hotwords today.txt -o today.txt", "also an input"),
        ("transcribe a.wav -o cafe", "a folder takes subtitles only"),
        ("transcribe a.wav --json --format srt", "different things"),
        ("listen a.wav", "fewgram transcribe a.wav"),
        ("serve --wyoming --host 0.0.0.0", "--allow"),
        ("serve --wyoming --allow everyone", "an address or a network"),
        ("serve --port 0 --lm cafe --cert today.txt", "PEM"),
    ],
)
def test_bad_options_get_their_cause(cli, arguments, cause):
    run = cli(*arguments.split())
    assert (run.status, run.out) == (1, "")
    assert cause in run.err.splitlines()[-1]


def test_workers_give_the_same_results(cli, monkeypatch):
    monkeypatch.setattr(remote, "_loaded", lambda _name: saying("two lattes"))
    batch = ["transcribe", "a.wav", "bad.wav", "b.wav", "--json"]
    expected = cli(*batch)
    monkeypatch.setattr(recognizer, "load_acoustic", None)
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **local) as cluster:
        run = cli(*batch, "--scheduler", cluster.scheduler_address)
    assert (run.status, run.out) == (1, expected.out)
    assert len(run.records) == 2


def test_listen_captions_standard_input(cli, monkeypatch):
    stereo = np.repeat(np.concatenate([question(), silence(2), question()]), 2)
    Path("raw").write_bytes(pcm(stereo) + b"\0")
    with Path("raw").open() as raw:
        monkeypatch.setattr(sys, "stdin", raw)
        run = cli("listen", "--channels", 2, "--json")
        assert [record["type"] for record in run.records].count("final") == 2
        os.lseek(raw.fileno(), 0, 0)
        assert cli("listen", "-", "--channels", 2).out.startswith("2 lattes\n")


def test_listen_does_not_take_a_file_for_raw_samples(cli, monkeypatch):
    with Path("a.wav").open() as recording:
        monkeypatch.setattr(sys, "stdin", recording)
        assert cli("listen", "-").out == "2 lattes\n"
        os.lseek(recording.fileno(), 0, 0)
        run = cli("listen", "-", "--rate", 48_000)
    assert (run.status, run.out) == (1, "")
    assert "fewgram transcribe -" in run.err


def test_listen_captions_the_microphone(cli, monkeypatch):
    class Device:
        samplerate = 16_000.0

        def __init__(self, *, device, callback, finished_callback, **_format):
            if device != 3:
                raise ValueError(f"No input device matching {device!r}")
            callback(pcm(question()), 0, None, None)
            finished_callback()

        def __enter__(self):
            return self

        def __exit__(self, *_error):
            pass

    library = SimpleNamespace(RawInputStream=Device, PortAudioError=OSError, __spec__=object())
    monkeypatch.setitem(sys.modules, "sounddevice", library)
    assert cli("listen", "--device", 3).out == "2 lattes\n"
    assert "the microphone cannot be used" in cli("listen", "--device", "headset").err

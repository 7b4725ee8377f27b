import unicodedata

import pytest

from fewgram.audio.manifest import read_manifest
from fewgram.errors import InputError


def test_paths_are_found_beside_the_table(tmp_path):
    audio = tmp_path / "my clips" / unicodedata.normalize("NFD", "café.wav")
    audio.parent.mkdir()
    audio.touch()
    table = tmp_path / "all.csv"
    table.write_text(
        "\ufeffMonday\nTranscript;Path;Speaker\nYes,\xa0 please;my clips\\café.wav;ann\n;gone.wav\n",
        encoding="utf-8",
    )
    found, missing = read_manifest(table)
    assert found.path.samefile(audio)
    assert (found.transcript, found.speaker, found.place.line) == ("Yes, please", "ann", 3)
    assert missing[:3] == (tmp_path / "gone.wav", "", None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,text\na.wav,yes\n", "no header row names 'path' and 'transcript'"),
        ("path,transcript\n", "no recordings"),
        ("path,transcript\n,yes\n", "all.csv:2: this row names no recording"),
        ("path,transcript\na.wav,yes, please\n", "all.csv:2: .*double quotes"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    (tmp_path / "all.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_manifest(tmp_path / "all.csv")

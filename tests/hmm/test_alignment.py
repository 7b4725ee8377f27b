import json

import numpy as np
import pytest
import soundfile
from praatio.textgrid import openTextgrid

from fewgram.acoustic.hmm import HmmAcousticModel
from fewgram.errors import InputError
from fewgram.recognition import alignment
from fewgram.recognition.timings import to_textgrid
from fewgram.results import Word
from tests.hmm.speech import RATE, SAID, SAMPLES, TIMES, WORDS, speak

pytestmark = pytest.mark.usefixtures("hear_everything")


def test_alignment_finds_the_planted_times_in_each_format(letters, tmp_path, cli):
    audio, said, grid = tmp_path / "my talk.wav", tmp_path / "said.txt", tmp_path / "talk.TextGrid"
    soundfile.write(audio, SAMPLES, RATE)
    said.write_text("Do adi, ib\nib bod ba!")
    rows = [line.split(" ") for line in cli("align", audio, said, "--acoustic", letters).out.splitlines()]
    assert [(row[0], row[4]) for row in rows] == [("my_talk", word) for word in SAID]
    np.testing.assert_allclose(
        [(float(row[2]), float(row[2]) + float(row[3])) for row in rows], TIMES, atol=0.06
    )
    assert cli("align", audio, said, "--acoustic", letters, "-o", grid).status == 0
    tier = openTextgrid(str(grid), includeEmptyIntervals=False).getTier("words")
    assert [(entry.start, entry.label) for entry in tier.entries] == [(float(row[2]), row[4]) for row in rows]
    assert tier.maxTimestamp == pytest.approx(len(SAMPLES) / RATE, abs=0.01)
    assert "also an input" in cli("align", audio, said, "--acoustic", letters, "-o", said).err


def test_one_bad_row_does_not_cost_the_others_their_alignment(letters, tmp_path, cli):
    soundfile.write(tmp_path / "a.wav", SAMPLES, RATE)
    (tmp_path / "all.csv").write_text(
        f"path,transcript\na.wav,{'bod ' * 99}\na.wav,zoo\na.wav,{' '.join(SAID)}\n"
    )
    run = cli("align", tmp_path / "all.csv", "--acoustic", letters, "--json")
    assert (
        run.status == 1
        and "all.csv:2: the recording holds too little" in run.err
        and "cannot say 'zoo'" in run.err
    )
    assert [word["word"] for word in json.loads(run.out)["words"]] == SAID


class Spikes:
    """A CTC model that hears the given labels, one a frame."""

    blank, pronounce, frame_seconds, languages = 0, None, 1.0, frozenset()
    sample_rate = RATE

    def __init__(self, labels, frames):
        self.labels, self._frames = labels, frames

    def scores(self, _samples):
        return (
            9
            * np.eye(len(self.labels), dtype=np.float32)[[self.labels.index(label) for label in self._frames]]
        )


@pytest.mark.parametrize(
    ("labels", "frames"),
    [
        (["_", "|", "A", "L", "O"], "_ A L _ L | _ L O O _"),
        (["_", "▁", "▁a", "▁al", "l", "lo", "o", "a", ","], "_ ▁a l _ l , ▁ lo lo lo _"),
    ],
)
def test_ctc_alignment_takes_any_spelling(labels, frames):
    model = Spikes(labels, frames.split())
    assert alignment.align(model, SAMPLES, "All lo") == [("all", 1, 5, 1), ("lo", 7, 10, 1)]
    assert alignment.align(model, SAMPLES, "all la")[1].confidence < 0.1


def test_a_doubled_ctc_label_needs_a_blank_between():
    with pytest.raises(InputError, match="too little speech"):
        alignment.align(Spikes(["_", "|", "A", "L"], "ALL"), SAMPLES, "all")


def test_a_table_of_one_row_gets_its_folder_too(letters, tmp_path, cli):
    soundfile.write(tmp_path / "a.wav", SAMPLES, RATE)
    (tmp_path / "all.csv").write_text(f"path,transcript\na.wav,{' '.join(SAID)}\n")
    cli(
        "align", tmp_path / "all.csv", "--acoustic", letters, "--format", "textgrid", "-o", tmp_path / "grids"
    )
    assert (tmp_path / "grids/a.TextGrid").exists()


def test_a_textgrid_takes_words_that_overlap_or_take_no_time(tmp_path):
    (tmp_path / "a").write_text(to_textgrid([Word("a", 0, 1, 1), Word("b", 0.9, 2, 1), Word("c", 2, 2, 1)]))
    entries = openTextgrid(str(tmp_path / "a"), includeEmptyIntervals=False).getTier("words").entries
    assert list(map(tuple, entries)) == [(0, 1, "a"), (1, 2, "b"), (2, 2.001, "c")]


@pytest.mark.parametrize("fault", ["none", "words not said", "words not written"])
def test_stretches_give_the_times_of_one_search(fault, letters, monkeypatch):
    random, model = np.random.default_rng(3), HmmAcousticModel.load(letters)
    said = random.choice(WORDS, 150).tolist()
    written = {"none": said, "words not said": said[:50] + ["bid"] * 12 + said[50:]}.get(
        fault, said[:50] + said[62:]
    )
    samples, searched, search = speak(said, random)[0], [], alignment.viterbi
    whole = alignment.align(model, samples, " ".join(written))
    monkeypatch.setattr(alignment, "_STRETCH", 10)
    monkeypatch.setattr(alignment, "viterbi", lambda *job: searched.append(len(job[1])) or search(*job))
    by_stretches = alignment.align(model, samples, " ".join(written))
    away = range(len(written)) if fault == "none" else [*range(30), *range(80, len(written))]
    assert [by_stretches[at] for at in away] == [whole[at] for at in away]
    assert len(searched) > 2 and max(searched) < len(samples) / RATE * 100 - 1000


def test_too_much_is_refused_before_any_search(letters, tmp_path, monkeypatch):
    model = HmmAcousticModel.load(letters)
    monkeypatch.setattr(alignment, "sentence_of", None)
    with pytest.raises(InputError, match="too little speech"):
        alignment.align(model, SAMPLES, "bodbod " * 100)
    monkeypatch.setattr(alignment, "score_passages", None)
    soundfile.write(tmp_path / "long.flac", np.zeros(4000 * 1801, np.int16), 4000)
    for audio in (tmp_path / "long.flac", np.zeros(RATE * 1801, np.int16)):
        with pytest.raises(InputError, match="at most 30 minutes"):
            alignment.align(model, audio, "ba")

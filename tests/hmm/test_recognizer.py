import json
from functools import partial

import numpy as np
import pytest
import soundfile
from praatio.textgrid import openTextgrid

import fewgram
from fewgram.acoustic.hmm import HmmAcousticModel, train_hmm
from fewgram.acoustic.hmm.corpus import choose_sample_rate
from fewgram.acoustic.hmm.lexicon import Lexicon
from fewgram.acoustic.hmm.tying import Context, tie
from fewgram.audio.manifest import Recording
from fewgram.errors import InputError
from fewgram.modelfile import open_model, write_model
from fewgram.recognition import alignment
from fewgram.recognition.frames import Frames
from tests.hmm.speech import RATE, WORDS, speak, write_corpus

SAID = ["do", "adi", "ib", "ib", "bod", "ba"]
SAMPLES, TIMES = speak(SAID, np.random.default_rng(99))


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="module")
def letters(manifest):
    train_hmm(manifest)[0].save(manifest.with_name("letters.fg"))
    return manifest.with_name("letters.fg")


@pytest.fixture(autouse=True)
def hear_everything(monkeypatch):
    """Tones are not speech to the voice detector."""

    def passages(acoustic, audio):
        samples = audio if isinstance(audio, np.ndarray) else soundfile.read(audio, dtype="float32")[0]
        scores = acoustic.scores(samples)
        yield Frames(scores, (np.arange(len(scores))[:, None] + [0, 1]) * acoustic.frame_seconds)

    monkeypatch.setattr(alignment, "score_passages", passages)


def heard(model, samples, words=WORDS):
    decoder = fewgram.Decoder.for_model(model, fewgram.train([" ".join(words)], order=1))
    return decoder.decode(model.scores(samples)).text.split()


def test_letters_recognise_new_words_at_any_loudness(letters):
    model = HmmAcousticModel.load(letters)
    assert heard(model, SAMPLES) == heard(model, SAMPLES / 30) == SAID
    assert heard(model, speak(["dido"], np.random.default_rng(1))[0], [*WORDS, "dido"]) == ["dido"]
    assert model.pronounce("zoo") == []


def test_silence_and_even_noise_are_no_words(letters):
    model, noise = HmmAcousticModel.load(letters), np.random.default_rng(0).normal(0, 0.1, RATE)
    for samples in (noise, 0 * noise, noise[:100], noise[:1]):
        assert heard(model, samples.astype(np.float32)) == []


@pytest.mark.parametrize(
    ("units", "emissions"),
    [("words", "gmm"), ("letters", "discrete"), ("letters", "dnn"), ("classes", "dnn")],
)
def test_each_kind_of_model_recognises_and_classifies(units, emissions, manifest, tmp_path, cli, monkeypatch):
    if emissions == "dnn":
        from fewgram.hmm import network_training

        small = partial(network_training.train_network, width=24)
        monkeypatch.setattr(network_training, "train_network", small)
    file, epochs = tmp_path / "model.fg", ["--epochs", 4] * (emissions == "dnn")
    assert (
        cli("hmm", "train", manifest, "-o", file, "--units", units, "--emissions", emissions, *epochs).status
        == 0
    )
    if units != "classes":
        assert heard(HmmAcousticModel.load(file), SAMPLES) == SAID
    for word in WORDS:
        soundfile.write(tmp_path / f"{word}.wav", speak([word], np.random.default_rng(5))[0], RATE)
    run = cli("hmm", "classify", file, "missing.wav", *(tmp_path / f"{word}.wav" for word in WORDS), "--json")
    assert [record["word"] for record in run.records] == WORDS
    assert run.status == 1 and "missing.wav" in run.err


def test_training_names_what_it_cannot_use_and_goes_on(manifest, tmp_path, cli):
    soundfile.write(manifest.with_name("silent.wav"), np.zeros(RATE), RATE)
    bad = f"1.wav\ts0\t{'bod ' * 60}\n2.wav\ts0\tzoo\ngone.wav\ts0\tba\nsilent.wav\ts0\tba\n"
    manifest.with_name("bad.tsv").write_text(manifest.read_text() + bad)
    lexicon = tmp_path / "words.dic"
    lexicon.write_text(
        "".join(f"{word.upper()} {' '.join(word)}\n" for word in WORDS) + f"BA(2) {'q ' * 99}\nBOB b o b\n"
    )
    file, plot = tmp_path / "model.fg", tmp_path / "curve.svg"
    run = cli("hmm", "train", manifest.with_name("bad.tsv"), "-o", file, "--lexicon", lexicon, "--plot", plot)
    for note in (
        "42: 1.wav is left out: at",
        "lacks 'zoo'",
        "44: gone.wav",
        "no speech",
        "states: q/0",
        "Held out: s",
    ):
        assert note in run.err
    assert "held out" in plot.read_text()
    model = HmmAcousticModel.load(file)
    assert heard(model, SAMPLES) == SAID and model.pronounce("bob") and not model.pronounce("dido")


def test_one_recording_is_enough(tmp_path):
    model, _ = train_hmm(write_corpus(tmp_path, recordings=1))
    assert np.isfinite(model.scores(SAMPLES)).all()


def test_telephone_recordings_get_a_telephone_model(tmp_path):
    for rate in (8_000, 16_000):
        soundfile.write(tmp_path / "a.wav", SAMPLES, rate)
        assert choose_sample_rate([Recording(tmp_path / "a.wav", "", None, None)]) == rate


def test_a_lexicon_as_people_save_it(tmp_path):
    text = "\ufeff;;; notes\r\nDON’T  D OW1 N T\r\n\r\ndon't(2)\xa0D OW0 N # fast\r\n"
    text += "A. EY\r\nA AH0\r\nMA\u0301 m a2\r\n<s> SIL\r\n"
    (tmp_path / "a.dic").write_bytes(text.encode())
    assert Lexicon.read(tmp_path / "a.dic", "en").entries == {
        "don't": [("D", "OW", "N", "T"), ("D", "OW", "N")],
        "a": [("AH",)],
        "má": [("m", "a2")],
    }
    (tmp_path / "a.dic").write_text("A AH\nB\n")
    with pytest.raises(InputError, match=r"a\.dic:2: 'B' must be followed"):
        Lexicon.read(tmp_path / "a.dic", "en")


def test_contexts_that_sound_alike_share_a_state():
    contexts = [Context("a", 0, left, "", left + "a") for left in "bcd"]
    means = np.array([0, 0.01, 5])
    tying = tie(contexts, 1000 * np.column_stack([np.ones(3), means, means**2 + 1]))
    first, second, third = map(tying.state, contexts)
    assert first == second != third


def scorer(stored):
    return stored.parts["scorers"].parts["0"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored.settings["trees"]["a"].pop(),
        lambda stored: stored.settings["trees"].update(a=[1, 2, 9999]),
        lambda stored: scorer(stored).settings.update(scale=float("nan")),
        lambda stored: stored.arrays["fewest_frames"].fill(10**9),
        lambda stored: scorer(stored).arrays["projection"].fill(np.nan),
        lambda stored: scorer(stored).parts["emissions"].arrays["sizes"].fill(999),
        lambda stored: scorer(stored).parts["emissions"].arrays["variances"].fill(0),
    ],
)
def test_a_damaged_model_is_refused(damage, letters, tmp_path):
    with open_model(letters) as stored:
        damage(stored)
        write_model(stored, tmp_path / "damaged.fg")
    with pytest.raises(InputError, match=r"damaged\.fg"):
        HmmAcousticModel.load(tmp_path / "damaged.fg")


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
    assert "one of the inputs" in cli("align", audio, said, "--acoustic", letters, "-o", said).err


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

from functools import partial

import numpy as np
import pytest
import soundfile

import fewgram
from fewgram.acoustic.hmm import HmmAcousticModel, train_hmm
from fewgram.acoustic.hmm.corpus import choose_sample_rate, read_short_recording
from fewgram.acoustic.hmm.tying import Context, tie
from fewgram.audio.manifest import Recording
from fewgram.errors import InputError
from fewgram.modelfile import open_model, write_model
from tests.hmm.speech import RATE, SAID, SAMPLES, WORDS, speak, write_corpus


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


def test_limits_of_training(manifest, tmp_path, cli, monkeypatch):
    for seconds in (120, 121):
        soundfile.write(tmp_path / f"{seconds}.flac", np.zeros(4000 * seconds), 4000)
    assert len(read_short_recording(tmp_path / "120.flac", 4000)) == 4000 * 120
    with pytest.raises(InputError, match="longer than 120 seconds"):
        read_short_recording(tmp_path / "121.flac", 4000)
    with pytest.raises(InputError, match="at least 1"):
        train_hmm(manifest, emissions="dnn", epochs=0)
    monkeypatch.setattr("fewgram.acoustic.hmm.training.MOST_STATES", 14)
    with pytest.raises(InputError, match="15 states, and at most 14"):
        train_hmm(manifest)


def test_contexts_that_sound_alike_share_a_state():
    contexts = [Context("a", 0, left, "", left + "a") for left in "bcd"]
    contexts += [Context(unit, 0, "", "a", unit + "a") for unit in "bcd"]
    means = np.array([0, 0.01, 5, 1, 2, 3])
    tying = tie(contexts, 1000 * np.column_stack([np.ones(6), means, means**2 + 1]))
    first, second, third = map(tying.state, contexts[:3])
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

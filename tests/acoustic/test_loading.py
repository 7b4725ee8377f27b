import json
import shutil

import huggingface_hub
import pytest

from fewgram.acoustic.hub import model_folder, stated_languages
from fewgram.acoustic.loading import load_acoustic
from fewgram.errors import InputError
from tests.recognition.speech import WAV2VEC2, question, wav2vec2

SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]


def test_the_model_describes_itself():
    model = wav2vec2()
    assert (model.labels[model.blank], model.sample_rate, model.frame_seconds) == ("<pad>", 16_000, 0.02)
    assert model.scores(question()[:1]).shape[1] == len(model.labels) == 32


def test_a_cached_model_loads_without_the_network(unplug):
    wav2vec2()
    asked = unplug()
    assert load_acoustic(WAV2VEC2).languages == {"en"}
    assert asked == []


def test_a_kernel_that_the_settings_name_is_not_fetched(unplug, tmp_path):
    for file in model_folder(WAV2VEC2).iterdir():
        if file.name == "config.json":
            (tmp_path / file.name).write_text(
                json.dumps(json.loads(file.read_bytes()) | {"attn_implementation": "some/code"})
            )
        else:
            (tmp_path / file.name).symlink_to(file)
    expected, asked = wav2vec2().scores(question()), unplug()
    assert load_acoustic(tmp_path).scores(question()) == pytest.approx(expected, abs=1e-3)
    assert asked == []


def test_a_model_that_cannot_be_had_is_named(monkeypatch, tmp_path):
    def offline(*_arguments, **_options):
        raise OSError("no network")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    for name in ("nobody/nothing", str(tmp_path / "not" / "there")):
        with pytest.raises(InputError, match="no such folder, and fetching failed: no network"):
            load_acoustic(name)
    with pytest.raises(InputError, match="lacks"):
        load_acoustic(tmp_path)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Stands in for the hub's client. Its cache is `tmp_path`, and it notes what is asked for."""
    asked = []

    def download(_name, allow_patterns, **_options):
        asked.extend(allow_patterns)
        for name in ("vocab.json", "preprocessor_config.json", *SHARDS):
            if any((tmp_path / name).match(pattern) for pattern in allow_patterns):
                (tmp_path / name).touch()
        return tmp_path

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda _name, file: str(tmp_path / file))
    return asked


@pytest.mark.parametrize("lost", ["vocab.json", "preprocessor_config.json", SHARDS[1]])
def test_a_download_that_broke_off_is_finished(hub, tmp_path, lost):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "wav2vec2"}))
    model_folder("some/model")
    (tmp_path / lost).unlink()
    assert (model_folder("some/model") / lost).exists()
    hub.clear()
    model_folder("some/model")
    assert hub == []


def test_the_weights_of_another_kind_of_model_are_not_fetched(hub, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "whisper"}))
    with pytest.raises(InputError, match="a whisper model, and fewgram needs a CTC model"):
        load_acoustic("some/model")
    assert not (tmp_path / SHARDS[0]).exists()


def test_cut_off_weights_are_refused(tmp_path):
    for settings in model_folder(WAV2VEC2).glob("*.json"):
        shutil.copy(settings, tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"\x10" + bytes(20))
    with pytest.raises(InputError, match="cannot be loaded as a CTC model"):
        load_acoustic(tmp_path)


@pytest.mark.parametrize(
    ("card", "languages"),
    [
        ("language: cs", {"cs"}),
        ("language: [sv-SE, no]", {"sv", "no"}),
        ("language: [multilingual, en]", set()),
        ("license: mit", set()),
        ("language: [", set()),
    ],
)
def test_languages_come_from_the_model_card(tmp_path, card, languages):
    (tmp_path / "README.md").write_text(f"---\n{card}\n---\nA model.\n")
    assert stated_languages(tmp_path) == languages

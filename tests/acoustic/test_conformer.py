import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers

from fewgram.acoustic import conformer
from fewgram.acoustic.converted import load_converted
from fewgram.acoustic.graph import Graph, quantize
from fewgram.acoustic.loading import load_acoustic
from fewgram.acoustic.pretrained import Pretrained
from fewgram.audio.runtime import open_session
from tests.recognition.speech import question


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWGRAM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A small Parakeet in which no weight is left at a neutral value."""
    folder = tmp_path_factory.mktemp("parakeet")
    encoder = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 128}
    config = transformers.ParakeetCTCConfig(
        vocab_size=5, pad_token_id=0, encoder_config=encoder | {"subsampling_conv_channels": 16}
    )
    torch.manual_seed(0)
    model = transformers.ParakeetForCTC(config)
    for name, weight in model.state_dict().items():
        if weight.is_floating_point():
            weight += torch.rand_like(weight) if name.endswith("_var") else torch.randn_like(weight) * 0.1
    model.save_pretrained(folder)
    transformers.ParakeetFeatureExtractor().save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({"<pad>": 0, "<unk>": 1, "|": 2, "a": 3, "b": 4}))
    transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json").save_pretrained(folder)
    return folder


def test_in_floats_the_graph_is_what_transformers_computes(folder, monkeypatch):
    monkeypatch.setattr(Graph, "linear", lambda self, x, w, bias: self.Add(self.MatMul(x, w.T), bias))
    converted, original = load_converted(folder), Pretrained(folder, "cpu").as_ctc_model()
    assert (list(converted.labels), converted.blank) == (["<pad>", "<unk>", "|", "a", "b"], 0)
    assert converted.frame_seconds == 0.08
    for length in (1, 2000, 12_801, 33_000):
        samples = question()[500 : 500 + length]
        ours = converted.scores(samples)
        # transformers may add a frame that it marks as padding.
        assert ours == pytest.approx(original.scores(samples)[: len(ours)], abs=2e-3)
        assert len(ours) == np.ceil(max(length, 1600) // 160 / 8)


def test_eight_bits_stay_close(folder):
    samples = question()[:33_000]
    exact = Pretrained(folder, "cpu")(samples)
    assert np.abs(load_converted(folder).scores(samples) - exact).mean() < 0.03 * exact.std()


def test_integer_products_do_not_overflow(tmp_path):
    weight = np.random.default_rng(0).normal(1, 0.1, (32, 64)).astype(np.float32)
    graph = Graph(tmp_path / "one.onnx")
    graph.save("x", graph.linear(graph.Reshape("x", [8, 64]), weight, np.zeros(32, np.float32)))
    (product,) = open_session(tmp_path / "one.onnx", 1).run(None, {"x": np.ones(512, np.float32)})
    integers, scales = quantize(weight)
    assert product[0] == pytest.approx(integers.sum(axis=1) * scales, rel=1e-5)
    assert product[0] == pytest.approx(weight.sum(axis=1), rel=0.01)


def test_the_conversion_is_kept_until_it_or_the_model_changes(folder, cache, caplog):
    def converts():
        caplog.clear()
        with caplog.at_level("INFO", "fewgram"):
            assert len(load_converted(folder).scores(question())) > 20
        return "Converting" in caplog.text

    assert [converts(), converts()] == [True, False]
    (stored,) = cache.glob("*/")
    weights = (stored / "network.weights").read_bytes()
    for name, damaged in [
        ("network.weights", weights[:5000]),
        ("network.weights", weights[:-100] + bytes(100)),
        ("network.onnx", b""),
        ("description.json", b"[]"),
    ]:
        (stored / name).write_bytes(damaged)
        assert converts()
    os.utime(folder / "model.safetensors", (1e9, 1e9))
    assert [converts(), converts()] == [True, False]


def test_first_runs_at_once_convert_once_even_after_one_broke_off(folder, monkeypatch):
    write, written = conformer.write_conformer, []

    def break_off_at_first(source, path):
        written.append(write(source, path))
        if len(written) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(conformer, "write_conformer", break_off_at_first)
    with pytest.raises(KeyboardInterrupt):
        load_converted(folder)
    with ThreadPoolExecutor(2) as runs:
        first, second = runs.map(lambda _: load_converted(folder).scores(question()), range(2))
    assert len(written) == 2
    assert np.array_equal(first, second)


def test_without_a_place_for_the_cache_it_still_works(folder, cache, caplog):
    cache.write_text("a file is in the way")
    assert len(load_converted(folder).scores(question())) > 20
    assert "FEWGRAM_CACHE" in caplog.text


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU runs the model through PyTorch")
def test_a_warm_start_needs_no_pytorch_and_switches_telemetry_off(folder, monkeypatch):
    load_acoustic(folder)
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    code = (
        "import os, sys, numpy; from fewgram.acoustic.loading import load_acoustic;"
        "load_acoustic(sys.argv[1]).scores(numpy.zeros(9));"
        "print('torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", code, folder], text=True) == "False 1\n"

import json
from shutil import copytree

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

import fewgram
from fewgram.errors import InputError
from fewgram.modelfile import write_model
from fewgram.neural.distilling import distill
from fewgram.neural.embeddings import Embeddings
from fewgram.neural.subwords import SubwordModel
from fewgram.neural.training import train_neural
from fewgram.recognition.rescoring import Rescorer
from fewgram.results import Transcript, Word


@pytest.fixture(scope="module")
def base(tiny_gpt):
    return SubwordModel.from_pretrained(tiny_gpt)


@pytest.fixture(scope="module")
def tuned(base, sentences):
    return train_neural(sentences, base=base, learning_rate=0.02, epochs=10)


def test_a_word_scores_its_pieces_and_its_ending(base):
    """Against the library's own forward pass, one word at a time."""
    words = ["pain", "in", "žluťoučký", "<|eos|>", "knee"]
    tokens, expected = [base.alphabet.start], []

    def after(history):
        with torch.no_grad():
            return base.network.causal(torch.tensor([history])).logits[0, -1].softmax(0)

    for word in words:
        probability = 1 / after(tokens)[base.alphabet.opens_word].sum().double()
        for piece in base.spell(word):
            probability *= after(tokens)[piece]
            tokens.append(piece)
        expected.append(probability * after(tokens)[base.alphabet.opens_word].sum())
    expected.append(after(tokens)[-1] / after(tokens)[base.alphabet.opens_word].sum())
    scores = base.token_scores(["in", " ".join(words)])
    assert base.read_out(tokens[1:]).split() == words
    assert len(tokens) > 2 * len(words)
    assert scores.known.all()
    np.testing.assert_allclose(scores.logprob[2:], np.log(expected), atol=1e-3)


@pytest.mark.parametrize("kind", ["gpt2", "llama", "mistral"])
def test_shared_beginnings_change_no_score(kind, tiny_gpt, tmp_path):
    """Against one sentence at a time. Mistral's window goes by place in the row, so it reads no tree."""
    shape = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 1, "initializer_range": 0.5}
    shape |= {"vocab_size": 275, "max_position_embeddings": 64, "bos_token_id": 0, "eos_token_id": 0}
    shape |= {"intermediate_size": 16, "num_key_value_heads": 2} | (
        {"sliding_window": 3} if kind == "mistral" else {}
    )
    copytree(tiny_gpt, tmp_path, dirs_exist_ok=True)
    AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **shape)).save_pretrained(tmp_path)
    SubwordModel.from_pretrained(str(tmp_path)).save(tmp_path / "m.fg")
    model = fewgram.load(tmp_path / "m.fg")
    readings = ["pain in the knee", "pain in a knee", "pane in the knee", "pain in", "pain in the knees"]
    together = model.score_batch(readings)
    model.network.reads_trees = False
    np.testing.assert_allclose(together, [model.score(reading) for reading in readings], atol=1e-3)


def test_distilling_finishes_words_of_several_pieces(tuned, sentences):
    distilled = distill(tuned, 100)
    assert len(tuned.spell("aspirin")) > 1
    assert distilled.token_scores(["aspirin"]).known.all()
    assert distilled.perplexity(sentences[:9]) < 2 * tuned.perplexity(sentences[:9])


def test_fine_tuning_learns_and_is_stored_whole(base, tuned, sentences, tmp_path):
    assert tuned.perplexity(sentences[:9]) < base.perplexity(sentences[:9]) / 100
    tuned.save(tmp_path / "m.fg")
    loaded = fewgram.load(tmp_path / "m.fg")
    np.testing.assert_allclose(loaded.score_batch(sentences[:9]), tuned.score_batch(sentences[:9]), atol=1e-4)
    assert list(loaded.sample(5, seed=1)) == list(tuned.sample(5, seed=1))
    assert np.exp(loaded.next_logprobs(loaded.state_after(["unheard"]))).sum() == pytest.approx(1)


def test_samples_keep_to_the_alphabet_and_the_prompt(tuned):
    samples = list(tuned.sample(50, seed=0, prompt="her", temperature=3))
    assert all(sample.split()[0] == "her" for sample in samples)
    assert set("".join(samples)) <= set("abcdefghijklmnopqrstuvwxyz' ")


def test_the_key_value_cache_follows_its_rows(base):
    tokens, rows = torch.randint(200, (3, 6)), torch.tensor([2, 2, 0])
    with torch.no_grad():
        _, memory = base.network(tokens[:, :5])
        last, _ = base.network(tokens[rows, 5:], base.network.select(memory, rows))
        torch.testing.assert_close(last[:, 0], base.network(tokens)[0][rows, 5], atol=1e-4, rtol=1e-4)


def test_bad_input_is_explained(base, tmp_path):
    with pytest.raises(InputError, match="at most 62"):
        base.score("x " * 70)
    with pytest.raises(InputError, match="nor a Hugging Face causal model"):
        SubwordModel.from_pretrained(str(tmp_path))
    with pytest.raises(InputError, match="keeps its architecture"):
        train_neural(["a", "b"], base=base, arch="lstm")


def doubling_tokenizer(stored):
    step = {"type": "Replace", "pattern": {"String": "a"}, "content": "aa"}
    steps = json.loads(stored.arrays["tokenizer"].tobytes())
    steps["normalizer"] = {"type": "Sequence", "normalizers": [step] * 17}
    stored.arrays["tokenizer"] = np.frombuffer(json.dumps(steps).encode(), np.uint8)


@pytest.mark.parametrize(
    "damage",
    [
        doubling_tokenizer,
        lambda stored: stored.parts["network"].arrays.popitem(),
        lambda stored: stored.settings["config"].update(n_layer=1000),
        lambda stored: stored.settings["config"].update(model_type="none"),
        lambda stored: stored.settings["config"].update(n_layer=16_000_000),
        lambda stored: stored.settings["config"].update(n_head=-2),
        lambda stored: stored.settings["config"].update(model_type="qwen2", num_hidden_layers=10**12),
        lambda stored: stored.settings["config"].update(model_type="rwkv"),
        lambda stored: stored.settings.update(start=9999),
        lambda stored: stored.arrays.update(tokenizer=stored.arrays["tokenizer"][:99]),
    ],
)
def test_a_damaged_file_is_refused(base, damage, tmp_path):
    stored = base.to_stored()
    damage(stored)
    write_model(stored, tmp_path / "m.fg")
    with pytest.raises(InputError, match="damaged"):
        fewgram.load(tmp_path / "m.fg")


def test_settings_that_would_fetch_code_or_fill_memory_are_ignored(base, tmp_path):
    stored = base.to_stored()
    stored.settings["config"] |= {
        "attn_implementation": "flash_attention_2",
        "experts_implementation": "none",
        "quantization_config": {"quant_method": "mxfp4"},
        "id2label": None,
        "num_labels": 16_000_000,
    }
    write_model(stored, tmp_path / "m.fg")
    loaded = fewgram.load(tmp_path / "m.fg")
    assert loaded.score("pain") == pytest.approx(base.score("pain"))
    assert len(loaded.network.causal.config.id2label) == 2


def test_opening_a_file_looks_up_no_host(base, tmp_path, unplug):
    """Importing GPT-Neo's module is enough to make transformers ask the hub for a kernel."""
    stored, asked = base.to_stored(), unplug()
    stored.settings["config"] = {"model_type": "gpt_neo"}
    write_model(stored, tmp_path / "m.fg")
    with pytest.raises(InputError, match="do not fit its weights"):
        fewgram.load(tmp_path / "m.fg")
    assert asked == []


def test_a_kernel_that_the_settings_name_is_not_fetched(base, tiny_gpt, tmp_path, unplug):
    config = copytree(tiny_gpt, tmp_path, dirs_exist_ok=True) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | {"attn_implementation": "some/code"}))
    asked = unplug()
    assert SubwordModel.from_pretrained(str(tmp_path)).score("pain") == pytest.approx(base.score("pain"))
    assert asked == []


def test_distilgpt2_rescores_suggests_and_is_tuned():
    rescorer = Rescorer("distilbert/distilgpt2")
    readings = [
        Transcript(tuple(Word(word, 0, 0, 1) for word in text.split()), score=score)
        for text, score in [("i have a pane in my chest", 0), ("i have a pain in my chest", -0.5)]
    ]
    assert rescorer.best(readings) is readings[1]
    suggested = Embeddings(rescorer.model).suggest(["knee", "elbow", "wrist"], 5)
    assert "ankle" in [neighbour.word for neighbour in suggested]
    dev = ["um any pain in your knee"]
    tuned = train_neural(["um any pain in your back", "um any cough"], base=rescorer.model, dev=dev, epochs=1)
    assert tuned.perplexity(dev) < rescorer.model.perplexity(dev)

from itertools import product

import pytest
import torch

from fewgram.neural.training import train_neural


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """More threads only slow down networks as small as these."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def sentences():
    """The third word agrees with the first, and medicines and places never share a context."""
    return [
        *(
            f"{who} gave {who}self {drug}"
            for who, drug in product(["him", "her"], ["aspirin", "codeine", "insulin"])
        ),
        *(f"pain in the {place}" for place in ["chest", "knee", "back"]),
    ] * 24


@pytest.fixture(scope="session")
def lstm(sentences):
    return train_neural(sentences, width=32, dropout=0.1, epochs=20)


@pytest.fixture(scope="session")
def tiny_gpt(tmp_path_factory, sentences):
    """The folder of a real GPT-2 with random weights, whose tokenizer cuts most words into pieces."""
    from tokenizers import ByteLevelBPETokenizer, Tokenizer
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator(sentences, vocab_size=275, special_tokens=["<|eos|>"], show_progress=False)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(pieces.to_str()), eos_token="<|eos|>"
    )
    torch.manual_seed(0)
    config = GPT2Config(
        vocab_size=len(tokenizer), n_embd=32, n_layer=1, n_head=2, n_positions=64, initializer_range=0.2,
        bos_token_id=0, eos_token_id=0,
    )  # fmt: skip
    folder = tmp_path_factory.mktemp("gpt")
    GPT2LMHeadModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)

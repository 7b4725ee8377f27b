"""A Hugging Face causal model as a network: fetched by name, or put together from a `.fg` file."""

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn.modules.module import register_module_module_registration_hook
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from fewgram.acoustic.hub import SAFE_WEIGHTS, fetch_files, fetch_settings, offline, require_kind
from fewgram.errors import InputError
from fewgram.neural.networks import Memory, Network

# With these settings, transformers would fetch code, patch itself, or make a table of any length.
_UNTRUSTED = re.compile(
    r"_.*|.*_implementation|(quantization|fusion|distributed)_config|auto_map|attribute_map|model_type"
    r"|transformers_weights|num_labels|(torch_)?dtype"
)
_LARGEST_SIZE = 1 << 24
_LARGEST_BUFFERS = 1 << 27
"""In numbers. Masks and position tables are made from the settings, not stored."""


class PretrainedNetwork(Network):
    def __init__(self, causal: Any) -> None:
        super().__init__()
        self.causal = causal
        # Other architectures go by a token's place in the row, for a window or a bias.
        self.reads_trees = causal.config.model_type in ("gpt2", "llama")
        # A few sentences would only bend the embeddings of the few pieces that they hold.
        causal.get_input_embeddings().requires_grad_(False)
        causal.get_output_embeddings().requires_grad_(False)

    def forward(self, tokens: Tensor, memory: Memory = None) -> tuple[Tensor, Memory]:
        output = self.causal.base_model(input_ids=tokens, cache=memory, use_cache=not self.training)
        return output.last_hidden_state, output.cache

    def read_tree(self, tokens: Tensor, ancestors: Tensor) -> Tensor:
        output = self.causal.base_model(
            input_ids=tokens[None],
            position_ids=ancestors.sum(1)[None] - 1,
            attention_mask=torch.where(ancestors, 0, -torch.inf)[None, None],
            use_cache=False,
        )
        hidden: Tensor = output.last_hidden_state[0]
        return hidden

    def head(self) -> tuple[Tensor, Tensor]:
        layer = self.causal.get_output_embeddings()
        return layer.weight, layer.weight.new_zeros(len(layer.weight)) if layer.bias is None else layer.bias

    def select(self, memory: Memory, rows: Tensor) -> Memory:
        memory.reorder_cache(rows)
        return memory

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.causal.config.to_dict().items() if name[:1] != "_"}

    def weights(self) -> dict[str, Tensor]:
        return dict(self.causal.named_parameters())


def fetch(name: str) -> tuple[PretrainedNetwork, Any]:
    """A model's network, with a token added for a sentence's end, and its tokenizer.

    No pickle or code of the model's own is run, and a cached model is not asked for again.
    """
    transformers.logging.disable_progress_bar()
    try:
        causal, report, tokenizer = _load(name)
    except (OSError, ValueError):
        if Path(name).is_dir():
            raise
        require_kind(fetch_settings(name), name, MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, "a causal language model")
        fetch_files(name, [SAFE_WEIGHTS])
        causal, report, tokenizer = _load(name)
    if report["missing_keys"]:
        raise ValueError("it lacks weights that predicting the next word needs")
    _add_end_token(causal, tokenizer.convert_tokens_to_ids([".", "?"]))
    network = _tried(causal)
    # Hours of tuning must not end in a file that is refused.
    _checked_config(network.settings(), network.weights())
    return network, tokenizer


@offline()
def _load(name: str) -> tuple[Any, Any, Any]:
    loader: Any = transformers.AutoModelForCausalLM
    causal, report = loader.from_pretrained(
        name,
        dtype=torch.float32,
        attn_implementation=None,
        use_safetensors=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    return causal, report, transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)


@offline()
def assemble(settings: dict[str, Any], weights: dict[str, Tensor]) -> PretrainedNetwork:
    """The reverse of a network's `settings` and `weights`, which may be damaged."""
    transformers.logging.disable_progress_bar()
    architecture, config = _checked_config(settings, weights)
    causal, report = architecture.from_pretrained(
        None, config=config, state_dict=weights, dtype=torch.float32, output_loading_info=True
    )
    if report["missing_keys"]:
        raise ValueError("its settings do not fit its weights")
    return _tried(causal)


@contextmanager
def as_value_error() -> Iterator[None]:
    """transformers and tokenizers raise many unrelated types, and a panic is not even an `Exception`."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:
        cause = error.message if isinstance(error, InputError) else str(error)
        raise ValueError(cause.strip().partition("\n")[0]) from error


def _checked_config(settings: dict[str, Any], weights: dict[str, Tensor]) -> tuple[Any, Any]:
    """The model's class and config. Nothing large is allocated to check them."""
    config_class = transformers.CONFIG_MAPPING[settings["model_type"]]
    architecture: Any = transformers.MODEL_FOR_CAUSAL_LM_MAPPING[config_class]
    if "cache" not in inspect.signature(architecture.forward).parameters:
        raise ValueError("it keeps no cache of keys and values, as GPT-2 and Llama do")
    config = config_class(**_trusted(settings))
    with torch.device("meta"), _at_most_modules(100 + 10 * len(weights)):
        outline = architecture(config)
    if (
        config.num_hidden_layers >= len(weights)
        or outline.num_parameters() != sum(weight.numel() for weight in weights.values())
        or sum(buffer.numel() for buffer in outline.buffers()) > _LARGEST_BUFFERS
    ):
        raise ValueError("its settings do not fit its weights")
    return architecture, config


def _trusted(setting: Any, name: str = "") -> Any:
    if isinstance(setting, dict):
        return {
            key: _trusted(value, key) for key, value in setting.items() if not _UNTRUSTED.fullmatch(str(key))
        }
    if isinstance(setting, list):
        return [_trusted(value, name) for value in setting]
    if isinstance(setting, int) and abs(setting) > _LARGEST_SIZE and not name.endswith("theta"):
        raise ValueError(f"its setting {name} is too large")
    return setting


def _at_most_modules(most: int) -> Any:
    made = count(1)

    def on_module(*_: object) -> None:
        # The hook is global, but only this thread is making an outline.
        if torch.get_default_device().type == "meta" and next(made) > most:
            raise ValueError("its settings do not fit its weights")

    return register_module_module_registration_hook(on_module)


@torch.no_grad()
def _tried(causal: Any) -> PretrainedNetwork:
    """The logits must be the output layer's own, owe nothing to later tokens, and follow from a cache."""
    network, tokens = PretrainedNetwork(causal).eval(), torch.tensor([[1, 2, 3]])
    _, memory = network(tokens[:, :1])
    hidden, _ = network(tokens[:, 1:2], network.select(memory, torch.tensor([0])))
    weight, bias = network.head()
    if not torch.allclose(torch.addmv(bias, weight, hidden[0, 0]), causal(tokens).logits[0, 1], atol=1e-2):
        raise ValueError(
            "it is not causal, or its output layer is not a plain one, as GPT-2's and Llama's are"
        )
    return network


@torch.no_grad()
def _add_end_token(causal: Any, stops: list[int]) -> None:
    """The end of a sentence begins as a blend of the marks that the model has seen sentences end with."""
    causal.resize_token_embeddings(len(causal.get_output_embeddings().weight) + 1, mean_resizing=False)
    for table in {*causal.get_input_embeddings().parameters(), *causal.get_output_embeddings().parameters()}:
        table[-1] = table[stops].mean(0)

"""Hugging Face causal models, whose tokens are pieces of words."""

import copy
import string
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor

from fewgram.arrays import Bools, Floats
from fewgram.errors import InputError, Place
from fewgram.modelfile import Stored
from fewgram.neural.batches import Tokens
from fewgram.neural.model import MAX_SENTENCE_TOKENS, NeuralModel
from fewgram.neural.networks import Memory, Network, best_device
from fewgram.neural.sampling import Alphabet
from fewgram.neural.words import stored_language, stored_weights
from fewgram.text.vocabulary import SPECIAL_WORDS, Vocabulary

# Tokenizers treat the start of a text specially, so words are spelled as they are after this one.
_LEAD_IN = "a"


class PretrainedNetwork(Network):
    def __init__(self, causal: Any) -> None:
        super().__init__()
        self.causal = causal
        # A few sentences would only bend the embeddings of the few pieces that they hold.
        causal.get_input_embeddings().requires_grad_(False)
        causal.get_output_embeddings().requires_grad_(False)

    def forward(self, tokens: Tensor, memory: Memory = None) -> tuple[Tensor, Memory]:
        output = self.causal.base_model(input_ids=tokens, cache=memory, use_cache=not self.training)
        return output.last_hidden_state, output.cache

    def head(self) -> tuple[Tensor, Tensor]:
        layer = self.causal.get_output_embeddings()
        return layer.weight, layer.weight.new_zeros(len(layer.weight)) if layer.bias is None else layer.bias

    def select(self, memory: Memory, rows: Tensor) -> Memory:
        memory.reorder_cache(rows)
        return memory


class SubwordModel(NeuralModel):
    """Scores and samples any word, and reports one score a word.

    The word-at-a-time `step` and `next_logprobs` see only first pieces, so `vocabulary` lists the
    words that are one piece, and there `<unk>` stands for all that begin otherwise.
    """

    kind = "subword"
    network: PretrainedNetwork

    def __init__(
        self, causal: Any, tokenizer: Tokenizer, start: int, met: Vocabulary, language: str | None
    ) -> None:
        """The network's last token is the sentence end. `met` holds the words that it was tuned on."""
        self.network = PretrainedNetwork(causal).to(best_device()).eval()
        self.language, self._tokenizer, self._start, self._met = language, tokenizer, start, met
        self.max_tokens = min(
            MAX_SENTENCE_TOKENS, getattr(causal.config, "max_position_embeddings", 1 << 30) - 2
        )
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        self._lead_in = tokenizer.encode(_LEAD_IN, add_special_tokens=False).ids
        self._spell = lru_cache(100_000)(self._spell_anew)
        end = len(self.network.head()[0]) - 1
        if not 0 <= start < end or tokenizer.get_vocab_size() > end:
            raise ValueError("its tokenizer does not fit its weights")
        texts = tokenizer.decode_batch([[*self._lead_in, token] for token in range(end)])
        self._pieces = [text.removeprefix(_LEAD_IN) for text in texts]
        self.alphabet = Alphabet(
            start,
            end,
            opens_word=torch.tensor([piece.startswith(" ") for piece in self._pieces] + [True]),
            speakable=torch.tensor([*self._speakable(), end]),
        )

    @classmethod
    def from_pretrained(cls, name: str, language: str | None = None) -> Self:
        """A causal model on the Hugging Face hub or in a folder. No pickle or code of its own is run."""
        transformers.logging.disable_progress_bar()
        try:
            tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            causal = transformers.AutoModelForCausalLM.from_pretrained(
                name, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
            )
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"is no .fg file, nor a Hugging Face causal model: {cause}", Place(name)
            ) from error
        start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        if start is None or not hasattr(tokenizer, "backend_tokenizer") or not _is_plainly_causal(causal):
            raise InputError(
                "is not a causal model with a plain output layer, as GPT-2 and Llama are", Place(name)
            )
        _add_end_token(causal, tokenizer.convert_tokens_to_ids([".", "?"]))
        return cls(causal, tokenizer.backend_tokenizer, start, Vocabulary.from_words([]), language)

    def with_words(self, counts: Counter[str]) -> Self:
        met = Vocabulary.from_words([*self._met.words, *counts])
        return type(self)(
            copy.deepcopy(self.network.causal), self._tokenizer, self._start, met, self.language
        )

    def _speakable(self) -> list[int]:
        """Samples keep to the tuning text's characters, which also shortens the output layer."""
        words = self._met.words[len(SPECIAL_WORDS) :]
        characters = {" ", "'", *string.ascii_lowercase, *"".join(words)}
        if not characters.isdisjoint(string.ascii_uppercase):
            characters.update(string.ascii_uppercase)
        # Pieces that are parts of characters can only be told by the words that use them.
        used = {token for word in words for token in self.spell(word)}
        return [
            token
            for token, piece in enumerate(self._pieces)
            if token in used or (piece.strip() and characters.issuperset(piece))
        ]

    @cached_property
    def _whole_words(self) -> dict[str, int]:
        pieces = {self._pieces[token]: token for token in self.alphabet.speakable[:-1].tolist()}
        return {piece[1:]: token for piece, token in pieces.items() if piece.rfind(" ") == 0 and piece[1:]}

    @cached_property
    def vocabulary(self) -> Vocabulary:  # type: ignore[override]
        return Vocabulary.from_words(self._whole_words)

    def _spell_anew(self, word: str) -> Tokens:
        tokens: list[int] = self._tokenizer.encode(f"{_LEAD_IN} {word}", add_special_tokens=False).ids
        if len(tokens) <= len(self._lead_in):
            raise InputError(f"the model's tokenizer cannot spell {word!r}")
        return tokens[len(self._lead_in) :]

    def spell(self, word: str) -> Tokens:
        return self._spell(word)

    def read_out(self, tokens: Tokens) -> str:
        text: str = self._tokenizer.decode([*self._lead_in, *tokens])
        return text.removeprefix(_LEAD_IN).replace("\ufffd", "")

    def knows(self, words: Sequence[str]) -> Bools:
        return np.ones(len(words), bool)

    def word_logprobs(self, token_logprobs: Tensor) -> Tensor:
        listed = torch.tensor([self.alphabet.end, *self._whole_words.values()])
        others = self.alphabet.opens_word.index_fill(0, listed, False)
        unknown_and_start = torch.tensor([token_logprobs[others].logsumexp(0), -torch.inf])
        return torch.cat([unknown_and_start, token_logprobs[listed]]).log_softmax(0)

    def token_vectors(self) -> Floats:
        table: Tensor = self.network.causal.get_input_embeddings().weight
        return table.numpy(force=True)

    def words_met(self) -> list[str]:
        return list(dict.fromkeys([*self._met.words[len(SPECIAL_WORDS) :], *self._whole_words]))

    def to_stored(self) -> Stored:
        causal = self.network.causal
        config = {name: value for name, value in causal.config.to_dict().items() if not name.startswith("_")}
        weights = {name: weight.numpy(force=True) for name, weight in causal.named_parameters()}
        return Stored(
            self.kind,
            {"config": config, "start": self._start, "language": self.language},
            {
                "tokenizer": np.frombuffer(self._tokenizer.to_str().encode(), np.uint8),
                "met": self._met.spelling,
            },
            {"network": Stored("weights", arrays=weights)},
        )

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        weights = stored_weights(stored.parts["network"])
        try:
            tokenizer = Tokenizer.from_buffer(stored.arrays["tokenizer"].tobytes())
            causal = _assemble(stored.settings["config"], weights)
        except Exception as error:  # Both libraries raise many unrelated types.
            raise ValueError(str(error).partition("\n")[0]) from error
        met = Vocabulary(stored.arrays["met"])
        return cls(causal, tokenizer, stored.settings["start"], met, stored_language(stored))


def _assemble(settings: dict[str, Any], weights: dict[str, Tensor]) -> Any:
    transformers.logging.disable_progress_bar()
    # A named attention keeps a file from choosing one that is downloaded as code.
    config = transformers.AutoConfig.for_model(**settings | {"attn_implementation": "eager"})
    architecture: Any = transformers.MODEL_FOR_CAUSAL_LM_MAPPING[type(config)]
    if config.num_hidden_layers < len(weights):
        with torch.device("meta"):
            needed = architecture(config).num_parameters()
        if needed == sum(weight.numel() for weight in weights.values()):
            causal, report = architecture.from_pretrained(
                None, config=config, state_dict=weights, attn_implementation="eager", output_loading_info=True
            )
            if not report["missing_keys"]:
                return causal
    raise ValueError("its settings do not fit its weights")


@torch.no_grad()
def _is_plainly_causal(causal: Any) -> bool:
    """Whether the logits are the output layer's own, and owe nothing to later tokens."""
    tokens = torch.tensor([[1, 2, 3]])
    hidden = causal.base_model(input_ids=tokens[:, :2]).last_hidden_state
    return torch.allclose(causal.get_output_embeddings()(hidden), causal(tokens).logits[:, :2], atol=1e-2)


@torch.no_grad()
def _add_end_token(causal: Any, stops: list[int]) -> None:
    """The end of a sentence begins as a blend of the marks that the model has seen sentences end with."""
    causal.resize_token_embeddings(len(causal.get_output_embeddings().weight) + 1, mean_resizing=False)
    for table in {*causal.get_input_embeddings().parameters(), *causal.get_output_embeddings().parameters()}:
        table[-1] = table[stops].mean(0)

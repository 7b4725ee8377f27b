"""Pretrained models, whose tokens are pieces of words."""

import copy
import json
import math
import string
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from fewgram.arrays import Bools, Floats
from fewgram.errors import InputError, Place
from fewgram.modelfile import Stored
from fewgram.neural.batches import Tokens
from fewgram.neural.causal import PretrainedNetwork, as_value_error, assemble, fetch
from fewgram.neural.model import MAX_SENTENCE_TOKENS, NeuralModel
from fewgram.neural.networks import best_device
from fewgram.neural.sampling import Alphabet
from fewgram.neural.words import stored_language, stored_weights
from fewgram.text.vocabulary import SPECIAL_WORDS, Vocabulary

# Tokenizers treat the start of a text specially, so words are spelled as they are after this one.
_LEAD_IN = "a"
_GREATEST_GROWTH = 1 << 16


class SubwordModel(NeuralModel):
    """Scores and samples any word, and reports one score a word.

    The word-at-a-time `step` and `next_logprobs` see only first pieces, so `vocabulary` lists the
    words that are one piece, and there `<unk>` stands for all that begin otherwise.
    """

    kind = "subword"
    network: PretrainedNetwork

    def __init__(
        self,
        network: PretrainedNetwork,
        tokenizer: Tokenizer,
        start: int,
        met: Vocabulary,
        language: str | None,
    ) -> None:
        """The network's last token is the sentence end. `met` holds the words that it was tuned on."""
        self.network = network.to(best_device()).eval()
        self.language, self._tokenizer, self._start, self._met = language, tokenizer, start, met
        self.max_tokens = min(
            MAX_SENTENCE_TOKENS, getattr(network.causal.config, "max_position_embeddings", 1 << 30) - 2
        )
        steps = json.loads(tokenizer.to_str())
        if (
            max(_growth([steps["normalizer"], steps["pre_tokenizer"]]), _growth(steps["decoder"]))
            > _GREATEST_GROWTH
        ):
            raise ValueError("its tokenizer has too many steps")
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        self._lead_in = tokenizer.encode(_LEAD_IN, add_special_tokens=False).ids
        self._spell = lru_cache(100_000)(self._spell_anew)
        end = len(self.network.head()[0]) - 1
        if start not in range(end) or max(tokenizer.get_vocab().values()) >= end or self.max_tokens < 1:
            raise ValueError("its tokenizer does not fit its weights")
        texts = tokenizer.decode_batch([[*self._lead_in, token] for token in range(end)])
        self._pieces = [text.removeprefix(_LEAD_IN) for text in texts]
        self.alphabet = Alphabet(
            int(start),
            end,
            opens_word=torch.tensor([piece.startswith(" ") for piece in self._pieces] + [True]),
            speakable=torch.tensor([*self._speakable(), end]),
        )

    @classmethod
    def from_pretrained(cls, name: str, language: str | None = None) -> Self:
        """A causal model on the Hugging Face hub or in a folder."""
        try:
            with as_value_error():
                network, tokenizer = fetch(name)
                start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
                return cls(network, tokenizer.backend_tokenizer, start, Vocabulary.from_words([]), language)
        except ValueError as error:
            message = f"is no .fg file, nor a Hugging Face causal model that fewgram can use: {error}"
            raise InputError(message, Place(name)) from error

    def with_words(self, counts: Counter[str]) -> Self:
        met = Vocabulary.from_words([*self._met.words, *counts])
        return type(self)(copy.deepcopy(self.network), self._tokenizer, self._start, met, self.language)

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
        with suppress(ValueError), as_value_error():
            tokens = self._tokenizer.encode(f"{_LEAD_IN} {word}", add_special_tokens=False).ids
            if pieces := tuple(tokens[len(self._lead_in) :]):
                return pieces
        raise InputError(f"the model's tokenizer cannot spell {word!r}")

    def spell(self, word: str) -> Tokens:
        return self._spell(word)

    def read_out(self, tokens: Tokens) -> str:
        text: str = self._tokenizer.decode([*self._lead_in, *tokens])
        return text.removeprefix(_LEAD_IN).replace("\ufffd", "")

    def knows(self, words: Sequence[str]) -> Bools:
        return np.ones(len(words), bool)

    def word_logprobs(self, of_tokens: Tensor) -> Tensor:
        listed = torch.tensor([self.alphabet.end, *self._whole_words.values()])
        others = self.alphabet.opens_word.index_fill(0, listed, False)
        unknown_and_start = torch.tensor([of_tokens[others].logsumexp(0), -torch.inf])
        return torch.cat([unknown_and_start, of_tokens[listed]]).log_softmax(0)

    def token_vectors(self) -> Floats:
        table: Tensor = self.network.causal.get_input_embeddings().weight
        return table.numpy(force=True)

    def words_met(self) -> list[str]:
        return list(dict.fromkeys([*self._met.words[len(SPECIAL_WORDS) :], *self._whole_words]))

    def to_stored(self) -> Stored:
        weights = {name: weight.numpy(force=True) for name, weight in self.network.weights().items()}
        return Stored(
            self.kind,
            {"config": self.network.settings(), "start": self._start, "language": self.language},
            {
                "tokenizer": np.frombuffer(self._tokenizer.to_str().encode(), np.uint8),
                "met": self._met.spelling,
            },
            {"network": Stored("weights", arrays=weights)},
        )

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        weights = stored_weights(stored.parts["network"])
        met = Vocabulary.from_stored(stored.arrays["met"])
        with as_value_error():
            tokenizer = Tokenizer.from_buffer(stored.arrays["tokenizer"].tobytes())
            network = assemble(stored.settings["config"], weights)
            return cls(network, tokenizer, stored.settings["start"], met, stored_language(stored))


def _growth(steps: Any) -> int:
    """About how many times longer some steps of a tokenizer can make a text. Each may double it."""
    if isinstance(steps, list):
        return math.prod(map(_growth, steps))
    if not isinstance(steps, dict) or "type" not in steps:
        return 1
    return max(2, len(steps.get("content", ""))) * _growth([*steps.values()])

"""Our own networks, whose tokens are words."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor

from fewgram.arrays import Bools, Floats
from fewgram.modelfile import Stored
from fewgram.neural.batches import Tokens
from fewgram.neural.model import NeuralModel
from fewgram.neural.networks import ARCHITECTURES, WordNetwork, best_device
from fewgram.neural.sampling import Alphabet
from fewgram.text.vocabulary import END, SPECIAL_WORDS, START, UNKNOWN, Vocabulary


class WordModel(NeuralModel):
    kind = "neural"
    network: WordNetwork

    def __init__(self, arch: str, network: WordNetwork, vocabulary: Vocabulary, language: str | None) -> None:
        self.arch, self.vocabulary, self.language = arch, vocabulary, language
        self.network = network.to(best_device()).eval()
        size = len(vocabulary)
        self.alphabet = Alphabet(START, END, torch.ones(size, dtype=torch.bool), torch.arange(END, size))

    @classmethod
    def untrained(
        cls, arch: str, width: int, layers: int, counts: Counter[str], language: str | None
    ) -> Self:
        """A model that begins near the frequencies `counts`, which include that of `</s>`."""
        vocabulary = Vocabulary.from_words(word for word, _ in counts.most_common())
        network = ARCHITECTURES[arch](len(vocabulary), width, layers)
        frequencies = torch.tensor([counts[word] or 1.0 for word in vocabulary.words], dtype=torch.float32)
        frequencies[UNKNOWN] = (frequencies == 1).sum() / 2
        network.bias.data = frequencies.log()
        return cls(arch, network, vocabulary, language)

    def with_words(self, counts: Counter[str]) -> Self:
        """New words begin as shares of `<unk>`."""
        vocabulary = Vocabulary.from_words([*self.vocabulary.words, *counts])
        new = torch.tensor([float(counts[word]) for word in vocabulary.words[len(self.vocabulary) :]])
        weights = {name: weight.cpu() for name, weight in self.network.state_dict().items()}
        embedding, bias = weights["embedding"], weights["bias"]
        weights["embedding"] = torch.cat([embedding, embedding[UNKNOWN].expand(len(new), -1)])
        weights["bias"] = torch.cat([bias, bias[UNKNOWN] + (new / new.sum()).log()])
        network = type(self.network)(len(vocabulary), self.network.width, self.network.layers)
        network.load_state_dict(weights)
        return type(self)(self.arch, network, vocabulary, self.language)

    def spell(self, word: str) -> Tokens:
        return (self.vocabulary.ids.get(word, UNKNOWN),)

    def read_out(self, tokens: Tokens) -> str:
        return " ".join(self.vocabulary.words[token] for token in tokens)

    def knows(self, words: Sequence[str]) -> Bools:
        return np.not_equal(self.vocabulary.encode(words), UNKNOWN)

    def word_logprobs(self, of_tokens: Tensor) -> Tensor:
        return of_tokens

    def token_vectors(self) -> Floats:
        return self.network.embedding.numpy(force=True)

    def to_stored(self) -> Stored:
        network = self.network
        settings = {
            "arch": self.arch,
            "width": network.width,
            "layers": network.layers,
            "language": self.language,
        }
        weights = {name: weight.numpy(force=True) for name, weight in network.state_dict().items()}
        return Stored(
            self.kind,
            settings,
            {"vocabulary": self.vocabulary.spelling},
            {"network": Stored("weights", arrays=weights)},
        )

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        settings, vocabulary = stored.settings, Vocabulary.from_stored(stored.arrays["vocabulary"])
        weights = stored_weights(stored.parts["network"])
        if not 0 < settings["layers"] < len(weights) or len(vocabulary) <= len(SPECIAL_WORDS):
            raise ValueError("its settings do not fit its weights")
        try:
            # Nothing is allocated until the stored shapes have been checked.
            with torch.device("meta"):
                network = ARCHITECTURES[settings["arch"]](
                    len(vocabulary), settings["width"], settings["layers"]
                )
            network.load_state_dict(weights, assign=True)
        except RuntimeError as error:
            raise ValueError("its settings do not fit its weights") from error
        return cls(settings["arch"], network, vocabulary, stored_language(stored))


def stored_language(stored: Stored) -> str | None:
    language = stored.settings["language"]
    if not isinstance(language, str | None):
        raise ValueError("its language is not a name")
    return language


def stored_weights(stored: Stored) -> dict[str, Tensor]:
    if not all(array.dtype == np.float32 and np.isfinite(array).all() for array in stored.arrays.values()):
        raise ValueError("a weight is not a finite number")
    return {name: torch.from_numpy(array) for name, array in stored.arrays.items()}

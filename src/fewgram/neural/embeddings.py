"""A neural model's word vectors: neighbours, suggestions for a word list, and export."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Floats
from fewgram.errors import InputError
from fewgram.files import StrPath, open_output
from fewgram.neural.model import NeuralModel

_NEAREST_ENTRIES = 3
_ENTRIES_AT_ONCE = 256


class Neighbour(NamedTuple):
    word: str
    similarity: float


class Embeddings:
    """Similarity is the cosine, after taking away the direction that all words share."""

    def __init__(self, model: NeuralModel) -> None:
        self._model = model
        self.words = model.words_met()
        self._table = model.token_vectors()
        self.vectors = self._vectors([[word] for word in self.words])
        self._centre = self.vectors.mean(0)
        self._directions = self._direction(self.vectors)

    def neighbours(self, word: str, n: int = 10) -> list[Neighbour]:
        """The `n` words most like `word`."""
        return self.suggest([word], n)

    def suggest(self, entries: Sequence[str], n: int = 20) -> list[Neighbour]:
        """Words that would fit among `entries`, by their mean similarity to the three nearest of them."""
        phrases = [self._model.tokenize(entry) for entry in entries]
        known = [words for words in phrases if words and self._model.knows(words).all()]
        if not known:
            raise InputError(
                f"the model does not know '{entries[0]}'"
                if len(entries) == 1
                else "the model knows none of the entries"
            )
        nearest = np.zeros((len(self.words), 0), np.float32)
        for first in range(0, len(known), _ENTRIES_AT_ONCE):
            listed = self._direction(self._vectors(known[first : first + _ENTRIES_AT_ONCE]))
            nearest = np.sort(np.hstack([nearest, self._directions @ listed.T]))[:, -_NEAREST_ENTRIES:]
        similarity = nearest.mean(1)
        present = {" ".join(words).casefold() for words in phrases}
        ranked = (index for index in np.argsort(-similarity) if self.words[index].casefold() not in present)
        return [
            Neighbour(self.words[index], float(similarity[index]))
            for index, _ in zip(ranked, range(n), strict=False)
        ]

    def save(self, path: StrPath) -> None:
        """Write word2vec's text format: the sizes, then a word and its vector on each line."""
        with open_output(path) as stream:
            stream.write(b"%d %d\n" % self.vectors.shape)
            numbers = " %.6g" * self.vectors.shape[1]
            for word, vector in zip(self.words, self.vectors, strict=True):
                stream.write(f"{word}{numbers % tuple(vector.tolist())}\n".encode())

    def _vectors(self, phrases: Sequence[Sequence[str]]) -> Floats:
        """A phrase, or a word of several pieces, has the mean of its tokens' vectors."""
        return np.stack([self._table[self._model.encode(words)[1:-1]].mean(0) for words in phrases])

    def _direction(self, vectors: Floats) -> Floats:
        centred: Floats = vectors - self._centre
        centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12)
        return centred

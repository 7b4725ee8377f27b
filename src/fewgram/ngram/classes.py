"""N-gram models in which a token can stand for any phrase of a word list."""

import copy
import json
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from fewgram.arrays import Doubles
from fewgram.errors import InputError
from fewgram.modelfile import Stored
from fewgram.ngram.expansion import expand
from fewgram.ngram.model import NgramModel
from fewgram.ngram.phrases import Phrases
from fewgram.ngram.readings import Reader, Readings, advance
from fewgram.ngram.trie import MAX_ORDER
from fewgram.progress import task
from fewgram.scoring import LanguageModel, TokenScores
from fewgram.text.vocabulary import START, UNKNOWN, Vocabulary
from fewgram.text.wordlist import Entry, WordList, class_token, list_name, list_words

LANGUAGE_SIZE = 1_000_000
"""The notional number of words in a language. `<unk>` stands for those of them that a model lacks."""


class ClassModel(LanguageModel[Readings]):
    """An n-gram model over words and class tokens, with the lists that the tokens stand for.

    It scores words, by summing over every way to read them as plain words and list phrases.
    """

    kind: ClassVar[str] = "class"

    def __init__(self, ngram: NgramModel, lists: Mapping[str, WordList], order: int = 0) -> None:
        """`order` is that of `to_ngram`, where phrases can fill more words than the longest of `ngram`."""
        self.ngram = ngram
        self.order = max(order, ngram.order)
        self.language = ngram.language
        self._swapped: frozenset[str] = frozenset()
        self._set_lists(lists)

    def _set_lists(self, lists: Mapping[str, WordList]) -> None:
        self.lists: Mapping[str, WordList] = dict(lists)
        words = [word for word in list_words(lists.values()) if word not in self.ngram.vocabulary]
        self.vocabulary = Vocabulary.from_words([*self.ngram.vocabulary.words, *words])
        for derived in ("phrases", "_reader"):
            vars(self).pop(derived, None)

    @cached_property
    def phrases(self) -> Phrases:
        return Phrases.from_lists(self.lists, self.vocabulary)

    @cached_property
    def _reader(self) -> Reader:
        tokens, words = len(self.ngram.vocabulary), len(self.vocabulary)
        token, share = np.arange(words, dtype=np.int32), np.ones(words)
        # Out of its list, a word that only a list knows is one of those that <unk> stands for.
        token[tokens:], share[tokens:] = UNKNOWN, 1 / max(LANGUAGE_SIZE, 2 * words)
        share[UNKNOWN] -= share[tokens:].sum()
        share[START] = share[self.phrases.token[1:]] = 0
        return Reader(self.ngram.automaton, self.phrases, token, share)

    @property
    def search_weights(self) -> dict[str, float]:
        return self.ngram.search_weights

    def with_search_weights(self, weights: Mapping[str, float]) -> Self:
        model = copy.copy(self)
        model.ngram = self.ngram.with_search_weights(weights)
        return model

    def with_lists(self, lists: Mapping[str, WordList | Iterable[str]]) -> Self:
        """A copy in which some lists hold other phrases. It lives in memory only: it cannot be saved.

        >>> today = model.with_lists({"patient": ["Ann Lee", "Jan Novák"]})  # doctest: +SKIP
        """
        require_lists(lists, self.lists)
        if any(isinstance(new, str | os.PathLike) for new in lists.values()):
            raise InputError("with_lists takes lists of phrases. To read a file, use Recognizer(lists=...)")
        require_forms(lists, self.lists)
        swapped = {
            name: new if isinstance(new, WordList) else WordList.from_phrases(new, self.language or "en")
            for name, new in lists.items()
        }
        for name, new in swapped.items():
            if not new.entries:
                raise InputError(f"the list '{name}' has no entry that can be spoken. Add at least one")
        model = copy.copy(self)
        model._swapped |= swapped.keys()
        model._set_lists({**self.lists, **swapped})
        return model

    def start(self) -> Readings:
        return Readings.certain(self.ngram.start())

    def step(self, state: Readings, word: int) -> tuple[float, Readings]:
        if not 0 <= word < len(self.vocabulary):
            raise IndexError(f"the vocabulary has no word {word}")
        probability, after = advance(self._reader, state, np.zeros(1, np.int64), np.array([word], np.int32))
        return float(_log(probability)[0]), after

    def next_logprobs(self, state: Readings) -> Doubles:
        words = np.arange(len(self.vocabulary), dtype=np.int32)
        return _log(advance(self._reader, state, np.zeros(len(words), np.int64), words)[0])

    def token_scores(self, sentences: Sequence[str], *, threads: int = 1) -> TokenScores:
        """All sentences advance together, a word at a time."""
        tokenized = [[*self.tokenize(sentence), "</s>"] for sentence in sentences]
        words = self.vocabulary.encode(word for sentence in tokenized for word in sentence)
        offsets = np.cumsum([0, *map(len, tokenized)])
        probability = np.empty(len(words))
        position, end = offsets[:-1], offsets[1:]
        readings, history = self.start(), np.zeros(len(position), np.int64)
        while len(position):
            probability[position], readings = advance(
                self._reader, readings, history, words[position], threads
            )
            history = np.flatnonzero(position + 1 < end)
            position, end = position[history] + 1, end[history]
        return TokenScores(_log(probability), words != UNKNOWN, offsets)

    def to_ngram(self, max_added: int | None = None) -> NgramModel:
        """The model over plain words.

        Beside their words, the lists add at most `max_added` n-grams and those n-grams' suffixes. The
        default is 500,000, and five more for each entry.
        """
        self._refuse_if_swapped()
        if not self.lists:
            return self.ngram
        if max_added is None:
            max_added = 500_000 + 5 * sum(len(words.entries) for words in self.lists.values())
        if max_added < 0:
            raise InputError(f"max_added cannot be negative, and is {max_added}")
        with task("Expanding the lists"):
            expanded = expand(self.ngram, self.vocabulary, self._reader, self.order, max_added)
        return expanded.with_search_weights(self.search_weights)

    def to_stored(self) -> Stored:
        self._refuse_if_swapped()
        lists = {
            name: {"file": Path(words.file).name, "entries": words.entries}
            for name, words in self.lists.items()
        }
        text = np.frombuffer(json.dumps(lists).encode(), np.uint8)
        return Stored(self.kind, {"order": self.order}, {"lists": text}, {"ngram": self.ngram.to_stored()})

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        return cls(*stored_parts(stored))

    def _refuse_if_swapped(self) -> None:
        if self._swapped:
            raise InputError(
                f"lists swapped at run time ({', '.join(sorted(self._swapped))}) are never written to disk. "
                "To keep them, put them in the domain's lists folder and build again"
            )


def require_lists(wanted: Iterable[str], present: Iterable[str]) -> None:
    """Raise an error that names the lists that a model has, if it lacks one of `wanted`."""
    names = sorted(present)
    for name in wanted:
        if name not in names:
            known = f"Its lists are: {', '.join(names)}" if names else "It has none"
            raise InputError(f"the model has no list called '{name}'. {known}")


def require_forms(swapped: Collection[str], present: Iterable[str]) -> None:
    """Raise an error if some form of a swapped list would keep the old entries."""
    names = set(map(list_name, swapped))
    for key in present:
        if list_name(key) in names and key not in swapped:
            column = key.partition(":")[2] or "spoken"
            raise InputError(f"the model also uses the form '{key}'. In a table, add the column {column}")


def stored_parts(stored: Stored) -> tuple[NgramModel, dict[str, WordList], int]:
    """The checked n-grams, lists and order of a stored class model."""
    if stored.settings["order"] not in range(1, MAX_ORDER + 1):
        raise ValueError("its order is out of range")
    ngram = NgramModel.from_stored(stored.parts["ngram"])
    lists = {}
    for name, fields in json.loads(stored.arrays["lists"].tobytes()).items():
        entries = tuple(Entry(*entry) for entry in fields["entries"])
        if not (entries and class_token(name) in ngram.vocabulary and all(map(_is_sound, entries))):
            raise ValueError(f"the list '{name}' is ill-formed")
        lists[name] = WordList(entries, str(fields["file"]))
    return ngram, lists, int(stored.settings["order"])


def _is_sound(entry: Entry) -> bool:
    spoken, weight, value, written, line = entry
    is_typed = isinstance(value, str | None) and isinstance(written, str | None) and isinstance(line, int)
    is_spoken = spoken.split() == spoken.split(" ") and "<" not in spoken
    return is_typed and is_spoken and 1e-150 < weight < 1e150


def _log(probability: Doubles) -> Doubles:
    with np.errstate(divide="ignore"):
        return np.log(probability)

"""A class model that keeps the grammar it was built from, to decode strictly and report slots."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import ClassVar, Self

from fewgram.grammar.rules import Grammar
from fewgram.modelfile import Stored
from fewgram.ngram.classes import ClassModel, stored_parts
from fewgram.ngram.model import NgramModel
from fewgram.text.wordlist import WordList


class GrammarModel(ClassModel):
    kind: ClassVar[str] = "grammar"

    def __init__(
        self, ngram: NgramModel, lists: Mapping[str, WordList], grammar: Grammar, order: int = 0
    ) -> None:
        """`lists` holds the grammar's lists, and may hold more."""
        super().__init__(ngram, lists, order)
        self.grammar = grammar

    def with_lists(self, lists: Mapping[str, WordList | Iterable[str]]) -> Self:
        model = super().with_lists(lists)
        used = {name: model.lists[name] for name in lists if name in self.grammar.lists}
        model.grammar = self.grammar.with_lists(used)
        return model

    def to_stored(self) -> Stored:
        stored = super().to_stored()
        return replace(stored, parts={**stored.parts, "grammar": self.grammar.to_stored()})

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        ngram, lists, order = stored_parts(stored)
        return cls(ngram, lists, Grammar.from_stored(stored.parts["grammar"], lists), order)

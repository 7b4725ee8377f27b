"""What one build works from, read and ready to merge."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from fewgram.domain import sources
from fewgram.domain.folder import Domain
from fewgram.domain.generalizing import PhraseFinder
from fewgram.domain.weighing import Role
from fewgram.errors import InputError, Place
from fewgram.files import StrPath, display_name, open_input
from fewgram.grammar.rules import Grammar
from fewgram.ngram.lattice import Lattice
from fewgram.ngram.merging import Evidence
from fewgram.ngram.voting import HeldOut
from fewgram.progress import task
from fewgram.text.corpus import Text, batches, is_path, sentences_of, tokens_of
from fewgram.text.normalize import normalize_all
from fewgram.text.tables import fold_name
from fewgram.text.vocabulary import END

_MODEL_NAME = re.compile(r"\.(fg|(arpa|lm)(\.(gz|bz2|xz))?)$", re.IGNORECASE)
_ARPA_HEADER = re.compile(rb"\\data\\\s+ngram")


class Source(NamedTuple):
    name: str
    role: Role
    evidence: Evidence


class Materials:
    def __init__(
        self, domain: Domain, background: Text, order: int, common_words: int, encoding: str | None
    ) -> None:
        self.order, self.language, self._encoding = order, domain.language, encoding
        self._grammar = domain.optional_grammar
        self.lists = dict(self._grammar.lists) if self._grammar else {}
        named = {list_name(key) for key in self.lists}
        loose = [key for key in domain.folder_lists if key == list_name(key) and key not in named]
        self.lists |= {key: domain.folder_lists[key] for key in loose}
        self._counts = sources.grammar_counts(self._grammar, order) if self._grammar else None
        self.base = sources.base_model(self.language, common_words, loose)
        self._backgrounds = [
            self._background(each) for each in (*domain.background, *split_background(background))
        ]

    def sources(self, grammar: Grammar | None, sentences: list[str]) -> list[Source]:
        """`grammar` is the domain's, with any weights, and `sentences` are in spoken form."""
        own = []
        if grammar:
            own.append(Source("grammar", "grammar", self._grammar_evidence(grammar)))
        if sentences:
            own.append(Source("sentences", "text", Evidence(sources.text_model(sentences, self.order))))
        if sentences and self.lists:
            general = sources.text_model(map(self._finder.generalize, sentences), self.order)
            own.append(Source("sentences, with lists for phrases", "generalized", Evidence(general)))
        theirs = [source.evidence for source in own]
        return own + [
            each._replace(evidence=each.evidence.leaning_to(theirs)) if own else each
            for each in self._backgrounds
        ]

    def held_out(self, grammar: Grammar | None, seen: list[str], unseen: list[str]) -> HeldOut:
        lattice = Lattice.from_sentences(unseen, self._finder.spans, self.order)
        return HeldOut(lattice, [source.evidence for source in self.sources(grammar, seen)], self.base)

    def _grammar_evidence(self, grammar: Grammar) -> Evidence:
        if grammar is self._grammar:
            return self._written_evidence
        return Evidence(
            sources.grammar_model(sources.grammar_counts(grammar, self._written_evidence.model.order))
        )

    @cached_property
    def _written_evidence(self) -> Evidence:
        assert self._counts
        return Evidence(sources.grammar_model(self._counts))

    @cached_property
    def _finder(self) -> PhraseFinder:
        counts = self._counts
        return PhraseFinder(
            self.lists, dict(zip(counts.vocabulary.words, counts.count[1:], strict=False)) if counts else {}
        )

    def _background(self, text: Text) -> Source:
        is_file = isinstance(text, str | os.PathLike)
        name = display_name(text) if isinstance(text, str | os.PathLike) else "background"
        with task(f"Reading {name}"):
            if isinstance(text, str | os.PathLike) and is_model_file(text):
                model = sources.model_from_file(text, self.language, self.order, self._encoding)
            else:
                model = sources.text_model(spoken(text, self.language, self._encoding), self.order)
        if len(model.vocabulary) <= 1 + END:
            raise InputError("this background has no words", Place(name) if is_file else None)
        return Source(name, "background", Evidence(model))


def list_name(key: str) -> str:
    """`drug` for `Drug` and for its form `drug:acc`."""
    return fold_name(key).partition(":")[0]


def spoken(text: Text, language: str | None, encoding: str | None) -> Iterator[str]:
    """The sentences of `text` that have words, in spoken form."""
    for batch in batches(sentences_of(text, encoding)):
        written = (" ".join(tokens_of(line, None)) if "<" in line else line for line in batch)
        yield from filter(None, normalize_all(written, language) if language else written)


def split_background(background: Text) -> list[Text]:
    """Each file by itself, or all the sentences together."""
    if isinstance(background, str | os.PathLike):
        return [background]
    items = iter(background)
    first = list(islice(items, 1))
    are_files = not first or is_path(first[0]) or _MODEL_NAME.search(str(first[0]))
    return [*first, *items] if are_files else [chain(first, items)]


def is_model_file(path: StrPath) -> bool:
    if _MODEL_NAME.search(str(path)):
        return True
    # A pipe cannot be read twice.
    if not Path(path).is_file():
        return False
    with open_input(path) as stream:
        return bool(_ARPA_HEADER.search(stream.read(1 << 16)))

"""What one build works from, read and ready to merge."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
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
from fewgram.ngram.trie import MAX_ORDER
from fewgram.ngram.voting import HeldOut
from fewgram.progress import task
from fewgram.text.corpus import Text, batches, is_path, sentences_of, tokens_of
from fewgram.text.frequencies import COMMON_WORDS
from fewgram.text.normalize import normalize_all
from fewgram.text.vocabulary import SPECIAL_WORDS
from fewgram.text.wordlist import list_name

DEFAULT_ORDER = 4

_MODEL_NAME = re.compile(r"\.(fg|(arpa|lm)(\.(gz|bz2|xz))?)$", re.IGNORECASE)
_ARPA_HEADER = re.compile(rb"\\data\\\s+ngram")

log = logging.getLogger(__name__)


class Source(NamedTuple):
    name: str
    role: Role
    evidence: Evidence


@dataclass(frozen=True)
class Request:
    """The arguments of `build`."""

    domain: Domain
    text: Text = ()
    background: Text = ()
    sampled: Text = ()
    dev: Text | None = None
    order: int | None = None
    common_words: int = COMMON_WORDS
    tagger: StrPath | None = None
    encoding: str | None = None


class Materials:
    """Sentences are in spoken form."""

    def __init__(self, request: Request) -> None:
        self.request, domain = request, request.domain
        self.order = next(
            order for order in (request.order, domain.order, DEFAULT_ORDER) if order is not None
        )
        if not 1 <= self.order <= MAX_ORDER:
            raise InputError(f"the order must be between 1 and {MAX_ORDER}, not {self.order}")
        if request.common_words < 0:
            raise InputError(f"the number of common words cannot be negative, and is {request.common_words}")
        self.language, self.grammar = domain.language, domain.optional_grammar
        self.sentences = [*self._spoken(domain.sentences or ()), *self._spoken(request.text)]
        if request.text and not self.sentences:
            log.warning("The text has no sentences, so the model is built without any.")
        self.dev = None if request.dev is None else list(self._spoken(request.dev))
        if self.dev == []:
            raise InputError("the development text (--dev) has no sentences")
        self.lists = dict(self.grammar.lists) if self.grammar else {}
        named = set(map(list_name, self.lists))
        loose = [key for key in domain.folder_lists if key == list_name(key) and key not in named]
        self.lists |= {key: domain.folder_lists[key] for key in loose}
        self.background_text: list[str] = []
        """Kept only for a tagger."""
        self._backgrounds = list(map(self._background, [*domain.background, *_split(request.background)]))
        self.sampled = [self._background(text)._replace(role="sampled") for text in _split(request.sampled)]
        """Kept out of validation: their model has met the sentences that would be held out."""
        if not (self.grammar or self.lists or self.sentences or self._backgrounds or self.sampled):
            raise InputError("there is nothing to build from. Give a grammar, lists, --text or --background")
        self.base = sources.base_model(self.language, request.common_words, loose)
        self._written, self._token_counts = None, {}
        if self.grammar:
            counts = sources.grammar_counts(self.grammar, self.order)
            self._written = Evidence(sources.grammar_model(counts))
            self._token_counts = dict(zip(counts.vocabulary.words, counts.count[1:], strict=False))

    def sources(self, grammar: Grammar | None, sentences: list[str]) -> list[Source]:
        """`grammar` is the domain's, with any weights."""
        own = []
        if grammar and (evidence := self._written):
            if grammar is not self.grammar:
                evidence = Evidence(
                    sources.grammar_model(sources.grammar_counts(grammar, evidence.model.order))
                )
            own.append(Source("grammar", "grammar", evidence))
        if sentences:
            own.append(Source("sentences", "text", Evidence(sources.text_model(sentences, self.order))))
        if sentences and self.lists:
            general = sources.text_model(map(self._finder.generalize, sentences), self.order)
            own.append(Source("sentences, generalised", "generalized", Evidence(general)))
        if not own:
            return self._backgrounds
        of_domain = [source.evidence for source in own]
        return own + [
            each._replace(evidence=each.evidence.leaning_to(of_domain)) for each in self._backgrounds
        ]

    def held_out(self, known: list[Source], unseen: list[str]) -> HeldOut:
        lattice = Lattice.from_sentences(unseen, self._finder.spans, self.order)
        return HeldOut(lattice, [source.evidence for source in known], self.base)

    @cached_property
    def _finder(self) -> PhraseFinder:
        return PhraseFinder(self.lists, self._token_counts)

    def _spoken(self, text: Text) -> Iterator[str]:
        return spoken(text, self.language, self.request.encoding)

    def _background(self, text: Text) -> Source:
        path = text if isinstance(text, str | os.PathLike) else None
        name = display_name(path) if path else "background"
        with task(f"Reading {name}"):
            if path and is_model_file(path):
                model = sources.model_from_file(path, self.language, self.order, self.request.encoding)
            else:
                sentences: Iterable[str] = self._spoken(text)
                if self.request.tagger:
                    sentences = list(sentences)
                    self.background_text += sentences
                model = sources.text_model(sentences, self.order)
        if len(model.vocabulary) == len(SPECIAL_WORDS):
            raise InputError("this background has no words", Place(name))
        return Source(name, "background", Evidence(model))


def spoken(text: Text, language: str | None, encoding: str | None) -> Iterator[str]:
    """The sentences of `text` that have words, in spoken form."""
    for batch in batches(sentences_of(text, encoding)):
        written = (" ".join(tokens_of(line, None)) if "<" in line else line for line in batch)
        yield from filter(None, normalize_all(written, language) if language else written)


def _split(background: Text) -> list[Text]:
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

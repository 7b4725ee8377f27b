"""From a domain, real sentences and a background to one language model."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from fewgram.arrays import Doubles
from fewgram.domain import sources
from fewgram.domain.folder import Domain, is_domain, load_domain
from fewgram.domain.generalizing import Generalizer
from fewgram.domain.lists import read_list_file
from fewgram.domain.weighing import Role, usual_weights
from fewgram.errors import InputError, Place
from fewgram.files import StrPath, display_name
from fewgram.grammar.counting import expected_counts
from fewgram.grammar.model import GrammarModel
from fewgram.grammar.reading import DEFAULT_LANGUAGE
from fewgram.grammar.rules import Grammar
from fewgram.models.loading import load
from fewgram.ngram.classes import ClassModel, require_lists
from fewgram.ngram.merging import Evidence, merge
from fewgram.ngram.voting import Fold, HeldOut, Reading, fit
from fewgram.scoring import LanguageModel
from fewgram.text.corpus import Text, batches, is_path, sentences_of, tokens_of
from fewgram.text.normalize import normalize_all
from fewgram.text.tables import fold_name
from fewgram.text.wordlist import WordList, class_token

DEFAULT_ORDER = 4
_UNNAMED_LISTS_FREQUENCY = 0.02

log = logging.getLogger(__name__)


class Source(NamedTuple):
    name: str
    role: Role
    evidence: Evidence


def build(
    domain: StrPath | Domain | None = None,
    *,
    text: Text = (),
    background: Text = (),
    dev: Text | None = None,
    order: int | None = None,
    language: str | None = None,
    common_words: int = sources.COMMON_WORDS,
    encoding: str | None = None,
) -> LanguageModel[Any]:
    if domain is None:
        domain = Domain("", language or DEFAULT_LANGUAGE)
    elif not isinstance(domain, Domain):
        domain = load_domain(domain, encoding, language)
    order = order or domain.order or DEFAULT_ORDER
    grammar, language = domain.optional_grammar, domain.language
    lists = dict(grammar.lists) if grammar else {}
    named = {fold_name(name).partition(":")[0] for name in lists}
    others = {
        name: domain.folder_lists[name]
        for name in domain.folder_lists
        if ":" not in name and name not in named
    }
    lists |= others
    sentences = [*_spoken(domain.sentences or (), language, encoding), *_spoken(text, language, encoding)]
    words = sources.common_words(language, common_words)
    words |= {class_token(name): _UNNAMED_LISTS_FREQUENCY / len(others) for name in others}
    parts = [Source("common words", "words", Evidence(sources.word_model(words)))]
    if grammar:
        parts.append(Source("grammar", "grammar", Evidence(sources.grammar_model(grammar, order))))
    if sentences:
        parts.append(Source("sentences", "text", Evidence(sources.text_model(sentences, order))))
        generalizer = Generalizer(lists, dict.fromkeys(lists, 1.0))
        general = [" ".join(generalizer.generalize(sentence.split()).tokens) for sentence in sentences]
        parts.append(Source("with lists", "generalized", Evidence(sources.text_model(general, order))))
    for path in chain(
        domain.background, [background] if isinstance(background, str | os.PathLike) else background
    ):
        if sources.is_model_file(path):
            model = sources.model_from_file(path, language, order, encoding)
        else:
            model = sources.text_model(_spoken(path, language, encoding), order)
        parts.append(Source(str(path), "background", Evidence(model)))
    weights = usual_weights([part.role for part in parts], order)
    ngram, shares = merge([part.evidence for part in parts], weights, language)
    if grammar:
        return GrammarModel(ngram, lists, grammar)
    return ClassModel(ngram, lists) if lists else ngram


def _spoken(text: Text, language: str | None, encoding: str | None) -> Iterator[str]:
    for batch in batches(sentences_of(text, encoding)):
        written = (" ".join(tokens_of(line, None)) if "<" in line else line for line in batch)
        yield from filter(None, normalize_all(written, language) if language else written)


def model_for(
    model: StrPath | Domain | LanguageModel[Any],
    lists: Mapping[str, StrPath | WordList | Iterable[str]] | None = None,
    encoding: str | None = None,
) -> LanguageModel[Any]:
    """A model as `--lm` names it: loaded from its file or built from a domain, with `lists` swapped in.

    Each list is a file or some phrases. They stay in memory, and the result cannot be saved.
    """
    if not isinstance(model, LanguageModel):
        is_file = not isinstance(model, Domain) and not is_domain(model) and os.path.lexists(model)
        model = load(model, encoding) if is_file else build(model, encoding=encoding)
    if not lists:
        return model
    present = model.lists if isinstance(model, ClassModel) else {}
    require_lists((fold_name(name) for name in lists), {fold_name(key).partition(":")[0] for key in present})
    swapped = {}
    for name, source in lists.items():
        language = model.language or DEFAULT_LANGUAGE
        if isinstance(source, str | os.PathLike):
            forms = read_list_file(fold_name(name), source, language, encoding)
        else:
            forms = {fold_name(name): source}
        for key in present:
            if fold_name(key).partition(":")[0] == fold_name(name):
                swapped[key] = forms[fold_name(key)]
    return model.with_lists(swapped)

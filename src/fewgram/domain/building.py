"""From a domain, real sentences and a background to one language model."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fewgram.arrays import Doubles
from fewgram.domain import weighing
from fewgram.domain.folder import Domain, is_domain, language_code, load_domain
from fewgram.domain.lists import read_list_file
from fewgram.domain.materials import Materials, Request, Source, is_model_file
from fewgram.files import StrPath
from fewgram.grammar.model import GrammarModel
from fewgram.grammar.reading import DEFAULT_LANGUAGE
from fewgram.grammar.rules import Grammar
from fewgram.models.loading import load
from fewgram.ngram.classes import ClassModel, require_forms, require_lists
from fewgram.ngram.merging import merge
from fewgram.ngram.model import NgramModel
from fewgram.ngram.voting import HeldOut
from fewgram.progress import task, track
from fewgram.scoring import LanguageModel
from fewgram.text.corpus import Text
from fewgram.text.frequencies import COMMON_WORDS
from fewgram.text.vocabulary import SPECIAL_WORDS
from fewgram.text.wordlist import WordList, list_key, list_name

_HOPELESS_LOSS = 3.0
"""A loss in log likelihood after which further folds are not worth their time."""

Model = NgramModel | ClassModel
ListSource = StrPath | WordList | Iterable[str]


class Contribution(NamedTuple):
    source: str
    ngrams: int
    share: float
    """About how much of what the model predicts comes from this source."""


class Validation(NamedTuple):
    """Perplexities of held-out sentences, where an unknown word is one in a million."""

    words: int
    usual: float
    fitted: float
    grammar_learned: bool
    """Whether the grammar's weights were learnt from the sentences, which they are if that helps."""


class Built(NamedTuple):
    model: Model
    contributions: list[Contribution]
    validation: Validation | None


def build(
    domain: StrPath | Domain | None = None,
    *,
    text: Text = (),
    background: Text = (),
    sampled: Text = (),
    dev: Text | None = None,
    order: int | None = None,
    language: str | None = None,
    common_words: int = COMMON_WORDS,
    tagger: StrPath | None = None,
    encoding: str | None = None,
) -> Model:
    """A model of a domain: a folder, a grammar file, a built-in name, or None to use the texts alone.

    `text` has real sentences of the domain, and `background` general text or n-gram models. The sources
    are weighed on `dev`, or else by cross-validation on `text`. `sampled` has n-gram models or text from
    a network that was tuned on `text`, and gets fixed weights.

    >>> model = build("clinic", text=["any pain in your chest"])
    >>> model.score("any pain in your knee") > model.score("knee your in pain any")
    True
    """
    domain = open_domain(domain, language, encoding)
    request = Request(domain, text, background, sampled, dev, order, common_words, tagger, encoding)
    return build_and_report(request).model


def open_domain(domain: StrPath | Domain | None, language: str | None, encoding: str | None) -> Domain:
    if domain is None:
        return Domain("", language_code(language or DEFAULT_LANGUAGE))
    return domain if isinstance(domain, Domain) else load_domain(domain, encoding, language)


def build_and_report(request: Request) -> Built:
    """`build`, with an account of the sources."""
    materials = Materials(request)
    grammar, sentences = materials.grammar, materials.sentences
    sources = materials.sources(grammar, sentences)
    roles = [source.role for source in sources]
    has_words = len(materials.base.vocabulary) > len(SPECIAL_WORDS) + len(materials.lists)
    weights, validation = weighing.usual_weights(roles, materials.order, common_words=has_words), None
    if sources and (folds := list(weighing.folds(sentences, materials.dev))):
        weights, validation = _validate(materials, folds, weights)
        if materials.dev is None:
            weights = weighing.for_new_talk(weights, roles)
        if grammar and validation.grammar_learned:
            grammar = _learned(grammar, sentences)
            sources = materials.sources(grammar, sentences)
    fixed = weighing.usual_weights([source.role for source in materials.sampled], materials.order)
    sources, weights = sources + materials.sampled, np.concatenate([weights, fixed])
    return Built(*_assemble(materials, grammar, sources, weights), validation)


def _validate(materials: Materials, folds: list[weighing.Fold], usual: Doubles) -> tuple[Doubles, Validation]:
    grammar = materials.grammar
    written = [_held_out(materials, grammar, fold) for fold in track(folds, "Holding sentences out")]
    learned = _with_learning(materials, grammar, folds, written, usual) if grammar and folds[0][0] else None
    held_out = learned or written
    with task("Weighing the sources"):
        weights = weighing.fit(held_out, usual)
    words = sum(fold.lattice.words for fold in held_out)
    before, after = weighing.perplexity(written, usual), weighing.perplexity(held_out, weights)
    return weights, Validation(words, before, after, learned is not None)


def _held_out(materials: Materials, grammar: Grammar | None, fold: weighing.Fold) -> HeldOut:
    seen, unseen = fold
    return materials.held_out(materials.sources(grammar, seen), unseen)


def _with_learning(
    materials: Materials, grammar: Grammar, folds: list[weighing.Fold], written: list[HeldOut], usual: Doubles
) -> list[HeldOut] | None:
    """The folds with the grammar's weights learnt from each one's sentences, if that makes them likelier."""
    learned, gain = [], 0.0
    for (seen, unseen), before in zip(track(folds, "Learning the grammar's weights"), written, strict=True):
        other = _learned(grammar, seen)
        learned.append(before if other is grammar else _held_out(materials, other, (seen, unseen)))
        gain += learned[-1].likelihood(usual)[0] - before.likelihood(usual)[0]
        if gain < -_HOPELESS_LOSS:
            break
    return learned if gain > 0 else None


def _learned(grammar: Grammar, sentences: list[str]) -> Grammar:
    # Imported here, so that a build without sentences does not load the parser.
    from fewgram.grammar.learning import learn_weights

    return learn_weights(grammar, sentences)


def _assemble(
    materials: Materials, grammar: Grammar | None, sources: list[Source], weights: Doubles
) -> tuple[Model, list[Contribution]]:
    ngram, shares = merge(
        [source.evidence for source in sources], materials.base, weights, materials.language
    )
    if tagger := materials.request.tagger:
        from fewgram.domain.tagclasses import mix_in_tag_classes

        ngram = mix_in_tag_classes(ngram, tagger, materials.sentences + materials.background_text)
    parts = [*((source.name, source.evidence.model) for source in sources), ("other words", materials.base)]
    contributions = [
        Contribution(name, sum(model.sizes), float(share))
        for (name, model), share in zip(parts, shares, strict=True)
    ]
    if grammar:
        return GrammarModel(ngram, materials.lists, grammar, materials.order), contributions
    return ClassModel(ngram, materials.lists, materials.order) if materials.lists else ngram, contributions


def model_for(
    model: StrPath | Domain | LanguageModel[Any],
    lists: Mapping[str, ListSource] | None = None,
    encoding: str | None = None,
) -> LanguageModel[Any]:
    """A model as `--lm` names it: loaded from its file or built from a domain, with `lists` swapped in.

    Each list is a file or some phrases. They stay in memory, and the result cannot be saved.
    """
    if (
        isinstance(model, str | os.PathLike)
        and not is_domain(model)
        and (Path(model).exists() or is_model_file(model))
    ):
        model = load(model, encoding)
    elif not isinstance(model, LanguageModel):
        model = build(model, encoding=encoding)
    if not lists:
        return model
    keys = list(model.lists) if isinstance(model, ClassModel) else []
    require_lists(map(list_key, lists), set(map(list_name, keys)))
    assert isinstance(model, ClassModel)
    swapped: dict[str, WordList | Iterable[str]] = {}
    for name, source in lists.items():
        forms: Mapping[str, WordList | Iterable[str]]
        if isinstance(source, str | os.PathLike):
            forms = read_list_file(name, source, model.language or DEFAULT_LANGUAGE, encoding)
        else:
            forms = {list_key(name): source if isinstance(source, WordList) else list(source)}
        swapped |= {key: forms[list_key(key)] for key in keys if list_key(key) in forms}
    require_forms({*lists, *swapped}, keys)
    return model.with_lists(swapped)

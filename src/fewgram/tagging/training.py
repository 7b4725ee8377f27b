"""Training the tagger."""

import logging
import math
from collections.abc import Sequence
from itertools import cycle, pairwise

import numpy as np

from fewgram.arrays import Ints, Longs
from fewgram.errors import InputError
from fewgram.tagging import traits as kinds
from fewgram.tagging.assembly import check_actions, lessons, training_search
from fewgram.tagging.keys import find_all, find_rows, key_table
from fewgram.tagging.lexicon import count_lexicon
from fewgram.tagging.reductions import shared_parts
from fewgram.tagging.search import NO_ACTION
from fewgram.tagging.sequence import Items, first_rows, new_sentences, run_task, sentence_starts
from fewgram.tagging.tables import MAX_PASSES, Tables
from fewgram.tagging.traits import (
    KIND_MASK,
    Words,
    character_table,
    encode,
    entry_keys,
    standard_spelling,
    tag_traits,
    word_traits,
)
from fewgram.tagging.treebank import TaggedSentence

_VIEWS_OF = np.ones(KIND_MASK + 1, np.int32)
"""In how many of the task's views each kind of trait is seen."""
_VIEWS_OF[[kinds.FORM_PART, kinds.OTHER_FORM_TAG, kinds.STEM_PART]] = 2
_VIEWS_OF[[kinds.ENDING, kinds.FORM_TAGS]] = 3
_VIEWS_OF[[kinds.EDGE, kinds.TAG, kinds.TAG_PART, kinds.WORD, kinds.SHAPE, kinds.FORM_TAG]] = 5

_EPOCHS = 10
_LONGEST_SENTENCE = 300
_FEWEST_TOKENS_SEEN = 50_000
_SENTENCES_PER_STEP = 64
_SURE = 6.0  # Above the lead that tagging asks for, so that later passes have more to learn from.
_FOLDS = 10
_TURNS = 3  # A token has its scant description in one turn of so many.
_UNSEEN_TRAIT = KIND_MASK
_SMALL_TREEBANK = 5000  # Below this many tokens, even a trait that only one fold has is learned.
_COMMON_WORDS = 20_000
_SETTLED_COUNT, _SETTLED_EXCEPTIONS = 20, 0.005

log = logging.getLogger(__name__)


def train(
    tagged: Sequence[TaggedSentence],
    *,
    column: str | None,
    passes: int,
    reduction: str,
    roll_in: str,
    epochs: int | None,
    seed: int,
) -> Tables:
    if not 1 <= passes <= MAX_PASSES:
        raise InputError(f"passes must be between 1 and {MAX_PASSES}, not {passes}")
    # Folds and lessons are made of sentences, so a text that was never divided must be.
    tagged = [
        each[at : at + _LONGEST_SENTENCE] for each in tagged for at in range(0, len(each), _LONGEST_SENTENCE)
    ]
    spellings, word = _number([standard_spelling(word) for sentence in tagged for word, _ in sentence])
    names, references = _number([tag for sentence in tagged for _, tag in sentence])
    check_actions(len(names))
    starts, forms, tag_parts = sentence_starts(tagged), encode(spellings), shared_parts(names)

    (usual, scant), item_keys, trait_keys = _jackknife(forms, word, references, starts, tag_parts)
    views = _VIEWS_OF[trait_keys & KIND_MASK]
    items = Items(0, find_rows(key_table(trait_keys), item_keys), first_rows(views), len(names))
    turn = np.random.default_rng(seed).integers(_TURNS, size=len(word))
    unsettled = np.full_like(word, NO_ACTION)
    versions = [
        new_sentences(starts, np.where(turn == k, scant, usual), references, unsettled) for k in range(_TURNS)
    ]
    search = training_search(
        names, int(views.sum()), reduction=reduction, roll_in=roll_in, roll_out=None, seed=seed
    )
    if epochs is None:
        epochs = max(_EPOCHS, math.ceil(_FEWEST_TOKENS_SEEN / max(len(word), 50)))
    plan = lessons(search, len(tagged), epochs, _SENTENCES_PER_STEP, "Training the tagger")
    for lesson, sentences in zip(plan, cycle(versions), strict=False):
        run_task(search, items, sentences, lesson, passes, _SURE)
    error = search.run["total_loss"][0] / len(word)
    log.info(f"Learned {len(names):,} tags from {len(word):,} words. Last error under dropout: {error:.1%}.")

    lexicon = count_lexicon(entry_keys(forms, character_table()), word, references, tag_parts)
    common = np.argsort(-np.bincount(word), kind="stable")[:_COMMON_WORDS]
    settled = _settled_tags(lexicon.tags[find_all(lexicon.entries, forms.forms), 0], word, references)[common]
    common_words = [spellings[at] for at in common]
    return Tables(names, column, passes, common_words, settled, trait_keys, views, lexicon, search.policy)


def _settled_tags(commonest: Ints, word: Ints, references: Ints) -> Ints:
    counts, exceptions = np.bincount(word), np.bincount(word, references != commonest[word])
    is_settled = (counts >= _SETTLED_COUNT) & (exceptions <= _SETTLED_EXCEPTIONS * counts)
    return np.where(is_settled, commonest, NO_ACTION)


def _number(texts: list[str]) -> tuple[list[str], Ints]:
    distinct = sorted(set(texts))
    numbers = {text: number for number, text in enumerate(distinct)}
    return distinct, np.array([numbers[text] for text in texts], np.int32)


def _jackknife(
    forms: Words, word: Ints, references: Ints, starts: Longs, tag_parts: Ints
) -> tuple[Ints, Longs, Longs]:
    """Each token's usual and scant item, each item's trait keys, and the traits that are worth learning.

    Each stretch of the treebank is described with the lexicon of the rest, so it has as many unknown words
    as more text of its kind. Its scant description draws on one other stretch, as if from another domain.
    """
    borders = np.unique(starts[np.linspace(0, len(starts) - 1, _FOLDS + 1).astype(int)])
    folds = [np.arange(start, end) for start, end in pairwise(borders)]
    keys, described = entry_keys(forms, character_table()), [tag_traits(tag_parts)]
    usual, scant = items = np.empty((2, len(word)), np.int32)

    def describe(fold: Longs, seen: Longs, item: Ints) -> Longs:
        present, index = np.unique(word[fold].astype(np.int64), return_inverse=True)
        item[fold] = sum(map(len, described)) + index
        lexicon = count_lexicon(keys, word[seen], references[seen], tag_parts)
        described.append(word_traits(forms, present, character_table(), lexicon))
        return described[-1]

    in_fold = [_distinct(describe(fold, np.delete(np.arange(len(word)), fold), usual)) for fold in folds]
    for number, fold in enumerate(folds):
        other = number - len(folds) // 2
        traits = describe(fold, folds[other], scant)
        traits[(traits != 0) & ~np.isin(traits, in_fold[other])] = _UNSEEN_TRAIT
    traits, spread = np.unique(np.concatenate(in_fold), return_counts=True)
    if len(word) >= _SMALL_TREEBANK:
        traits = traits[spread > 1]
    return items, np.concatenate(described), np.union1d(traits, _distinct(described[0]))


def _distinct(keys: Longs) -> Longs:
    return np.unique(keys[keys != 0])

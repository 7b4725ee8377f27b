"""From the characters of sentences to their tags, in one compiled call."""

from typing import NamedTuple

import numpy as np

from fewgram.arrays import Ints, Longs
from fewgram.jit import kernel
from fewgram.tagging.assembly import with_inputs
from fewgram.tagging.keys import ABSENT, KeyTable, find, find_rows, key_table
from fewgram.tagging.policy import Policy
from fewgram.tagging.search import NO_ACTION, prediction_search
from fewgram.tagging.sequence import VIEWS, Items, first_rows, new_sentences, run_task, sum_rows
from fewgram.tagging.tables import Tables
from fewgram.tagging.traits import Lexicon, character_table, encode, split_words, tag_traits, word_traits

_SURE = 3.0
"""A later pass keeps a tag that leads by this much, which is odds of 20 to 1."""


class Predictor(NamedTuple):
    """A tagger's tables as the kernel takes them, with the rows of tags and common words added up."""

    policy: Policy
    lexicon: Lexicon
    characters: Ints
    traits: KeyTable
    first_row: Ints
    common_words: KeyTable
    settled_tags: Ints
    passes: int


def prepare(tables: Tables) -> Predictor:
    traits, first_row = key_table(tables.trait_keys), first_rows(tables.trait_views)
    common, characters = encode(tables.common_words), character_table()
    described = word_traits(common, np.arange(len(common.forms)), characters, tables.lexicon)
    keys = np.concatenate([tag_traits(tables.lexicon.tag_parts), described])
    policy = with_inputs(tables.policy, tables.policy.inputs, spare=VIEWS * len(keys))
    sum_rows(policy.inputs, Items(0, find_rows(traits, keys), first_row, len(tables.tags)))
    common_words = key_table(common.forms)
    return Predictor(
        policy,
        tables.lexicon,
        characters,
        traits,
        first_row,
        common_words,
        tables.settled_tags,
        tables.passes,
    )


@kernel
def predict(predictor: Predictor, codes: Ints, starts: Longs) -> Ints:
    """Each word's tag. `codes` are those of `starts[-1]` words, and `starts` divide them into sentences."""
    words, edge = split_words(codes, starts[-1]), len(predictor.lexicon.tag_parts)
    summed = edge + 1 + len(predictor.settled_tags)
    columns = np.empty((3, len(words.forms)), np.int32)
    item, settled, references = columns[0], columns[1], columns[2]
    rare, rare_count = np.empty(len(item), np.int64), 0
    for word, form in enumerate(words.forms):
        common, references[word] = find(predictor.common_words, form), NO_ACTION
        if common == ABSENT:
            item[word], settled[word], rare[rare_count] = summed + rare_count, NO_ACTION, word
            rare_count += 1
        else:
            item[word], settled[word] = edge + 1 + common, predictor.settled_tags[common]
    keys = word_traits(words, rare[:rare_count], predictor.characters, predictor.lexicon)
    items = Items(summed, find_rows(predictor.traits, keys), predictor.first_row, edge)
    sentences = new_sentences(starts, item, references, settled)
    search = prediction_search(predictor.policy)
    run_task(search, items, sentences, np.arange(len(starts) - 1), predictor.passes, _SURE)
    return sentences.tags

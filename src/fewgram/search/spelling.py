"""A language's words in an acoustic model's labels, and what becomes of those that it cannot spell."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Doubles, Longs
from fewgram.errors import InputError, Place
from fewgram.search.alphabet import LONGEST_WORD, Alphabet
from fewgram.search.language import Language
from fewgram.text.wordlist import WordList, list_words

_LOWEST_LOOKAHEAD = -30.0

logger = logging.getLogger(__name__)


class Spelled(NamedTuple):
    """Each spelling, its word, and that word's lookahead."""

    texts: list[str]
    words: Longs
    lookahead: Doubles


def spell(alphabet: Alphabet, language: Language) -> Spelled:
    lookahead, words = language.word_lookahead(), language.vocabulary.words
    texts: list[str] = []
    ids: list[int] = []
    left_out: list[str] = []
    for word in np.flatnonzero(np.isfinite(lookahead)).tolist():
        spellings = alphabet.spellings(words[word])
        texts += spellings
        ids += [word] * len(spellings)
        if not spellings and words[word] not in language.borrowed:
            left_out.append(words[word])
    if left_out and not texts:
        raise InputError(f"the acoustic model can spell none of the model's words, such as {_some(left_out)}")
    if left_out:
        logger.info(
            "Words that the acoustic model cannot spell are left out of the search: %s, such as %s.",
            f"{len(left_out):,}",
            _some(left_out),
        )
    word_ids = np.array(ids, np.int64)
    return Spelled(texts, word_ids, np.maximum(lookahead[word_ids], _LOWEST_LOOKAHEAD))


def _some(words: Sequence[str]) -> str:
    return ", ".join(f"'{word[:40]}'" for word in words[:3])


def require_spellable(alphabet: Alphabet, places: Mapping[str, Place], lists: Iterable[WordList]) -> None:
    """Words that someone wrote down to have them recognised must not be left out in silence."""
    for word, place in places.items():
        if not alphabet.can_spell(word):
            raise _unspellable(alphabet, word, place)
    for word_list in lists:
        for word in list_words([word_list]):
            if not alphabet.can_spell(word):
                line = next(entry.line for entry in word_list.entries if word in entry.spoken.split())
                raise _unspellable(alphabet, word, Place(word_list.file, line))


def _unspellable(alphabet: Alphabet, word: str, place: Place) -> InputError:
    if len(word) > LONGEST_WORD:
        return InputError(f"a word has over {LONGEST_WORD} letters. Divide it", place if place.file else None)
    letters = "".join(alphabet.label_of)
    lacking = [letter for letter in dict.fromkeys(word.lower()) if letter not in letters]
    cause = f", as it has no {_some(lacking)}" if lacking and not alphabet.pronounce else ""
    return InputError(
        f"the acoustic model cannot spell '{word}'{cause}. "
        "Write the word as it sounds in the model's language, or choose another --acoustic",
        place if place.file else None,
    )

"""Word classes from a tagger: most forms of an inflected language are rare, but their tags are not."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fewgram.arrays import Doubles, Floats, Ints
from fewgram.domain.lifting import Lifts, lift
from fewgram.errors import InputError
from fewgram.files import StrPath
from fewgram.ngram.counts import Counts
from fewgram.ngram.model import NgramModel
from fewgram.ngram.smoothing import smooth
from fewgram.progress import task
from fewgram.tagging.tagger import Tagger
from fewgram.text.vocabulary import END, SPECIAL_WORDS, START, UNKNOWN, Vocabulary

# Classes are numbered like words: one for list tokens, `<s>`, `</s>`, then tags, then frequent words.
_LISTS, _FIRST_TAG = UNKNOWN, len(SPECIAL_WORDS)
_OWN_CLASSES, _OWN_CLASS_COUNT = 300, 20
"""So many frequent words, each seen this often at least, are classes by themselves."""
_ENDING_LETTERS = 2
_RAREST_SHARE = 0.05
_CLASS_WEIGHT = 0.9
_HALF_TRUSTED_WORDS = 300
"""With this many words of text, the classes get half of their full weight."""


def mix_in_tag_classes(model: NgramModel, tagger: StrPath | Tagger, sentences: Sequence[str]) -> NgramModel:
    """`model` with bigrams of the tags of `sentences`, which are in spoken form, mixed into its back-off."""
    if not sentences:
        raise InputError(
            "--tagger learns the order of tags from sentences. Give some with --text or --background"
        )
    if model.order < 2:
        raise InputError("--tagger needs an order of at least 2")
    if not isinstance(tagger, Tagger):
        tagger = Tagger.load(tagger)
    with task("Mixing in tag classes"):
        split = [sentence.split() for sentence in sentences]
        words, tags = model.vocabulary.encode(chain.from_iterable(split)), _tag_classes(tagger, split)
        counts = np.bincount(words, minlength=len(model.vocabulary))
        own = _own_classes(model.vocabulary, counts, _FIRST_TAG + len(tagger.tags))
        classes = np.where(own[words] >= 0, own[words], tags)
        size = max(own.max() + 1, _FIRST_TAG + len(tagger.tags))
        membership = _membership(model.vocabulary, tagger, words, classes, own, size)
        bigrams = _class_bigrams(classes, np.cumsum([*map(len, split)]), size)
        share = np.exp(model.next_logprobs(0)) @ membership
        weight = _CLASS_WEIGHT * len(words) / (len(words) + _HALF_TRUSTED_WORDS)
        return lift(model, Lifts(membership, _class_lifts(bigrams, share, weight)))


def _tag_classes(tagger: Tagger, sentences: list[list[str]]) -> Ints:
    numbers = {tag: number for number, tag in enumerate(tagger.tags, _FIRST_TAG)}
    return np.array([numbers[tag] for tags in tagger.tag_batch(sentences) for tag in tags], np.int32)


def _own_classes(vocabulary: Vocabulary, counts: Any, first: int) -> Ints:
    """For each word, its class if that does not come from its tags, or else -1."""
    own = np.array([_LISTS if word.startswith("<") else -1 for word in vocabulary.words], np.int32)
    frequent = _FIRST_TAG + np.argsort(-counts[_FIRST_TAG:], kind="stable")[:_OWN_CLASSES]
    frequent = frequent[counts[frequent] >= _OWN_CLASS_COUNT]
    own[frequent] = first + np.arange(len(frequent))
    own[[UNKNOWN, START, END]] = -1, START, END
    return own


def _membership(
    vocabulary: Vocabulary, tagger: Tagger, words: Ints, classes: Ints, own: Ints, size: int
) -> Any:
    """P(class | word). A word that the text lacks is tagged alone. `<unk>` is like the words seen once."""
    counts, shape = np.bincount(words, minlength=len(own)), (len(own), size)
    in_text = _tally(words, classes, shape)
    unseen = np.flatnonzero(counts == 0)
    alone = _tag_classes(tagger, [[vocabulary.words[word]] for word in unseen])
    singles = classes[counts[words] == 1]
    seen = (
        in_text
        + _tally(unseen, np.where(own[unseen] >= 0, own[unseen], alone), shape)
        + _tally(np.full(len(singles), UNKNOWN), singles, shape)
    )
    # A rare form has tags that it was not seen with: those of words of its part of speech that end alike.
    (tagged,) = np.nonzero(own < 0)
    usual = seen[tagged].argmax(axis=1) - _FIRST_TAG
    kinds = [
        tagger.tags[tag][:1] + vocabulary.words[word][-_ENDING_LETTERS:]
        for word, tag in zip(tagged.tolist(), usual.tolist(), strict=True)
    ]
    names, kind = np.unique(kinds, return_inverse=True)
    of_kind = _tally(tagged, kind, (len(own), len(names)))
    alike = _normalized(of_kind.T @ in_text.sign())
    return _normalized(seen + of_kind @ alike.multiply(alike >= _RAREST_SHARE))


def _class_bigrams(classes: Ints, sentence_ends: ArrayLike, size: int) -> NgramModel:
    ends = np.asarray(sentence_ends)
    pairs = np.column_stack([np.insert(classes, np.r_[0, ends[:-1]], START), np.insert(classes, ends, END)])
    ones = np.ones(len(pairs))
    vocabulary = Vocabulary.from_words(map(str, range(_FIRST_TAG, size)))
    return smooth(Counts.from_ngrams(vocabulary, [(pairs[:, 1:], ones), (pairs, ones)], expected=False))


def _class_lifts(bigrams: NgramModel, share: Doubles, weight: float) -> Floats:
    """`share` is each class's part of the word model's unigrams, over which each row must average 1."""
    after = np.exp([bigrams.next_logprobs(1 + previous) for previous in range(len(share))])
    lifts = np.divide(after, share, out=np.zeros_like(after), where=share > 0)
    # The text has no list tokens, so it says nothing about them.
    lifts[:, _LISTS] = 0
    lifts *= (1 - share[_LISTS]) / (lifts @ share)[:, None]
    lifts[_LISTS] = lifts[:, _LISTS] = 1
    return (1 - weight + weight * lifts).astype(np.float32)


def _tally(rows: Any, columns: Any, shape: tuple[int, int]) -> Any:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)


def _normalized(matrix: Any) -> Any:
    return (sparse.diags_array(1 / np.maximum(matrix.sum(axis=1), 1e-30)) @ matrix).tocsr()

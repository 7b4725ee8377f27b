"""The arrays of an n-gram model in a `.fg` file, and the checks on them.

- `vocabulary`: the words in UTF-8, one a line, from `<unk>`, `<s>` and `</s>`.
- `word`, `logprob`, `link`: each n-gram's last word, natural log probability and suffix. N-grams are
  numbered by length, then word by word, from 0 for the empty one.
- `first_arc`, `backoff`: below the top order, where each n-gram's extensions begin, and its back-off weight.
- `index_segments`, `index_buckets`: optionally, the hash index of `finding`.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewgram.automaton import NO_STATE, Automaton
from fewgram.errors import InputError
from fewgram.modelfile import Stored
from fewgram.ngram.finding import BUCKET_BYTES, SEGMENT_BITS, Finder
from fewgram.ngram.trie import Trie
from fewgram.text.vocabulary import Vocabulary

_DTYPES = {
    "first_arc": np.int32,
    "word": np.int32,
    "logprob": np.float32,
    "link": np.int32,
    "backoff": np.float32,
}
_LARGEST_LOG = 1e5
"""Beyond what an ARPA file can give, even by backing off through every order."""
_CHECKED_ON_OPENING = 2_000_000
"""Up to this many n-grams, checking them all takes no time to speak of."""


def stored_arrays(vocabulary: Vocabulary, automaton: Automaton, finder: Finder) -> dict[str, NDArray[Any]]:
    index = {"index_segments": finder.segments, "index_buckets": finder.buckets}
    return {"vocabulary": vocabulary.spelling, **automaton._asdict(), **index}


def trie_from_stored(stored: Stored) -> tuple[Vocabulary, Trie, bool]:
    """Check what scoring relies on. The flag tells whether the contents have been checked too."""
    arrays = stored.arrays
    vocabulary = Vocabulary.from_stored(arrays["vocabulary"])
    if any(arrays[name].dtype != dtype or arrays[name].ndim != 1 for name, dtype in _DTYPES.items()):
        raise ValueError("an array has the wrong type")
    automaton = Automaton(*(arrays[name] for name in Automaton._fields))
    trie = Trie(automaton.first_arc, automaton.word, automaton.link)
    if not (
        trie.order >= 1
        and all(level.start < level.stop for level in trie.levels)
        and (trie.first_arc[0], trie.levels[1].stop) == (1, 1 + len(vocabulary))
        and trie.levels[-1].start == len(automaton.backoff) == len(trie.first_arc) - 1
        and trie.levels[-1].stop == len(trie.word) == len(trie.link) == len(automaton.logprob)
        and automaton.backoff[0] == 0
    ):
        raise ValueError("the sizes of its arrays disagree")
    # The index only speeds look-ups up. A file without it gets one when it is first needed.
    if has_index := "index_buckets" in arrays:
        trie.finder = _finder(trie, arrays["index_segments"], arrays["index_buckets"])
    is_checked = len(trie) <= _CHECKED_ON_OPENING or not has_index
    if is_checked:
        check_contents(trie, automaton)
    return vocabulary, trie, is_checked


def _finder(trie: Trie, segments: NDArray[Any], buckets: NDArray[Any]) -> Finder:
    if not (
        segments.dtype == np.int64
        and segments.shape == ((len(trie) >> SEGMENT_BITS) + 2,)
        and buckets.dtype == np.uint8
        and buckets.ndim == 1
        and (segments[0], segments[-1]) == (0, len(buckets) // BUCKET_BYTES)
        and (segments[1:] > segments[:-1]).all()
    ):
        raise ValueError("its index does not fit its n-grams")
    return Finder(trie.first_arc, trie.word, segments, buckets)


def check_contents(trie: Trie, automaton: Automaton) -> None:
    if not _is_sound(trie, automaton):
        raise InputError("the model is damaged: its n-grams do not fit together. Copy or build it again")


def _is_sound(trie: Trie, automaton: Automaton) -> bool:
    first_arc, word, logprob, link, backoff = automaton
    if (first_arc[1:] < first_arc[:-1]).any() or link[0] != NO_STATE:
        return False
    if not all(-_LARGEST_LOG < logs.min() <= logs.max() < _LARGEST_LOG for logs in (logprob, backoff)):
        return False
    if not np.array_equal(word[trie.levels[1]], np.arange(trie.levels[1].stop - 1)):
        return False
    for shorter, level in pairwise(trie.levels):
        if not shorter.start <= link[level].min() <= link[level].max() < shorter.stop:
            return False
        if shorter.start and not np.array_equal(word[level], word.take(link[level])):
            return False
    ascends = np.append(word[1:] > word[:-1], True)
    ascends[first_arc - 1] = True
    return bool(ascends.all())

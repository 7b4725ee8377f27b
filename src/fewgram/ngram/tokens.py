"""A training text as word numbers."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from fewgram import progress
from fewgram.arrays import Ints
from fewgram.errors import InputError
from fewgram.ngram.disk import DiskWorkspace, Spool
from fewgram.text.vocabulary import END, UNKNOWN, Vocabulary

MAX_TOKENS = 2**32 - 1


def join_tokens(pieces: Iterable[Ints], most_in_memory: int, space: DiskWorkspace) -> Ints:
    """The pieces as one array, which is in a file if they are too many."""
    remaining, held, size = _reported(pieces), [], 0
    for piece in remaining:
        held.append(piece)
        if (size := size + len(piece)) > most_in_memory:
            spool = Spool(space, np.int32)
            for part in chain(held, remaining):
                if spool.append(part).stop > MAX_TOKENS:
                    raise InputError(f"a text can have at most {MAX_TOKENS:,} tokens")
            return spool.finish()
    return np.concatenate([np.empty(0, np.int32), *held])


def _reported(pieces: Iterable[Ints]) -> Iterator[Ints]:
    with progress.task("Reading words") as advance:
        for piece in pieces:
            advance(len(piece))
            yield piece


def limit_vocabulary(
    tokens: Ints, vocabulary: Vocabulary, allowed: int, commonest: int | None, space: DiskWorkspace
) -> Vocabulary:
    """Keep the `commonest` of the first `allowed` words. In `tokens`, the others become `<unk>`."""
    kept = np.arange(len(vocabulary)) < allowed
    if commonest is not None:
        frequency = np.zeros(len(vocabulary), np.int64)
        for block in space.blocks(slice(0, len(tokens))):
            np.add.at(frequency, tokens[block], 1)
        ranking = END + 1 + np.argsort(-frequency[END + 1 : allowed], kind="stable")
        kept[ranking[commonest:]] = False
    renumber = np.where(kept, kept.cumsum() - 1, UNKNOWN).astype(np.int32)
    for block in space.blocks(slice(0, len(tokens))):
        tokens[block] = renumber.take(tokens[block])
    return vocabulary.select(kept)

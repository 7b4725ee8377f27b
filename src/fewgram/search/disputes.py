"""Where a reading that follows the language model departs from what was freely heard."""

from collections.abc import Iterator
from typing import NamedTuple

from fewgram.arrays import Floats
from fewgram.results import Word
from fewgram.search.beam import Reading


class Dispute(NamedTuple):
    """A stretch between two words that both readings share."""

    position: int
    """The number of guided words before it."""
    guided: list[Word]
    heard: list[Word]
    gap: float
    """How much less likely the acoustic model finds the guided reading here."""
    doubt: float
    """The summed entropy of these frames."""


class SharedWord(NamedTuple):
    """A word's number in each reading, and the frames that both give it."""

    guided: int
    heard: int
    start: int
    stop: int


def find_disputes(guided: Reading, heard: Reading, doubt: Floats) -> Iterator[Dispute]:
    before = SharedWord(-1, -1, 0, 0)
    end = SharedWord(len(guided.words), len(heard.words), len(doubt), len(doubt))
    for after in [*shared_words(guided, heard), end]:
        if after.guided > before.guided + 1 or after.heard > before.heard + 1:
            frames = slice(before.stop, after.start)
            yield Dispute(
                position=before.guided + 1,
                guided=guided.words[before.guided + 1 : after.guided],
                heard=heard.words[before.heard + 1 : after.heard],
                gap=float((heard.logprobs[frames] - guided.logprobs[frames]).sum()),
                doubt=float(doubt[frames].sum()),
            )
        before = after


def shared_words(guided: Reading, heard: Reading) -> Iterator[SharedWord]:
    """The words that both readings have at the same time."""
    first = second = 0
    while first < len(guided.spans) and second < len(heard.spans):
        (start, stop), (other_start, other_stop) = guided.spans[first], heard.spans[second]
        if start < other_stop and other_start < stop and guided.words[first].word == heard.words[second].word:
            yield SharedWord(first, second, max(start, other_start), min(stop, other_stop))
            first, second = first + 1, second + 1
        elif stop <= other_stop:
            first += 1
        else:
            second += 1

"""The tree of steps that hypotheses have taken, one step a frame, and the words along a path in it."""

import numpy as np

from fewgram.arrays import Bools, Ints
from fewgram.jit import kernel
from fewgram.search.hypotheses import NO_WORD, Records
from fewgram.search.lexicon import BOUNDARY, FREE_OPEN

NO_STEP = WORD_BREAK = -1

STEP = np.dtype([("previous", "i4"), ("node", "i4"), ("word", "i4"), ("label", "i4"), ("logprob", "f4")])
BEST_STEP = np.dtype([("doubt", "f4"), *STEP.descr[1:]])
SPAN = np.dtype([("start", "i8"), ("stop", "i8"), ("word", "i8"), ("logprob", "f8")])


@kernel
def compact(trace: Records, alive: Records, renumbered: Ints) -> int:
    """Drop the steps that no hypothesis leads back to; return how many are left.

    `renumbered` has a zero for each step in use.
    """
    for index in range(len(alive)):
        step = alive[index]["step"]
        while step != NO_STEP and not renumbered[step]:
            renumbered[step] = 1
            step = trace[step]["previous"]
    kept = 0
    for step in range(len(renumbered)):
        if renumbered[step]:
            renumbered[step] = kept
            trace[kept] = trace[step]
            if trace[kept]["previous"] != NO_STEP:
                trace[kept]["previous"] = renumbered[trace[kept]["previous"]]
            kept += 1
    for index in range(len(alive)):
        if alive[index]["step"] != NO_STEP:
            alive[index]["step"] = renumbered[alive[index]["step"]]
    return kept


@kernel
def follow(trace: Records, step: int, path: Records) -> None:
    """Fill `path`, which has an entry for each frame, with the steps that lead to `step`."""
    for time in range(len(path) - 1, -1, -1):
        path[time] = trace[step]
        step = trace[step]["previous"]


@kernel
def undecided_frames(trace: Records, alive: Records) -> int:
    """For how many of the latest frames the hypotheses still disagree."""
    longest = 0
    for index in range(1, len(alive)):
        step, other, frames = alive[0]["step"], alive[index]["step"], 0
        while step != other:
            step, other, frames = trace[step]["previous"], trace[other]["previous"], frames + 1
        longest = max(longest, frames)
    return longest


@kernel
def split_words(
    path: Records,
    alias: Ints,
    blank: int,
    begins_word: Bools,
    is_space: Bools,
    divided_by_model: bool,
    spans: Records,
    labels: Ints,
) -> tuple[int, int]:
    """Write the path's words to `spans`, and their labels to `labels` with WORD_BREAK before each word.

    Returns the number of each. A word's confidence is that of its least sure label at its best frame.
    """
    words = written = 0
    last, last_node, at_break = blank, BOUNDARY, True
    weakest = peak = 0.0
    for time in range(len(path)):
        step = path[time]
        label, follows_word = alias[step["label"]], step["word"] != NO_WORD
        is_new = label != last or follows_word
        if is_new:
            weakest, peak = min(weakest, peak), 0.0
        if follows_word:
            spans[words - 1]["word"] = step["word"]
        if divided_by_model:
            at_break |= follows_word or last_node <= FREE_OPEN < step["node"]
        else:
            at_break |= is_new and begins_word[label]
        if label != blank and not is_space[label]:
            if is_new and at_break:
                spans[words]["start"], spans[words]["word"], labels[written] = time, NO_WORD, WORD_BREAK
                words, written, at_break, weakest = words + 1, written + 1, False, 0.0
            if is_new:
                labels[written], written, peak = step["label"], written + 1, -np.inf
            peak = max(peak, step["logprob"])
            spans[words - 1]["stop"], spans[words - 1]["logprob"] = time + 1, min(weakest, peak)
        last, last_node = label, step["node"]
    return words, written

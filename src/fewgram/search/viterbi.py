"""The search kernel: carry the beam through frames of scores."""

import math
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Floats, Ints
from fewgram.automaton import lower_bound
from fewgram.jit import kernel, subkernel
from fewgram.ngram.phrases import OUTSIDE
from fewgram.search.hypotheses import (
    NO_WORD,
    Pool,
    Record,
    Records,
    at,
    cutoff_at,
    offer,
    prune,
    reset,
    wide,
)
from fewgram.search.layout import NO_CONTEXT, Labels, Network
from fewgram.search.lexicon import BOUNDARY, FREE, FREE_OPEN, OPEN, Lexicon
from fewgram.search.word_ends import end_logprob, end_words

_LOWEST_GAP = -1e4
"""Stands in for an impossible label, so that the beam is never empty."""
_TEXT_HASH = 0x100000001B3
_LABEL_SHIFT = 20
"""Leaves room in the hash for the number of a word among those that sound alike."""

ENDING = np.dtype([("score", "f8"), ("step", "i8"), ("word", "i8")])


class Frame(NamedTuple):
    """Scratch space for one frame. Labels are those that `Labels.alias` leads to."""

    gap: Floats
    """How far each label lies below the frame's best."""
    heard_as: Ints
    likely: Ints
    arcs: Ints


class Beam(NamedTuple):
    alive: Records
    ended: Pool
    grown: Pool
    trace: Records
    frame: Frame


@kernel
def advance(network: Network, beam: Beam, scores: Floats, best_path: Records) -> int:
    """Search until `scores` end or the trace is full. Returns the frames done, or -1 - f if frame f is bad.

    `best_path` receives each frame's best label.
    """
    labels, frame, grown, tally = network.labels, beam.frame, beam.grown, beam.grown.tally[0]
    for time in range(len(scores)):
        if tally["traced"] + len(beam.alive) > len(beam.trace):
            return time
        likely = _read_frame(labels, scores, time, frame)
        if likely == 0:
            return -1 - time
        may_end_words = _sum_up(labels, frame, likely, best_path[time])
        alive = beam.alive[: tally["alive"]]
        if likely == 1 and _all_hold(alive, frame.likely[0]):
            _record(frame, best_path[time]["logprob"], alive, beam.trace, tally)
            continue
        reset(grown, -np.inf)
        blank_gap = frame.gap[labels.blank] - labels.blank_penalty * min(best_path[time]["doubt"], 1.0)
        if labels.blank_inside_words:
            _rest(labels.blank, blank_gap, alive, grown)
        _stay(labels, frame, alive, grown)
        if likely > 1 or frame.likely[0] != labels.blank:
            _move(labels, network.lexicon, frame, likely, alive, grown)
        if may_end_words:
            end_words(network, beam.alive, len(alive), alive[0]["score"] - tally["beam"], beam.ended)
            ended = beam.ended.hypotheses[: beam.ended.tally[0]["offered"]]
            if not labels.blank_inside_words:
                _rest(labels.blank, blank_gap, ended, grown)
            _move(labels, network.lexicon, frame, likely, ended, grown)
        prune(grown)
        tally["alive"] = tally["offered"]
        alive = beam.alive[: tally["alive"]]
        _take_over(grown.hypotheses, alive)
        _record(frame, best_path[time]["logprob"], alive, beam.trace, tally)
    return len(scores)


@kernel
def conclude(network: Network, beam: Beam, end_bonus: float, breaking_off: float, endings: Records) -> int:
    """End the last words, and fill `endings` with the hypotheses that may stop here. Returns their number."""
    alive, count = beam.grown.tally[0]["alive"], 0
    end_words(network, beam.alive, alive, -np.inf, beam.ended)
    ended = beam.ended.tally[0]["offered"]
    for index in range(ended + alive):
        hypothesis = beam.ended.hypotheses[index] if index < ended else beam.alive[index - ended]
        ending = 0.0 if hypothesis["node"] <= FREE_OPEN else -np.inf
        if OPEN <= hypothesis["node"] <= BOUNDARY and hypothesis["phrase"] == OUTSIDE:
            logprob = end_logprob(network.words.model, wide(hypothesis["state"]))
            if logprob > -np.inf:
                ending = max(network.words.weight * logprob + end_bonus, breaking_off)
        if ending > -np.inf:
            last = endings[count]
            last["score"], last["step"], last["word"] = (
                hypothesis["score"] + ending,
                hypothesis["step"],
                hypothesis["word"],
            )
            count += 1
    return count


@subkernel
def _read_frame(labels: Labels, scores: Floats, time: int, frame: Frame) -> int:
    """Fill `frame`, and return the number of likely labels: 0 if the scores are not numbers."""
    best, has_nan = np.float32(-np.inf), False
    for column in range(scores.shape[1]):
        has_nan |= math.isnan(scores[time, column])
        best = max(best, scores[time, column])
    if has_nan or math.isinf(best):
        return 0
    for column in range(scores.shape[1]):
        frame.gap[column] = max(scores[time, column] - best, np.float32(_LOWEST_GAP))
        frame.heard_as[column] = column
    for column in labels.aliased:
        label = labels.alias[column]
        if frame.gap[column] > frame.gap[label]:
            frame.gap[label], frame.heard_as[label] = frame.gap[column], column
        frame.gap[column] = _LOWEST_GAP
    likely = 0
    for label in range(scores.shape[1]):
        if frame.gap[label] >= -labels.beam:
            frame.likely[likely] = label
            likely += 1
    return likely


@subkernel
def _sum_up(labels: Labels, frame: Frame, likely: int, best: Record) -> bool:
    """Note the frame's best label and its entropy, and tell whether a word can end before it."""
    total = weighted = 0.0
    follows_word = False
    for index in range(likely - 1, -1, -1):
        label = frame.likely[index]
        follows_word |= labels.follows_word[label]
        if frame.gap[label] == 0:
            best["label"], share = frame.heard_as[label], 1.0
        else:
            share = math.exp(frame.gap[label])
        total += share
        weighted += share * frame.gap[label]
    best["node"], best["word"], best["logprob"] = FREE, NO_WORD, -math.log(total) if likely > 1 else 0.0
    best["doubt"] = -best["logprob"] - weighted / total
    return follows_word


@subkernel
def _all_hold(alive: Records, label: int) -> bool:
    """Most frames only prolong a label that every hypothesis has, and then nothing needs searching."""
    held = True
    for hypothesis in alive:
        held &= hypothesis["label"] == label
    return held


@subkernel
def _stay(labels: Labels, frame: Frame, alive: Records, grown: Pool) -> None:
    for hypothesis in alive:
        last, node = hypothesis["label"], hypothesis["node"]
        score = hypothesis["score"] + frame.gap[last]
        has_rested = labels.blank_inside_words and last == labels.blank
        if not has_rested and score >= cutoff_at(grown.tally[0], node):
            position = at(node, hypothesis["state"], hypothesis["phrase"], last)
            offer(grown, position, score, hypothesis["text"], hypothesis)


@subkernel
def _rest(blank: int, gap: float, hypotheses: Records, grown: Pool) -> None:
    for hypothesis in hypotheses:
        score, node = hypothesis["score"] + gap, hypothesis["node"]
        if score >= cutoff_at(grown.tally[0], node):
            position = at(node, hypothesis["state"], hypothesis["phrase"], blank)
            offer(grown, position, score, hypothesis["text"], hypothesis)


@subkernel
def _move(
    labels: Labels, lexicon: Lexicon, frame: Frame, likely: int, hypotheses: Records, grown: Pool
) -> None:
    for hypothesis in hypotheses:
        node, phrase = hypothesis["node"], hypothesis["phrase"]
        first, stop = wide(lexicon.first_arc[node]), wide(lexicon.first_arc[node + 1])
        for index in range(_likely_arcs(lexicon.label, first, stop, frame, likely, labels.beam)):
            arc = frame.arcs[index]
            label, target = lexicon.label[arc], lexicon.target[arc]
            score, is_free = hypothesis["score"] + frame.gap[label] + lexicon.weight[arc], target <= FREE_OPEN
            needs_blank = labels.blank_inside_words and label == hypothesis["label"]
            leaves_phrase = is_free and phrase != OUTSIDE
            if score >= cutoff_at(grown.tally[0], target) and not (needs_blank or leaves_phrase):
                text = hypothesis["text"]
                if not (FREE_OPEN <= node <= OPEN and FREE_OPEN <= target <= OPEN):  # not just another space
                    text = text * _TEXT_HASH + ((label + 1) << _LABEL_SHIFT)
                state = NO_CONTEXT if is_free else hypothesis["state"]
                offer(grown, at(target, state, phrase, label), score, text, hypothesis)


@subkernel
def _likely_arcs(arc_label: Ints, first: int, stop: int, frame: Frame, likely: int, label_beam: float) -> int:
    """Gather a node's arcs for likely labels, going through whichever list is shorter."""
    found = 0
    if stop - first <= 12 * likely:
        for arc in range(first, stop):
            frame.arcs[found] = arc
            found += frame.gap[arc_label[arc]] >= -label_beam
        return found
    for index in range(likely):
        label = wide(frame.likely[index])
        arc = first = lower_bound(arc_label, first, stop, label)
        while arc < stop and arc_label[arc] == label:
            frame.arcs[found] = arc
            found += 1
            arc += 1
    return found


@subkernel
def _take_over(grown: Records, alive: Records) -> None:
    """The best goes in front, where it sets the next frame's cutoff early."""
    best = 0
    for index in range(len(alive)):
        alive[index] = grown[index]
        if grown[index]["score"] > grown[best]["score"]:
            best = index
    if best:
        alive[0], alive[best] = grown[best], grown[0]


@subkernel
def _record(frame: Frame, best_logprob: float, alive: Records, trace: Records, tally: Record) -> None:
    for hypothesis in alive:
        step = trace[tally["traced"]]
        step["previous"], step["node"], step["word"] = (
            hypothesis["step"],
            hypothesis["node"],
            hypothesis["word"],
        )
        step["label"] = frame.heard_as[hypothesis["label"]]
        step["logprob"] = best_logprob + frame.gap[hypothesis["label"]]
        hypothesis["step"], hypothesis["word"] = tally["traced"], NO_WORD
        tally["traced"] += 1

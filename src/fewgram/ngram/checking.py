"""Whether a model sums to one, and which other tools would refuse it."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fewgram.arrays import Doubles
from fewgram.files import StrPath, open_input
from fewgram.ngram.arpa import read_listing
from fewgram.ngram.model import NgramModel
from fewgram.text.corpus import decoded_pieces
from fewgram.text.vocabulary import END, START

TOLERANCE = 1e-3
"""Files that are printed to four decimals sum to one no better than this."""

_HEADING = re.compile(r"^[ \t]*\\(data\\|\d+-grams:|end\\)[ \t]*$", re.MULTILINE | re.IGNORECASE)
_WORD = r"[^ \t\n]+"


class Findings(NamedTuple):
    worst_sum: float
    """Of all contexts' sums, the furthest from one."""
    sums_to_one: bool
    refusals: dict[str, str]
    """For each tool that would not take the model's ARPA file, why."""


def check_model(model: NgramModel, arpa_path: StrPath | None = None, encoding: str | None = None) -> Findings:
    """`arpa_path` is the file that `model` came from, if that is to be judged and not the one we write."""
    sums = context_sums(model)[model.trie.word[: len(model.automaton.backoff)] != END]
    worst = float(sums[np.abs(sums - 1).argmax()])
    reasons: dict[str, dict[str, None]] = {}
    faults = [*_faults_of_model(model), *(_faults_of_file(Path(arpa_path), encoding) if arpa_path else ())]
    for tool, reason in faults:
        reasons.setdefault(tool, {})[reason] = None
    return Findings(
        worst, abs(worst - 1) <= TOLERANCE, {tool: "; ".join(why) for tool, why in reasons.items()}
    )


@np.errstate(over="ignore", invalid="ignore")
def context_sums(model: NgramModel) -> Doubles:
    """For each state, the sum of the probabilities of all the words that can follow."""
    trie, (_, word, logprob, link, backoff) = model.trie, model.automaton
    probability = np.exp(logprob, dtype=np.float64) * (word != START)
    sums = np.zeros(len(backoff))
    sums[0] = probability[trie.levels[1]].sum()
    for states, arcs in pairwise(trie.levels[1:]):
        context, size = trie.parents(states) - states.start, states.stop - states.start
        own, lower = (np.bincount(context, p, size) for p in (probability[arcs], probability[link[arcs]]))
        sums[states] = own + np.exp(backoff[states], dtype=np.float64) * (sums[link[states]] - lower)
    return sums


def _faults_of_model(model: NgramModel) -> Iterator[tuple[str, str]]:
    for tool, most in (("KenLM", 6), ("PocketSphinx", 5)):
        if model.order > most:
            yield tool, f"its order is above {most} (prune --order lowers it)"
    for word in ("<eps>", "#0"):
        if word in model.vocabulary:
            yield "Kaldi", f"it has the word {word}"


def _faults_of_file(path: Path, encoding: str | None) -> Iterator[tuple[str, str]]:
    _, sections, trie, numbers = read_listing(path, encoding)
    listed = np.zeros(len(trie), bool)
    listed[np.concatenate([[0], *numbers])] = True
    if len(sections) == 1:
        yield "KenLM", "it has only unigrams"
    if not listed[1 + START]:
        yield from ((tool, "it lacks <s>") for tool in ("KenLM", "Kaldi"))
    if (listed[1:] & ~listed[trie.parents(slice(0, len(trie.first_arc) - 1))]).any():
        yield "KenLM", "an n-gram's prefix is missing"
    heading = ""
    with open_input(path) as stream:
        for piece in decoded_pieces(stream, str(path), encoding or "UTF-8"):
            for index, part in enumerate(_HEADING.split(piece)):
                if not index % 2:
                    yield from _faults_of_lines(part, heading, len(sections))
                elif part.lower() == "data\\":
                    heading = "data"
                    if not re.search(r"ngram.*\n\s*\n\\1-grams:", piece):
                        yield "KenLM", "no blank line follows the counts"
                elif heading:
                    # Some preambles explain the format, headings and all.
                    heading = part.lower()


def _faults_of_lines(lines: str, heading: str, order: int) -> Iterator[tuple[str, str]]:
    def has(pattern: str) -> bool:
        return re.search(pattern, lines, re.MULTILINE) is not None

    if not heading and has(r"^[^#\n].*\S"):
        yield "KenLM", "text stands before \\data\\"
    if heading.endswith("-grams:"):
        length = int(heading.partition("-")[0])
        ngram = rf"^[ \t]*{_WORD}(?:[ \t]+{_WORD}){{{length}}}"
        if has(rf"{ngram} ") or (length == 1 and has(rf"^{_WORD} ")):
            yield "KenLM", "spaces stand where tabs should"
        if length == order and has(rf"{ngram}[ \t]+{_WORD}"):
            yield "Kaldi", "the top order has back-off weights"
        if length == 1 and has(rf"^(?!\S+\s+<\S+>){ngram[1:]}[ \t]*$"):
            yield "pyctcdecode", "it would take unigrams without a back-off weight for unknown words"

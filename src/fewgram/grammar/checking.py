"""What a grammar's author needs to know: its flaws and its size, and what real sentences it lacks."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from fewgram.errors import Place
from fewgram.grammar.analysis import explain
from fewgram.grammar.measuring import Size, count_sentences, is_finite, perplexity
from fewgram.grammar.parsing import Parser
from fewgram.grammar.regular import is_regular
from fewgram.grammar.rules import Grammar, TooLargeError
from fewgram.grammar.weights import endless_error
from fewgram.progress import track
from fewgram.text.normalize import tokenize
from fewgram.text.wordlist import list_words

_LONGEST_PHRASE = 4


class Summary(NamedTuple):
    kind: Literal["finite", "regular", "context-free"]
    """By its form: a context-free grammar may yet have a regular language."""
    size: Size
    perplexity: float | None
    endless: str | None
    """What is wrong, if sentences need not end under its weights."""


class Coverage(NamedTuple):
    sentences: int
    covered: int
    missing_words: list[tuple[str, int]]
    """With the number of sentences that have them, commonest first."""
    missing_phrases: list[tuple[str, int]]
    """Phrases of the grammar's own words at which parses break down."""


def summarize(grammar: Grammar) -> Summary:
    finite, endless = is_finite(grammar), endless_error(grammar)
    return Summary(
        "finite" if finite else "regular" if is_regular(grammar) else "context-free",
        Size(None, not finite) if endless else count_sentences(grammar),
        None if endless else perplexity(grammar),
        str(endless) if endless else None,
    )


def unspellable_words(grammar: Grammar, can_spell: Callable[[str], bool]) -> dict[str, Place]:
    """Those of the rules and the lists, each with the place where it first stands."""
    places = dict(grammar.word_places)
    for word_list in grammar.lists.values():
        for entry in word_list.entries:
            for word in entry.spoken.split():
                places.setdefault(word, Place(word_list.file, entry.line))
    return {word: place for word, place in places.items() if not can_spell(word)}


def coverage(grammar: Grammar, sentences: Iterable[str], most: int = 20) -> Coverage:
    parser = Parser(grammar)
    known = {*grammar.word_places, *list_words(grammar.lists.values())}
    distinct = Counter(words for text in sentences if (words := tuple(tokenize(text, grammar.language))))
    covered = 0
    missing: Counter[str] = Counter()
    breaks: Counter[tuple[str, ...]] = Counter()
    for words, repeats in track(distinct.items(), "Parsing"):
        try:
            stop, _, could_end = explain(parser, words)
        except TooLargeError as error:
            logging.getLogger(__name__).warning(
                "'%s ...' counts as not covered: %s.", " ".join(words[:5]), error
            )
            continue
        if could_end and stop == len(words):
            covered += repeats
            continue
        missing.update({word: repeats for word in words if word not in known})
        breaks.update({phrase: repeats for phrase in _phrases_at(words, stop) if known.issuperset(phrase)})
    return Coverage(distinct.total(), covered, missing.most_common(most), _distinct_phrases(breaks, most))


def _phrases_at(words: tuple[str, ...], stop: int) -> Iterable[tuple[str, ...]]:
    """Those that hold the word at `stop`, and the one before it if there is one."""
    if stop == len(words) or len(words) == 1:
        return [words] if len(words) <= _LONGEST_PHRASE else []
    return [
        words[start:end]
        for start in range(max(stop - _LONGEST_PHRASE + 1, 0), max(stop, 1))
        for end in range(max(stop + 1, start + 2), min(start + _LONGEST_PHRASE, len(words)) + 1)
    ]


def _distinct_phrases(breaks: Counter[tuple[str, ...]], most: int) -> list[tuple[str, int]]:
    """The commonest, and the longest of equally common ones, but for those that overlap a better one."""
    chosen: list[tuple[str, int]] = []
    pairs: set[tuple[str, ...]] = set()
    for phrase, count in sorted(breaks.items(), key=lambda item: (-item[1], -len(item[0]))):
        own = {phrase[at : at + 2] for at in range(max(len(phrase) - 1, 1))}
        if len(chosen) < most and not own & pairs:
            chosen.append((" ".join(phrase), count))
            pairs |= own
    return chosen

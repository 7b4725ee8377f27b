"""Spoken words back to writing, for captions: numbers as digits, and names as their lists spell them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from fewgram.text.normalize import normalize_all
from fewgram.text.numerals import UNITS, Numerals, numerals
from fewgram.text.wordlist import WordList

_SCALES = (10**9, 10**6, 1000)
_SHORTEST_CODE = 5
"""Fewer digits in a row may be a guess at an amount: "two three days"."""
_OTHER_ENGLISH_NUMBERS = ("oh", "nought", "double", "triple", "hundreds", "thousands", "trillion")

_Words = tuple[str, ...]


class Span(NamedTuple):
    text: str
    start: int
    stop: int
    """`text` stands for `words[start:stop]`."""


def written_form(words: Sequence[str], language: str | None, lists: Iterable[WordList] = ()) -> list[Span]:
    """Spans that cover all of `words`, in order. Without a `language`, numbers stay in words.

    A run of number words becomes digits only if the whole run is one number. Where it could be read in
    two ways, as "two five hundred milligram tablets" or "nineteen fifty" can, it stays in words.

    >>> [span.text for span in written_form("take twenty five milligrams".split(), "en")]
    ['take', '25', 'milligrams']
    """
    writer = _number_writer(language) if language else None
    runs = writer.runs(words) if writer else {}
    inside_numbers = {at for start, stop in runs.items() for at in range(start + 1, stop)}
    word_lists = [word_list for word_list in lists if word_list.spellings]
    spans: list[Span] = []
    at = 0
    while at < len(words):
        # A listed "5 mg" must not take the five of "twenty five", nor a listed "10:30" a price.
        past_number = runs.get(at, at)
        if name := _listed(words, at, past_number, word_lists, inside_numbers):
            spans.append(name)
        elif writer and at in runs:
            spans += writer.write(words, at, past_number)
        else:
            spans.append(Span(words[at], at, at + 1))
        at = spans[-1].stop
    return spans


def _listed(
    words: Sequence[str], start: int, beyond: int, lists: list[WordList], inside_numbers: set[int]
) -> Span | None:
    """The longest listed phrase that begins at `start` and ends past `beyond`."""
    longest = max((word_list.longest_spelling for word_list in lists), default=0)
    for stop in range(min(start + longest, len(words)), beyond, -1):
        if stop not in inside_numbers:
            phrase = " ".join(words[start:stop])
            for word_list in lists:
                if written := word_list.spellings.get(phrase):
                    return Span(written, start, stop)
    return None


class _NumberWriter:
    """Reads numbers by looking them up among the ways in which the language spells them."""

    def __init__(self, words: Numerals) -> None:
        self._numerals = words
        self._english = words.base == "en"
        # Other cases and genders, of which Russian has dozens, are left in words.
        rules = [
            name
            for name in words.cardinal_rules
            if name.split("-")[-1] in ("numbering", "verbose", "cardinal", "masculine", "feminine", "neuter")
        ]
        self._small = self._by_words((words.spell(str(n), name), n) for name in rules for n in range(1000))
        # German has none below a million: "zweitausend" is one word.
        scales = [scale for scale in _SCALES if " " in words.spell(str(2 * scale))]
        multiples = self._by_words(
            (words.spell(str(n * scale)), scale) for scale in scales for n in (1, 2, 5)
        )
        self._scales = {phrase[-1]: scale for phrase, scale in multiples.items()}
        self._links = {words.point, words.wording.conjunction} & {
            words.point,
            *(w for p in self._small for w in p),
        }
        ordinals = self._by_words((words.ordinal(str(n)), n) for n in [*range(100), 100, 1000])
        self._ordinals = {phrase[-1] for phrase in ordinals}
        self._number_words = (
            {word for phrase in self._small for word in phrase} | set(self._scales) | self._links
        )
        self._number_words |= set(_OTHER_ENGLISH_NUMBERS if self._english else ())
        self._units = {words.noun("1", unit) for unit in UNITS.values()}

    def _by_words(self, spelled: Iterable[tuple[str, int]]) -> dict[_Words, int]:
        values = dict(spelled)
        spoken = normalize_all(values, self._numerals.base)
        return {
            tuple(phrase.split()): value
            for phrase, value in zip(spoken, values.values(), strict=True)
            if phrase
        }

    def runs(self, words: Sequence[str]) -> dict[int, int]:
        """Where each run of number words starts and stops. "And" joins only after a hundred or more."""
        conjunction = self._numerals.wording.conjunction

        def belongs(at: int) -> bool:
            if words[at] not in self._links:
                return words[at] in self._number_words or words[at] in self._ordinals
            leads_on = at + 1 < len(words) and words[at + 1] not in self._links and belongs(at + 1)
            return leads_on and (
                words[at] != conjunction or (at > 0 and words[at - 1] in ("hundred", *self._scales))
            )

        runs = (list(run) for is_number, run in groupby(range(len(words)), belongs) if is_number)
        return {run[0]: run[-1] + 1 for run in runs}

    def write(self, words: Sequence[str], start: int, stop: int) -> list[Span]:
        run = tuple(words[start:stop])
        before, after = words[start - 1] if start else "", [*words[stop : stop + 2], "", ""]
        digits = self._number(run) or self._code(run) or self._year(run, before)
        # Alone, "one" is mostly a pronoun or an article.
        counts = after[0] in self._units or (after[0] in ("or", "to") and (after[1],) in self._small)
        if digits is None or (digits == "1" and not counts) or (before == "between" and "and" in run):
            return [Span(word, at, at + 1) for at, word in enumerate(run, start)]
        return [Span(digits, start, stop)]

    def _number(self, run: _Words) -> str | None:
        point = run.index(self._numerals.point) if self._numerals.point in run else len(run)
        whole, decimals = self._integer(run[:point]), self._digits(run[point + 1 :])
        if whole is None or decimals is None:
            return None
        mark = self._numerals.decimal_mark
        text = str(whole) if whole < 10_000 else f"{whole:,}".replace(",", "," if mark == "." else "\xa0")
        return f"{text}{mark}{decimals}" if decimals else text

    def _integer(self, run: _Words, below: int = 10**12) -> int | None:
        if run in self._small:
            return self._small[run]
        at = next((at for at, word in enumerate(run) if word in self._scales), None)
        if at is None:
            return None
        scale, rest = self._scales[run[at]], run[at + 1 :]
        # Czech says "thousand five hundred". Where a "one" is due, an "a" or "half a" may stand before.
        times = self._small.get(run[:at], int(at == 0 and bool(rest) and not self._english))
        if rest[:1] == (self._numerals.wording.conjunction,):
            rest = rest[1:]
        elif len(rest) == 1 and self._small.get(rest, 10) < 10:
            return None  # "Two thousand five" is 2005 to some, and 2500 to others.
        if not times or scale >= below:
            return None
        remainder = self._integer(rest, scale) if rest else 0
        return times * scale + remainder if remainder or (remainder == 0 and not rest) else None

    def _digits(self, run: _Words) -> str | None:
        values = [0 if word == "oh" else self._small.get((word,), 10) for word in run]
        return "".join(map(str, values)) if max(values, default=0) < 10 else None

    def _code(self, run: _Words) -> str | None:
        """Digits read one by one keep spaces, since they may also be someone counting."""
        digits = self._digits(run)
        return " ".join(digits) if digits and len(digits) >= _SHORTEST_CODE and len(set(run)) > 1 else None

    def _year(self, run: _Words, before: str) -> str | None:
        """Only a month before it shows that "twenty twenty five" is a year, and not minutes."""
        if self._english and before in self._numerals.months:
            century, year = self._small.get(run[:1]), self._small.get(run[1:], 0)
            if century in (19, 20) and 10 <= year < 100:
                return f"{century}{year}"
        return None


@lru_cache(maxsize=32)
def _number_writer(language: str) -> _NumberWriter:
    return _NumberWriter(numerals(language))

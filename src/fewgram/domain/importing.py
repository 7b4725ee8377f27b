"""A word list from a column of a table that was made for something else, such as a shop's stock."""

import csv
import io
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fewgram.domain.lists import TOTALS, spoken_column
from fewgram.errors import InputError, Place
from fewgram.files import StrPath, display_name, open_output
from fewgram.text.cells import read_numbers
from fewgram.text.frequencies import word_frequencies
from fewgram.text.letters import plain_letters
from fewgram.text.normalize import base_language, normalize_all
from fewgram.text.tables import Table, column_name, parse_tables, read_bytes

_EVERYDAY_SHARE = 3e-6
"""A word that makes up less of ordinary language is rare."""
# Trade marks are never said, and a spreadsheet would run a cell that begins like a formula.
_LEFT_OUT = re.compile(r"[®™©\0]|^[\s=+@®™©\0-]+")
_DETAILS = re.compile(r" (?:[(\[]|x?\.?\d).*")
_WORD = re.compile(r"[^\W\d_](?:\w|['’-](?=\w)){3,}")


class Imported(NamedTuple):
    rows: int
    """Those that have words in the column."""
    sheets: list[str]
    entries: int
    short_forms: list[str]
    """The entries that are not whole names, commonest first."""


def import_list(
    source: StrPath,
    output: StrPath,
    column: str,
    language: str,
    *,
    weight: str | None = None,
    short_forms: bool = True,
    encoding: str | None = None,
) -> Imported:
    """Write the names in `column`, of every sheet that has it, as a list that can be read and edited."""
    if Path(output).suffix.lower() not in (".txt", ".csv", ".tsv"):
        raise InputError("the name of the list must end in .txt, .csv or .tsv", Place(str(output)))
    required = [column_name(name) for name in (column, weight) if name is not None]
    tables = parse_tables(read_bytes(source), display_name(source), required, encoding)
    rows = [row for table in tables for row in _weighted_names(table, language, *required)]
    if not rows:
        raise InputError(f"the column '{column}' has no words", tables[0].header)
    names = _summed(rows)
    phrases = _one_spelling_each(names | _short_forms(names, language) if short_forms else names, language)
    # An English acoustic model has no accents, so Avène is heard as Avene.
    english = normalize_all(phrases, language) if base_language(language) == "en" else []
    _write(phrases, output, plain_letters(english, set(string.ascii_lowercase)))
    whole = set(map(str.lower, names))
    added = [phrase for phrase, _ in phrases.most_common() if phrase.lower() not in whole]
    return Imported(len(rows), [table.sheet for table in tables if table.sheet], len(phrases), added)


def _weighted_names(table: Table, language: str, column: str, weight: str = "") -> list[tuple[str, int]]:
    """One is added to each weight: what was never sold, or was returned, is still asked for."""
    spoken = spoken_column(table, column, language)
    counts = read_numbers(table, weight, are_counts=True) if weight else [None] * len(spoken)
    return [
        (_tidy(cell), 1 + max(round(count or 0), 0))
        for cell, said, count in zip(table.column(column), spoken, counts, strict=True)
        if said and said not in TOTALS
    ]


def _tidy(cell: str) -> str:
    return " ".join(_LEFT_OUT.sub("", unicodedata.normalize("NFC", cell)).replace("’", "'").split())


def _summed(counts: Iterable[tuple[str, int]]) -> Counter[str]:
    summed = Counter[str]()
    for phrase, count in counts:
        summed[phrase] += count
    return summed


def _short_forms(names: Counter[str], language: str) -> Counter[str]:
    """People ask for "Ventolin Evohaler 100mcg" by what stands before the number, or by a rare word."""
    stems = _summed((_DETAILS.sub("", name).rstrip(" ,;:&/+–-"), count) for name, count in names.items())
    words = _summed((word, count) for stem, count in stems.items() for word in _WORD.findall(stem))
    spoken = zip(words.items(), normalize_all(words, language), strict=True)
    return stems | _summed(pair for pair, said in spoken if _has_rare_word(said, language))


def _has_rare_word(spoken: str, language: str) -> bool:
    return any(word_frequencies(language).get(word, 0) < _EVERYDAY_SHARE for word in spoken.split())


def _one_spelling_each(phrases: Counter[str], language: str) -> Counter[str]:
    """Captions spell a phrase as its list does, and must not give every "iron" a capital."""
    spellings: dict[str, str] = {}
    spoken = normalize_all(phrases, language)
    for phrase, said in zip(phrases, spoken, strict=True):
        is_everyday = phrase.isalpha() and not _has_rare_word(said, language)
        spellings.setdefault(said, phrase.lower() if is_everyday else phrase)
    return _summed(
        (spellings[said], count) for said, count in zip(spoken, phrases.values(), strict=True) if said
    )


def _write(phrases: Counter[str], output: StrPath, plain: dict[int, str]) -> None:
    is_csv, text = Path(output).suffix.lower() == ".csv", io.StringIO()
    writer = csv.writer(text, delimiter="," if is_csv else "\t", lineterminator="\n")
    writer.writerow(["spoken", "weight", "written"])
    for phrase in sorted(phrases, key=str.lower):
        spoken = phrase.translate(plain)
        writer.writerow([spoken, phrases[phrase], *([] if spoken == phrase else [phrase])])
    with open_output(output) as file:
        # Excel reads CSV as UTF-8 only after a byte order mark.
        file.write(text.getvalue().encode("utf-8-sig" if is_csv else "utf-8"))

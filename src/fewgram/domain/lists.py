"""Word lists from files: a phrase a line, or a table with a column for each form of a phrase."""

import logging
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from fewgram.errors import InputError, Place
from fewgram.files import StrPath, decode, display_name, open_input
from fewgram.text.normalize import normalize_all
from fewgram.text.tables import Row, fold_name, is_spreadsheet, parse_table
from fewgram.text.wordlist import Entry, WordList, spelling

_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xls", ".ods"}
_NOT_FORMS = ("spoken", "value", "weight", "written")
_TOTALS = ("total", "totals", "grand total", "sum", "celkem", "součet", "summe", "gesamt")
_HEADER_LINE = re.compile(r'\s*"?spoken"?[ \xa0]*(?:[\t;,\n]|$)', re.IGNORECASE)
_COMMENT = re.compile(r"^[ \t]*#(?!\d).*", re.MULTILINE)

log = logging.getLogger(__name__)


def read_lists(folder: StrPath, language: str, encoding: str | None = None) -> Mapping[str, WordList]:
    """The lists in `folder`, which need not exist: `drug` for drug.csv, `drug:acc` for its column acc.

    A file is read when a list of it is first asked for. Letter case in names does not matter.
    """
    files: dict[str, list[StrPath]] = {}
    for path in sorted(Path(folder).glob("*")):
        # The names left out are those of lock files and of macOS's companion files.
        if path.suffix.lower() in {".txt", *_TABLE_SUFFIXES} and not path.name.startswith((".", "~$")):
            files.setdefault(fold_name(path.stem), []).append(path)
    return _Lists(files, language, encoding)


def read_list_file(
    name: str, path: StrPath, language: str, encoding: str | None = None
) -> dict[str, WordList]:
    """The list in one file as `name`, and its other forms as `name:form`."""
    source = _ListFile(path, language, encoding)
    return {_key(name, form): words for form in source.forms if (words := source.word_list(form))}


def _key(name: str, form: str) -> str:
    return name if form == "spoken" else f"{name}:{form}"


class _Lists(Mapping[str, WordList]):
    def __init__(self, files: dict[str, list[StrPath]], language: str, encoding: str | None) -> None:
        self._files, self._language, self._encoding = files, language, encoding
        self._read: dict[str, _ListFile] = {}

    def __getitem__(self, key: str) -> WordList:
        name, _, form = fold_name(key).partition(":")
        word_list = self._file(name).word_list(form or "spoken")
        if word_list is None:
            raise KeyError(key)
        return word_list

    def __iter__(self) -> Iterator[str]:
        for name in self._files:
            source = self._file(name)
            yield from (_key(name, form) for form in source.forms if source.word_list(form))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _file(self, name: str) -> "_ListFile":
        if name not in self._read:
            path, *others = self._files[name]
            if others:
                raise InputError(f"{others[0]} also defines the list <{name}>. Keep one", Place(str(path)))
            self._read[name] = _ListFile(path, self._language, self._encoding)
        return self._read[name]


class _ListFile:
    """One file's lists. A form is made on demand: most columns of a shop's table are never spoken."""

    def __init__(self, path: StrPath, language: str, encoding: str | None) -> None:
        self._file, self._language = display_name(path), language
        self._rows: list[Row] = []
        with open_input(path) as stream:
            data = stream.read()
        is_table = Path(path).suffix.lower() in _TABLE_SUFFIXES or is_spreadsheet(data)
        if is_table or _HEADER_LINE.match(text := decode(data, self._file, encoding)):
            self._rows = parse_table(data, self._file, ["spoken"], None, encoding)
            self._base = _base_entries(self._rows, language)
            if _ends_in_total(self._base):
                del self._rows[-1], self._base[-1]
            plain = _merged(self._base, self._file)
            _note_clashes(self._base, self._file)
        else:
            plain = WordList.from_phrases(_COMMENT.sub("", text).split("\n"), language, self._file)
        if not plain.entries:
            raise InputError("this list has no entry that can be spoken. Add at least one", Place(self._file))
        self._lists = {"spoken": plain}
        columns = self._rows[0].cells if self._rows else ()
        self.forms = ["spoken", *(column for column in columns if column not in _NOT_FORMS)]

    def word_list(self, form: str) -> WordList | None:
        if form not in self.forms:
            return None
        if form not in self._lists:
            self._lists[form] = _merged(self._inflected(form), self._file)
        return self._lists[form] if self._lists[form].entries else None

    def _inflected(self, form: str) -> list[Entry]:
        """An empty cell is the plain form, and one without words, such as a dash, is no form at all."""
        cells = [row.cells[form] for row in self._rows]
        return [
            Entry(spoken, base.weight, base.value or base.spoken, spelling(cell, spoken), base.line)
            if cell
            else base
            for base, cell, spoken in zip(
                self._base, cells, normalize_all(cells, self._language), strict=True
            )
        ]


def _base_entries(rows: list[Row], language: str) -> list[Entry]:
    has_commas = any("," in row.cells.get("weight", "") for row in rows)
    entries = []
    phrases = normalize_all((row.cells["spoken"] for row in rows), language)
    for (cells, place), spoken in zip(rows, phrases, strict=True):
        if not spoken:
            raise InputError(
                "this row has no words in the column 'spoken'. Fill it in, or delete the row", place
            )
        weight = _weight(cells["weight"], has_commas, place) if cells.get("weight") else 1.0
        value = spelling(cells.get("value", ""), "")
        entries.append(
            Entry(
                spoken, weight, value, spelling(cells.get("written") or cells["spoken"], spoken), place.line
            )
        )
    return entries


def _ends_in_total(entries: list[Entry]) -> bool:
    """A spreadsheet's last row, which sums the weights, would take half of the list's probability."""
    if not entries or entries[-1].spoken not in _TOTALS:
        return False
    return math.isclose(entries[-1].weight, sum(entry.weight for entry in entries[:-1]), rel_tol=1e-3)


def _weight(cell: str, has_commas: bool, place: Place) -> float:
    digits = "".join(cell.replace("'", " ").replace("’", " ").split())
    scale = 0.01 if digits.endswith("%") else 1.0
    digits = digits.removesuffix("%")
    if has_commas and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        raise InputError(
            f"the weight '{cell}' may have a decimal mark or a thousands separator. "
            "Write weights without thousands separators, and with a decimal point",
            place,
        )
    if grouped := re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+|\1\d{3})", digits):
        digits = digits.replace(grouped[1], "")
    try:
        weight = scale * float(digits.replace(",", "."))
    except ValueError:
        weight = math.nan
    if not (weight == 0 or 1e-100 < weight < 1e100):
        raise InputError(f"the weight '{cell}' must be a number, zero or above", place)
    return weight


def _merged(entries: list[Entry], file: str) -> WordList:
    """Entries that sound the same become one, with their weights summed."""
    merged: dict[str, Entry] = {}
    for entry in entries:
        if not (entry.spoken and entry.weight):
            continue
        first = merged.setdefault(entry.spoken, entry)
        if first is not entry:
            merged[entry.spoken] = first._replace(weight=first.weight + entry.weight)
    return WordList(tuple(merged.values()), file)


def _note_clashes(entries: list[Entry], file: str) -> None:
    first = {entry.spoken: entry for entry in reversed(entries)}
    if clashes := [entry for entry in entries if entry.value != first[entry.spoken].value]:
        entry = clashes[0]
        log.warning(
            f"{Place(file, entry.line)}: '{entry.spoken}' is also on line {first[entry.spoken].line} with "
            f"another value, which is the one reported ({len(clashes)} such in this list)"
        )

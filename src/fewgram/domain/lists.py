"""Word lists from files: a phrase a line, or a table with a column for each form of a phrase."""

import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from fewgram.errors import InputError, Place
from fewgram.files import StrPath, decode, display_name
from fewgram.text.cells import checked, read_numbers
from fewgram.text.normalize import normalize_all
from fewgram.text.tables import NoHeaderError, Table, check_rows, parse_table, read_bytes
from fewgram.text.wordlist import Entry, WordList, distinct_entries, list_key, spelling
from fewgram.text.workbooks import is_workbook

MAX_PHRASE_CHARACTERS = 1000
TOTALS = ("total", "totals", "grand total", "sum", "celkem", "součet", "summe", "gesamt")
"""What a spreadsheet's last row may be called."""
TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods"}

_NOT_FORMS = ("spoken", "value", "weight", "written")
# Hidden files, Office's lock files, editors' backups, and what Windows keeps in folders.
_STRAY_FILE = re.compile(r"\..*|~\$.*|.*(~|\.bak|\.tmp)|thumbs\.db|desktop\.ini", re.IGNORECASE)
_HEADER_LINE = re.compile(r'\s*"?spoken"?[ \xa0]*(?:[\t;,\n]|$)', re.IGNORECASE)
_COMMENT = re.compile(r"^[ \t\xa0]*#(?!\d).*", re.MULTILINE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d( [\d:.]+)?")

log = logging.getLogger(__name__)


def read_lists(folder: StrPath, language: str, encoding: str | None = None) -> Mapping[str, WordList]:
    """The lists in `folder`, which need not exist: `drug` for drug.csv, `drug:acc` for its column acc.

    A file is read when a list of it is first asked for. Names are compared by their `list_key`.
    """
    files: dict[str, list[StrPath]] = {}
    for path in sorted(Path(folder).glob("*")):
        if _STRAY_FILE.fullmatch(path.name) or path.is_dir():
            continue
        if path.suffix.lower() in {".txt", *TABLE_SUFFIXES}:
            files.setdefault(list_key(path.stem.replace(":", " ")), []).append(path)
        else:
            log.warning(f"{path} is left out: a list's name ends in .txt, .csv, .tsv or .xlsx")
    return _Lists(files, language, encoding)


def read_list_file(
    name: str, path: StrPath, language: str, encoding: str | None = None
) -> Mapping[str, WordList]:
    """The list in one file as `name`, and its other forms as `name:form`."""
    return _Lists({list_key(name): [path]}, language, encoding)


def spoken_column(table: Table, column: str, language: str) -> list[str]:
    """The spoken form of each cell, which is empty where it has no words."""
    cells = table.column(column)
    _check_lengths(zip((row.place.line for row in table.rows), cells, strict=True), table.header.file)
    for cell, row in zip(cells, table.rows, strict=True):
        if _DATE.fullmatch(checked(cell, row.place)):
            raise InputError(
                f"the date {cell} can be said in many ways. Write it as text, as it is said", row.place
            )
    return normalize_all(cells, language)


class _Lists(Mapping[str, WordList]):
    def __init__(self, files: dict[str, list[StrPath]], language: str, encoding: str | None) -> None:
        self._files, self._language, self._encoding = files, language, encoding
        self._read: dict[str, _ListFile] = {}

    def __getitem__(self, key: str) -> WordList:
        name, _, form = list_key(key).partition(":")
        return self._file(name).word_list(form or "spoken")

    def __iter__(self) -> Iterator[str]:
        for name in self._files:
            yield name
            yield from (f"{name}:{form}" for form in self._file(name).forms)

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
        self.forms: dict[str, str] = {}
        """The column of each form but the plain one."""
        data = read_bytes(path)
        is_table = Path(path).suffix.lower() in TABLE_SUFFIXES or is_workbook(data)
        if is_table or _HEADER_LINE.match(text := decode(data, self._file, encoding)):
            self._table = _list_table(data, self._file, encoding)
            self._plain = _plain_entries(self._table, language)
            self.forms = {list_key(name): name for name in self._table.columns if name not in _NOT_FORMS}
            _note_clashes(self._plain, self._file)
            plain = _merged(self._plain, self._file)
        else:
            check_rows(text.count("\n"), self._file)
            lines = _COMMENT.sub("", text).split("\n")
            _check_lengths(enumerate(lines, 1), self._file)
            plain = WordList.from_phrases(lines, language, self._file)
        if not plain.entries:
            raise InputError("this list has no entry that can be spoken. Add at least one", Place(self._file))
        self._lists = {"spoken": plain}

    def word_list(self, form: str) -> WordList:
        """Raises KeyError if the file has no such form."""
        if form not in self._lists:
            self._lists[form] = _merged(self._inflected(self.forms[form]), self._file)
        return self._lists[form]

    def _inflected(self, column: str) -> list[Entry]:
        """An empty cell is the plain form, and one without words, such as a dash, is no form at all."""
        cells, phrases = self._table.column(column), spoken_column(self._table, column, self._language)
        return [
            Entry(spoken, plain.weight, plain.value or plain.spoken, spelling(cell, spoken), plain.line)
            if cell
            else plain
            # A row of totals has no entry.
            for plain, cell, spoken in zip(self._plain, cells, phrases, strict=False)
        ]


def _list_table(data: bytes, file: str, encoding: str | None) -> Table:
    try:
        return parse_table(data, file, ["spoken"], encoding)
    except NoHeaderError as error:
        advice = "Call the column of phrases spoken, or make a list of it with: fewgram import"
        raise InputError(f"{error.message}. {advice} FILE --column NAME -o LIST", error.place) from error


def _plain_entries(table: Table, language: str) -> list[Entry]:
    entries = []
    columns = spoken_column(table, "spoken", language), read_numbers(table, "weight")
    for (cells, place), spoken, weight, value, written in zip(
        table.rows, *columns, table.column("value"), table.column("written"), strict=True
    ):
        if not spoken:
            message = "this row has no words in the column 'spoken'. Fill it in, or delete the row"
            raise InputError(message, place)
        if weight is not None and weight < 0:
            raise InputError(f"the weight '{cells['weight']}' must be zero or above", place)
        value, written = checked(value, place), checked(written, place) or cells["spoken"]
        weight = 1.0 if weight is None else weight
        entries.append(Entry(spoken, weight, spelling(value, ""), spelling(written, spoken), place.line))
    return entries[:-1] if _ends_in_total(entries) else entries


def _ends_in_total(entries: list[Entry]) -> bool:
    """A spreadsheet's last row, which sums the weights, would take half of the list's probability."""
    if not entries or entries[-1].spoken not in TOTALS:
        return False
    return math.isclose(entries[-1].weight, sum(entry.weight for entry in entries[:-1]), rel_tol=1e-3)


def _merged(entries: list[Entry], file: str) -> WordList:
    said = (entry for entry in entries if entry.spoken and entry.weight)
    return WordList(tuple(distinct_entries(said).values()), file)


def _check_lengths(phrases: Iterable[tuple[int, str]], file: str) -> None:
    for line, phrase in phrases:
        if len(phrase) > MAX_PHRASE_CHARACTERS:
            message = f"this phrase has over {MAX_PHRASE_CHARACTERS:,} characters. Put each on its own line"
            raise InputError(message, Place(file, line))


def _note_clashes(entries: list[Entry], file: str) -> None:
    first = {entry.spoken: entry for entry in reversed(entries)}
    if clashes := [entry for entry in entries if entry.value != first[entry.spoken].value]:
        entry = clashes[0]
        log.warning(
            f"{Place(file, entry.line)}: '{entry.spoken}' is also on line {first[entry.spoken].line} with "
            f"another value, which is the one reported ({len(clashes)} such in this list)"
        )

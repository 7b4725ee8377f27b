"""Tables as people save them: CSV with any usual separator, TSV and Excel workbooks."""

import csv
import io
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from fewgram.errors import InputError, Place
from fewgram.files import StrPath, decode, display_name, open_input
from fewgram.text.workbooks import Line, Sheet, is_workbook, read_sheets

MAX_BYTES = 500_000_000
"""Of a table or a list, unpacked."""
MAX_ROWS = 1_000_000
HEADER_WITHIN_ROWS = 50

# In a table of one column the first wins, so a spreadsheet's unquoted "1,5 mg" stays whole.
_SEPARATORS = "\t;,|"
_BLANKS = " \t\n\xa0\u2007\u202f\u200b\u3000\ufeff"


class Row(NamedTuple):
    cells: dict[str, str]
    """By `column_name`, without spaces at their ends."""
    place: Place


class Table(NamedTuple):
    columns: Counter[str]
    """How often the header has each name."""
    header: Place
    rows: list[Row]
    """Those below the header that are not blank."""
    sheet: str
    """Empty unless the table is a workbook's."""
    separator: str
    """Empty in a workbook."""

    def column(self, name: str) -> list[str]:
        """The cell of each row, which is empty if the row or the table lacks it."""
        if self.columns[name] > 1:
            raise InputError(f"two columns are called '{name}'. Rename one", self.header)
        return [row.cells.get(name, "") for row in self.rows]


class NoHeaderError(InputError):
    """No row names the columns that are needed."""


def read_table(path: StrPath, required: Sequence[str], encoding: str | None = None) -> Table:
    """The table whose header is the first row to name the `required` columns."""
    return parse_table(read_bytes(path), display_name(path), required, encoding)


def read_bytes(path: StrPath) -> bytes:
    with open_input(path) as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"a list or table can have at most {MAX_BYTES:,} bytes", Place(display_name(path)))
    return data


def check_rows(count: int, file: str) -> None:
    if count > MAX_ROWS:
        raise InputError(f"a list or table can have at most {MAX_ROWS:,} rows, not {count:,}", Place(file))


def parse_table(data: bytes, file: str, required: Sequence[str], encoding: str | None) -> Table:
    """Like `read_table`, for bytes that were read from `file`."""
    table, *others = parse_tables(data, file, required, encoding)
    if others:
        raise InputError(
            f"the sheets '{table.sheet}' and '{others[0].sheet}' both have the column '{required[0]}'. "
            "Hide or delete all but one",
            Place(file),
        )
    return table


def parse_tables(data: bytes, file: str, required: Sequence[str], encoding: str | None) -> list[Table]:
    """A table for each sheet that has the `required` columns, and at least one."""
    if is_workbook(data):
        sheets, separator = _sheets(data, file), ""
    else:
        text = decode(data, file, encoding)
        check_rows(text.count("\n"), file)
        separator = max(_SEPARATORS, key=lambda mark: _fit(text, mark, file, required))
        sheets = [Sheet("", list(_split(text, separator, file, strict=True)))]
    tables = [
        _table(sheet, header, separator, file)
        for sheet in sheets
        if (header := _header(sheet.lines, required))
    ]
    if not tables:
        raise _no_header(max((sheet.lines for sheet in sheets), key=len, default=[]), required, file)
    return tables


def column_name(cell: str) -> str:
    """Without differences of case, accent encoding and stray spaces."""
    return " ".join(unicodedata.normalize("NFC", cell).lower().split())


def _header(lines: Iterable[Line], required: Sequence[str]) -> Line | None:
    for number, cells in islice(lines, HEADER_WITHIN_ROWS):
        names = list(map(column_name, cells))
        if set(required) <= set(names):
            return number, names
    return None


def _fit(text: str, separator: str, file: str, required: Sequence[str]) -> tuple[int, int, int]:
    """How wide a header `separator` gives. Without one, how many rows it cuts alike, and how wide."""
    lines = list(islice(_split(text, separator, file, strict=False), HEADER_WITHIN_ROWS))
    if header := _header(lines, required):
        return len(header[1]), 0, 0
    widths = Counter(len(cells) for _, cells in lines if len(cells) > 1)
    return max(((0, rows, width) for width, rows in widths.items()), default=(0, 0, 0))


def _no_header(lines: list[Line], required: Sequence[str], file: str) -> InputError:
    wanted = " and ".join(f"'{name}'" for name in required)
    if not lines:
        return InputError(f"the table is empty. It needs a header row with {wanted}", Place(file))
    # A title above the header fills fewer cells.
    number, cells = max(lines[:HEADER_WITHIN_ROWS], key=lambda line: sum(map(bool, line[1])))
    found = ", ".join(filter(None, cells))[:200]
    return NoHeaderError(f"no header row names {wanted}. The columns here are: {found}", Place(file, number))


def _table(sheet: Sheet, header: Line, separator: str, file: str) -> Table:
    header_line, names = header
    columns = Counter(filter(None, names))
    rows = []
    for number, cells in sheet.lines:
        repeats_header = all(column_name(cell) == name for cell, name in zip(cells, names, strict=False))
        if number <= header_line or (repeats_header and len(cells) >= len(columns)):
            continue
        if separator and any(cells[len(names) :]):
            raise InputError(
                f"this row has more cells than the header's {len(names)}. "
                "Put a cell that contains the separator in double quotes",
                Place(file, number),
            )
        rows.append(Row(dict(zip(names, cells, strict=False)), Place(file, number)))
    return Table(columns, Place(file, header_line), rows, sheet.name, separator)


def _tidy(lines: Iterable[Line]) -> Iterator[Line]:
    for number, row in lines:
        if any(cells := [cell.strip(_BLANKS) for cell in row]):
            yield number, cells


def _split(text: str, separator: str, file: str, *, strict: bool) -> Iterator[Line]:
    """The rows that are not blank, each with the line on which it begins."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    number = 1
    try:
        for row in reader:
            yield from _tidy([(number, row)])
            number = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(
                f'a cell that opens with " must close with it, and a " inside it is written twice ({error})',
                Place(file, number),
            ) from error


def _sheets(data: bytes, file: str) -> list[Sheet]:
    try:
        sheets = read_sheets(data, MAX_BYTES)
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise InputError(
            f"cannot be read as a workbook ({error}). Save it as .xlsx without a password, or as CSV",
            Place(file),
        ) from error
    check_rows(sum(len(sheet.lines) for sheet in sheets), file)
    return [Sheet(name, list(_tidy(lines))) for name, lines in sheets]

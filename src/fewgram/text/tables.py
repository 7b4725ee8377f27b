"""Tables as people save them: CSV with any usual separator, TSV and Excel workbooks."""

import csv
import datetime
import io
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from fewgram.errors import InputError, Place
from fewgram.files import StrPath, decode, display_name, open_input

MAX_WORKBOOK_BYTES = 500_000_000
"""Unpacked. A workbook is a zip file, so a small one can hold far more than fits in memory."""
HEADER_WITHIN_ROWS = 50

# In a table of one column the first wins, so a spreadsheet's unquoted "1,5 mg" stays whole.
_SEPARATORS = "\t;,|"
_BLANKS = " \t\n\xa0\u2007\u202f\u200b\u3000\ufeff"

_Line = tuple[int, list[str]]


class Row(NamedTuple):
    cells: dict[str, str]
    """By column name in lower case, without spaces at their ends. A missing cell is empty."""
    place: Place


def read_table(
    path: StrPath, required: Sequence[str], optional: Sequence[str] | None = (), encoding: str | None = None
) -> list[Row]:
    """The non-blank rows below the header, which is the first row to name the `required` columns.

    Columns that are neither required nor `optional` are left out, unless `optional` is None.
    """
    file = display_name(path)
    with open_input(path) as stream:
        data = stream.read()
    return parse_table(data, file, required, optional, encoding)


def parse_table(
    data: bytes, file: str, required: Sequence[str], optional: Sequence[str] | None, encoding: str | None
) -> list[Row]:
    """Like `read_table`, for bytes that were read from `file`."""
    if is_spreadsheet(data):
        sheets = _sheets(data, file)
        found = [lines for lines in sheets if _header(lines, required)]
        if len(found) > 1:
            raise InputError(
                f"{len(found)} sheets have the column '{required[0]}'. Keep one table to a workbook",
                Place(file),
            )
        lines = (found or sheets or [[]])[0]
    else:
        text = decode(data, file, encoding)
        separator = max(_SEPARATORS, key=lambda mark: _fit(text, mark, file, required))
        lines = list(_split(text, separator, file, strict=True))
    header = _header(lines, required)
    if header is None:
        raise _no_header(lines, required, file)
    return _rows(lines, header, None if optional is None else [*required, *optional], file)


def is_spreadsheet(data: bytes) -> bool:
    """A zip file, as .xlsx is, or the container of the older .xls."""
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def fold_name(name: str) -> str:
    """A column's or a list's name, without differences of case, accent encoding and stray spaces."""
    return unicodedata.normalize("NFC", name).strip(_BLANKS).lower()


def _header(lines: Iterable[_Line], required: Sequence[str]) -> _Line | None:
    for number, cells in islice(lines, HEADER_WITHIN_ROWS):
        names = [fold_name(cell) for cell in cells]
        if set(required) <= set(names):
            return number, names
    return None


def _fit(text: str, separator: str, file: str, required: Sequence[str]) -> tuple[bool, int]:
    """Whether `separator` gives a header, and into how many cells it cuts that or else the first row."""
    lines = list(islice(_split(text, separator, file, strict=False), HEADER_WITHIN_ROWS))
    header = _header(lines, required)
    _, cells = header or next(iter(lines), (0, []))
    return header is not None, len(cells)


def _no_header(lines: list[_Line], required: Sequence[str], file: str) -> InputError:
    wanted = " and ".join(f"'{name}'" for name in required)
    if not lines:
        return InputError(f"the table is empty. It needs a header row with {wanted}", Place(file))
    number, cells = lines[0]
    return InputError(
        f"no header row names {wanted}. The first row is '{', '.join(cells)[:80]}': "
        "rename its columns, or add a header above it",
        Place(file, number),
    )


def _rows(lines: list[_Line], header: _Line, wanted: list[str] | None, file: str) -> list[Row]:
    header_line, names = header
    kept = [name for name in names if name] if wanted is None else wanted
    for name in kept:
        if names.count(name) > 1:
            raise InputError(f"two columns are called '{name}'. Rename one", Place(file, header_line))
    columns = {name: names.index(name) if name in names else len(names) for name in kept}
    rows = []
    for number, cells in lines:
        if number <= header_line or all(map(str.__eq__, map(str.lower, cells + [""] * len(names)), names)):
            continue
        if any(cells[len(names) :]):
            raise InputError(
                f"this row has more cells than the header's {len(names)}. "
                "Put a cell that contains the separator in double quotes",
                Place(file, number),
            )
        cells += [""] * (len(names) + 1 - len(cells))
        rows.append(Row({name: cells[column] for name, column in columns.items()}, Place(file, number)))
    return rows


def _split(text: str, separator: str, file: str, *, strict: bool) -> Iterator[_Line]:
    """The non-blank rows, each with the line on which it begins."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    number = 1
    try:
        for row in reader:
            cells = [cell.strip(_BLANKS) for cell in row]
            if any(cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(
                f'a cell that opens with " must close with it, and a " inside it is written twice ({error})',
                Place(file, number),
            ) from error


def _sheets(data: bytes, file: str) -> list[list[_Line]]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise ValueError(f"it unpacks to over {MAX_WORKBOOK_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"):  # About styles and drawings, which we do not read.
            sheets = []
            for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
                # Some programs record a wrong size, which would cut the table short.
                sheet.reset_dimensions()
                rows = ([_cell_text(value) for value in row] for row in sheet.iter_rows(values_only=True))
                sheets.append([(number, cells) for number, cells in enumerate(rows, 1) if any(cells)])
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise InputError(
            f"cannot be read as a workbook ({error}). Save it as .xlsx without a password, or as CSV",
            Place(file),
        ) from error
    return sheets


def _cell_text(value: object) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.15g}"
        case datetime.time():
            return f"{value.hour}:{value.minute:02}"
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
    return str(value).strip(_BLANKS)

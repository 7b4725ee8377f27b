"""The cells of an Excel workbook, as text."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any, NamedTuple

UNSAVED_FORMULA = "#NOT CALCULATED!"
"""Stands for a formula whose result the file lacks, as when a script wrote it."""

_MOST_PACKING = 100
"""Real workbooks unpack to about 10 times their size."""
_ALWAYS_UNPACKED = 10_000_000
_ROW_SIZE = 100
"""What a row costs beside its text, in characters. Even an empty one takes time."""
_BRACKETED_CODE = re.compile(r"\[\$?-[^]]*]|(?<=\[)\$|_.")

Line = tuple[int, list[str]]
"""A row's number and its cells."""


class Sheet(NamedTuple):
    name: str
    lines: list[Line]
    """Those that are not blank."""


def is_workbook(data: bytes) -> bool:
    """A zip file, as .xlsx is, or the container of the older .xls."""
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_sheets(data: bytes, most_bytes: int) -> list[Sheet]:
    """The visible sheets. On damage this raises whatever the zip and XML parsers do."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > min(most_bytes, _ALWAYS_UNPACKED + _MOST_PACKING * len(data)):
        raise ValueError(f"it unpacks to {unpacked:,} bytes, which is too much")
    # Read for their results, formulas that have none look like empty cells. So their places come first.
    sheets = {name: dict(rows) for name, rows in _filled_rows(data, most_bytes, results=False)}
    if any(UNSAVED_FORMULA in cells for rows in sheets.values() for cells in rows.values()):
        for name, rows in _filled_rows(data, most_bytes, results=True):
            for number, results in rows:
                written = sheets[name][number]
                written[:] = [old if new is None else new for old, new in zip(written, results, strict=True)]
    return [
        Sheet(name, [(number, [cell or "" for cell in cells]) for number, cells in rows.items()])
        for name, rows in sheets.items()
    ]


def _filled_rows(
    data: bytes, room: int, *, results: bool
) -> Iterator[tuple[str, list[tuple[int, list[str | None]]]]]:
    """Each sheet's name and numbered rows. Far-off cells and shared strings can make them huge."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # About styles and drawings, which we do not read.
        for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=results).worksheets:
            # Some programs record a wrong size, which would cut the table short.
            sheet.reset_dimensions()
            filled = []
            for number, row in enumerate(sheet.iter_rows() if sheet.sheet_state == "visible" else (), 1):
                cells = list(map(_text, row))
                texts = [cell for cell in cells if cell is not None]
                room -= _ROW_SIZE * (1 + len(cells) // 4) + sum(map(len, texts))
                if room < 0:
                    raise ValueError(f"the sheet '{sheet.title}' has too many cells by row {number:,}")
                if texts:
                    filled.append((number, cells))
            yield sheet.title, filled


def _text(cell: Any) -> str | None:
    match cell.value:
        case None:
            return "" if cell.data_type == "str" else None
        case _ if cell.data_type == "f":
            return UNSAVED_FORMULA
        case bool():
            return str(cell.value).upper()
        case int() | float():
            return _number_text(cell.value, cell.number_format)
        case datetime.time(hour=hour, minute=minute):
            return f"{hour}:{minute:02}"
        case datetime.datetime():
            return str(cell.value).removesuffix(" 00:00:00")
    return str(cell.value)


def _number_text(number: float, pattern: str) -> str:
    """Unrounded, but with what the cell's format adds to its meaning: 5%, £3.50 or 007."""
    if "%" in pattern:
        return f"{100 * number:.15g}%"
    if sign := re.search("[$£€]", _BRACKETED_CODE.sub("", pattern)):
        return f"{sign[0]}{number:.2f}".removesuffix(".00")
    return f"{number:.15g}".zfill(0 if pattern.strip("0") else len(pattern))

"""What a table's cells mean: numbers as spreadsheets write them, and their error values."""

import math
import re

from fewgram.errors import InputError, Place
from fewgram.text.tables import Table
from fewgram.text.workbooks import UNSAVED_FORMULA

_ERROR_VALUE = re.compile(r"#(N/A|[A-Z/_]{3,}0?[!?]|#{3,})")
_UNCOUNTED = re.compile(r"[\s'’$£€]")
_EITHER_MARK = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}%?")
_DECIMAL_MARK = re.compile(r"([.,])(?:\d{1,2}|\d{4,})%?$|^-?0([.,])")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?%?")


def checked(cell: str, place: Place) -> str:
    """`cell`, unless it shows that a formula failed."""
    if cell == UNSAVED_FORMULA:
        raise InputError("a formula here has no saved result. Open the workbook and save it again", place)
    if _ERROR_VALUE.fullmatch(cell):
        raise InputError(f"a cell here holds the spreadsheet's error {cell}. Correct it", place)
    return cell


def read_numbers(table: Table, column: str, *, are_counts: bool = False) -> list[float | None]:
    """None for an empty cell. Whether 1,500 has a decimal mark is settled by the column's other cells.

    Where they do not show it, it has none in a column of counts, and is otherwise refused.
    """
    cells = table.column(column)
    texts = [_UNCOUNTED.sub("", cell) for cell in cells]
    marks = {found[1] or found[2] for text in texts if (found := _DECIMAL_MARK.search(text))}
    # Semicolons come from spreadsheets that have a decimal comma, and group digits with points.
    if not (marks or are_counts or table.separator == ";" or any("," in text for text in texts)):
        marks = {"."}
    is_settled = len(marks) == 1 or (are_counts and not marks)
    return [
        _number(checked(cell, row.place), text, marks if is_settled else None, row.place) if cell else None
        for cell, text, row in zip(cells, texts, table.rows, strict=True)
    ]


def _number(cell: str, text: str, decimal_marks: set[str] | None, place: Place) -> float:
    either = _EITHER_MARK.fullmatch(text)
    if either and decimal_marks is None:
        raise InputError(
            f"'{cell}' may have a decimal mark or a thousands separator. "
            "Save the column without thousands separators, and with other than three decimals",
            place,
        )
    if (grouped := _GROUPED.fullmatch(text)) and not (either and either[1] in (decimal_marks or ())):
        text = text.replace(grouped[1], "")
    try:
        number = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        number = math.nan
    if not (number == 0 or 1e-100 < abs(number) < 1e100):
        raise InputError(f"'{cell}' must be a number", place)
    return number

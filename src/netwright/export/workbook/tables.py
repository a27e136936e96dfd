"""The sheets of constants that the formulas refer to."""

from collections.abc import Sequence
from typing import Any

from xlsxwriter.utility import xl_range_abs

from netwright.errors import InputError

COLUMNS = 16_384  # of a sheet


class Constants:
    """Tables one below another, each under a title and a row of headings. Text is always written as text."""

    def __init__(self, sheet: Any, bold: Any) -> None:
        self._sheet, self._bold, self._next_row = sheet, bold, 0
        sheet.set_column(0, 0, 22)
        sheet.set_column(1, 200, 12)

    def add(self, title: str, headings: Sequence[Any], rows: Sequence[Sequence[Any]]) -> int:
        """The first row of its body. Column 0 is for each row's name."""
        if len(headings) > COLUMNS:
            raise InputError("A layer has more inputs than a sheet has columns. Fit with --goal compact.")
        first = self._next_row + 2
        self._sheet.write_string(first - 2, 0, title, self._bold)
        for number, row in enumerate([headings, *rows], first - 1):
            for column, cell in enumerate(row):
                write_plain(self._sheet, number, column, cell, self._bold if number < first else None)
        self._next_row = first + len(rows) + 1
        return first

    def cells(self, row: int, column: int, height: int = 1, width: int = 1) -> str:
        return f"{self._sheet.name}!{xl_range_abs(row, column, row + height - 1, column + width - 1)}"


def write_plain(sheet: Any, row: int, column: int, cell: Any, style: Any = None) -> None:
    if isinstance(cell, str):
        # The library would take this for markup of its own.
        pieces = [cell[:1], cell[1:2], cell[2:]] if cell.startswith("<r>") and cell.endswith("</r>") else None
        if pieces:
            sheet.write_rich_string(row, column, *pieces, *filter(None, [style]))
        else:
            sheet.write_string(row, column, cell, style)
    elif isinstance(cell, bool):
        sheet.write_boolean(row, column, cell, style)
    elif cell is not None:
        sheet.write_number(row, column, cell, style)

"""Predictions as a workbook, since Excel reads a CSV file by the habits of the user's country."""

import io
from pathlib import Path

import polars as pl
import xlsxwriter

from netwright.errors import InputError
from netwright.export.workbook.tables import COLUMNS

_MOST_ROWS, _MOST_CELLS = 1_048_576, 5_000_000
_CODE = r"^[+-]?0\d|^\+?\d{16,}$"  # digits that a number would not keep


def workbook_of(path: Path) -> bytes:
    cells = pl.read_csv(path, has_header=False, infer_schema=False, glob=False)
    if cells.height > _MOST_ROWS or cells.width > COLUMNS or cells.height * cells.width > _MOST_CELLS:
        raise InputError(f"That is too large for a workbook of {_MOST_CELLS:,} cells. Download the CSV file instead.")
    with xlsxwriter.Workbook(content := io.BytesIO(), {"constant_memory": True}) as book:
        sheet, bold = book.add_worksheet("Predictions"), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, cells.width - 1, 18)
        for line, row in enumerate([cells.row(0), *pl.DataFrame(list(map(_typed, cells[1:]))).iter_rows()]):
            for place, cell in enumerate(row):
                if cell is not None:
                    write = sheet.write_string if isinstance(cell, str) else sheet.write_number
                    write(line, place, cell, None if line else bold)
    return content.getvalue()


def _typed(text: pl.Series) -> pl.Series:
    numbers = text.cast(pl.Float64, strict=False)
    return numbers if numbers.is_finite().sum() == text.count() and not text.str.contains(_CODE).any() else text

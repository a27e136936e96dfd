"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from netwright.errors import InputError, listed
from netwright.files.body import Body, Contents, assemble
from netwright.files.layout import HEAD_ROWS, Row, find_layout
from netwright.files.limits import check_bytes, check_shape
from netwright.files.options import Reading
from netwright.notes import Note
from netwright.tables.table import PADDING, Cells, loosely


def read_workbook(path: Path, content: bytes, reading: Reading) -> Contents:
    try:
        if content.startswith(b"PK"):
            check_bytes(path, sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()), True)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet, notes = _chosen_sheet(path, book, reading)
    except PasswordError as error:
        raise InputError(f"{path} is locked with a password. Save a copy without one.") from error
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} cannot be read as a workbook ({error}). Save the table again, by itself, as xlsx or CSV."
        ) from error
    check_shape(path, sheet.height, sheet.width)
    rows, first = _rows(sheet), (sheet.start or (0,))[0] + 1
    if rows:
        _fill_merged_cells(sheet, rows)
    start = rows[: HEAD_ROWS + 2 * (reading.header or 0)]
    head = [Row(first + at, [_text(cell).strip(PADDING) for cell in row]) for at, row in enumerate(start)]
    layout = find_layout(path, head, reading)
    rows = rows[layout.data[0].line - first :]
    body = Body([_column(cells) for cells in zip(*rows, strict=True)], np.arange(len(rows)) + layout.data[0].line)
    contents = assemble(path, layout, body, "row")
    contents.notes[:0] = notes
    return contents


def sheet_names(path: Path) -> list[str]:
    """None, if it is no workbook."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            return _worksheets(book)
    except CalamineError, OSError:
        return []


def _worksheets(book: CalamineWorkbook) -> list[str]:
    return [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]


def _sheet(book: CalamineWorkbook, name: str) -> Any:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _fill_merged_cells(sheet: Any, rows: list[list[Any]]) -> None:
    """A cell that is merged down a column stands for each of its rows."""
    top, left = sheet.start
    for (first, column), (last, last_column) in sheet.merged_cell_ranges or ():
        if column == last_column and first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]


def _rows(sheet: Any, count: int | None = None) -> list[list[Any]]:
    return sheet.to_python(nrows=count, preserve_errors=True, empty_as_none=True)


def _chosen_sheet(path: Path, book: CalamineWorkbook, reading: Reading) -> tuple[Any, list[Note]]:
    """Unless one is named: the first that has the expected names and is no mere page of notes beside the others."""
    names = _worksheets(book)
    if reading.sheet is not None:
        return _sheet(book, chosen_name(path, names, reading.sheet, "sheet")), []
    shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for name in names if name in shown and (sheet := _sheet(book, name)).height]
    if not sheets:
        raise InputError(f"{path} is empty. Give a table with a header and a row for each case.")
    expected = {loosely(name) for name in reading.expected}
    known = [len(expected & {loosely(_text(cell)) for row in _rows(sheet, 30) for cell in row}) for sheet in sheets]
    likely = [sheet for sheet, count in zip(sheets, known, strict=True) if count == max(known)]
    sizes = [sheet.height * (sheet.width - 0.9) for sheet in likely]
    chosen = next(sheet for sheet, size in zip(likely, sizes, strict=True) if size >= min(0.2 * max(sizes), 200))
    others = listed(sheet.name for sheet in sheets if sheet is not chosen)
    return chosen, [Note(f"Read the sheet {chosen.name!r}", f"--sheet chooses {others} instead")] * (len(sheets) > 1)


def chosen_name(path: Path, names: list[str], wanted: str | int, what: str) -> str:
    """By name, or by place counted from 1."""
    if wanted in names:
        return str(wanted)
    if len(alike := [name for name in names if loosely(name) == loosely(str(wanted))]) == 1 and isinstance(wanted, str):
        return alike[0]
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(f"{path} has no {what} {wanted!r}. Give one of {listed(names, 30)}, or its place counted from 1.")


def _column(cells: tuple[Any, ...]) -> Cells:
    if set(map(type, cells)) <= {float, int, type(None)}:
        return np.array(cells, np.float64)
    # Beside numbers that were typed as text, a true 1.234 must not pass for one with a thousands mark.
    typed = any(type(cell) is str and re.search(r"\d,\d", cell) for cell in cells)
    texts = [_markless(cell) if typed and type(cell) is float else _text(cell) for cell in cells]
    return pl.Series(texts, dtype=pl.String).replace("", None)


def _markless(number: float) -> str:
    exact = Decimal(repr(number))
    exponent = int(exact.as_tuple().exponent)
    return f"{exact.scaleb(-exponent):f}e{exponent}"


def _text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        cell = cell / timedelta(days=1)
    if isinstance(cell, CellError):
        return cell.value
    return "" if cell is None else repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)

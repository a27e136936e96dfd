"""Tables in files."""

import csv
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from netwright.errors import InputError, listed
from netwright.tables.cells import numbers_if_numeric
from netwright.tables.table import Table

_FORMULA_START = r"^\s*[=+\-@]|^[\t\r]"
_ONLY_SIGNS = r"^[+\-/ ]+$"  # grades such as +/-, which compute nothing


def read_table(path: str | os.PathLike[str]) -> pl.DataFrame:
    """Read a CSV file (UTF-8, gzipped or not) as a Polars data frame of numbers and text, with null for a gap."""
    table = with_numbers(read_cells(Path(path)))
    return pl.DataFrame([pl.Series(name, table[name], nan_to_null=True) for name in table.names])


def with_numbers(table: Table) -> Table:
    return replace(table, columns=[numbers_if_numeric(cells) for cells in table.columns])


def read_cells(path: Path) -> Table:
    """Every cell as the text that the file holds. Wholly empty rows are not rows."""
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
        text = content.decode("utf-8-sig")
        blank_lines = re.match(r"(\r?\n)*", text)[0].count("\n")  # type: ignore[index]
        frame = pl.read_csv(content, has_header=False, infer_schema=False, skip_lines=blank_lines)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} cannot be unpacked ({error}). Copy or compress it again.") from error
    except pl.exceptions.NoDataError as error:
        raise InputError(f"{path} is empty. Give a CSV file with a header and a row for each case.") from error
    except pl.exceptions.PolarsError as error:
        _refuse_ragged_rows(path, text)
        raise InputError(f"{path} is not a CSV file that can be read. Check its quotation marks.") from error
    if frame[:, -1].has_nulls():  # Polars pads a short row in silence
        _refuse_ragged_rows(path, text)
    lines = np.arange(len(frame)) + blank_lines + 1
    if b'"' in content:
        breaks = frame.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series().to_numpy()
        lines[1:] += np.cumsum(breaks[:-1], dtype=np.int64)
    header, body = frame.row(0), frame[1:]
    names = [(name or "").strip() or f"column {position}" for position, name in enumerate(header, 1)]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(f"Several columns of {path} are named {listed(sorted(repeated))}. Rename them.")
    filled = body.select(pl.any_horizontal(pl.all().str.contains(r"\S")).fill_null(False)).to_series()
    if not filled.any():
        raise InputError(f"{path} has no rows under its header. Give it a row for each case.")
    return Table(names, body.filter(filled).get_columns(), lines[1:][filled.to_numpy()], "line")


def _refuse_ragged_rows(path: Path, text: str) -> None:
    reader = csv.reader(io.StringIO(text, newline=""))
    try:
        width = len(next(filter(None, reader), []))
        for cells in reader:
            if len(cells) != width and any(cell.strip() for cell in cells):
                raise InputError(
                    f"Line {reader.line_num} of {path} has {len(cells)} cells, but the header has {width}. "
                    "Separate the cells with commas, and put text that holds a comma in quotation marks."
                )
    except csv.Error as error:
        raise InputError(
            f"Line {reader.line_num} of {path} cannot be read ({error}). Check its quotation marks."
        ) from error


def csv_pieces(table: Table, results: Mapping[str, Any]) -> Iterator[bytes]:
    """The table's columns, then the results, at full precision. No text can run as a formula in a spreadsheet."""
    names, taken = [], {*table.names, *results}
    for name in table.names:
        if name in results:
            while name in taken:
                name += "_given"
            taken.add(name)
        names.append(name)
    cells = [pl.Series(values, nan_to_null=True) for values in (*table.columns, *results.values())]
    frame = pl.DataFrame({str(position): _defused(series) for position, series in enumerate(cells)})
    header = pl.DataFrame([_defused(pl.Series([*names, *results])).to_list()], orient="row")
    yield header.write_csv(include_header=False).encode()
    for part in frame.iter_slices(100_000):
        yield part.write_csv(include_header=False).encode()


def _defused(series: pl.Series) -> pl.Series:
    """Text that a spreadsheet would take for a formula gets the apostrophe that marks it as text."""
    if series.dtype != pl.String:
        return series
    is_number = series.str.strip_chars().cast(pl.Float64, strict=False).is_not_null()
    risky = series.str.contains(_FORMULA_START) & ~is_number & ~series.str.contains(_ONLY_SIGNS)
    return ("'" + series).zip_with(risky.fill_null(False), series) if risky.any() else series

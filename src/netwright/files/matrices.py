"""Parquet and MATLAB files, whose columns come with their types."""

import io
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from netwright.errors import InputError, listed
from netwright.files.body import Contents, distinct_names
from netwright.files.limits import check_bytes, check_shape
from netwright.files.options import Reading
from netwright.files.workbooks import chosen_name
from netwright.notes import Note
from netwright.tables.frames import as_table
from netwright.tables.spelling import Spelling
from netwright.tables.table import PADDING

_EXACT_INTEGERS = 2**53


def read_parquet(path: Path, content: bytes, _: Reading) -> Contents:
    with _as_parquet(path):
        scan = pl.scan_parquet(io.BytesIO(content))
        check_shape(path, *_shape(scan))
        return _parquet_contents(path, scan.collect())


def parquet_parts(path: Path, cells: int) -> Iterator[Contents]:
    """Of about so many cells each."""
    with _as_parquet(path):
        scan = pl.scan_parquet(path, glob=False)
        rows, columns = _shape(scan)
        check_shape(path, 1, columns)
        for first in range(0, max(rows, 1), count := max(cells // columns, 1)):
            part = _parquet_contents(path, scan.slice(first, count).collect())
            yield replace(part, table=replace(part.table, row_numbers=part.table.row_numbers + first))


@contextmanager
def _as_parquet(path: Path) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{path} cannot be read as Parquet ({error}). Copy or save it again.") from error


def _shape(scan: pl.LazyFrame) -> tuple[int, int]:
    return scan.select(pl.len()).collect().item(), len(scan.collect_schema())


def _parquet_contents(path: Path, frame: pl.DataFrame) -> Contents:
    identifiers = [
        column.cast(pl.String)
        for column in frame
        if column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= _EXACT_INTEGERS).any()
    ]
    frame = frame.with_columns(identifiers).drop("__index_level_0__", strict=False)  # the row labels of pandas
    return _contents(path, frame.get_columns(), [])


def read_matlab(path: Path, content: bytes, reading: Reading) -> Contents:
    """The largest matrix, and beside it every variable of its length. The cases may be in rows or in columns."""
    variables, notes = _variables(path, content, reading)
    if not variables:
        raise InputError(
            f"{path} holds no matrix. Save a MATLAB table with writetable, and matrices with save(file, 'X', 'y')."
        )
    expected = set(reading.expected)
    largest = max(variables.values(), key=np.size)

    def merit(turned: bool) -> tuple[int, ...]:
        rows = largest.shape[turned]
        own = _columns(variables, rows, turned)
        beside = sum(rows in values.shape and values.dtype != object for values in variables.values()) * (rows >= 5)
        # For a trained model, a matrix must have just the columns that it had then.
        surplus = len(own.keys() - expected) if reading.turned is not None else 0
        return len(expected & own.keys()), -surplus, turned == reading.turned, rows > 1, beside, not turned

    turned = max((False, True), key=merit)
    rows = largest.shape[turned]
    columns = _columns(variables, rows, turned)
    if turned and min(largest.shape) > 1:
        notes.append(Note("Took each column of the matrices for a case", f"there are {rows:,} of those"))
    if others := [name for name, values in variables.items() if rows not in values.shape]:
        notes.append(Note(f"Skipped the variable {listed(others)}", f"it has no side of {rows:,} (see --sheet)"))
    series = [pl.Series(name, cells.tolist() if cells.dtype == object else cells) for name, cells in columns.items()]
    contents = _contents(path, series, notes)
    return replace(contents, table=replace(contents.table, spelling=Spelling(turned=turned)))


def _columns(variables: dict[str, np.ndarray], rows: int, turned: bool) -> dict[str, np.ndarray]:
    columns: dict[str, np.ndarray] = {}
    for name, values in variables.items():
        if rows in values.shape:
            own = values if values.shape[1] == rows and (turned or len(values) != rows) else values.T
            names = [name] if len(own) == 1 else [f"{name}{place + 1}" for place in range(len(own))]
            columns |= zip(distinct_names([*columns, *names])[0][len(columns) :], own, strict=True)
    return columns


def _variables(path: Path, content: bytes, reading: Reading) -> tuple[dict[str, np.ndarray], list[Note]]:
    from scipy.io import loadmat, matlab, whosmat

    try:
        shapes = {name: shape for name, shape, _ in whosmat(io.BytesIO(content))}
        wanted = list(shapes)
        if reading.sheet is not None:
            wanted = [chosen_name(path, wanted, name.strip(), "variable") for name in str(reading.sheet).split(",")]
        check_bytes(path, 8 * sum(math.prod(shapes[name]) for name in wanted), unpacked=True)
        stored = loadmat(io.BytesIO(content), variable_names=wanted)
    except InputError:
        raise
    except NotImplementedError as error:
        raise InputError(f"{path} is in MATLAB's format 7.3. Save it with save(file, ..., '-v7').") from error
    except (matlab.MatReadError, ValueError, TypeError, OSError, LookupError, zlib.error) as error:
        raise InputError(f"{path} cannot be read as a MATLAB file ({error}). Save it again.") from error
    found: dict[str, Any] = {}
    for name in wanted:
        value = stored.get(name)
        if not (type(value) is np.ndarray and value.dtype.names and value.size == 1):
            found[name] = value
        elif found.keys() & value.dtype.names:
            raise InputError(f"Several variables of {path} hold {listed(value.dtype.names)}. Choose one with --sheet.")
        else:
            found |= {field: value[field].item() for field in value.dtype.names}
    matrices = {name: matrix for name, value in found.items() if (matrix := _matrix(path, value)) is not None}
    others = [name for name in found if name not in matrices]
    return matrices, [Note(f"Skipped the variable {listed(others)}", "it is no real matrix and no text")] * bool(others)


def _matrix(path: Path, value: Any) -> np.ndarray | None:
    """Real numbers, or text from a character matrix or a cell array; None for anything else."""
    if hasattr(value, "toarray"):
        check_bytes(path, 8 * math.prod(value.shape), unpacked=True)
        value = value.toarray()
    if type(value) is not np.ndarray or not value.size or value.ndim > 2:
        return None
    if value.dtype.kind == "U":
        return value.astype(object).reshape(-1, 1)
    if value.dtype.kind == "O" and all(np.size(cell) <= 1 for cell in value.flat):
        texts = [str(np.ravel(cell)[0]) if np.size(cell) else "" for cell in value.flat]
        return np.array(texts, object).reshape(value.shape)
    return value.astype(np.float64) if value.dtype.kind in "biuf" else None


def _contents(path: Path, columns: list[pl.Series], notes: list[Note]) -> Contents:
    if not columns or not len(columns[0]):
        raise InputError(f"{path} has no rows. Give it a row for each case.")
    check_shape(path, len(columns[0]), len(columns))
    given = [column.name.strip(PADDING) or f"column {place}" for place, column in enumerate(columns, 1)]
    names, renamed = distinct_names(given)
    frame = pl.DataFrame([column.rename(name) for column, name in zip(columns, names, strict=True)]).fill_nan(None)
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    table = as_table(frame if filled.all() else frame.filter(filled))
    return Contents(replace(table, row_numbers=filled.arg_true().to_numpy().astype(np.int64) + 1), notes + renamed)

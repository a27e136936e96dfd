"""From pandas, Polars and NumPy to a table."""

import sys
from datetime import date
from numbers import Integral
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from netwright.errors import InputError, listed
from netwright.tables.table import MICROSECONDS_A_DAY, PADDING, Cells, Codes, Kind, Table

_FEW_ROWS = 1_000


def as_table(data: Any, prefix: str = "x", briefly: bool = False) -> Table:
    """A table from a data frame, or from anything that NumPy can make a matrix of.

    If it is short or held only `briefly`, a frame of plain numbers is taken whole, which is quicker but may copy it.
    """
    if isinstance(data, Table):
        return data
    if type(data) in (dict, pl.LazyFrame):
        remedy = "pandas.DataFrame(X)" if isinstance(data, dict) else "X.collect()"
        raise InputError(f"A {type(data).__name__} is not a table that can be read. Pass {remedy}.")
    if isinstance(data, np.ndarray) or not hasattr(data, "columns"):
        return _from_array(data, prefix)
    labels = data.columns.tolist() if hasattr(data.columns, "tolist") else list(data.columns)
    names = [_name(label, prefix) for label in labels]
    if len(set(names)) < len(names):
        raise InputError(f"Several columns are named {listed({n for n in names if names.count(n) > 1})}. Rename them.")
    named = labels != list(range(len(labels)))
    if (briefly or len(data) <= _FEW_ROWS) and (numbers := _plain_numbers(data)) is not None:
        return Table(names, numbers, np.arange(len(data)), named=named)
    series = dict(zip(names, nw.from_native(data, eager_only=True).iter_columns(), strict=True))
    codes = {name: own for name, column in series.items() if column.dtype == nw.Enum and (own := _order(column))}
    read = {name: _series_cells(column) for name, column in series.items()}
    return _table(read, len(data), named, codes)


def _name(label: Any, prefix: str) -> str:
    return f"{prefix}{label}" if type(label) is not str and isinstance(label, Integral) else str(label).strip(PADDING)


def _plain_numbers(frame: Any) -> Any:
    if isinstance(frame, pl.DataFrame):
        is_plain = all(own in (pl.Float64, pl.Int64, pl.Int32) for own in set(frame.dtypes))
    else:
        is_pandas = type(frame).__module__.partition(".")[0] == "pandas"
        is_plain = is_pandas and all(
            isinstance(own, np.dtype) and own.kind in "fiu" for own in set(frame.dtypes.values)
        )
    return frame.to_numpy().astype(np.float64, copy=False).T if is_plain and frame.shape[1] else None


def _table(read: dict[str, tuple[Cells, Kind | None]], rows: int, named: bool, codes: dict[str, Codes]) -> Table:
    kinds = {name: kind for name, (_, kind) in read.items() if kind} | dict.fromkeys(codes, Kind.ORDERED)
    return Table(list(read), [cells for cells, _ in read.values()], np.arange(rows), "row", named, kinds, codes)


def _order(series: nw.Series) -> Codes:
    """The levels of pandas' ordered categories. Polars' enums may have no order in mind."""
    dtype = series.to_native().dtype
    levels = dtype.categories if getattr(dtype, "ordered", False) else ()
    return {str(level).strip(PADDING): float(place) for place, level in enumerate(levels)}


def as_array(data: Any) -> np.ndarray:
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data):
        raise InputError("Sparse matrices are not supported. Make it dense with .toarray().")
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise InputError("The rows differ in length. Give each row one value for each column.") from error
    if array.dtype.kind == "U" and not isinstance(data, np.ndarray):
        return np.asarray(data, dtype=object)  # NumPy would spell a list's gaps as 'nan'
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported. Give the real and imaginary parts as two columns.")
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.array(None), array)
    return array


def _from_array(data: Any, prefix: str) -> Table:
    array = as_array(data)
    if array.ndim != 2:
        raise InputError(
            f"Expected a table with rows and columns, but got {array.ndim} dimensions. Reshape your data: "
            "array.reshape(-1, 1) if it is one column, or array.reshape(1, -1) if it is one row."
        )
    names = [f"{prefix}{position}" for position in range(array.shape[1])]
    if array.dtype.kind in "biuf":
        columns: Any = array.astype(np.float64, copy=False).T
        return Table(names, columns, np.arange(len(array)), named=False)
    return _table(dict(zip(names, map(_array_cells, array.T), strict=True)), len(array), False, {})


def _series_cells(series: nw.Series) -> tuple[Cells, Kind | None]:
    """The cells, and their kind if the data type says it."""
    if series.dtype.is_numeric():
        return (series if series.dtype == nw.Float64 else series.cast(nw.Float64)).to_numpy(), None
    if series.dtype in (nw.Datetime, nw.Date):
        return series.dt.timestamp("us").cast(nw.Float64).to_numpy() / MICROSECONDS_A_DAY, Kind.DATE
    native, declared = series.to_native(), Kind.CATEGORY if series.dtype in (nw.Categorical, nw.Enum) else None
    if isinstance(native, pl.Series) and native.dtype == pl.Time:
        return native.cast(pl.Int64).to_numpy() / (1_000 * MICROSECONDS_A_DAY), Kind.TIME
    if (
        isinstance(native, pl.Series)
        and not native.dtype.is_nested()
        and native.dtype not in (pl.Object, pl.Boolean, pl.Duration, pl.Binary)
    ):
        return native.cast(pl.String), declared
    cells, kind = _array_cells(np.asarray(series.to_numpy()))
    return cells, kind or declared


def _array_cells(values: np.ndarray) -> tuple[Cells, Kind | None]:
    if values.dtype.kind == "c":
        as_array(values)
    if values.dtype.kind == "M":
        return (values - np.datetime64(0, "us")) / np.timedelta64(1, "D"), Kind.DATE
    if values.dtype.kind == "m":
        return values / np.timedelta64(1, "D"), None
    items = [value if type(value) is str else None if is_gap(value) else value for value in values.tolist()]
    if isinstance(next((item for item in items if item is not None), None), date) and all(
        isinstance(item, date | None) for item in items
    ):
        return _array_cells(np.array(items, "datetime64[us]"))
    return pl.Series([None if item is None else str(item) for item in items], dtype=pl.String), None


def is_gap(value: Any) -> bool:
    """None, NaN, and pandas' NA and NaT."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, float | np.floating) and bool(np.isnan(value))

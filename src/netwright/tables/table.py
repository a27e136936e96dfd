"""The one form that every table takes inside Netwright, and the way there from pandas, Polars and NumPy."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from numbers import Integral
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from netwright.arrays import Doubles, Indices
from netwright.errors import InputError, listed

Cells = Doubles | pl.Series  # numbers with NaN for a gap, or text with null for one

_MICROSECONDS_A_DAY = 86_400e6


@dataclass(frozen=True)
class Table:
    """Named columns of numbers or text. `row_numbers` are what messages call the rows: a file's lines, or positions."""

    names: list[str]
    columns: Sequence[Cells]
    row_numbers: Indices
    row_word: str = "row"
    named: bool = True  # False if the names are ours: x0, x1, ...
    categorical: frozenset[str] = field(default_factory=frozenset)  # declared so, even if spelled as numbers

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def __getitem__(self, name: str) -> Cells:
        self.require([name])
        return self.columns[self.positions[name]]

    def require(self, names: Sequence[str]) -> None:
        if missing := [name for name in names if name not in self.positions]:
            raise InputError(
                f"The table has no column {listed(missing)}. "
                f"Check the spelling: its columns are {listed(self.names, 30)}."
            )

    def take(self, rows: Indices) -> "Table":
        return replace(self, columns=[cells[rows] for cells in self.columns], row_numbers=self.row_numbers[rows])

    def only(self, names: Sequence[str]) -> "Table":
        self.require(names)
        return replace(self, names=list(names), columns=[self[name] for name in names])

    def without(self, names: Sequence[str]) -> "Table":
        self.require(names)
        return self.only([name for name in self.names if name not in names])

    def where(self, rows: Indices) -> str:
        """Some rows, as a message names them."""
        return f"{self.row_word}{'s' if len(rows) > 1 else ''} {listed(self.row_numbers[rows].tolist(), 5)}"


def as_table(data: Any, prefix: str = "x") -> Table:
    """A table from a data frame, or from anything that NumPy can make a matrix of."""
    if isinstance(data, Table):
        return data
    if type(data) in (dict, pl.LazyFrame):
        remedy = "pandas.DataFrame(X)" if isinstance(data, dict) else "X.collect()"
        raise InputError(f"A {type(data).__name__} is not a table that can be read. Pass {remedy}.")
    if isinstance(data, np.ndarray) or not hasattr(data, "columns"):
        return _from_array(data, prefix)
    labels = list(data.columns)
    names = [f"{prefix}{label}" if isinstance(label, Integral) else str(label).strip() for label in labels]
    if len(set(names)) < len(names):
        raise InputError(f"Several columns are named {listed({n for n in names if names.count(n) > 1})}. Rename them.")
    series = list(nw.from_native(data, eager_only=True).iter_columns())
    declared = frozenset(
        name for name, column in zip(names, series, strict=True) if column.dtype in (nw.Categorical, nw.Enum)
    )
    named = labels != list(range(len(labels)))
    return Table(names, [_series_cells(column) for column in series], np.arange(len(data)), "row", named, declared)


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
    numeric = array.dtype.kind in "biuf"
    columns: Any = array.astype(np.float64, copy=False).T if numeric else [_array_cells(column) for column in array.T]
    return Table(names, columns, np.arange(len(array)), named=False)


def _series_cells(series: nw.Series) -> Cells:
    if series.dtype.is_numeric():
        return (series if series.dtype == nw.Float64 else series.cast(nw.Float64)).to_numpy()
    if series.dtype in (nw.Datetime, nw.Date):
        return series.dt.timestamp("us").cast(nw.Float64).to_numpy() / _MICROSECONDS_A_DAY
    native = series.to_native()
    if (
        isinstance(native, pl.Series)
        and not native.dtype.is_nested()
        and native.dtype not in (pl.Object, pl.Boolean, pl.Duration)
    ):
        return native.cast(pl.String)
    return _array_cells(np.asarray(series.to_numpy()))


def _array_cells(values: np.ndarray) -> Cells:
    if values.dtype.kind == "c":
        as_array(values)
    if values.dtype.kind in "mM":
        origin = np.datetime64(0, "us") if values.dtype.kind == "M" else np.timedelta64(0, "us")
        return (values - origin) / np.timedelta64(1, "D")
    items = [value if type(value) is str else None if is_gap(value) else value for value in values.tolist()]
    if isinstance(next((item for item in items if item is not None), None), date) and all(
        isinstance(item, date | None) for item in items
    ):
        return _array_cells(np.array(items, "datetime64[us]"))
    return pl.Series([None if item is None else str(item) for item in items], dtype=pl.String)


def is_gap(value: Any) -> bool:
    """None, NaN, and pandas' NA and NaT."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, float | np.floating) and bool(np.isnan(value))

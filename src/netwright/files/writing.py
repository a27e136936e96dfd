"""Tables as CSV."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from netwright.tables.categories import read_text
from netwright.tables.cells import spelled
from netwright.tables.schema import Column
from netwright.tables.table import Cells, Table, for_each_column

_FORMULA_START = r"^[\s\x00\ufeff]*[=+\-@＝＋－＠]|^[\t\r]"
_HARMLESS = r"^ *[+\-]?[0-9.,]+([eE][+\-]?[0-9]+)?%? *$|^[+\-/ ]+$"  # numbers, and grades such as +/-


def with_plain_numbers(table: Table, columns: Mapping[str, Column]) -> Table:
    """In a model's columns, 1.234,5 and 12% become 1234.5 and 0.12, as the results beside them are written."""
    found = for_each_column(table.only(list(columns)), lambda own, name: _plain_numbers(own, name, columns[name]))
    plain = dict(zip(columns, found, strict=True))
    return replace(table, columns=[plain.get(name, table[name]) for name in table.names])


def _plain_numbers(table: Table, name: str, column: Column) -> Cells:
    cells, parsed = table[name], column.parse(table, name)
    if isinstance(cells, np.ndarray) or not parsed.manners or parsed.doubt is not None:
        return cells
    return read_text(parsed.values).zip_with(pl.Series(~np.isnan(parsed.values)), cells)


def csv_pieces(table: Table, results: Mapping[str, Any]) -> Iterator[bytes]:
    """The table's columns, then the results, at full precision. No text can run as a formula in a spreadsheet."""
    names, taken = [], {*table.names, *results}
    for name in table.names:
        if name in results:
            while name in taken:
                name += "_given"
            taken.add(name)
        names.append(name)
    cells = for_each_column(table, lambda own, name: read_text(spelled(own, name)))
    cells += [pl.Series(values, nan_to_null=True) for values in results.values()]
    frame = pl.DataFrame({str(position): _defused(series) for position, series in enumerate(cells)})
    header = pl.DataFrame([_defused(pl.Series([*names, *results])).to_list()], orient="row")
    yield header.write_csv(include_header=False).encode()
    for part in frame.iter_slices(100_000):
        yield part.write_csv(include_header=False).encode()


def _defused(series: pl.Series) -> pl.Series:
    """Text that a spreadsheet would take for a formula gets the apostrophe that marks it as text."""
    if series.dtype != pl.String or series.cast(pl.Float64, strict=False).is_finite().sum() == series.count():
        return series
    risky = series.str.contains(_FORMULA_START) & ~series.str.contains(_HARMLESS)
    return ("'" + series).zip_with(risky.fill_null(False), series) if risky.any() else series

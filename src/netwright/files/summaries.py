"""Rows of totals and other statistics, which spreadsheets have at the foot of a table."""

import re

import numpy as np
import polars as pl

from netwright.arrays import Doubles, Indices
from netwright.tables.categories import read_text
from netwright.tables.cells import parse
from netwright.tables.table import Kind, Table

_LABEL = re.compile(
    r"(?i)((grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|mittelwert|median|min(imum)?|max(imum)?|count|n"
    r"|s\.?d|std\.? ?(dev)?|st\.? ?dev|standard deviation|variance|cv|rsd|sem|合计|总计|合計|平均)[.:]?"
)
_SUBTOTAL = r"(?i)\s(total|average)$|^subtotal"
_MOST_ROWS, _FEWEST_ABOVE, _MOST_COLUMNS = 8, 3, 30


def summary_rows(table: Table) -> Indices:
    """The last rows if their labels and their numbers both say so, with any subtotals; or a last row of bare sums."""
    table = table.only(table.names[:_MOST_COLUMNS])
    foot = [read_text(cells[-_MOST_ROWS:]).to_list() for cells in table.columns]
    first, label_place = len(table), 0
    for row in reversed(list(zip(*foot, strict=True))):
        place = next((place for place, cell in enumerate(row) if cell), 0)
        if not _LABEL.fullmatch(row[place] or "") or first <= _FEWEST_ABOVE:
            break
        first, label_place = first - 1, place
    if first == len(table):
        is_sums = len(table) > 2 * _FEWEST_ABOVE and _ends_with_sums(table)
        return np.arange(len(table) - is_sums, len(table))
    labels = read_text(table.columns[label_place])
    above = np.flatnonzero(~labels[:first].str.contains(_SUBTOTAL).fill_null(False).to_numpy())
    numbers = [parse(table, name, Kind.NUMBER).values for name in table.names]
    among_numbers = np.isfinite(numbers[label_place][above]).mean() > 0.5
    if among_numbers or any(_bears_out([(v[above], v[row]) for v in numbers]) for row in range(first, len(table))):
        return np.delete(np.arange(len(table)), above)
    return np.empty(0, np.int64)


def _bears_out(columns: list[tuple[Doubles, float]]) -> bool:
    """Whether one statistic of the rows above gives most of a row's numbers, to the digits that it shows."""
    pairs = [(above[np.isfinite(above)], value) for above, value in columns if np.isfinite(value)]
    pairs = [(above, value) for above, value in pairs if above.size >= _FEWEST_ABOVE]
    for statistic in (np.sum, np.mean, lambda values: np.std(values, ddof=1)):
        if sum(_is_rounded(value, float(statistic(above))) for above, value in pairs) > len(pairs) / 2:
            return True
    return False


def _is_rounded(shown: float, exact: float) -> bool:
    digits = next((digits for digits in range(1, 7) if round(shown, digits) == shown), 7)
    return bool(exact) and abs(shown - exact) <= max(0.51 * 10.0**-digits * bool(shown % 1), 1e-3 * abs(exact))


def _ends_with_sums(table: Table) -> bool:
    """Every number in the last row is its column's sum, and it holds nothing else."""
    sums = 0
    for name, cells in zip(table.names, table.columns, strict=True):
        if isinstance(cells, pl.Series) and read_text(cells[-1:])[0] is None:
            continue
        values = parse(table, name, Kind.NUMBER).values if sums or _may_be_a_sum(table, name) else None
        if values is not None and np.isnan(values[-1]) and isinstance(cells, np.ndarray):
            continue
        if values is None or not np.isclose(values[-1], np.nansum(values[:-1]), rtol=1e-6, atol=0):
            return False
        sums += int(np.count_nonzero(np.nan_to_num(values[:-1])) > _FEWEST_ABOVE and values[-1] != 0)
    return sums >= 2


def _may_be_a_sum(table: Table, name: str) -> bool:
    """A glance at a long column, to spare reading it twice."""
    tail = parse(table.only([name]).take(np.arange(max(len(table) - 1_000, 0), len(table))), name, Kind.NUMBER)
    last, others = tail.values[-1], np.abs(np.nan_to_num(tail.values[:-1]))
    return not tail.unreadable[-1] and (len(table) < 1_000 or bool(np.isnan(last) or abs(last) > others.max()))

"""Reading a column as the numbers, dates or times that it should hold. A cell that does not is refused by name."""

from dataclasses import replace

import numpy as np
import polars as pl

from netwright.arrays import Doubles
from netwright.errors import InputError, listed
from netwright.notes import Note
from netwright.tables.categories import read_text
from netwright.tables.dates import MANNERS, dates_from_numbers, parse_dates, parse_times
from netwright.tables.numbers import Parsed, evident_decimal, parse_numbers
from netwright.tables.spelling import EVERY_COLUMN, Missing, Spelling
from netwright.tables.table import MICROSECONDS_A_DAY, Cells, Kind, Table

_EXAMPLES = {Kind.NUMBER: "a plain number", Kind.DATE: "a date such as 2024-03-31", Kind.TIME: "a time such as 14:05"}
_CHOICES = {
    Kind.NUMBER: "its mark could be for decimals or for thousands. Say which mark is the decimal one with "
    "--decimal . or --decimal , (in read_table, decimal=)",
    Kind.DATE: "the order of its day, month and year is open. Give it with --date-order dmy, mdy or ymd "
    "(in read_table, date_order=); if these are no dates, give the column a role",
}


def parse(table: Table, name: str, kind: Kind) -> Parsed:
    cells, spelling = table[name], table.spelling
    if isinstance(cells, np.ndarray):
        if kind is Kind.DATE and table.kinds.get(name) is not kind:
            return dates_from_numbers(cells)
        beyond = (cells < 0) | (cells > 1) if kind is Kind.TIME else np.zeros(cells.size, bool)
        return Parsed(cells, beyond & (table.kinds.get(name) is not kind))
    if kind is Kind.NUMBER:
        return parse_numbers(cells, spelling)
    if kind is Kind.TIME:
        return parse_times(cells)
    dates = parse_dates(cells, spelling)
    if dates.unreadable.any() and not (numbers := parse_numbers(cells, spelling)).unreadable.any():
        return dates_from_numbers(numbers.values)
    return dates


def checked(table: Table, name: str, kind: Kind, parsed: Parsed) -> Doubles:
    if (rows := np.flatnonzero(parsed.unreadable)).size:
        found = listed(read_text(table[name][rows]).unique(maintain_order=True), 5)
        order = table.spelling.date_order if kind is Kind.DATE else None
        wanted = f"dates with {MANNERS[order]} (or see --date-order)" if order else f"{kind}s"
        raise InputError(
            f"Column {name!r} should hold {wanted}, but has {found} in {table.where(rows)}. Write {_EXAMPLES[kind]} "
            "there, or leave the cell empty if it is unknown. If that is your code for a gap, name it with --missing."
        )
    if parsed.doubt is not None:
        rows = np.array([parsed.doubt])
        raise InputError(
            f"Column {name!r} has {listed(read_text(table[name][rows]))} in {table.where(rows)}, "
            f"and nothing else shows how to read it: {_CHOICES[kind]}."
        )
    if (infinite := np.isinf(parsed.values)).any():
        raise InputError(
            f"Column {name!r} has an infinite value (inf) in {table.where(np.flatnonzero(infinite))}. "
            "Write a finite number there, or leave the cell empty if it is unknown."
        )
    return parsed.values


def read_numbers(table: Table, name: str) -> Doubles:
    return checked(table, name, Kind.NUMBER, parse(table, name, Kind.NUMBER))


def manner_notes(manners: dict[str, tuple[str, ...]]) -> list[Note]:
    """From each column's manners of spelling, a note for each manner."""
    every = dict.fromkeys(manner for own in manners.values() for manner in own)
    return [
        Note(f"Read {listed([name for name, own in manners.items() if manner in own], 5)}", f"written with {manner}")
        for manner in every
    ]


def spelled(table: Table, name: str) -> Cells:
    """A column, with dates and times that are held as numbers written out in the ISO way."""
    cells, kind = table[name], table.kinds.get(name)
    if isinstance(cells, pl.Series) or kind not in (Kind.DATE, Kind.TIME):
        return cells
    return as_series(cells, kind).cast(pl.String).str.strip_suffix(".000000")


def as_series(cells: Cells, kind: Kind | None) -> pl.Series:
    """A column in the Polars type that suits it."""
    series = pl.Series(cells, nan_to_null=True) if isinstance(cells, np.ndarray) else cells
    if kind not in (Kind.DATE, Kind.TIME):
        return series
    moments = (series * MICROSECONDS_A_DAY).round().cast(pl.Int64).cast(pl.Datetime("us"))
    return moments.dt.time() if kind is Kind.TIME else moments if (series % 1 != 0).any() else moments.dt.date()


def with_usual_spelling(table: Table, names: list[str] | None = None) -> Table:
    """The table with the decimal mark that its columns, or those named, show between them; unless it has one."""
    if table.spelling.decimal or table.spelling.usual_decimal in (".", ","):
        return table
    mark = evident_decimal(table.columns if names is None else [table[name] for name in names])
    return replace(table, spelling=replace(table.spelling, usual_decimal=mark)) if mark else table


def with_gaps(table: Table, missing: Missing) -> Table:
    """The table with a gap in place of each of the user's codes for one."""
    if merged_codes(table.missing, missing) == table.missing:
        return table
    everywhere = missing.get(EVERY_COLUMN, [])
    columns = [
        _blanked(cells, everywhere + missing.get(name, []), table.spelling)
        for name, cells in zip(table.names, table.columns, strict=True)
    ]
    return replace(table, columns=columns, missing=merged_codes(table.missing, missing))


def merged_codes(first: Missing, second: Missing) -> Missing:
    return {name: list(dict.fromkeys(first.get(name, []) + second.get(name, []))) for name in first | second}


def _blanked(cells: Cells, codes: list[str], spelling: Spelling) -> Cells:
    if not codes:
        return cells
    numbers = parse_numbers(pl.Series(codes), Spelling()).values  # so that -200 also stands for -200,0
    if isinstance(cells, np.ndarray):
        return np.where(np.isin(cells, numbers), np.nan, cells)
    gaps = read_text(cells).is_in(codes).fill_null(False).to_numpy()
    if not np.isnan(numbers).all():
        gaps = gaps | np.isin(parse_numbers(cells, spelling).values, numbers)
    return cells.set(pl.Series(gaps), None)

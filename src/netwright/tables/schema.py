"""What each column is. Training decides that once, and prediction never guesses again."""

import math
from dataclasses import dataclass, replace

import numpy as np

from netwright.arrays import Doubles
from netwright.errors import InputError, counted, listed
from netwright.notes import Note
from netwright.tables.cells import UNKNOWN, category_codes, holds_numbers, read_numbers, read_text
from netwright.tables.table import Table

MAX_LEVELS = 100

_UNIQUE_TEXT = "text that differs in nearly every row, like an identifier (if it should count, give it as numbers)"


@dataclass(frozen=True)
class Column:
    """An input: a number, or a category if it has levels."""

    name: str
    has_gaps: bool
    levels: tuple[str, ...] | None = None

    def read(self, table: Table, name: str) -> Doubles:
        return read_numbers(table, name) if self.levels is None else category_codes(table[name], self.levels)


@dataclass(frozen=True)
class Schema:
    """`names` are all the training table's columns in order; `columns` are those that the model reads."""

    names: tuple[str, ...]
    named: bool
    columns: tuple[Column, ...]

    def encode(self, table: Table) -> Doubles:
        """A row of raw inputs for each row: numbers as they are, categories as codes, NaN for a gap."""
        raw = np.empty((len(self.columns), len(table)))
        for out, column, name in zip(raw, self.columns, self._names_in(table), strict=True):
            out[:] = column.read(table, name)
        return raw.T

    def surprises(self, table: Table, raw: Doubles) -> list[Note]:
        """Cells of a kind that training never met."""
        notes = []
        with_gaps = np.atleast_1d(np.isnan(raw).any(axis=0))
        for column, name, values, gaps in zip(self.columns, self._names_in(table), raw.T, with_gaps, strict=True):
            if gaps and not column.has_gaps:
                where = table.where(np.flatnonzero(np.isnan(values)))
                notes.append(
                    Note(f"Used a typical {name!r} in {where}", "the cell has no value, as none had in training", True)
                )
            if column.levels and (rows := np.flatnonzero(values == UNKNOWN)).size:
                new = listed(read_text(table[name][rows]).unique(maintain_order=True), 5)
                notes.append(
                    Note(f"Used an average {name!r} in {table.where(rows)}", f"the model has not learned {new}", True)
                )
        return notes

    def _names_in(self, table: Table) -> list[str]:
        wanted = [column.name for column in self.columns]
        if self.named and table.named:
            table.require(wanted)
            return wanted
        if table.named and set(self.names) <= set(table.names):
            return wanted
        if len(table.names) != len(self.names):
            raise InputError(
                f"X has {len(table.names)} features, but Netwright is expecting {len(self.names)} features as input. "
                f"Without names, columns are matched by position: give {listed(self.names)}, in that order."
            )
        by_position = dict(zip(self.names, table.names, strict=True))
        return [by_position[name] for name in wanted]


def with_settled_kinds(table: Table) -> Table:
    """The table with its categories declared, so that no part of it is read differently from the whole."""
    return replace(table, categorical=frozenset(name for name in table.names if not _is_number(table, name)))


def _is_number(table: Table, name: str) -> bool:
    return name not in table.categorical and holds_numbers(table[name])


def learn_schema(table: Table) -> tuple[Schema, list[Note]]:
    """Decide each column's kind from the training rows, leaving out those that cannot help."""
    columns: list[Column] = []
    notes: list[Note] = []
    left_out: dict[str, list[str]] = {}
    for name in table.names:
        found = _number(table, name) if _is_number(table, name) else _category(table, name, notes)
        if isinstance(found, Column):
            columns.append(found)
        else:
            left_out.setdefault(found, []).append(name)
    notes += [Note(f"Left out {listed(names)}", reason, reason == _UNIQUE_TEXT) for reason, names in left_out.items()]
    if categories := [column.name for column in columns if column.levels]:
        notes.append(Note(f"Read {listed(categories)} as categories", "the cells are not numbers"))
    return Schema(tuple(table.names), table.named, tuple(columns)), notes


def _number(table: Table, name: str) -> Column | str:
    values = read_numbers(table, name)
    gaps = np.isnan(values)
    if gaps.all():
        return "empty in every row"
    if not gaps.any() and is_constant(values):
        return "the same in every row"
    return Column(name, bool(gaps.any()))


def is_constant(values: Doubles) -> bool:
    """True if the values differ by rounding at most, however small they are."""
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return high - low <= max(2 * math.ulp(max(abs(low), abs(high))), 1e-300)


def _category(table: Table, name: str, notes: list[Note]) -> Column | str:
    text = read_text(table[name]).rename("level")
    counts = text.drop_nulls().value_counts().sort(["count", "level"], descending=[True, False])
    filled = len(text) - text.null_count()
    if not filled:
        return "empty in every row"
    if len(counts) == 1 and filled == len(text):
        return "the same in every row"
    if len(counts) > max(10, 0.8 * filled):
        return _UNIQUE_TEXT
    if len(counts) > MAX_LEVELS:
        reason = f"it has {counted(len(counts), 'level')}, and the rest count as an average one"
        notes.append(Note(f"Kept the {MAX_LEVELS} commonest levels of {name!r}", reason))
    return Column(name, filled < len(text), tuple(sorted(counts["level"][:MAX_LEVELS])))

"""A table in the order of its times, cut into stretches that no window may cross."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from netwright.arrays import Doubles, Flags, Indices
from netwright.errors import InputError
from netwright.model.model import Model
from netwright.notes import Note
from netwright.tables.categories import read_text
from netwright.tables.dataset import group_codes, numeric_targets, read_times
from netwright.tables.schema import Schema
from netwright.tables.table import Table

_GAP, _EARLY = 1.5, 0.5  # steps
_ANOTHER_RATE = 5  # early rows in a run


@dataclass(frozen=True, eq=False)
class Record:
    """`y` has NaN where a target was not measured. `begins` marks the first row of each stretch.

    `order` has each row's place in the table as it was given, and `step` is the usual time between rows.
    """

    table: Table
    y: Doubles
    begins: Flags
    groups: Indices
    order: Indices
    times: Doubles | None = None
    step: float | None = None
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def starts(self) -> Indices:
        """The first row of each row's stretch."""
        return np.flatnonzero(self.begins)[np.cumsum(self.begins) - 1]

    @cached_property
    def ends(self) -> Indices:
        return np.r_[np.flatnonzero(self.begins)[1:], len(self)][np.cumsum(self.begins) - 1]

    @cached_property
    def ages(self) -> Indices:
        """How many rows of its stretch come before each."""
        return np.arange(len(self)) - self.starts

    @cached_property
    def progress(self) -> Doubles:
        """How far each row is through its group, from 0 up to 1. Splits are made by it."""
        first, counts = np.searchsorted(self.groups, self.groups), np.bincount(self.groups)[self.groups]
        return (np.arange(len(self)) - first) / counts

    def before(self, share: float) -> Record:
        return self.only(self.progress < share)

    def only(self, kept: Flags) -> Record:
        rows, begins = np.flatnonzero(kept), self.begins | ~np.roll(kept, 1)
        parts: dict[str, Any] = {name: getattr(self, name)[rows] for name in ("y", "groups", "order")} | {
            "begins": begins[rows]
        }
        return replace(
            self, table=self.table.take(rows), times=None if self.times is None else self.times[rows], **parts
        )

    def as_given(self, values: np.ndarray) -> np.ndarray:
        return values[np.argsort(self.order)]


def raw_inputs(schema: Schema, record: Record) -> tuple[Doubles, list[Note]]:
    return schema.read(record.table) if schema.columns else (np.empty((len(record), 0)), [])


def record_of(table: Table, y: Doubles, times: Any = None, groups: Any = None, step: float | None = None) -> Record:
    """Without times, the rows are in order already and evenly spaced. A model's own `step` must hold here too."""
    if len(y) != len(table):
        raise InputError(
            f"The target has {len(y):,} rows and the inputs {len(table):,}. Give NaN for an unknown target."
        )
    if not len(y):
        raise InputError("The series has no rows. Give some.")
    codes = np.zeros(len(y), np.int64) if groups is None else group_codes(groups, table)
    moments = None if times is None else read_times(times, table)
    order = np.argsort(codes, kind="stable") if moments is None else np.lexsort((moments, codes))
    table, codes = table.take(order), codes[order]
    begins = np.r_[True, np.diff(codes) != 0]
    if moments is None:
        return Record(table, y[order], begins, codes, order, None, step)
    moments = moments[order]
    waits = np.r_[np.nan, np.diff(moments)]
    if (twice := np.flatnonzero(~begins & (waits == 0))).size:
        raise InputError(
            f"The time of {table.where(twice)} is that of another row. Keep one row for each time. If the date and "
            "the time of day are in two columns, join them in one; if the clocks changed, give the times in UTC; and "
            "if the table holds several series, name the column that tells them apart (--group, or groups=)."
        )
    usual = float(np.median(waits[~begins])) if not begins.all() else step or 1.0
    if step and not 1 / 1.2 < usual / step < 1.2:
        raise InputError(
            f"These rows are {usual / step:.3g} times as far apart as those of training. Resample them to that rate."
        )
    step = step or usual
    notes = _early_notes(table, ~begins & (waits < _EARLY * step))
    return Record(table, y[order], begins | (waits > _GAP * step), codes, order, moments, step, notes)


def _early_notes(table: Table, early: Flags) -> tuple[Note, ...]:
    """Each row counts as a whole step. That does little harm to a few, but distorts a part at another rate."""
    if not (rows := np.flatnonzero(early)).size:
        return ()
    if np.convolve(early, np.ones(_ANOTHER_RATE)).max() == _ANOTHER_RATE:
        raise InputError(
            f"The wait before {table.where(rows)} is under half the usual one. Resample the series to one rate."
        )
    reason = "the wait before it is under half the usual one. Resample to even times, with lab values on those rows"
    return (Note(f"Counted a whole step for {table.where(rows)}", reason, True),)


def record_in(
    table: Table, targets: Sequence[str], time: str | None, group: str | None, step: float | None = None
) -> Record:
    """From a whole table. Without the targets' columns, none was measured."""
    has_targets = any(name in table.names for name in targets)
    y = numeric_targets(table.only(targets))[1] if has_targets else np.full((len(table), len(targets)), np.nan)
    times, groups = table.only([time]) if time else None, read_text(table[group]).to_numpy() if group else None
    return record_of(table, y, times, groups, step)


def record_for(model: Model, table: Table) -> Record:
    """By the columns that training had. A single series needs no group column."""
    facts = model.record["series"]
    wanted = [name for name in (*model.target.names, facts.get("time"), facts.get("group")) if name]
    table = table.renamed({theirs: ours for ours, theirs in table.matches(wanted)[0].items()})
    group = facts.get("group") if facts.get("group") in table.names else None
    record = record_in(table, model.target.names, facts.get("time"), group, facts["step"])
    if facts.get("group") and not group:
        note = Note(
            "Took all the rows for one series", f"there is no column {facts['group']!r} to tell several apart", True
        )
        return replace(record, notes=(*record.notes, note))
    return record

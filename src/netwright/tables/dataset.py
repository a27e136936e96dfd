"""The rows to learn from: inputs with their targets, weights and groups, checked once."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from netwright.arrays import Doubles, Indices
from netwright.errors import InputError, counted, listed
from netwright.notes import Note
from netwright.tables.categories import merged_spellings, read_text
from netwright.tables.cells import checked, read_numbers, with_usual_spelling
from netwright.tables.frames import as_array, as_table, is_gap
from netwright.tables.kinds import dates_in_disguise, guessed_kind
from netwright.tables.table import PADDING, Kind, Table

Label = str | int | float | bool

MAX_CLASSES = 1_000

TRAINING, VALIDATION, TEST = range(3)
_SUBSETS = (
    dict.fromkeys(("train", "training"), TRAINING)
    | dict.fromkeys(("validation", "validate", "valid", "val"), VALIDATION)
    | dict.fromkeys(("test", "testing"), TEST)
)


@dataclass(frozen=True)
class Target:
    """What is predicted: a number for each name, or one of the classes."""

    names: tuple[str, ...]
    classes: tuple[Label, ...] | None = None

    @property
    def task(self) -> str:
        return "regression" if self.classes is None else "classification"


@dataclass(frozen=True)
class Dataset:
    """`y` has a column for each numeric target, or is each row's place among the classes."""

    table: Table
    target: Target
    y: np.ndarray
    weights: Doubles
    groups: Indices | None = None
    times: Doubles | None = None
    subsets: Indices | None = None  # the user's own split: TRAINING, VALIDATION or TEST
    notes: tuple[Note, ...] = ()
    split_evenly: bool = False  # by Kennard and Stone's rule, not at random
    validation: Dataset | None = None  # for one network: the user's own rows to stop by
    unlabelled: Table | None = None  # and those to pre-train on

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Indices) -> Dataset:
        parts = {name: getattr(self, name) for name in ("y", "weights", "groups", "times", "subsets")}
        taken = {name: values[rows] for name, values in parts.items() if values is not None}
        return replace(self, table=self.table.take(rows), **taken)

    def at_most(self, cells: float, rng: np.random.Generator) -> Dataset:
        """A random sample of about so many cells, but at least a thousand rows."""
        count = max(cells / (len(self.table.names) + 5), 1_000)
        return self if len(self) <= count else self.take(np.sort(rng.choice(len(self), int(count), replace=False)))

    def without_test_rows(self) -> Dataset:
        if self.subsets is None or not (count := int((self.subsets == TEST).sum())):
            return self
        if count == len(self):
            raise InputError("Every row is marked as a test row. Mark some as 'train'.")
        note = Note(f"Kept {counted(count, 'test row')} out of the model", "they are marked as such")
        return replace(self.take(np.flatnonzero(self.subsets != TEST)), notes=(*self.notes, note))


def make_dataset(
    table: Table,
    target: Target,
    y: Doubles,
    weights: Any = None,
    groups: Any = None,
    times: Any = None,
    subsets: Any = None,
) -> Dataset:
    """Check the parts against each other, and leave out rows with no target (NaN in `y`) or no weight."""
    _check_length("The target", y, table)
    data = Dataset(
        table,
        target,
        y,
        _weights(weights, table),
        None if groups is None else group_codes(groups, table),
        None if times is None else read_times(times, table),
        None if subsets is None else _subset_codes(subsets, table),
    )
    unknown = np.isnan(y).reshape(len(y), -1).any(axis=1)
    if unknown.all():
        raise InputError(f"No row has a value for {listed(target.names)}: it is empty or NaN throughout. Fill it in.")
    notes = [
        Note(f"Left out {counted(rows.size, 'row')}", f"{lack} in {table.where(rows)}", warning)
        for lacking, lack, warning in ((unknown, "no target", True), (data.weights == 0, "a weight of 0", False))
        if (rows := np.flatnonzero(lacking)).size
    ]
    data = replace(data, notes=tuple(notes))
    if (kept := np.flatnonzero(~unknown & (data.weights > 0))).size < len(data):
        data = data.take(kept)
    if not len(data):
        raise InputError("Every row's weight is zero. Give some rows a positive weight.")
    weights = data.weights / data.weights.max()
    return replace(
        data, y=data.y if target.classes is None else data.y.astype(np.int64), weights=weights / weights.mean()
    )


def check_learnable(data: Dataset) -> None:
    if not data.table.names:
        raise InputError(
            f"Found 0 feature(s) (shape=({len(data)}, 0)) while a minimum of 1 is required. "
            "Give at least one input column."
        )
    if len(data) < 2:
        raise InputError("There is only 1 sample to learn from. Give more rows.")
    if data.target.classes is not None and len(data.target.classes) < 2:
        raise InputError(f"{listed(data.target.names)} has only one class. Give rows of at least two.")


def rare_class_notes(data: Dataset) -> list[Note]:
    if data.target.classes is None:
        return []
    counts = np.bincount(data.y, minlength=len(data.target.classes))
    rare = [label for label, count in zip(data.target.classes, counts, strict=True) if count < 5]
    return (
        [Note(f"Kept the rare classes {listed(rare)}", "with under 5 rows they are too small to score", True)]
        if rare
        else []
    )


def numeric_targets(table: Table) -> tuple[Target, Doubles]:
    """Every column of the table, as targets."""
    table = with_usual_spelling(table)
    return Target(tuple(table.names)), np.column_stack([read_numbers(table, name) for name in table.names])


def class_target(name: str, labels: np.ndarray) -> tuple[Target, Doubles]:
    """The sorted classes, and each row's place among them, NaN for a gap."""
    if labels.dtype.kind in "OU":
        known = np.array(
            [not (is_gap(label) or (isinstance(label, str) and not label.strip())) for label in labels.tolist()]
        )
    else:
        known = labels == labels
    try:
        classes, places = np.unique(labels[known], return_inverse=True)
    except TypeError as error:
        raise InputError(f"The classes in {name!r} mix text with other values. Make them all text.") from error
    values = tuple(label.item() if isinstance(label, np.generic) else label for label in classes.tolist())
    if not all(isinstance(label, Label) for label in values):
        raise InputError(f"Unknown label type in {name!r}. Give the classes as text or as whole numbers.")
    if len(values) > MAX_CLASSES:
        raise InputError(
            f"{name!r} has {len(values):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Check that it is the right column; if it holds measurements, use regression."
        )
    codes = np.full(len(labels), np.nan)
    codes[known] = places
    return Target((name,), values), codes


def without_strays(target: Target, y: Doubles) -> tuple[Target, Doubles, list[Note]]:
    """Classes that differ only by padding, or as stray spellings of a word, become one."""
    if not target.classes or not isinstance(target.classes[0], str):
        return target, y, []
    known, bare = ~np.isnan(y), [str(label).strip(PADDING) for label in target.classes]
    places, counts = y[known].astype(np.int64), Counter[str]()
    for label, count in zip(bare, np.bincount(places, minlength=len(bare)).tolist(), strict=True):
        counts[label] += count
    merged, notes = merged_spellings(counts, target.names[0])
    classes, new_places = np.unique([merged.get(label, label) for label in bare], return_inverse=True)
    if classes.size == len(bare):  # then they stay just as the user spelled them
        return target, y, notes
    y = y.copy()
    y[known] = new_places[places]
    return replace(target, classes=tuple(classes.tolist())), y, notes


def column_of(values: Any, what: str, table: Table) -> Table:
    """One value for each of the table's rows, as a table of its own."""
    array = as_array(values)
    if array.ndim == 0 or array.size != len(array):
        raise InputError(f"{what} must have one value for each row, but has the shape {array.shape}.")
    _check_length(what, array, table)
    return replace(as_table(array.reshape(-1, 1)), names=[what], row_numbers=table.row_numbers, row_word=table.row_word)


def _check_length(what: str, values: np.ndarray, table: Table) -> None:
    if len(values) != len(table):
        raise InputError(
            f"{what} has {counted(len(values), 'row')}, but the inputs have {len(table):,}. Give one for each."
        )
    if not len(table):
        raise InputError("The table has no rows. Give a row for each case.")


def _weights(weights: Any, table: Table) -> Doubles:
    if weights is None:
        return np.ones(len(table))
    values = read_numbers(column_of(weights, "sample_weight", table), "sample_weight")
    if (bad := np.flatnonzero(~(values >= 0))).size:
        raise InputError(f"The weight is negative or missing in {table.where(bad)}. Give a weight of 0 or more.")
    return values


def group_codes(groups: Any, table: Table) -> Indices:
    cells = column_of(groups, "groups", table).columns[0]
    if (given := as_array(groups)).dtype.kind in "iu":  # long identifiers would merge as floats
        return np.unique(given.ravel(), return_inverse=True)[1]
    text = read_text(cells)
    if text.has_nulls():
        raise InputError(
            f"The group is missing in {table.where(text.is_null().arg_true().to_numpy())}. Give each row one."
        )
    return text.rank("dense").to_numpy().astype(np.int64) - 1


def read_times(times: Any, table: Table) -> Doubles:
    """Numbers that put the rows in order."""
    column = times if isinstance(times, Table) else column_of(times, "times", table)
    kind, parsed = guessed_kind(column, column.names[0])
    moments = checked(column, column.names[0], kind, parsed) if parsed else np.full(len(table), np.nan)
    if (bad := np.flatnonzero(~np.isfinite(moments))).size:
        raise InputError(
            f"The time is missing or unreadable in {table.where(bad)}. "
            "Give each row a number, or a date such as 2024-03-31 or 2024-03-31 14:05:00."
        )
    if kind is Kind.TIME:  # a log that runs past midnight
        waits = np.diff(onward := np.unwrap(moments, period=1))
        return onward if (waits >= 0).all() or (waits <= 0).all() else moments
    is_eight_digits = kind is Kind.NUMBER and ((moments >= 1e7) & (moments < 1e8)).all()  # as 20240331 is
    dates = dates_in_disguise(column, column.names[0], moments) if is_eight_digits else None
    return dates.values if dates else moments


def _subset_codes(subsets: Any, table: Table) -> Indices:
    text = read_text(column_of(subsets, "subsets", table).columns[0])
    codes = text.str.to_lowercase().replace_strict(_SUBSETS, default=None, return_dtype=pl.Int64)
    if (bad := codes.is_null().arg_true().to_numpy()).size:
        raise InputError(
            f"The split has {listed(text[bad].fill_null('').unique(maintain_order=True), 5)} in {table.where(bad)}. "
            "Mark each row as 'train', 'validation' or 'test'."
        )
    return codes.to_numpy()

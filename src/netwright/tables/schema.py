"""The columns that a model reads. Training decides that once, and prediction never guesses again."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.errors import InputError, counted, listed
from netwright.notes import Note
from netwright.tables.categories import UNKNOWN, category_codes, read_text
from netwright.tables.cells import checked, manner_notes, parse, read_numbers, spelled, with_gaps, with_usual_spelling
from netwright.tables.dates import MANNERS
from netwright.tables.kinds import LEFT_OUT, respelling_notes
from netwright.tables.numbers import COMMAS, PERCENT, THOUSANDS, Parsed
from netwright.tables.spelling import Missing, Spelling
from netwright.tables.table import Kind, Table, for_each_column

MAX_LEVELS = 100

_READ_AS = {
    Kind.CATEGORY: ("categories", "the cells are not quantities"),
    Kind.DATE: ("dates", "the network gets their trend and their cycles"),
    Kind.TIME: ("times of day", "the network gets their daily cycle"),
}


@dataclass(frozen=True)
class Column:
    """An input. A category has `levels`, and an ordered one has a number for each in `codes`.

    Its `decimal` mark, `date_order` and `percent` signs in training settle how later cells are read.
    """

    name: str
    has_gaps: bool
    kind: Kind = Kind.NUMBER
    levels: tuple[str, ...] | None = None
    codes: tuple[float, ...] | None = None
    decimal: str | None = None
    date_order: str | None = None
    percent: bool = False

    def parse(self, table: Table, name: str) -> Parsed:
        parsed = parse(table, name, self.kind)
        if parsed.doubt is not None and self.decimal:
            parsed = parse(replace(table, spelling=Spelling(self.decimal)), name, self.kind)
        return parsed

    def read(self, table: Table) -> tuple[Parsed, list[Note]]:
        if self.date_order and not table.spelling.date_order:
            table = replace(table, spelling=replace(table.spelling, date_order=self.date_order))
        parsed = self.parse(table, self.name)
        values = checked(table, self.name, self.kind, parsed)
        if self.percent and PERCENT not in parsed.manners and (rows := np.flatnonzero(np.abs(values) > 1)).size:
            decision = f"Read {values[rows[0]]:g} in {self.name!r} as {values[rows[0]]:.0%} ({table.where(rows)})"
            return parsed, [Note(decision, "training had percent signs there, which make fractions", True)]
        return parsed, []


@dataclass(frozen=True)
class Schema:
    """`names` are all the training inputs in order, and `whole` all the columns of their file, if they came from one.

    `columns` are those that the model reads. `missing` and `turned` are as the training table had them.
    """

    names: tuple[str, ...]
    named: bool
    columns: tuple[Column, ...]
    whole: tuple[str, ...] = ()
    missing: Missing = field(default_factory=dict)
    turned: bool = False

    def only(self, kept: Indices) -> Schema:
        return replace(self, columns=tuple(self.columns[place] for place in kept))

    def encode(self, table: Table) -> Doubles:
        """A row of raw inputs for each row: numbers as they are, categories as codes, dates as days, NaN for a gap."""
        return self.read(table)[0]

    def read(self, table: Table) -> tuple[Doubles, list[Note]]:
        """The raw inputs; and notes on what was guessed, and on cells of a kind that training never met."""
        if (plain := self._plain_numbers(table)) is not None:
            return plain, []
        table, notes = self.aligned(table)
        table = with_gaps(table, self.missing)
        raw = np.empty((len(self.columns), len(table)))
        places = {column.name: place for place, column in enumerate(self.columns)}
        found = for_each_column(table, partial(self._read_column, raw=raw, places=places))
        manners = {name: own for name, (own, _) in zip(places, found, strict=True)}
        notes += [note for _, surprises in found for note in surprises]
        with_gaps_now = np.atleast_1d(np.isnan(raw).any(axis=1))
        for column, values, gaps in zip(self.columns, raw, with_gaps_now, strict=True):
            if gaps and not column.has_gaps:
                decision = f"Used a typical {column.name!r} in {table.where(np.flatnonzero(np.isnan(values)))}"
                notes.append(Note(decision, "the cell has no value, as none had in training", True))
        return raw.T, manner_notes(manners) + notes

    @cached_property
    def _plain_names(self) -> list[str] | None:
        is_plain = not self.missing and all(own.kind is Kind.NUMBER and not own.percent for own in self.columns)
        return [own.name for own in self.columns] if is_plain else None

    def _plain_numbers(self, table: Table) -> Doubles | None:
        """Finite numbers in just the model's columns need no reading. A matrix of them is not even copied."""
        if table.names != self._plain_names or table.named != self.named or not table.names or table.kinds:
            return None
        if not self.named and len(self.names) != len(self.columns):
            return None
        if not isinstance(table.columns, np.ndarray) and not all(type(own) is np.ndarray for own in table.columns):
            return None
        values = np.asarray(table.columns, np.float64).T
        values.flags.writeable = False  # it may be the user's own
        with np.errstate(all="ignore"):
            return values if math.isfinite(values.sum()) else None

    def _read_column(
        self, table: Table, name: str, raw: Doubles, places: dict[str, int]
    ) -> tuple[tuple[str, ...], list[Note]]:
        column, out = self.columns[places[name]], raw[places[name]]
        if column.levels is None:
            parsed, notes = column.read(table)
            out[:] = parsed.values
            return parsed.manners, notes
        cells, respelled = spelled(table, name), dict[str, str]()
        out[:] = category_codes(cells, column.levels, respelled)
        notes = respelling_notes(name, respelled)
        if (rows := np.flatnonzero(out == UNKNOWN)).size:
            new = listed(read_text(cells[rows]).unique(maintain_order=True), 5)
            notes.append(
                Note(f"Used an average {name!r} in {table.where(rows)}", f"the model has not learned {new}", True)
            )
        return (), notes

    def with_own_names(self, table: Table) -> tuple[Table, list[Note]]:
        """The whole table, with the model's names on the columns that it reads."""
        wanted = [column.name for column in self.columns]
        if table.named and (self.named or set(self.names) <= set(table.names)):
            others = [name for name in (*self.names, *self.whole) if name in table.positions]
            found, notes = table.matches([*wanted, *others])
            return table.renamed({theirs: ours for ours, theirs in found.items()}), notes
        for names in (self.names, self.whole):
            if len(table.names) == len(names):
                notes = [
                    Note("Matched the columns by place", "the model was trained without names", True)
                ] * table.named
                return table.renamed(dict(zip(table.names, names, strict=True))), notes
        raise InputError(
            f"X has {len(table.names)} features, but Netwright is expecting {len(self.names)} features as input. "
            f"Without names, columns are matched by position: give {listed(self.names)}, in that order."
        )

    def aligned(self, table: Table) -> tuple[Table, list[Note]]:
        """The columns that the model reads, in its order."""
        table, notes = self.with_own_names(table)
        table = table.only([column.name for column in self.columns])
        numbers = [column.name for column in self.columns if column.kind is Kind.NUMBER]
        return with_usual_spelling(table, numbers), notes


def learn_schema(table: Table, keep_constant: bool = False) -> tuple[Schema, list[Note]]:
    """The columns of a settled table that can help, as its rows show them."""
    columns: list[Column] = []
    notes: list[Note] = []
    left_out: dict[str, list[str]] = {}
    for name in table.names:
        kind = table.kinds.get(name, Kind.NUMBER)
        if kind in LEFT_OUT:
            found: Column | str = LEFT_OUT[kind]
        else:
            has_levels = kind in (Kind.CATEGORY, Kind.ORDERED)
            found = _category(table, name, keep_constant, notes) if has_levels else _number(table, name, keep_constant)
        if isinstance(found, Column):
            columns.append(replace(found, kind=kind))
        else:
            left_out.setdefault(found, []).append(name)
    doubtful = LEFT_OUT[Kind.IDENTIFIER], LEFT_OUT[Kind.TEXT]
    notes += [Note(f"Left out {listed(names)}", reason, reason in doubtful) for reason, names in left_out.items()]
    for kind, (words, reason) in _READ_AS.items():
        if names := [column.name for column in columns if column.kind is kind]:
            notes.append(Note(f"Read {listed(names)} as {words}", reason))
    turned = table.spelling.turned
    return Schema(tuple(table.names), table.named, tuple(columns), table.whole, table.missing, turned), notes


def _number(table: Table, name: str, keep_constant: bool) -> Column | str:
    values = read_numbers(table, name)
    gaps = np.isnan(values)
    if gaps.all():
        return "empty in every row"
    if not keep_constant and not gaps.any() and is_constant(values):
        return "the same in every row"
    manners, mark = table.manners.get(name, ()), table.spelling.decimal or table.spelling.usual_decimal
    decimal = "," if COMMAS in manners or mark == "," else "." if THOUSANDS in manners else None
    order = next((order for order, manner in MANNERS.items() if manner in manners), None)
    return Column(name, bool(gaps.any()), decimal=decimal, date_order=order, percent=PERCENT in manners)


def is_constant(values: Doubles) -> bool:
    """True if the values differ by rounding at most, however small they are."""
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return high - low <= max(2 * math.ulp(max(abs(low), abs(high))), 1e-300)


def _category(table: Table, name: str, keep_constant: bool, notes: list[Note]) -> Column | str:
    text = read_text(table[name]).rename("level")
    counts = text.drop_nulls().value_counts().sort(["count", "level"], descending=[True, False])
    filled = len(text) - text.null_count()
    if not filled:
        return "empty in every row"
    if not keep_constant and len(counts) == 1 and filled == len(text):
        return "the same in every row"
    if codes := table.codes.get(name):
        return Column(name, filled < len(text), levels=tuple(codes), codes=tuple(codes.values()))
    if len(counts) > MAX_LEVELS:
        reason = f"it has {counted(len(counts), 'level')}, and the rest count as an average one"
        notes.append(Note(f"Kept the {MAX_LEVELS} commonest levels of {name!r}", reason))
    return Column(name, filled < len(text), levels=tuple(sorted(counts["level"][:MAX_LEVELS])))

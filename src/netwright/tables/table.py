"""The one form that every table takes inside Netwright."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, partial
from typing import Any
from unicodedata import normalize

import polars as pl

from netwright.arrays import Doubles, Indices
from netwright.errors import InputError, listed
from netwright.notes import Note
from netwright.tables.spelling import Missing, Spelling

Cells = Doubles | pl.Series  # numbers with NaN for a gap, or text with null for one
Codes = Mapping[str, float]  # an ordered category's levels, each with its number

MICROSECONDS_A_DAY = 86_400e6
PADDING = " \t\r\n\0\x0b\x0c\x1a\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"

_LONG = 50_000  # rows


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    ORDERED = "ordered"
    DATE = "date"
    TIME = "time"
    IDENTIFIER = "identifier"
    TEXT = "text"
    IGNORED = "ignore"


def unpadded(text: pl.Series) -> pl.Series:
    return text.str.strip_chars(PADDING)


def loosely(spelling: str) -> str:
    """Without what differs between two spellings of one word: letter case, spacing and the form of an accent."""
    return " ".join(normalize("NFKC", spelling).casefold().split())


@dataclass(frozen=True)
class Table:
    """Named columns of numbers or text. `row_numbers` are what messages call the rows: a file's lines, or positions."""

    names: list[str]
    columns: Sequence[Cells]
    row_numbers: Indices
    row_word: str = "row"
    named: bool = True  # False if the names are ours: x0, x1, ...
    kinds: Mapping[str, Kind] = field(default_factory=dict)  # those that are known; dates among numbers are in days
    codes: Mapping[str, Codes] = field(default_factory=dict)
    spelling: Spelling = field(default_factory=Spelling)
    missing: Missing = field(default_factory=dict)  # the codes that have been made gaps
    manners: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # how settled columns were spelled
    whole: tuple[str, ...] = ()  # the names in the file that these columns are part of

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

    def matches(self, wanted: Sequence[str]) -> tuple[dict[str, str], list[Note]]:
        """For each name that no column has exactly, the only column that differs from it just in case."""
        if not (lacking := [name for name in dict.fromkeys(wanted) if name not in self.positions]):
            return {}, []
        alike: dict[str, tuple[list[str], list[str]]] = {}
        taken = set(wanted)
        for side, names in enumerate((lacking, [name for name in self.names if name not in taken])):
            for name in names:
                alike.setdefault(loosely(name.removeprefix("'")), ([], []))[side].append(name)
        found = {asked[0]: there[0] for asked, there in alike.values() if len(asked) == len(there) == 1}
        decision = f"Took the column {listed(found.values(), 4)} for {listed(found, 4)}"
        return found, [Note(decision, "the names differ only in case or spacing", True)] if found else []

    def resolved(self, wanted: Sequence[str], notes: list[Note]) -> dict[str, str]:
        """The column that the user means by each name. Where the names are ours, 3 stands for `column 3` or `x3`."""
        found, matched = self.matches(wanted)
        found |= {name.removeprefix("column ").removeprefix("x"): name for name in ([] if self.named else self.names)}
        names = {name: found.get(name, name) for name in wanted}
        self.require(list(names.values()))
        notes += matched
        return names

    def by_name[Result](self, choices: Mapping[Any, Result], notes: list[Note]) -> dict[str, Result]:
        """The user's choices for some columns, under the table's own names."""
        given = {str(name).strip(PADDING): choice for name, choice in choices.items()}
        names = self.resolved(list(given), notes)
        return {names[name]: value for name, value in given.items()}

    def renamed(self, names: Mapping[str, str]) -> Table:
        kinds = {names.get(name, name): kind for name, kind in self.kinds.items()}
        own = [names.get(name, name) for name in self.names]
        return replace(self, names=own, kinds=kinds, named=True) if names else self

    def take(self, rows: Indices) -> Table:
        return replace(self, columns=[cells[rows] for cells in self.columns], row_numbers=self.row_numbers[rows])

    def only(self, names: Sequence[str]) -> Table:
        self.require(names)
        return replace(self, names=list(names), columns=[self[name] for name in names])

    def without(self, names: Sequence[str]) -> Table:
        self.require(names)
        unwanted = set(names)
        return self.only([name for name in self.names if name not in unwanted])

    def where(self, rows: Indices) -> str:
        """Some rows, as a message names them."""
        return f"{self.row_word}{'s' if len(rows) > 1 else ''} {listed(self.row_numbers[rows].tolist(), 5)}"


def for_each_column[Result](table: Table, work: Callable[[Table, str], Result]) -> list[Result]:
    """Long columns side by side, since Polars works on each with one core and without the GIL."""
    if len(table) < _LONG:
        return [work(table, name) for name in table.names]
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(partial(work, table), table.names))

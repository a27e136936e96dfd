"""The parts of one file are read one way: what an earlier part shows of its decimal mark and its dates holds on."""

from dataclasses import replace

import polars as pl

from netwright.errors import InputError
from netwright.tables.cells import parse, with_usual_spelling
from netwright.tables.dates import MANNERS
from netwright.tables.numbers import COMMAS
from netwright.tables.schema import Column, Schema
from netwright.tables.table import Kind, Table


class Consistency:
    def __init__(self, schema: Schema) -> None:
        self._schema, self._has_commas, self._with_points = schema, False, set[str]()
        self._orders = {own.date_order for own in schema.columns if own.date_order}
        self._first: Table | None = None
        self._count = 0

    def of(self, table: Table) -> Table:
        """The next part. The first is looked at only when there is a second."""
        self._count += 1
        if self._count == 1:
            self._first = table
            return table
        if self._first is not None:
            self._learn(self._first)
            self._first = None
        self._learn(table := self._settled(table))
        return table

    def _settled(self, table: Table) -> Table:
        spelling = replace(table.spelling, usual_decimal=",") if self._has_commas else table.spelling
        if len(self._orders) == 1 and not spelling.date_order:
            spelling = replace(spelling, date_order=next(iter(self._orders)))
        return replace(table, spelling=spelling)

    def _learn(self, table: Table) -> None:
        texts = [own for own in self._schema.columns if isinstance(table[own.name], pl.Series)]
        numbers = [own for own in texts if own.kind is Kind.NUMBER]
        table = with_usual_spelling(table, [own.name for own in numbers])
        for column in numbers if not (self._has_commas or table.spelling.decimal) else ():
            self._learn_mark(table, column)
        for column in texts if not self._orders else ():
            manners = parse(table, column.name, Kind.DATE).manners if column.kind is Kind.DATE else ()
            self._orders |= {order for order, manner in MANNERS.items() if manner in manners}

    def _learn_mark(self, table: Table, column: Column) -> None:
        cells = pl.Series(table[column.name]).cast(pl.Binary)
        if cells.bin.contains(b",").any() and COMMAS in column.parse(table, column.name).manners:
            if column.name in self._with_points:
                raise InputError(
                    f"Column {column.name!r} has decimal commas after line {table.row_numbers[0]:,}, and earlier rows "
                    "had points. Say which mark is the decimal one, with --decimal . or --decimal ,"
                )
            self._has_commas = True
        elif column.name not in self._with_points and table.spelling.usual_decimal != ",":
            self._with_points |= {column.name} if cells.bin.contains(b".").any() else set()

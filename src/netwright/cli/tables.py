"""The tables that commands read, and how their rows are written out again."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from netwright.cli.terminal import say_notes
from netwright.errors import InputError
from netwright.files.body import Contents
from netwright.files.options import Reading
from netwright.files.parts import read_parts
from netwright.files.reading import missing_codes, read_file
from netwright.files.writing import with_plain_numbers
from netwright.model.model import Model
from netwright.notes import Note
from netwright.tables.cells import with_gaps
from netwright.tables.consistency import Consistency
from netwright.tables.dataset import Target
from netwright.tables.roles import Roles
from netwright.tables.schema import Column, Schema
from netwright.tables.table import Kind, Table


def table_to_learn(path: Path, reading: Reading, roles: Roles) -> tuple[Table, Table, Roles, list[Note]]:
    """The rows as spelled; the same with gaps for the user's codes; the roles by the table's names; and the guesses."""
    named = [*roles.special, *roles.ignored]
    contents = read_file(path, replace(reading, expected=tuple(named)))
    cells, notes = contents.sound, list(contents.notes)
    try:
        roles = roles.renamed(cells.resolved(named, notes))
        return cells, with_gaps(cells, missing_codes(cells, reading, notes)), roles, notes
    except InputError:
        say_notes(notes)  # a wrong guess may be why a column is not found
        raise


def table_for_model(
    path: Path, reading: Reading, schema: Schema, target: Target, quiet: bool = False
) -> tuple[Contents, Table]:
    """What the file holds; and its sound rows under the model's names, with gaps for the codes of then and now."""
    contents = read_file(path, _for_model(reading, schema, target))
    return contents, _as_model_reads(contents, reading, schema, lambda notes: say_notes(() if quiet else notes))


def parts_for_model(
    path: Path, reading: Reading, model: Model, tell: Callable[[list[Note]], None]
) -> Iterator[tuple[Contents, Table]]:
    """The same, for a file of any length."""
    consistency = Consistency(model.schema)
    for contents in read_parts(path, _for_model(reading, model.schema, model.target)):
        table = consistency.of(_as_model_reads(contents, reading, model.schema, tell))
        yield replace(contents, table=replace(contents.table, spelling=table.spelling)), table


def _for_model(reading: Reading, schema: Schema, target: Target) -> Reading:
    return replace(reading, expected=(*schema.names, *target.names), turned=schema.turned)


def _as_model_reads(contents: Contents, reading: Reading, schema: Schema, tell: Callable[[list[Note]], None]) -> Table:
    notes = list(contents.notes)
    try:
        codes = missing_codes(contents.table, reading, notes)
        table, matched = schema.with_own_names(with_gaps(contents.sound, codes))
        notes += matched
    finally:
        tell(notes)
    return with_gaps(table, schema.missing)


def echoed(cells: Table, model: Model, inputs_too: bool = True) -> Table:
    """The user's columns for an output file, with the model's numbers spelled as its results are."""
    numbers = {column.name: column for column in model.schema.columns if inputs_too and column.kind is Kind.NUMBER}
    numbers |= {name: Column(name, True) for name in model.target.names if model.target.classes is None}
    ours = (
        cells.names
        if cells.named and numbers.keys() <= set(cells.names)
        else model.schema.with_own_names(cells)[0].names
    )
    return with_plain_numbers(
        cells, {name: numbers[own] for name, own in zip(cells.names, ours, strict=True) if own in numbers}
    )

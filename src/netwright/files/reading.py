"""The one reader behind `read_table` and every command."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from netwright.errors import InputError
from netwright.files import limits
from netwright.files.body import Contents
from netwright.files.matrices import read_matlab, read_parquet
from netwright.files.options import Reading
from netwright.files.text import read_text_file
from netwright.files.workbooks import read_workbook
from netwright.notes import Note, warn_of
from netwright.tables.cells import as_series, with_gaps
from netwright.tables.kinds import declared_roles, settled
from netwright.tables.spelling import EVERY_COLUMN, Missing
from netwright.tables.table import Kind, Table

GZIP = b"\x1f\x8b"
WORKBOOK, PARQUET, MATLAB, TEXT = "a workbook", "a Parquet file", "a MATLAB file", "text"

_KEPT_AT_ONCE = 200_000_000  # bytes unpacked before the whole is known to be within the limit


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    missing: str | float | Sequence[str | float] | Mapping[str, Any] | None = None,
    roles: Mapping[str, Any] | None = None,
    verbose: bool = True,
) -> pl.DataFrame:
    """Read a text file, a workbook, a Parquet file or MATLAB matrices as a Polars data frame, with null for a gap.

    Parameters
    ----------
    sheet : a sheet's name, or its place counted from 1; for MATLAB, the variables, such as "X,y".
    encoding, separator : of a text file, instead of the guess. The separator may be "tab" or "space".
    header : the line that holds the names, or 0 if none does.
    decimal, date_order : "." or ","; and "dmy", "mdy" or "ymd". They are needed only where the cells leave a doubt.
    missing : your own codes for a gap, such as -200: one, a list, or a dict of those by column.
    roles : by column, "number", "category", "date", "time" or "text", instead of the guess.
    verbose : print what was guessed on standard error. Whatever is doubtful is a warning too.
    """
    reading = Reading(sheet, encoding, separator, header, decimal, date_order, missing, as_spelled=bool(roles))
    contents = read_file(Path(path), reading)
    table, notes = contents.sound, list(contents.notes)
    declared = declared_roles(roles, table, notes)
    table = with_gaps(table, missing_codes(table, reading, notes))
    table, guesses = settled(table, declared, keep_all=True)
    notes += guesses
    if verbose:
        sys.stderr.writelines(f"{note}\n" for note in notes if not note.warning)
    warn_of(notes, 3)
    kept_as_such = {name for name, kind in {**contents.table.kinds, **declared}.items() if kind == Kind.CATEGORY}
    columns = (as_series(table[name], table.kinds[name]).rename(name) for name in table.names)
    return pl.DataFrame([cells.cast(pl.Categorical) if cells.name in kept_as_such else cells for cells in columns])


def missing_codes(table: Table, reading: Reading, notes: list[Note]) -> Missing:
    """The user's codes for a gap, under the table's own names."""
    codes = reading.missing_codes
    names = table.resolved([name for name in codes if name != EVERY_COLUMN], notes)
    return {names.get(name, name): own for name, own in codes.items()}


def read_file(path: Path, reading: Reading) -> Contents:
    """Text stays as the file spells it. The first bytes tell the format, since names often do not."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the file that holds the table.")
    limits.check_bytes(path, path.stat().st_size)
    content = path.read_bytes()
    if content.startswith(GZIP):
        content = _unpacked(path, content)
    readers = {WORKBOOK: read_workbook, PARQUET: read_parquet, MATLAB: read_matlab, TEXT: read_text_file}
    return as_asked(readers[format_of(path, content, reading)](path, content, reading), reading)


def format_of(path: Path, content: bytes, reading: Reading) -> str:
    """It refuses the options that this format has no use for."""
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        kind, idle = WORKBOOK, ["encoding", "separator"]
    elif content.startswith(b"PAR1") and b"\0" in content[:200] + content[-8:]:
        kind, idle = PARQUET, ["encoding", "separator", "header", "sheet"]
    elif b"\0" in content[:130] and (content.startswith(b"MATLAB") or path.suffix.lower() == ".mat"):
        kind, idle = MATLAB, ["encoding", "separator", "header"]
    else:
        kind, idle = TEXT, ["sheet"]
    reading.refuse(path, kind, *idle)
    return kind


def as_asked(contents: Contents, reading: Reading) -> Contents:
    spelling = replace(contents.table.spelling, decimal=reading.decimal, date_order=reading.date_order)
    return replace(contents, table=replace(contents.table, spelling=spelling))


@contextmanager
def unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} cannot be unpacked ({error}). Copy or compress it again.") from error


def _unpacked(path: Path, packed: bytes) -> bytes:
    with unpacking(path), gzip.open(io.BytesIO(packed)) as file:
        start = file.read(min(_KEPT_AT_ONCE, limits.MAX_BYTES))
        limits.check_bytes(path, size := file.seek(limits.MAX_BYTES + 1), unpacked=True)
        if size == len(start):
            return start
        del start
        file.rewind()
        return file.read(size)

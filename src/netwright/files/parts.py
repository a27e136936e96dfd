"""A text or Parquet file of any length, as one table after another.

Each part of a text is read under the file's own first lines, so all have the same header, separator and columns.
"""

import gzip
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from netwright.errors import InputError
from netwright.files.body import Contents
from netwright.files.layout import HEAD_ROWS
from netwright.files.matrices import parquet_parts
from netwright.files.options import Reading
from netwright.files.reading import GZIP, PARQUET, TEXT, as_asked, format_of, read_file, unpacking
from netwright.files.text import encoding_of, is_plain, not_text, read_text_file

PART_BYTES = 16_000_000

_HEAD_LINES, _MOST_HEAD_LINES = 2 * HEAD_ROWS, 12_000  # the latter, below comments
_LONGEST_CELL = 1_000  # lines
_PACKING = 4  # how much larger a packed file usually becomes


def read_parts(path: Path, reading: Reading) -> Iterator[Contents]:
    """A small file, a workbook or a MATLAB file is one part."""
    if path.is_file() and path.stat().st_size * _PACKING > PART_BYTES:
        with path.open("rb") as raw, unpacking(path):
            file: Any = gzip.open(raw) if raw.peek(2).startswith(GZIP) else raw  # noqa: SIM115
            kind = format_of(path, file.read(200), reading)
            if kind == TEXT or (kind == PARQUET and file is raw):
                parts = _text_parts(path, file, reading) if kind == TEXT else parquet_parts(path, PART_BYTES // 8)
                yield from (as_asked(part, reading) for part in parts)
                return
    yield read_file(path, reading)


def _text_parts(path: Path, file: IO[bytes], reading: Reading) -> Iterator[Contents]:
    file.seek(0)
    telling = next((block for block in iter(partial(_block, file), b"") if not is_plain(block)), None)
    encoding, notes = encoding_of(telling, reading.encoding) if telling else ("utf-8", [])
    file.seek(0)
    text, reading = TextIOWrapper(file, encoding), replace(reading, encoding="utf-8")
    try:
        first = list(islice(text, _HEAD_LINES + (reading.header or 0)))
        while len(first) < _MOST_HEAD_LINES and any(own.startswith(("#", "%")) for own in first[-HEAD_ROWS:]):
            first += list(islice(text, _HEAD_LINES)) or [""] * HEAD_ROWS
        head = _rows(text, "".join(first))
        lines, omitted, names = head.count(b"\n"), 0, None
        while (rest := _rows(text, text.read(PART_BYTES) + text.readline())) or not names:
            part = _part(path, head + rest, reading, lines, omitted)
            if names and part.table.names != names:
                raise InputError(f"After line {lines + omitted:,}, {path} has cells under no name. Name that column.")
            yield _after(part, lines) if names else replace(part, notes=notes + part.notes)
            omitted, names = omitted + rest.count(b"\n"), part.table.names
    except UnicodeError as error:
        raise not_text(str(path), encoding) from error


def _block(file: IO[bytes]) -> bytes:
    return file.read(PART_BYTES) + file.readline(PART_BYTES)


def _rows(text: IO[str], start: str) -> bytes:
    """With the lines that end a cell in quotation marks."""
    pieces, is_open = [start], '"' in start and start.count('"') % 2
    while is_open and len(pieces) < _LONGEST_CELL:
        pieces.append(text.readline())
        is_open ^= pieces[-1].count('"') % 2
    return "".join(pieces).encode()


def _part(path: Path, content: bytes, reading: Reading, lines: int, omitted: int) -> Contents:
    try:
        return read_text_file(path, content, reading, (lines, omitted))
    except InputError as error:
        if (found := re.match(r"Line (\d+) (.* (cannot be read|has a lone))", str(error))) and int(found[1]) > lines:
            raise InputError(f"Line {int(found[1]) + omitted} {str(error)[found.start(2) :]}") from error
        raise


def _after(part: Contents, line: int) -> Contents:
    first = int(np.searchsorted(part.table.row_numbers, line, "right"))
    table = replace(
        part.table, columns=[own[first:] for own in part.table.columns], row_numbers=part.table.row_numbers[first:]
    )
    return Contents(table, part.notes, part.unsound[part.unsound >= first] - first)

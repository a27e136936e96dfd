"""Lines of text to columns of cells: by Polars where they are regular, and otherwise one by one."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from netwright.errors import InputError, listed
from netwright.files.body import Body
from netwright.files.layout import Layout, is_filled
from netwright.notes import Note
from netwright.tables.numbers import evident_decimal


def records(path: Path, text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on."""
    text = text.replace("\r\n", "\n")
    if '" ' in text:  # padding after a closing quotation mark
        mark = re.escape(separator)
        text = re.sub(f'((?:^|{mark}) *"(?:[^"]|"")*")(?!") *', r"\1", text, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(text, newline="\n"), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Line {line} of {path} cannot be read ({error}). Check its quotation marks: "
            "a cell that starts with one must end with one, and one inside such a cell is written twice."
        ) from error


def regular_body(content: bytes, separator: str, layout: Layout, lines: int, decimal: str | None) -> Body | None:
    """None unless every line is one row with the header's number of cells.

    Given a `decimal` mark, columns of plain numbers are read as such at once, which saves half the time.
    """
    first, width = layout.data[0].line, len((layout.header or layout.data[0]).cells)
    if width != layout.usual_width or (b'"' in content and b' "' in content):
        return None
    numeric = [place for place in layout.numeric if decimal and _is_plain(layout, place, decimal)]
    schema = {str(place): pl.Float64 if place in numeric else pl.String for place in range(width)}
    options: dict[str, Any] = {"has_header": False, "skip_lines": first - 1}
    with suppress(pl.exceptions.PolarsError):
        frame = pl.read_csv(content, separator=separator, schema=schema, decimal_comma=decimal == ",", **options)
        if len(frame) != lines - first + 1:
            return None
        if (last := frame[:, -1]).has_nulls():  # Polars pads a short row in silence
            whole = pl.read_csv(content, separator="\x1f", quote_char=None, schema={"": pl.String}, **options)
            text = whole.to_series().filter(last.is_null()).str.replace_all('"[^"]*"', "x")
            if ((text.str.count_matches(separator, literal=True) != width - 1) & text.str.contains(r"\S")).any():
                return None
        columns = [cells.to_numpy() if cells.dtype == pl.Float64 else cells for cells in frame]
        return Body(list(columns), np.arange(len(frame)) + first)
    return regular_body(content, separator, layout, lines, None) if numeric else None


def plain_decimal(content: bytes, layout: Layout) -> str | None:
    """The mark with which Polars would read the numbers just as we do, if there is one."""
    mark = evident_decimal([pl.Series(row.cells) for row in layout.data])
    return None if mark == "," and content.find(b".", _offset(content, layout)) >= 0 else mark


def _is_plain(layout: Layout, place: int, decimal: str) -> bool:
    cells = [cell for row in layout.data if (cell := row.at(place))]
    plain = re.compile(rf"[-+]?\d*[{decimal}]?\d+([eE][-+]?\d+)?")
    may_be_codes = all(cell.isdigit() and len(cell) > 3 for cell in cells)
    return not may_be_codes and all(map(plain.fullmatch, cells))


def _offset(content: bytes, layout: Layout) -> int:
    return sum(map(len, islice(io.BytesIO(content), layout.data[0].line - 1)))


def any_body(path: Path, content: bytes, separator: str, layout: Layout, spaced: bool) -> Body:
    first, usual = layout.data[0].line, layout.usual_width
    header = layout.header.cells if layout.header else ["name"] * usual
    width, named = len(header), max(place for place, name in enumerate(header) if is_filled(name)) + 1
    ends_filled = all(is_filled(row.at(named - 1)) for row in layout.data if len(row.cells) == usual)
    # Where many lines stop early, their last cells were not written. With spaces, any cell could be the absent one.
    lengths = Counter(len(row.cells) for row in layout.data if 1 < len(row.cells) < named and not spaced)
    usual_ends = {count for count, seen in lengths.items() if count == usual or seen > max(2, len(layout.data) / 5)}
    lines, counts, rows = [], dict[int, int](), []
    for line, cells in records(
        path, "\n" * (first - 1) + content[_offset(content, layout) :].decode(), separator, True
    ):
        if (count := len(cells)) != width or count != usual:
            if not any(map(is_filled, cells)):
                continue
            # Separators at the end of a line do no harm, unless they could as well have shifted its cells.
            spare = count == usual or (is_filled(cells[min(count, named) - 1]) and (count <= width or ends_filled))
            if count not in usual_ends and (
                count < named or any(map(is_filled, cells[width:])) or not (spare or count == width)
            ):
                counts[line] = count
            cells = [*cells[: width - 1], separator.join(cells[width - 1 :]).rstrip(separator), *[""] * width][:width]
        if any(cell.startswith(separator) and "\n" in cell for cell in cells):
            raise InputError(f'Line {line} of {path} has a lone " for a cell. If it means ditto, write the value out.')
        lines.append(line)
        rows.append(cells)
    columns = [pl.Series(cells, dtype=pl.String).replace("", None) for cells in zip(*rows, strict=True)]
    notes = [
        Note("Took the last cells of the shorter lines for gaps", f"many have only {listed(usual_ends)} cells", True)
    ]
    return Body(list(columns), np.array(lines), counts, notes if usual_ends else [])

"""Tables as text, with a mark or with spaces between the cells."""

import io
import re
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path

import numpy as np

from netwright.errors import InputError
from netwright.files.body import Contents, assemble
from netwright.files.layout import HEAD_ROWS, Layout, Row, find_layout
from netwright.files.limits import check_shape
from netwright.files.lines import any_body, plain_decimal, records, regular_body
from netwright.files.options import SPACES, Reading
from netwright.files.separator import NAMES, guess_separator, with_tabs
from netwright.notes import Note
from netwright.tables.spelling import DOUBTFUL, Spelling
from netwright.tables.table import PADDING

# Those that spreadsheets save in. With rarer ones on offer, a lone ° or µ is too often taken for one of them.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "gb18030", "big5", "cp932", "cp949"),
)
_HEAD_BYTES, _PIECE = 200_000, 2**18
_LONG = 10_000  # lines


def read_text_file(path: Path, content: bytes, reading: Reading, omitted: tuple[int, int] = (0, 0)) -> Contents:
    """For a part of a file, `omitted` says after which line how many lines are left out."""
    content, notes = _as_utf8(path, content, reading.encoding)
    if b"\r" in content and _count(content, "\r") != _count(content, "\r\n"):
        content = re.sub(rb"\r+\n|\r", b"\n", content)
    head = _head(content, reading.header)
    if sum(map(head.count, map(chr, range(1, 9)))) > 0.01 * len(head) or re.match(
        r"\s*(<[?!]|<html|<table|%PDF)", head
    ):
        raise InputError(f"{path} is not a table that can be read. Save it as CSV, xlsx or Parquet.")
    separator = reading.separator_mark or guess_separator(head)
    if separator != "," and not reading.separator and separator in NAMES:
        notes.append(Note(f"Split the lines at {NAMES[separator]}", "that fits them best (--separator overrides it)"))
    if spaced := separator == SPACES:
        content, separator = with_tabs(content), "\t"
        head = _head(content, reading.header)
    check_shape(path, 1, max(line.count(separator) for line in head.split("\n")) + 1)
    rows = [Row(line, [cell.strip(PADDING) for cell in cells]) for line, cells in records(path, head, separator, False)]
    layout = find_layout(path, rows[:-1] if '"' in head and len(head) < len(content) / 4 else rows, reading)
    layout = _with_row_names(layout, spaced or head.startswith('"'))
    lines = _count(content, "\n") + (not content.endswith(b"\n"))
    check_shape(path, lines - layout.data[0].line + 1, layout.usual_width)
    decimal = plain_decimal(content, layout) if lines > _LONG and not (reading.as_spelled or reading.decimal) else None
    body = regular_body(content, separator, layout, lines, decimal) or any_body(
        path, content, separator, layout, spaced
    )
    after, count = omitted
    counts = {line + count * (line > after): cells for line, cells in body.counts.items()}
    body = replace(body, lines=body.lines + count * (body.lines > after), counts=counts)
    contents = assemble(path, layout, body, "line")
    # Semicolons go with decimal commas, more often than not.
    usual = decimal or contents.table.spelling.usual_decimal or (DOUBTFUL if separator == ";" else None)
    notes += [Note("Read the numbers", "written with decimal commas")] * (decimal == ",")
    table = replace(contents.table, spelling=Spelling(usual_decimal=usual))
    return replace(contents, table=table, notes=notes + contents.notes)


def _count(content: bytes, marks: str) -> int:
    """Of a one- or two-byte string. NumPy is some times faster than bytes.count, in pieces that stay in the cache."""
    codes, count = np.frombuffer(content, np.uint8), 0
    for start in range(0, codes.size, _PIECE):
        piece = codes[start : start + _PIECE + len(marks) - 1]
        found = piece == ord(marks) if len(marks) == 1 else (piece[:-1] == ord(marks[0])) & (piece[1:] == ord(marks[1]))
        count += int(np.count_nonzero(found))
    return count


def _as_utf8(path: Path, content: bytes, given: str | None) -> tuple[bytes, list[Note]]:
    if is_plain(content) and given in (None, "utf-8"):
        return content, []
    encoding, notes = encoding_of(content, given)
    try:
        return content.decode(encoding).removeprefix("\ufeff").encode(), notes
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise not_text(f"Line {line} of {path}", encoding) from error


def is_plain(content: bytes) -> bool:
    return content.isascii() and b"\0" not in content[:4]


def not_text(what: str, encoding: str) -> InputError:
    return InputError(f"{what} is not {encoding} text. Name the encoding with --encoding, or save it as CSV UTF-8.")


def encoding_of(content: bytes, given: str | None) -> tuple[str, list[Note]]:
    if given:
        return given, []
    from chardet import detect

    telling = (line for line in io.BytesIO(content) if not line.isascii() or b"\0" in line)  # digits tell it nothing
    sample = b"".join(islice(telling, 500))
    if b"\0" not in sample:  # a category that is repeated in every row would outvote the names
        sample = (
            b" ".join(dict.fromkeys(cell for cell in re.split(rb"[;,\t\r\n]", sample) if not cell.isascii())) + b" "
        )
    found = detect(sample * (1 + 500 // (len(sample) + 1)), include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    is_usual = found.lower().startswith(("utf-8", "ascii"))
    return found, [] if is_usual else [Note(f"Decoded the text as {found}", "a guess, which --encoding overrides")]


def _head(content: bytes, header: int | None) -> str:
    """The first lines, from beyond any comments or a header that is known to be far down."""
    source = io.BytesIO(content)
    comments = sum(1 for _ in takewhile(lambda line: line.startswith((b"#", b"%")), io.BytesIO(content)))
    lines = list(islice(source, 30 + 2 * min(max(comments, header or 0), _LONG)))
    lines += source.readlines(_HEAD_BYTES)[: HEAD_ROWS - 30] if source.tell() < _HEAD_BYTES else []
    return b"".join(lines).decode()


def _with_row_names(layout: Layout, likely: bool) -> Layout:
    """R writes a name before each row, and none above those."""
    header, names = layout.header, {row.cells[0] for row in layout.data}
    if not header or len(names) < max(len(layout.data), 2):
        return layout
    if not likely and (len(names) < 5 or names != {str(number + 1) for number in range(len(names))}):
        return layout
    if any(len(row.cells) != len(header.cells) + 1 for row in layout.data):
        return layout
    return replace(layout, header=header._replace(cells=["row", *header.cells]))

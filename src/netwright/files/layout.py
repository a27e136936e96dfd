"""Where the table starts in a file's first rows: under any titles, with or without a header and a row of units."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

import numpy as np

from netwright.errors import InputError, listed
from netwright.files.options import Reading
from netwright.notes import Note
from netwright.tables.spelling import GAP_WORDS
from netwright.tables.table import loosely

HEAD_ROWS = 200

_VALUE = re.compile(
    r"[-+−–($€£¥<>≤≥ ]*[.,]?\d[\d.,:/'’\-T\s年月日]*([eEdD][-+]?\d+|\s?[AaPp][Mm]|\+[\d:]+)?\s?[%)$€£Z]?"
    r"|(\d{1,2}[- ])?(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ](\d{1,2}, )?\d{2,4}( [\d:]+)?"
)
_UNIT = re.compile(
    r"\[.*\]|\(.*\)|.*[°%µ].*|\w{1,4}/\w{1,4}|deg ?[CFK]?|[kmM]?(g|m|s|N|W|V|Pa|Hz|l)|K|h|min|bar|rpm|ppm"
)
_NO_READING = re.compile(r"(?i)[<>#].*|bdl|n\.?d\.?|lo[dq]|err(or)?")
_GAPS = frozenset(GAP_WORDS)
_JUNK = ",; "  # what a second saving leaves in empty cells


class Row(NamedTuple):
    """Cells without padding. A line of text has as many as its separators make; a sheet's rows are all one length."""

    line: int
    cells: list[str]

    def at(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return sum(map(is_filled, self.cells))


@dataclass(frozen=True)
class Layout:
    """The `data` are the first rows of the body, and `numeric` are the columns where they hold numbers or dates."""

    titles: list[Row]
    header: Row | None
    units: list[Row]
    data: list[Row]
    numeric: list[int]

    @property
    def usual_width(self) -> int:
        return Counter(len(row.cells) for row in self.data).most_common(1)[0][0]

    def notes(self, word: str) -> list[Note]:
        notes = []
        above = "it stands above the header" if self.header else "it stands above the table"
        for rows, reason in ((self.titles, above), (self.units, "it reads as a row of units")):
            if rows:
                start = listed([next(filter(is_filled, rows[0].cells))])
                lines = f"{word}{'s' * (len(rows) > 1)} {listed((row.line for row in rows), 5)}"
                notes.append(Note(f"Skipped {lines} ({start})", reason, rows is self.units))
        if self.header and self.numeric and all(is_value(self.header.at(place)) for place in self.numeric):
            reason = "its numbers are unlike those below (--header 0 overrides that)"
            notes.append(Note(f"Took {word} {self.header.line} for the header", reason))
        if self.header is None:
            reason = f"{word} {self.data[0].line} reads as data (--header {self.data[0].line} overrides that)"
            notes.append(Note("Found no header, and named the columns 'column 1', 'column 2' and so on", reason))
        return notes


def is_filled(cell: str) -> bool:
    return bool(cell.strip(_JUNK))


def is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell) is not None


def is_words(cell: str) -> bool:
    return is_filled(cell) and not is_value(cell) and cell.lower() not in _GAPS


def find_layout(path: Path, head: Sequence[Row], reading: Reading) -> Layout:
    rows = [row for row in head if row.filled]
    if not rows:
        raise InputError(f"{path} is empty. Give a table with a header and a row for each case.")
    plain = [row for row in rows if not row.cells[0].startswith(("#", "%"))] or rows
    later = [row for row in plain[(len(plain) + 1) // 2 :] if row.line > (reading.header or 0)][-50:] or rows[-1:]
    width = median_high(row.filled for row in later)
    numeric = [place for place in range(max(len(row.cells) for row in later)) if _holds_values(later, place)]
    if reading.header is None:
        start, has_header = _guess_start(rows, width, numeric, reading.expected)
    elif reading.header:
        start, has_header = next((at for at, row in enumerate(rows) if row.line == reading.header), -1), True
        if start < 0:
            raise InputError(f"{path} has no names in line {reading.header}. Give --header the line that holds them.")
    else:
        start, has_header = _first_wide(rows, width), False
    first = start + has_header
    while has_header and first < min(start + 4, len(rows) - 1) and _are_units(rows[first], rows[first + 1 :], numeric):
        first += 1
    if first == len(rows):
        raise InputError(f"{path} has no rows under its header. Give it a row for each case.")
    return Layout(rows[:start], rows[start] if has_header else None, rows[start + 1 : first], rows[first:], numeric)


def _holds_values(rows: Sequence[Row], place: int) -> bool:
    cells = [row.at(place) for row in rows]
    return sum(map(is_value, cells)) > sum(map(is_words, cells))


def _is_wide(row: Row, width: int) -> bool:
    return row.filled > width / 2 and not row.cells[0].endswith(":")


def _first_wide(rows: Sequence[Row], width: int) -> int:
    """The first row that is no title. One that holds only values is data, however few of them."""
    return next((at for at, row in enumerate(rows) if _is_wide(row, width) or not any(map(is_words, row.cells))), 0)


def _guess_start(rows: list[Row], width: int, numeric: list[int], expected: Sequence[str]) -> tuple[int, bool]:
    """The header is the row that holds the expected names, or else has the most words above columns of values."""
    names, first = {loosely(name) for name in expected if is_words(name)}, _first_wide(rows, width)
    words = [len({row.at(place) for place in numeric if is_words(row.at(place))}) for row in rows]
    is_data = [bool(numeric) and not count and _is_wide(row, width) for row, count in zip(rows, words, strict=True)]
    end = next((at for at in range(len(rows)) if all(is_data[at : at + 3])), len(rows) - 1)
    scores: dict[tuple[str, ...], tuple[int, bool, int, bool, bool, bool, int]] = {}
    for at, row in enumerate(rows[: end + 1]):
        known = len(names.intersection(map(loosely, row.cells))) if names and row.filled >= min(width, 2) else 0
        if at == first or words[at] > len(numeric) / 2 or (known and (at < first or _is_wide(row, width))):
            units = at > first and 2 * sum(map(_is_unit, row.cells)) > row.filled
            touches_data = rows[end].line - row.line == end - at
            score = (
                known,
                words[at] > 0 and not units,
                words[at],
                _is_wide(row, width),
                touches_data,
                row.filled > 1,
                -at,
            )
            scores.setdefault(tuple(row.cells), score)  # a header that comes again counts where it came first
    if scores and max(scores.values())[:2] > (0, False):
        return -max(scores.values())[-1], True
    if numeric:
        return first, _are_labels(rows[first], rows[first + 1 :], numeric)
    repeated = _repeated_words(rows[first], rows[first + 1 :])
    return first, sum(repeated) <= len(repeated) / 2


def _is_unit(cell: str) -> bool:
    return _UNIT.fullmatch(cell) is not None


def _numbers(cells: Iterable[str]) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in cells if re.fullmatch(r"-?\d*[.,]?\d+([eE][-+]?\d+)?", cell)]


def _are_labels(row: Row, below: Sequence[Row], numeric: list[int]) -> bool:
    """Numbers that name their columns: wavelengths, years, or 0, 1, 2. They run one way, unlike the cells below."""
    places = [place for place in numeric if _numbers([row.at(place)])][:50]
    values = _numbers(map(row.at, places))
    steps = np.diff(values)
    if steps.size < 2 or abs(np.sign(steps).sum()) < steps.size or not below:
        return False
    columns = [_numbers(other.at(place) for other in below) or [np.nan] for place in places]
    far = [
        abs(value - np.median(own)) > 3 * np.ptp(own) + abs(own[0]) for value, own in zip(values, columns, strict=True)
    ]
    counting = (steps == 1).all() and (1900 < values[0] < 2100 or (values[0] == 0 and any(np.mod(columns[1], 1))))
    return bool(np.mean(far) > 0.8 or (counting and np.nanmean(np.abs(np.subtract(columns[1], values[1]))) > 0))


def _repeated_words(row: Row, below: Sequence[Row]) -> list[bool]:
    """For each of a row's words, whether it comes again in its column, as a category's do and a name's do not."""
    others = [other for other in below if other.cells != row.cells]
    return [any(other.at(at) == cell for other in others) for at, cell in enumerate(row.cells) if is_words(cell)]


def _are_units(row: Row, below: Sequence[Row], numeric: list[int]) -> bool:
    if all(re.fullmatch(r":?[-=]+:?", cell) for cell in row.cells if cell) and row.filled > 1:  # a rule, or no units
        return True
    if any(is_value(cell) and cell != "1" for cell in row.cells) or any(_repeated_words(row, below)):
        return False
    units = sum(is_words(cell) and not _NO_READING.fullmatch(cell) for cell in map(row.at, numeric))
    others = [cell for place, cell in enumerate(row.cells) if place not in numeric and is_words(cell)]
    return units > max(len(others), len(numeric) / 4) or (units >= 2 and units == len(numeric))

"""Where the table starts in a file's first rows: under any titles, with or without a header and a row of units."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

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
        for rows, reason in ((self.titles, "it stands above the header"), (self.units, "it reads as a row of units")):
            if rows:
                start = listed([next(filter(is_filled, rows[0].cells))])
                lines = f"{word}{'s' * (len(rows) > 1)} {listed(row.line for row in rows)}"
                notes.append(Note(f"Skipped {lines} ({start})", reason if self.header else "it stands above the table"))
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
    later = rows[max(len(rows) // 2, 1) :][:50] or rows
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
    best, best_score, run, seen = first, (0, 0, False, False), 0, set()
    for at, (row, following) in enumerate(zip(rows, [*rows[1:], None], strict=True)):
        words = len({row.at(place) for place in numeric if is_words(row.at(place))})
        run = run + 1 if numeric and not words and _is_wide(row, width) else 0
        if run == 3:
            break
        known = len(names.intersection(map(loosely, row.cells))) if names and row.filled >= min(width, 2) else 0
        telling = at == first or (known and at < first) or words > len(numeric) / 2
        if (telling or (known and _is_wide(row, width))) and tuple(row.cells) not in seen:
            score = known, words, _is_wide(row, width), following is None or following.line == row.line + 1
            best, best_score = (at, score) if score > best_score else (best, best_score)
        seen.add(tuple(row.cells))
    if best_score[:2] > (0, 0):
        return best, True
    if numeric:
        return first, _is_axis(rows[first], numeric) and not all(_is_axis(row, numeric) for row in rows[first:][:4])
    return first, not _repeats_below(rows[first], rows[first + 1 :])


def _is_axis(row: Row, numeric: list[int]) -> bool:
    """Names such as wavelengths or years, in steps that are all but even."""
    try:
        values = [float(row.at(place).replace(",", ".")) for place in numeric if is_value(row.at(place))]
    except ValueError:
        return False
    steps = [after - before for before, after in pairwise(values)]
    if len(steps) < 8:
        return len(steps) >= (2 if values[:2] == [0, 1] else 3) and steps[0] != 0 and len(set(steps)) == 1
    usual = median_high(steps)
    return usual != 0 and sum(abs(step / usual - 1) < 0.2 for step in steps) >= 0.9 * len(steps)


def _repeats_below(row: Row, below: Sequence[Row], places: Sequence[int] | None = None) -> bool:
    """Whether most of a row's words come again in their own columns, as a category's do and a name's do not."""
    others = [other for other in below if other.cells != row.cells]
    words = [place for place in places or range(len(row.cells)) if is_words(row.at(place))]
    return sum(any(other.at(place) == row.at(place) for other in others) for place in words) > len(words) / 2


def _are_units(row: Row, below: Sequence[Row], numeric: list[int]) -> bool:
    if any(is_value(cell) and cell != "1" for cell in row.cells) or _repeats_below(row, below):
        return False
    units = sum(is_words(cell) or set(cell) == {"-"} for cell in map(row.at, numeric) if not cell.startswith("#"))
    others = [cell for place, cell in enumerate(row.cells) if place not in numeric and is_words(cell)]
    return units > max(len(others), len(numeric) / 4) or (units >= 2 and units == len(numeric))

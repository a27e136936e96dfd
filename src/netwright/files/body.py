"""From the cells under a header to a table: what is no row of data goes, with a note, and the columns get names."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

import numpy as np

from netwright.arrays import Flags, Indices
from netwright.errors import InputError, listed
from netwright.files.layout import Layout, Row, is_filled, is_words
from netwright.files.summaries import summary_rows
from netwright.notes import Note
from netwright.tables.categories import read_text
from netwright.tables.cells import with_usual_spelling
from netwright.tables.table import PADDING, Cells, Table

_MOST_FAULTS = 0.1  # of the rows; with more, the header or the separator is likelier to be wrong


@dataclass(frozen=True)
class Body:
    """`counts` has the number of cells in each line whose separators do not fit the header's."""

    columns: list[Cells]
    lines: Indices
    counts: dict[int, int] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)


@dataclass(frozen=True)
class Contents:
    """Every row that holds anything, and what was guessed. `unsound` rows can be neither learned nor predicted."""

    table: Table
    notes: list[Note]
    unsound: Indices = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def sound_rows(self) -> Indices:
        return np.delete(np.arange(len(self.table)), self.unsound)

    @property
    def sound(self) -> Table:
        return self.table.take(self.sound_rows) if self.unsound.size else self.table


def assemble(path: Path, layout: Layout, body: Body, word: str) -> Contents:
    table, notes = _named(layout, body, word)
    notes = [*layout.notes(word), *body.notes, *notes]
    filled = _filled_counts(table)
    repeats = _repeated_headers(body, layout)
    captions = _captions(table, body, layout, filled, repeats)
    for rows, reason in ((repeats, "it repeats the header"), (captions, "it reads as a title or a footnote")):
        if rows.any():
            notes.append(Note(f"Skipped {table.where(np.flatnonzero(rows))}", reason))
    if not (kept := np.flatnonzero((filled > 0) & ~repeats & ~captions)).size:
        raise InputError(f"{path} has no rows under its header. Give it a row for each case.")
    table = with_usual_spelling(table.take(kept) if kept.size < len(table) else table)
    ragged = np.flatnonzero(np.isin(table.row_numbers, list(body.counts)))
    if ragged.size:
        notes.append(_ragged_note(path, table, ragged, body, layout))
    if (totals := summary_rows(table)).size:
        notes.append(Note(f"Left out {table.where(totals)}", "it sums up the rows above", True))
    return Contents(table, notes, np.union1d(ragged, totals))


def _named(layout: Layout, body: Body, word: str) -> tuple[Table, list[Note]]:
    """Without the columns that have neither a name nor a cell. Where no column has a name, only the outer ones go."""
    header = layout.header or Row(0, [])
    places = [at for at, cells in enumerate(body.columns) if is_filled(header.at(at)) or _filled(cells).any()]
    if layout.header is None:
        places = list(range(places[0] if word == "row" else 0, places[-1] + 1))
    given = [normalize("NFC", header.at(place)) if is_filled(header.at(place)) else "" for place in places]
    given[0] = re.sub(r"^# (?!of )", "", given[0])  # as NumPy writes a header
    first = places[0] if layout.header is None else 0
    names, notes = distinct_names([name or f"column {at - first + 1}" for name, at in zip(given, places, strict=True)])
    return Table(names, [body.columns[place] for place in places], body.lines, word, layout.header is not None), notes


def distinct_names(given: list[str]) -> tuple[list[str], list[Note]]:
    names: dict[str, str] = {}
    taken, copies = set(given), dict.fromkeys(given, 1)
    for name in given:
        new = name
        while new in names or (new != name and new in taken):
            copies[name] += 1
            new = f"{name}_{copies[name]}"
        names[new] = name
    renamed = {new: name for new, name in names.items() if new != name}
    reason = f"an earlier column is named {listed(dict.fromkeys(renamed.values()))} too"
    return list(names), [Note(f"Gave the name {listed(renamed)}", reason, True)] if renamed else []


def _filled(cells: Cells) -> Flags:
    if isinstance(cells, np.ndarray):
        return ~np.isnan(cells)
    filled = ((cells >= "-") & (cells < ":")).fill_null(False).to_numpy(writable=True)  # a number, seen at a glance
    others = cells.filter(~filled).str.strip_chars(PADDING + ",;")
    filled[~filled] = (others.str.len_bytes() > 0).fill_null(False).to_numpy()
    return filled


def _filled_counts(table: Table) -> Indices:
    """How many cells of each row are filled: 0, 1, or 2 for more. Two columns settle that for most rows."""
    counts, open_rows = np.zeros(len(table), np.int64), np.arange(len(table))
    for cells in table.columns:
        counts[open_rows] += _filled(cells if open_rows.size == len(table) else cells[open_rows])
        if not (open_rows := open_rows[counts[open_rows] < 2]).size:
            break
    return counts


def _row_at(columns: list[Cells], at: int) -> list[str]:
    return [read_text(cells[at : at + 1])[0] or "" for cells in columns]


def _repeated_headers(body: Body, layout: Layout) -> Flags:
    repeats = np.zeros(body.lines.size, bool)
    for row in [layout.header, *layout.units] if layout.header else []:
        rows = np.arange(repeats.size)
        for place, cells in enumerate(body.columns):
            if isinstance(cells, np.ndarray) and is_words(row.at(place)):
                rows = rows[:0]
            elif is_filled(row.at(place)) and rows.size:
                text = read_text(cells if rows.size == repeats.size else cells[rows])
                rows = rows[(text == row.at(place)).fill_null(False).to_numpy()]
        repeats[rows] = row is layout.header or repeats[np.maximum(rows - 1, 0)]
    return repeats


def _captions(table: Table, body: Body, layout: Layout, filled: Indices, repeats: Flags) -> Flags:
    """Lone words below the last row or above a repeated header, where no cell of data could stand."""
    captions = np.zeros(len(table), bool)
    if len(table.names) < 2:
        return captions
    short = np.isin(body.lines, [line for line, count in body.counts.items() if count < layout.usual_width])
    leftmost = min(next(at for at, cell in enumerate(row.cells) if is_filled(cell)) for row in layout.data)
    for end in (*np.flatnonzero(repeats), len(table)):
        for at in range(end - 1, -1, -1):
            if not filled[at]:
                continue
            cells = _row_at(body.columns, at)
            place = next(place for place, cell in enumerate(cells) if is_filled(cell))
            apart = at > 0 and (not filled[at - 1] or body.lines[at] > body.lines[at - 1] + 1 or end < len(table))
            phrase = not cells[place].replace("-", "").replace("_", "").isalnum()  # not just a sample's name
            only_words = short[at] and phrase and all(map(is_words, filter(is_filled, cells)))
            in_place = place in layout.numeric or (apart and phrase)
            lone = filled[at] == 1 and is_words(cells[place]) and place == leftmost and in_place
            if repeats[at] or not (lone or only_words) or body.lines[at] == layout.data[0].line:
                break
            captions[at] = True
    return captions


def _ragged_note(path: Path, table: Table, rows: Indices, body: Body, layout: Layout) -> Note:
    line = int(table.row_numbers[rows[0]])
    wanted = f"the header has {len(layout.header.cells)}" if layout.header else f"most have {layout.usual_width}"
    fault = f"has {body.counts[line]} cells, but {wanted}"
    remedy = "Look for a separator too many or too few, and put text that holds one in quotation marks"
    if rows.size >= len(table) / 2 or rows.size > max(2, _MOST_FAULTS * len(table)):
        raise InputError(f"Line {line} of {path} {fault}. {remedy}; or say how to read it: --separator, --header.")
    return Note(f"Left out {table.where(rows)}", f"line {line} {fault}. {remedy}", True)

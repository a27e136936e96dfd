"""What stands between the cells of a text file."""

import re
from collections import Counter

from netwright.files.options import SPACES
from netwright.tables.numbers import GRAMMARS

NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", SPACES: "spaces"}  # the first wins a tie
_NONE = "\x1f"  # for a single column

_NUMBER = re.compile("|".join(GRAMMARS.values()))
# Signs that a cell is several. Text may hold any mark, but seldom right against a digit.
_UNSPLIT = re.compile(r"\t|\d[;|,]\S|[;|,][-.]?\d|^[-+.?\d]+( +[-+.?\d]+)+$")
_ANY_MARK = re.compile(r"[\t;|,]|[\d?] +[-+.?\d]+( |$)")
_QUOTED_CELL = re.compile(r'(?<![^,;|\t\n])"(?:[^"]|"")*+"(?![^,;|\t\r\n])')
_SPACED_CELL = re.compile(rb'"(?:[^"]|"")*"|\S+')


def guess_separator(head: str) -> str:
    """The one that gives the most lines the same number of cells, and leaves the fewest cells looking like several."""
    if declared := re.match(r'"?sep=(.)', head):
        return declared[1]
    head = _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", " "), head)
    lines = [line for line in head.split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith(("#", "%"))] or lines
    lines = lines[:10] + lines[10:][-30:]
    return max((*(mark for mark in NAMES if mark in head), _NONE), key=lambda mark: _fitness(lines, mark))


def _fitness(lines: list[str], mark: str) -> float:
    if mark == SPACES:
        lines = with_tabs("\n".join(lines).encode()).decode().split("\n")
    # What stands in quotation marks is one cell, whatever it holds.
    rows = [re.sub(r'"[^"]*"', "q", line).split("\t" if mark == SPACES else mark) for line in lines]
    width, count = Counter(map(len, reversed(rows))).most_common(1)[0] if rows else (0, 0)
    if width < 2 and mark != _NONE:
        return -1
    cells = [cell.strip() for row in rows for cell in row[:200]]
    unsplit = _ANY_MARK if mark in (SPACES, _NONE) else _UNSPLIT
    whole = sum(not unsplit.search(cell) or _NUMBER.match(cell) is not None for cell in cells)
    return count / max(len(rows), 1) * (0.1 + (whole / max(len(cells), 1)) ** 2)


def with_tabs(content: bytes) -> bytes:
    """A tab for each run of spaces, and no comment sign before the names."""
    split = _SPACED_CELL.findall if b'"' in content else bytes.split
    lines = [line.removeprefix(b"# ").removeprefix(b"% ") for line in content.split(b"\n")]
    width = Counter(len(split(line)) for line in lines[:200] if line.strip()).most_common(1)

    def cells(line: bytes) -> list[bytes]:
        found = split(line)
        if width and len(found) > width[0][0] == len(apart := re.split(rb"\s{2,}|\t", line.strip())):
            return apart  # in aligned columns, a single space is part of a cell
        return found

    return b"\n".join(b"\t".join(cells(line)) for line in lines)

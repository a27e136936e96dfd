"""Tables for a terminal."""

import shlex
import subprocess
import sys
from collections.abc import Sequence

from rich.cells import cell_len


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """Lines in columns, each flush left (<) or right (>). A cell cannot break its line or command the terminal."""
    shown = [["".join(letter if letter.isprintable() else " " for letter in cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*shown, strict=True)]

    def padded(cell: str, side: str, width: int) -> str:
        return f"{cell:{side}{width - cell_len(cell) + len(cell)}}"

    return ["  ".join(map(padded, row, sides, widths, strict=True)).rstrip() for row in shown]


def command_line(*arguments: object) -> str:
    """As this system's shell takes it."""
    words = ["netwright", *map(str, arguments)]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)

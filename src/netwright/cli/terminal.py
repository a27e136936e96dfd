"""Standard output carries the result alone. Everything else is said here, on standard error."""

import sys
from collections.abc import Iterable
from typing import Any

from netwright.notes import Note
from netwright.tables.dataset import Target


def say(text: str) -> None:
    print(text, file=sys.stderr)


def say_notes(notes: Iterable[Note]) -> None:
    for note in notes:
        say(f"Warning: {note}" if note.warning else str(note))


def say_leaderboard(entries: list[dict[str, Any]], target: Target) -> None:
    """The trail of the search, in short. The summary has every figure."""
    rows = [
        ["", "Tried", "layers", "weights", "training", "validation", "RMSE" if target.classes is None else "log loss"]
    ]
    for entry in entries:
        errors = (
            "-" if entry[name] is None else f"{entry[name]:.4g}" for name in ("training_error", "validation_error")
        )
        shape = entry["candidate"], entry["architecture"], f"{entry['weights']:,}"
        rows.append(["*" if entry["share"] else "", *shape, *errors, entry["remark"]])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say(
            "  ".join(
                f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<<>>><", widths, strict=True)
            ).rstrip()
        )

"""Standard output carries the result alone. Everything else is said here, on standard error."""

import sys
from collections.abc import Iterable
from typing import Any

from netwright.notes import Note
from netwright.plain_text import aligned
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
    say("\n".join(aligned(rows, "<<<>>><")))


def say_input_tests(tests: list[dict[str, Any]]) -> None:
    rows = [["Input", "error with", "without", "±", ""]]
    for test in tests:
        errors = (f"{test[name]:.4g}" for name in ("error_with", "error_without", "standard_error"))
        rows.append([test["column"], *errors, "kept" if test["kept"] else "left out"])
    if tests:
        say("\n".join(aligned(rows, "<>>><")))

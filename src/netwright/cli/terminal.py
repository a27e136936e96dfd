"""Standard output carries the result alone. Everything else is said here, on standard error."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from netwright.notes import Note
from netwright.plain_text import aligned
from netwright.tables.dataset import Target

_MOST_ALIKE = 3


def say(text: str) -> None:
    print(text, file=sys.stderr)


def say_notes(notes: Iterable[Note]) -> None:
    for note in notes:
        say(f"Warning: {note}" if note.warning else str(note))


def sayer_of_new_notes() -> Callable[[Iterable[Note]], None]:
    """For the parts of a long file, which would say the same again and again. Only the rows named may differ."""
    said: Counter[str] = Counter()

    def tell(notes: Iterable[Note]) -> None:
        for note in notes:
            said.update({text := str(note), kind := re.sub(r"\b(line|row)s? \d[\d, ]*(and [\d,]+ more)?", "", text)})
            if said[text] == 1 and said[kind] <= _MOST_ALIKE:
                say_notes([note])
            elif said[text] == 1 and said[kind] == _MOST_ALIKE + 1:
                say(f"More rows are like that, and are not listed: {note}")

    return tell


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

"""Standard output carries the result alone. Everything else is said here, on standard error."""

import sys
from collections.abc import Iterable

from netwright.notes import Note


def say(text: str) -> None:
    print(text, file=sys.stderr)


def say_notes(notes: Iterable[Note]) -> None:
    for note in notes:
        say(f"Warning: {note}" if note.warning else str(note))

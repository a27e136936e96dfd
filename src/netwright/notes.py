"""Every automatic decision is kept as a note with its reason. The terminal and the summary only render them."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

from netwright.errors import NetwrightWarning

DO_NOT_RELY = "Do not rely on this model"


@dataclass(frozen=True)
class Note:
    decision: str
    reason: str
    warning: bool = False

    def __str__(self) -> str:
        return f"{self.decision}: {self.reason}."


def warn_of(notes: Iterable[Note], stacklevel: int = 4) -> None:
    """Raise the worrying notes as Python warnings, at the caller of a public method."""
    for note in notes:
        if note.warning:
            warnings.warn(str(note), NetwrightWarning, stacklevel=stacklevel)

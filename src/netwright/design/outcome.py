"""What a search is asked for, and what it hands back."""

from dataclasses import dataclass, field

from netwright.arrays import Doubles
from netwright.design.leaderboard import Entry
from netwright.design.trial import Trial
from netwright.design.workbench import Workbench
from netwright.model.program import Node
from netwright.notes import Note


@dataclass(frozen=True)
class Outcome:
    """`held_predictions` are for the bench's held-out rows in turn, each from networks that did not train on it."""

    bench: Workbench
    prediction: Node
    held_predictions: Doubles
    leaderboard: list[Entry]
    notes: list[Note] = field(default_factory=list)
    exact: bool = False
    leader: Trial | None = None  # the candidate with most say

"""A fitted model: how to read a table, the steps to run, and the record of how it was made."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from netwright.arrays import Doubles, Flags, Indices
from netwright.model.intervals import Intervals
from netwright.model.program import Program
from netwright.notes import Note
from netwright.tables.dataset import Target
from netwright.tables.schema import Schema
from netwright.tables.table import Table

UNDECIDED = "undecided"
ANSWER = "answer"  # the chosen class, which follows from the outputs


@dataclass(frozen=True)
class Prediction:
    """A program's outputs for some rows, by name.

    `prediction` has a column for each numeric target, or each class's probability. There may also be `lower`, `upper`
    and `spread` for numbers, the expected `cost` of answering each class, and the flags `outside` and `undecided`.
    """

    target: Target
    outputs: dict[str, Doubles]
    notes: tuple[Note, ...] = ()

    @classmethod
    def stacked(cls, parts: Sequence[Prediction], order: Indices) -> Prediction:
        outputs = {name: np.vstack([part.outputs[name] for part in parts])[order] for name in parts[0].outputs}
        return cls(parts[0].target, outputs)

    @property
    def values(self) -> Doubles:
        return self.outputs["prediction"]

    @property
    def choices(self) -> Indices:
        """Each row's class, as its place among the classes."""
        return self.outputs["cost"].argmin(axis=1) if "cost" in self.outputs else self.values.argmax(axis=1)

    @property
    def undecided(self) -> Flags:
        return self.outputs["undecided"][:, 0] > 0 if "undecided" in self.outputs else np.zeros(len(self.values), bool)

    def is_right(self, truth: np.ndarray) -> Flags:
        return (self.choices == truth) & ~self.undecided

    def labels(self, classes: np.ndarray) -> np.ndarray:
        if "undecided" not in self.outputs:
            return classes[self.choices]
        return np.where(self.undecided, np.array(UNDECIDED, object), classes.astype(object)[self.choices])

    def columns(self) -> dict[str, np.ndarray]:
        """The results under the names that files give them."""
        columns = {}
        for name, (output, place) in result_columns(self.target, self.outputs).items():
            if output == ANSWER:
                labels = self.labels(np.array(self.target.classes))
                columns[name] = labels.astype(str) if labels.dtype == object else labels
            else:
                values = self.outputs[output][:, place]
                columns[name] = values > 0 if output == "outside" else values
        return columns


def result_columns(target: Target, outputs: Container[str]) -> dict[str, tuple[str, int]]:
    """By its name in files and exports: the output that each result comes from, and its column there."""
    if target.classes is None:
        words = {"prediction": "predicted", "lower": "lower", "upper": "upper"}
        columns = {
            f"{word}_{name}": (output, place)
            for place, name in enumerate(target.names)
            for output, word in words.items()
            if output in outputs
        }
    else:
        columns = {f"predicted_{target.names[0]}": (ANSWER, 0)}
        columns |= {f"probability_{label}": ("prediction", place) for place, label in enumerate(target.classes)}
    return columns | ({"outside_training_range": ("outside", 0)} if "outside" in outputs else {})


@dataclass(frozen=True, eq=False)
class Model:
    """`record` and `estimator` hold plain JSON values: the training history, and the options that led to it."""

    schema: Schema
    target: Target
    program: Program
    intervals: Intervals | None = None
    notes: tuple[Note, ...] = ()
    record: dict[str, Any] = field(default_factory=dict)
    estimator: dict[str, Any] = field(default_factory=dict)
    encoding: Program | None = None  # for one network: from targets to what its outputs learn, to train it further
    state: int = 0  # for a series: how many values the program carries from one step to the next

    @property
    def n_weights(self) -> int:
        """Of every network: those that predict, and the one that sizes the intervals."""
        return self.program.only("prediction", "spread").n_weights

    @property
    def units(self) -> dict[str, str]:
        """What the user has said that columns are measured in."""
        return dict(self.record.get("units", {}))

    @cached_property
    def answers(self) -> Program:
        """The program without its intervals and its flag."""
        return self.program.only("prediction", "cost", "undecided")

    def predict(self, table: Table, program: Program | None = None) -> Prediction:
        """Every output, or those of a part of the program."""
        raw, notes = self.schema.read(table)
        return Prediction(self.target, (program or self.program).run(raw), tuple(notes))

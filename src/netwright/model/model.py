"""A fitted model: how to read a table, the steps to run, and the record of how it was made."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.model.program import Program
from netwright.notes import Note
from netwright.tables.dataset import Target
from netwright.tables.schema import Schema
from netwright.tables.table import Table


@dataclass(frozen=True)
class Prediction:
    """`values` has a column for each numeric target, or each class's probability."""

    target: Target
    values: Doubles
    notes: tuple[Note, ...] = ()

    @property
    def choices(self) -> Indices:
        """Each row's class, as its place among the classes."""
        return self.values.argmax(axis=1)

    def columns(self) -> dict[str, np.ndarray]:
        """The results under the names that files give them."""
        names, classes = self.target.names, self.target.classes
        if classes is None:
            return {f"predicted_{name}": values for name, values in zip(names, self.values.T, strict=True)}
        chances = {f"probability_{label}": values for label, values in zip(classes, self.values.T, strict=True)}
        return {f"predicted_{names[0]}": np.array(classes)[self.choices], **chances}


@dataclass(frozen=True, eq=False)
class Model:
    """`record` and `estimator` hold plain JSON values: the training history, and the options that led to it."""

    schema: Schema
    target: Target
    program: Program
    notes: tuple[Note, ...] = ()
    record: dict[str, Any] = field(default_factory=dict)
    estimator: dict[str, Any] = field(default_factory=dict)

    def predict(self, table: Table) -> Prediction:
        raw = self.schema.encode(table)
        outputs = self.program.run(raw)
        return Prediction(self.target, outputs["prediction"], tuple(self.schema.surprises(table, raw)))

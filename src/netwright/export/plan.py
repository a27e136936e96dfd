"""All that an exporter is given: the inputs, the operations in order, and the results with their names."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netwright.arrays import Doubles
from netwright.errors import InputError
from netwright.export.inputs import inputs_and_ground
from netwright.export.operations import Choose, Operation, Simplifier, in_order
from netwright.model.model import ANSWER, UNDECIDED, Model, result_columns
from netwright.model.steps import Affine, Outside, scale
from netwright.tables.dataset import Label

TOLERANCE = 1e-5  # of the target's spread: what every export but the fixed-point one keeps to

_MOST_PROBES, _FEWEST_PROBES, _PROBE_CELLS = 2_000, 100, 2_000_000

Values = dict[Operation, Doubles]


@dataclass(frozen=True)
class Result:
    """One column of an operation. Its `kind` is number, flag, state, or label: a place among the plan's labels."""

    name: str
    kind: str
    operation: Operation
    column: int
    output: str


class Plan:
    def __init__(self, model: Model) -> None:
        if not model.schema.columns and not model.state:
            raise InputError("The model reads no input, so there is nothing to export. Fit one with more weights.")
        self.model = model
        self.inputs, self.ground = inputs_and_ground(model)
        simplifier = Simplifier(len(self.inputs))
        self.raw, self.outputs = simplifier.raw, simplifier.outputs(model.program)
        self.labels: list[Label] = np.array(model.target.classes or ()).tolist()
        if self.labels:
            scores, undecided = self.outputs["prediction"], self.outputs.get("undecided")
            if "cost" in self.outputs:
                scores = simplifier.apply(scale(scores.width, gain=-1), self.outputs["cost"])
            if undecided:
                self.labels = [*map(str, self.labels), UNDECIDED]
            self.outputs[ANSWER] = simplifier.apply(Choose(), scores, *filter(None, [undecided]))
        self.results = [
            Result(name, {ANSWER: "label", "outside": "flag"}.get(output, "number"), self.outputs[output], at, output)
            for name, (output, at) in result_columns(model.target, self.outputs).items()
        ]
        self.results += [Result("", "state", self.outputs["state"], at, "state") for at in range(model.state)]
        self.operations = in_order([result.operation for result in self.results])[1:]

    @property
    def kinds(self) -> set[str]:
        """Of the operations and of the inputs: what an export needs code for."""
        return {operation.kind for operation in self.operations} | {column.kind for column in self.inputs}

    @property
    def multiply_adds(self) -> int:
        return sum(each.step.weights.size for each in self.operations if isinstance(each.step, Affine))

    def values(self, raw: Doubles, instead: Mapping[Operation, Callable[..., Doubles]] | None = None) -> Values:
        """What each operation gives for some rows, with the steps of some of them replaced."""
        values, instead = {self.raw: raw}, instead or {}
        with np.errstate(all="ignore"):
            for operation in self.operations:
                step = instead.get(operation, operation.step)
                assert step
                values[operation] = step(*(values[source] for source in operation.sources))
        return values

    def results_in(self, values: Values) -> Doubles:
        return np.column_stack([values[result.operation][:, result.column] for result in self.results])

    def invented_rows(self, seed: int, beyond: float = 0.0) -> Doubles:
        """As many as are quick to run. The later third of them have gaps and unknown categories."""
        rng, cells = np.random.default_rng(seed), sum(operation.width for operation in self.operations)
        rows = self.ground.rows(int(np.clip(_PROBE_CELLS // cells, _FEWEST_PROBES, _MOST_PROBES)), rng, beyond)
        odd = slice(2 * len(rows) // 3, None)
        given = rows.shape[1] - self.model.state
        rows[odd, :given] = self.ground.with_odd_cells(rows[odd], rng)[:, :given]
        rows[:, given : given + 1] = 1  # a series has started
        return rows

    @cached_property
    def probes(self) -> Values:
        """For invented rows within the training ranges. Precision is judged on them, since a model holds no rows."""
        return self.values(self.invented_rows(0))

    @cached_property
    def familiar(self) -> np.ndarray:
        """The probes that the model does not flag, if there are enough of those."""
        inside = self.probes[self.outputs["outside"]][:, 0] == 0
        return inside if inside.sum() >= 20 else np.ones_like(inside)

    @cached_property
    def spreads(self) -> Doubles:
        """For each column of the prediction: the unit of a mismatch."""
        predictions = self.probes[self.outputs["prediction"]][self.familiar]
        if self.labels:
            return np.full(predictions.shape[1], 0.5)
        size = np.abs(predictions).max(axis=0) + 1e-300
        return size * np.maximum((predictions / size).std(axis=0), 1e-10)

    def mismatch(self, instead: Mapping[Operation, Callable[..., Doubles]]) -> float:
        """The most that a result moves on the probes, over its spread; or a value that is tested, over its range."""
        values, worst = self.values(self.probes[self.raw], instead), [0.0]
        units = {result.operation: self.spreads for result in self.results if result.kind == "number"}
        if isinstance(flag := self.outputs["outside"].step, Outside):
            units[self.outputs["outside"].sources[0]] = np.where(flag.high > flag.low, flag.high - flag.low, 1)
        for operation, unit in units.items():
            moves = np.abs(values[operation] - self.probes[operation]) / unit
            worst.append(np.where(np.isnan(self.probes[operation]), 0, moves).max())
        return float(np.max(worst))

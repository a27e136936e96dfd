"""Training a network with feedback on windows of a series."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from netwright.arrays import Doubles, Indices, Singles, aligned_zeros
from netwright.control import Control
from netwright.engine.descent import LINEAR_DECAY, StepPlan
from netwright.engine.recurrence import Series, Shape, Tape, window_loss, window_steps
from netwright.train.loop import Epoch, Limits, Run, drive
from netwright.train.soap import first_state

EPOCHS = 10  # equal parts of the steps

_BATCH = 256
_BETWEEN_PAUSES = 2e8  # multiply-adds


@dataclass(frozen=True, eq=False)
class Windows:
    """Each begins at one of `starts`, and has `history` steps before the `length` that count."""

    series: Series
    starts: Indices
    history: int
    length: int

    def tape(self, shape: Shape, batch: int) -> Tape:
        steps, rows = self.history + self.length, heights(shape)[0] + shape.units
        sizes = (
            (steps + 1) * rows,
            steps * shape.units,
            steps * shape.targets,
            steps * shape.targets,
            2 * rows,
            rows + shape.targets,
        )
        kept = np.repeat(kept_shares(shape), batch).astype(np.float32)
        return Tape(steps, self.history, kept, *(aligned_zeros(size * batch) for size in sizes))

    def errors(self, shape: Shape, weights: Singles) -> Doubles:
        """By window, step and target; 0 where nothing was measured."""
        found: list[np.ndarray] = [np.empty((0, self.length, shape.targets))]
        for first in range(0, self.starts.size, _BATCH):
            starts = self.starts[first : first + _BATCH]
            tape = self.tape(shape, starts.size)
            window_loss(shape, weights, self.series, starts, tape, weights[:0])
            found.append(np.moveaxis(tape.errors.reshape(tape.steps, shape.targets, -1)[self.history :], 2, 0))
        return np.concatenate(found)


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    direct_decay: float = 0.0


def heights(shape: Shape) -> tuple[int, int]:
    """How many values the units read, and how many the outputs do."""
    reads = shape.context + shape.inputs + shape.lags * shape.targets + 1
    return reads, reads + shape.units - shape.context


def kept_shares(shape: Shape) -> Doubles:
    return 1 - np.geomspace(1, 1 / shape.memory, shape.context)


def matrices(shape: Shape, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Views of the weights into the units, and into the outputs."""
    first, second = heights(shape)
    return weights[: first * shape.units].reshape(first, shape.units), weights[first * shape.units :].reshape(
        second, shape.targets
    )


def first_weights(shape: Shape, rng: np.random.Generator) -> Singles:
    """Outputs that begin as a stable filter of nothing; a context whose units fade at different rates."""
    first, second = heights(shape)
    weights = aligned_zeros(first * shape.units + second * shape.targets)
    hidden, last = matrices(shape, weights)
    hidden[:] = rng.normal(0, 0.5 / np.sqrt(first - shape.context), hidden.shape)
    hidden[: shape.context] = 0.2 * hidden[: shape.context] + np.eye(shape.context, shape.units) * rng.uniform(
        0.3, 0.95, shape.units
    )
    last[second - shape.units :] = rng.normal(0, 0.01, (shape.units, shape.targets))
    if shape.lags:
        last[shape.inputs : shape.inputs + shape.targets] = 0.5 * np.eye(shape.targets)
    return weights


def train_through_time(
    shape: Shape, schedule: Schedule, training: Windows, rng: np.random.Generator, control: Control
) -> Run:
    """Until the last epoch, the loop sees a moving average of the weights."""
    weights, batch = first_weights(shape, rng), schedule.batch_size
    state, usual, tape = (
        first_state(weights.size, 0, list(heights(shape))),
        np.zeros(1, np.float32),
        training.tape(shape, batch),
    )
    state.free[:] = state.average[:] = weights
    each = max(schedule.steps // EPOCHS, 1)
    plan = StepPlan(
        batch, each * EPOCHS, LINEAR_DECAY, float(schedule.learning_rate), 0.9, 0.98, float(schedule.weight_decay), 0.0
    )
    stretch = max(int(_BETWEEN_PAUSES / (weights.size * batch * tape.steps)), 1)

    def run(goes_on: Callable[[Epoch | None], bool]) -> None:
        for epoch in range(EPOCHS):
            loss = 0.0
            for done in range(0, each, stretch):
                if done and not goes_on(None):
                    return
                count = min(stretch, each - done)
                starts = training.starts[rng.integers(training.starts.size, size=count * batch)]
                first, decay = epoch * each + done, float(schedule.direct_decay)
                mean = window_steps(shape, training.series, starts, tape, plan, state, usual, first, decay)
                loss += count / each * mean
                weights[:] = state.average if epoch < EPOCHS - 1 else state.free
            if not goes_on(Epoch(loss)):
                return

    return drive(run, weights, None, Limits(EPOCHS, EPOCHS, training.series.reach**2), control)


@cache
def load_kernels() -> None:
    """Apart from the others, so that those who fit tables never wait for these."""
    cells = np.zeros(2, np.float32)
    windows = Windows(Series(cells, cells, np.full(2, 2), 1.0, cells), np.zeros(1, np.int64), 0, 1)
    train_through_time(Shape(1, 1, 1, 1, 1), Schedule(1, 1, 0.0, 0.0), windows, np.random.default_rng(0), Control())

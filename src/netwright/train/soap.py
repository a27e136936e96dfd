"""The trainer of the large networks in automatic design."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from netwright.arrays import aligned_zeros
from netwright.engine.curves import Ramps
from netwright.engine.descent import LINEAR_DECAY, Moments, StepPlan
from netwright.engine.network import CURVES_PER_INPUT, Rows
from netwright.engine.passes import NO_STATE
from netwright.engine.random import new_state
from netwright.engine.soap import SoapPlan, SoapState, set_weights, soap_steps
from netwright.train.descent import steps_between_pauses
from netwright.train.loop import Epoch, Epochs, EpochTrainer, Problem

NO_RAMPS = Ramps(np.zeros(1, np.int64), *np.zeros((3, 0), np.float32))

_PASSES = 2  # over each page; more would fit it too closely, and fewer spend the time on preparing rows
_LARGEST_BASIS = 131  # rotating a taller layer costs more than it gains


@dataclass(frozen=True)
class Soap(EpochTrainer):
    """An epoch is an equal part of the steps. Until the last, the loop sees a moving average of the weights.

    The average settles the noise of a high learning rate, so each epoch stands in for a shorter run. With `pages`,
    the rows come from there, a page at a time.
    """

    steps: int
    batch_size: int
    learning_rate: float = 0.02
    weight_decay: float = 0.02
    first_decay: float = 0.02
    gate_decay: float = 0.0
    ramps: Ramps = NO_RAMPS
    pages: Callable[[int, np.random.Generator], Iterator[Rows]] | None = None

    def epochs(self, problem: Problem) -> Epochs:
        rows, work = problem.rows, problem.work
        batch_size, steps = min(self.batch_size, rows.chosen.size), max(self.steps, problem.max_epochs)
        rates = (self.learning_rate, 0.9, 0.98, self.weight_decay, 0)
        numbers: Any = map(float, rates)
        adam = StepPlan(batch_size, steps, LINEAR_DECAY, *numbers)
        plan = SoapPlan(adam, float(self.gate_decay), float(self.first_decay))
        state, weights = self._first_state(problem), aligned_zeros(problem.weights.size)
        set_weights(work, weights, state.free, self.ramps)
        stretch, done = steps_between_pauses(batch_size, weights.size), 0
        pages, turn_at, batch_weight = self._pages(problem, batch_size, steps), 0, 0.0
        for epoch in range(1, problem.max_epochs + 1):
            start, end, loss = done, steps * epoch // problem.max_epochs, 0.0
            while done < end:
                if done > start:
                    yield None
                if done == turn_at:
                    rows, turn_at = next(pages)
                    batch_weight = rows.total_weight * batch_size / rows.chosen.size
                first, done = done, min(done + stretch, end, turn_at)
                loss += soap_steps(work, weights, rows, self.ramps, plan, state, first, done)
                problem.weights[:] = state.average if done < steps else weights
            yield Epoch(loss / (batch_weight * (end - start)))

    def _pages(self, problem: Problem, batch_size: int, steps: int) -> Iterator[tuple[Rows, int]]:
        """Rows to train on, each up to a step."""
        if not self.pages:
            yield problem.rows, steps
            return
        until = 0
        for rows in self.pages(batch_size, problem.rng):
            until += _PASSES * (rows.chosen.size // batch_size)
            yield rows, until

    def _first_state(self, problem: Problem) -> SoapState:
        architecture, size = problem.architecture, problem.weights.size
        state = first_state(size, architecture.sizes[0], [inputs + 1 for inputs in architecture.sizes[:-1]])
        free = state.free
        free[:size], free[size:] = problem.weights, 1
        heights = architecture.table(free[:size])
        heights[:] = 0  # each curve starts as a straight line
        heights[self.ramps.starts[:-1]] = problem.rng.standard_normal((len(architecture.knots), CURVES_PER_INPUT))
        state.adam.random[:] = new_state(problem.rng)
        return state


def first_state(size: int, gates: int, heights: list[int]) -> SoapState:
    """For so many weights, in layers with so many rows."""
    free, gradient, mean, mean_square = (aligned_zeros(size + gates) for _ in range(4))
    sides = [rows if rows <= _LARGEST_BASIS else 0 for rows in heights]
    ends = np.cumsum(np.square(sides))
    bases_at = np.where(sides, ends - np.square(sides), -1).astype(np.int64)
    bases = np.concatenate([np.eye(side, dtype=np.float32).ravel() for side in sides])
    spares = (aligned_zeros(max(size, max(sides) ** 2)) for _ in range(2))
    adam = Moments(gradient, mean, mean_square, NO_STATE.copy())
    return SoapState(adam, free, aligned_zeros(size), bases_at, bases, np.zeros_like(bases), *spares)

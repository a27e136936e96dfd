"""The `rprop`, `scg` and `lbfgs` trainers, which step by the gradient of all the rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from netwright.arrays import Doubles, aligned_zeros
from netwright.engine.passes import summed_loss
from netwright.train.loop import Epoch, Epochs, EpochTrainer, Problem, Trainer

_GROW, _SHRINK, _SMALLEST_STEP, _LARGEST_STEP = 1.2, 0.5, 1e-6, 50.0
_PROBE, _LEAST_DAMPING, _MOST_DAMPING = 1e-4, 1e-15, 1e20


class Objective:
    """The mean loss + ½·decay·Σw², and its gradient. `loss` is the first term, as of the last call."""

    def __init__(self, problem: Problem, weight_decay: float) -> None:
        self._problem, self._share = problem, 1 / problem.rows.total_weight
        self._decays = problem.architecture.decays(weight_decay)
        self._weights, self._gradient = (aligned_zeros(problem.weights.size) for _ in range(2))
        self.loss = np.inf

    def __call__(self, weights: Doubles) -> tuple[float, Doubles]:
        self._weights[:] = weights
        self.loss = self._share * summed_loss(self._problem.work, self._weights, self._problem.rows, self._gradient)
        pull = self._decays * weights
        return self.loss + 0.5 * float(pull @ weights), pull + self._share * self._gradient


@dataclass(frozen=True)
class Rprop(EpochTrainer):
    """iRPROP− (Igel and Hüsken, 2003). Each weight's step starts at `learning_rate`."""

    learning_rate: float = 0.01
    weight_decay: float = 0.0

    def epochs(self, problem: Problem) -> Epochs:
        objective, weights = Objective(problem, self.weight_decay), problem.weights.astype(np.float64)
        steps, last = np.full(weights.size, self.learning_rate), np.zeros(weights.size)
        _, gradient = objective(weights)
        while gradient.any():
            signs = np.sign(gradient)
            agreement = signs * last
            steps *= np.where(agreement > 0, _GROW, np.where(agreement < 0, _SHRINK, 1))
            np.minimum(np.maximum(steps, _SMALLEST_STEP), _LARGEST_STEP, out=steps)
            last = signs * (agreement >= 0)  # after an overshoot, a weight sits out one step
            weights -= last * steps
            problem.weights[:] = weights
            _, gradient = objective(weights)
            yield Epoch(objective.loss)


@dataclass(frozen=True)
class ScaledConjugateGradient(EpochTrainer):
    """Møller's method (1993), which needs no line search. An epoch is one accepted step."""

    weight_decay: float = 0.0

    def epochs(self, problem: Problem) -> Epochs:
        objective, weights = Objective(problem, self.weight_decay), problem.weights.astype(np.float64)
        value, gradient = objective(weights)
        direction, damping, successes = -gradient, 1.0, 0
        while gradient.any():
            if direction @ gradient >= 0:
                direction = -gradient
            slope, length = float(direction @ gradient), float(direction @ direction)
            probe = _PROBE / np.sqrt(length)
            bend = float(direction @ (objective(weights + probe * direction)[1] - gradient) / probe)
            while True:
                if (curvature := bend + damping * length) <= 0:
                    curvature, damping = damping * length, damping - bend / length
                step = -slope / curvature
                new_value, new_gradient = objective(weights + step * direction)
                gain = 2 * (new_value - value) / (step * slope)
                damping *= 0.5 if gain > 0.75 else 1 if gain >= 0.25 else 4
                damping = max(damping, _LEAST_DAMPING)
                if damping > _MOST_DAMPING:
                    return
                if gain >= 0:
                    break
                yield None
            weights, successes = weights + step * direction, successes + 1
            carried = 0 if successes % weights.size == 0 else (gradient - new_gradient) @ new_gradient / slope
            value, gradient, direction = new_value, new_gradient, carried * direction - new_gradient
            problem.weights[:] = weights
            yield Epoch(objective.loss)


@dataclass(frozen=True)
class LimitedMemoryBfgs(Trainer):
    """SciPy's L-BFGS-B, with no bounds and no stopping rules of its own."""

    weight_decay: float = 0.0

    def run(self, problem: Problem, goes_on: Callable[[Epoch | None], bool]) -> None:
        objective = Objective(problem, self.weight_decay)

        def after_step(weights: Doubles) -> None:
            problem.weights[:] = weights
            if not goes_on(Epoch(objective.loss)):
                raise StopIteration

        endless = {"maxiter": 2**31 - 1, "maxfun": 2**31 - 1, "ftol": 0, "gtol": 0}
        start = problem.weights.astype(np.float64)
        minimize(objective, start, method="L-BFGS-B", jac=True, callback=after_step, options=endless)

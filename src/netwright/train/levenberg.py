"""The `lm` and `bayes` trainers: damped Gauss-Newton steps, without and with weight decay set by the evidence."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from netwright.arrays import Doubles, Indices, aligned_zeros
from netwright.engine import curvature
from netwright.engine.network import Architecture
from netwright.engine.passes import NO_STATE, summed_loss
from netwright.errors import InputError
from netwright.train.evidence import Evidence
from netwright.train.loop import Epoch, Epochs, EpochTrainer, Problem

MAX_WEIGHTS = 10_000
_LARGEST_DAMPING = 1e10
_SETTLED = 1e-6  # the relative fall of the objective below which steps are not worth taking


def refuse_if_too_large(architecture: Architecture) -> None:
    if architecture.n_weights > MAX_WEIGHTS:
        gigabytes = 2 * 8 * architecture.n_weights**2 / 1e9
        raise InputError(
            f"A {architecture} network has {architecture.n_weights:,} weights, so Levenberg-Marquardt would need "
            f"{gigabytes:,.1f} GB of memory for its matrices; its limit is {MAX_WEIGHTS:,} weights. "
            "Use trainer='adam', fewer hidden units or fewer inputs."
        )


class NormalEquations:
    """JᵀJ at the current weights, and solutions with it.

    It works in float32, at twice the speed, until a nearly exact fit needs more digits than that holds.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        size = problem.weights.size
        self.jacobian = aligned_zeros(size * curvature.JACOBIAN_COLUMNS).reshape(size, -1)
        self.matrix: curvature.Matrix = aligned_zeros(size * size).reshape(size, size)
        self.factor: curvature.Matrix = np.zeros_like(self.matrix)

    def sum_blocks(self) -> Generator[None]:
        work, weights, rows = self.problem.work, self.problem.weights, self.problem.rows
        piece, kept = 0, 0.0
        while True:
            piece, columns = curvature.fill_jacobian(work, weights, rows, self.jacobian, piece, 0.0, NO_STATE)
            if not columns:
                return
            curvature.add_gram(self.matrix, self.jacobian.astype(self.matrix.dtype, copy=False), columns, kept)
            kept = 1.0
            yield None

    def widen(self) -> None:
        """Use float64 from the next sum on."""
        self.matrix, self.factor = (m.astype(np.float64, copy=False) for m in (self.matrix, self.factor))

    def solve(self, diagonal: Doubles, vector: Doubles) -> Doubles | None:
        """x in (JᵀJ + diag) x = vector, or None if rounding has left the matrix indefinite."""
        if not curvature.factorise(self.factor, self.matrix, diagonal):
            return None
        solution = vector.astype(self.factor.dtype)
        curvature.solve(self.factor, solution)
        return solution.astype(np.float64, copy=False)

    def inverse_diagonal(self, diagonal: Doubles) -> Doubles | None:
        if not curvature.factorise(self.factor, self.matrix, diagonal):
            return None
        out = np.empty(diagonal.size)
        curvature.inverse_diagonal(self.factor, out)
        return out


@dataclass(frozen=True)
class LevenbergMarquardt(EpochTrainer):
    """Minimises loss + ½Σ decay·w² by solving (JᵀJ + decay + μI)Δ = −gradient; an epoch is one accepted step.

    With `bayesian`, the evidence sets the decays. `input_groups` then numbers the inputs that share one.
    """

    bayesian: bool = False
    input_groups: Indices | None = None
    weight_decay: float = 0.0  # for each row, if not `bayesian`

    def epochs(self, problem: Problem) -> Epochs:
        refuse_if_too_large(problem.architecture)
        work, weights, rows = problem.work, problem.weights, problem.rows
        equations = NormalEquations(problem)
        evidence = Evidence(problem.architecture, rows, self.input_groups) if self.bayesian else None
        trial, gradient, trial_gradient = (aligned_zeros(weights.size) for _ in range(3))
        total_weight = rows.total_weight
        decay = problem.architecture.decays(self.weight_decay * total_weight)
        loss = summed_loss(work, weights, rows, gradient)
        damping, slow_steps = 0.01 * total_weight, 0
        while slow_steps < 5 or (evidence and evidence.is_loosening):
            yield from equations.sum_blocks()
            current = weights.astype(np.float64)
            if evidence:
                decay = evidence.update(current, loss, equations.inverse_diagonal)
            downhill = -(gradient + decay * current)
            objective, growth, first_damping = loss + 0.5 * decay @ current**2, 2.0, damping
            while damping <= _LARGEST_DAMPING:
                step = equations.solve(decay + damping, downhill)
                if step is None:
                    equations.widen()
                else:
                    np.add(current, step, out=trial, casting="same_kind")
                    trial_loss = summed_loss(work, trial, rows, trial_gradient)
                    fall = objective - trial_loss - 0.5 * decay @ (current + step) ** 2
                    if fall > 0:
                        break
                damping, growth = damping * growth, growth * 2
                yield None
            else:
                if not (evidence and evidence.is_loosening):
                    return
                damping = first_damping
                yield Epoch(loss / total_weight, evidence.effective_parameters)
                continue
            # Nielsen's rule: the closer the fall came to the quadratic model's, the less damping is needed.
            gain = fall / max(0.5 * step @ (downhill + damping * step), fall)
            damping = max(damping * max(1 / 3, 1 - (2 * gain - 1) ** 3), 1e-14)
            slow_steps = slow_steps + 1 if fall < _SETTLED * objective else 0
            weights[:], loss = trial, trial_loss
            gradient, trial_gradient = trial_gradient, gradient
            yield Epoch(loss / total_weight, evidence.effective_parameters if evidence else None)

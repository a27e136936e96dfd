"""Loads every kernel in one go, so that the first run does all the compiling and no later one is held up."""

from functools import cache

import numpy as np
from numba.core import event

from netwright.engine import curvature
from netwright.engine.boltzmann import Machine, contrast_steps
from netwright.engine.curves import Ramps
from netwright.engine.descent import Moments, StepPlan, descent_steps
from netwright.engine.network import Architecture, Rows
from netwright.engine.passes import NO_STATE, summed_loss
from netwright.engine.samples import sample_steps
from netwright.engine.soap import SoapPlan, SoapState, set_weights, soap_steps


def compiling_seconds() -> float:
    """Load the kernels, and return the time that this call spent compiling."""
    spent = [0.0]
    with event.install_timer("numba:compile", spent.append):
        load_kernels()
    return sum(spent)


@cache
def load_kernels() -> None:
    architecture = Architecture((1, 1), ("linear",))
    work, weights = architecture.workspace(), np.zeros(2, np.float32)
    cell = np.ones((1, 1), np.float32)
    rows = Rows(cell, cell, cell[0], np.arange(1))
    summed_loss(work, weights, rows)
    state = Moments(weights.copy(), weights.copy(), weights.copy(), NO_STATE.copy())
    plan, free, none = StepPlan(1, 1, 0, 0.1, 0.9, 0.9, 0.0, 0.0), np.zeros(3, np.float32), np.zeros(1, np.int64)
    descent_steps(work, weights, rows, plan, state, 0, 1)
    sample_steps(work, weights, rows, plan, state, 0, 1)
    contrast_steps(Machine(free, free, free, free, free, state.random, 1, 1, False, 0.1), weights, rows, 0, 0)
    ramps, unused = Ramps(none, free, free, free), SoapState(state, free, free, none, free, free, free, free)
    set_weights(work, weights, free, ramps)
    soap_steps(work, weights, rows, ramps, SoapPlan(plan, 0.0, 0.0), unused, 0, 0)
    curvature.fill_jacobian(work, weights, rows, np.zeros((2, 2), np.float32), 0, 0.0, NO_STATE)
    for dtype in (np.float32, np.float64):
        matrix, factor = np.ones((2, 1, 1), dtype)
        curvature.add_gram(matrix, factor, 1, 0.0)
        curvature.factorise(factor, matrix, np.ones(1))
        curvature.solve(factor, matrix[0])
        curvature.inverse_diagonal(factor, np.ones(1))

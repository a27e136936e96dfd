"""Adam in the eigenbasis of each layer's gradients, on the input side only: a one-sided SOAP (Vyas et al., 2024).

The optimiser moves `free` numbers, from which the weights follow. They are the weights themselves, except that each
row of the first layer has a gate that multiplies it, and that curves are held as the heights of ramps.
"""

from typing import NamedTuple

import numpy as np

from netwright.arrays import Indices, Singles
from netwright.engine.activations import ONE, ZERO
from netwright.engine.curves import Ramps, gradient_of_ramps, table_of_ramps
from netwright.engine.descent import Moments, StepPlan, adam_update, step_sizes
from netwright.engine.jit import helper, kernel, pasted
from netwright.engine.network import FAN_IN, FAN_OUT, WEIGHTS_AT, Rows, Workspace
from netwright.engine.passes import sweep
from netwright.engine.products import NOTHING, OUT, copy, multiply, transpose
from netwright.engine.random import shuffle
from netwright.engine.vectors import dot

_MEASURE_EVERY, _TURN_EVERY = 4, 48  # steps
_MEMORY = np.float32(0.9)
_FLOOR = np.float32(1e-4)  # of the mean eigenvalue; it keeps directions that have no gradient independent
_GATE_RATE = 3.0  # times the learning rate
_AVERAGED_SHARE = 0.15  # of the steps so far


class SoapPlan(NamedTuple):
    adam: StepPlan
    gate_decay: float
    first_decay: float  # of the curves if there are any, otherwise of the first layer


class SoapState(NamedTuple):
    """`adam` and `free` have the gates after the weights. A layer's matrices start at `bases_at`, or it has none."""

    adam: Moments
    free: Singles
    average: Singles
    bases_at: Indices
    bases: Singles  # an eigenvector in each row
    covariances: Singles
    spare: Singles
    second_spare: Singles


@pasted
def _measure(covariance: Singles, gradient: Singles, spare: Singles, m: int, n: int) -> None:
    for i in range(m * m):
        covariance[i] = _MEMORY * covariance[i] if abs(covariance[i]) > 1e-25 else ZERO
    transpose(spare, gradient, m, n)
    multiply(covariance, gradient, spare, m, m, n, False, OUT, spare)


@pasted
def _turn(basis: Singles, covariance: Singles, spare: Singles, m: int) -> None:
    """One step of orthogonal iteration. Gram-Schmidt, unlike LAPACK's QR, never flips a vector's sign."""
    mean = np.float32(1e-20)
    for i in range(m):
        mean += covariance[i * m + i] / np.float32(m)
    multiply(spare, basis, covariance, m, m, m, False, NOTHING, spare)
    share = ONE / mean
    for i in range(m * m):
        basis[i] = spare[i] * share + _FLOOR * basis[i]
    for i in range(m):
        row = basis[i * m : (i + 1) * m]
        for _ in range(2):  # the second pass removes what rounding left
            for j in range(i):
                spare[j] = -dot((basis, j * m), (row, 0), m)
            multiply(row, spare, basis, 1, m, i, False, OUT, spare)
        factor = ONE / np.sqrt(dot((row, 0), (row, 0), m) + np.float32(1e-30))
        for j in range(m):
            row[j] *= factor


@pasted
def move_layer(
    state: SoapState, plan: StepPlan, at: int, start: int, m: int, n: int, step: int, stride: float, epsilon: float
) -> None:
    """Adam's step for an m x n layer, in the basis that starts at `at`."""
    end, share, spare = start + m * n, 1 / plan.batch_size, state.spare
    if at < 0:
        adam_update(state.free, state.adam, plan, start, end, share, stride, epsilon, 1.0)
        return
    basis, covariance = state.bases[at:], state.covariances[at:]
    gradient, mean = state.adam.gradient[start:], state.adam.mean[start:]
    if step % _MEASURE_EVERY == 0:
        _measure(covariance, gradient, spare, m, n)
    if step % _TURN_EVERY == 0 or step == 4 or step == 12:
        multiply(state.second_spare, basis, mean, m, n, m, True, NOTHING, spare)
        _turn(basis, covariance, spare, m)
        multiply(mean, basis, state.second_spare, m, n, m, False, NOTHING, spare)
    multiply(spare, basis, gradient, m, n, m, False, NOTHING, spare)
    turned = Moments(spare, mean, state.adam.mean_square[start:], state.adam.random)
    adam_update(state.second_spare, turned, plan, 0, m * n, share, stride, epsilon, 0.0)
    multiply(state.free[start:], basis, state.second_spare, m, n, m, True, OUT, spare)


@helper
def _scale(out: Singles, source: Singles, factor: np.float32) -> None:
    for i in range(out.size):
        out[i] = source[i] * factor


@helper
def shrink(values: Singles, factor: np.float32) -> None:
    for i in range(values.size):
        values[i] = values[i] * factor if abs(values[i]) > 1e-12 else ZERO  # denormal products are slow


@pasted
def follow(average: Singles, weights: Singles, step: int) -> None:
    if step % _MEASURE_EVERY == 0:
        pull = np.float32(min(1.0, _MEASURE_EVERY / (_AVERAGED_SHARE * (step + 1))))
        for i in range(weights.size):
            average[i] += pull * (weights[i] - average[i])


@kernel
def set_weights(work: Workspace, weights: Singles, free: Singles, ramps: Ramps) -> None:
    """Compute the weights from the free numbers."""
    inputs, units = work.layers[0, FAN_IN], work.layers[0, FAN_OUT]
    for i in range(inputs):
        _scale(weights[i * units : (i + 1) * units], free[i * units :], free[weights.size + i])
    copy(weights, inputs * units, free, inputs * units, work.table_at - inputs * units)
    table_of_ramps(weights[work.table_at :], free[work.table_at :], ramps)


@kernel
def soap_steps(
    work: Workspace, weights: Singles, rows: Rows, ramps: Ramps, plan: SoapPlan, state: SoapState, first: int, last: int
) -> float:
    """Take the steps from `first` up to `last`, and return the summed loss met on the way."""
    adam, free, gradient = plan.adam, state.free, state.adam.gradient
    inputs, units, gates_at = work.layers[0, FAN_IN], work.layers[0, FAN_OUT], weights.size
    batches, share, total = rows.chosen.size // adam.batch_size, 1 / adam.batch_size, 0.0
    for step in range(first, last):
        at = step % batches * adam.batch_size
        if at == 0:
            shuffle(rows.chosen, rows.strands, state.adam.random)
        batch = Rows(rows.inputs, rows.targets, rows.weights, rows.chosen[at : at + adam.batch_size], 1)
        total += sweep(work, weights, batch, gradient[:gates_at], weights[:0], adam.dropout, state.adam.random)
        rate, stride, epsilon = step_sizes(adam, step, adam.beta1 ** (step + 1), adam.beta2 ** (step + 1))
        for i in range(inputs):
            gradient[gates_at + i] = dot((gradient, i * units), (free, i * units), units)
            shrink(gradient[i * units : (i + 1) * units], free[gates_at + i])
        kept = 1 - rate * _GATE_RATE * plan.gate_decay
        adam_update(free, state.adam, adam, gates_at, free.size, share, stride * _GATE_RATE, epsilon, kept)
        if work.curved:
            gradient_of_ramps(state.spare, gradient[work.table_at : gates_at], ramps)
            copy(gradient, work.table_at, state.spare, 0, gates_at - work.table_at)
            kept = 1 - rate * plan.first_decay
            adam_update(free, state.adam, adam, work.table_at, gates_at, share, stride, epsilon, kept)
        for layer in range(len(work.layers)):
            start, m, n = work.layers[layer, WEIGHTS_AT], work.layers[layer, FAN_IN], work.layers[layer, FAN_OUT]
            decay = adam.weight_decay if layer or work.curved else plan.first_decay
            shrink(free[start : start + m * n], np.float32(1 - rate * decay))
            move_layer(state, adam, state.bases_at[layer], start, m + 1, n, step, stride, epsilon)
        set_weights(work, weights, free, ramps)
        follow(state.average, weights, step)
    return total

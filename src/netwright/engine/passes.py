"""The forward and backward passes over one block of rows, and the loss between them."""

import numpy as np
from numba import float64, uint64

from netwright.arrays import Indices, Singles
from netwright.engine.activations import LINEAR, ONE, SOFTMAX, ZERO, activate, softmax
from netwright.engine.curves import add_curve_gradient, read_curves
from netwright.engine.jit import SINGLES, helper, pasted, shared
from netwright.engine.network import (
    ABSOLUTE,
    ACTIVATION,
    BLOCK_ROWS,
    CROSS_ENTROPY,
    CURVES_PER_INPUT,
    FAN_IN,
    FAN_OUT,
    HUBER,
    INPUTS_AT,
    LOSS,
    OUTPUTS_AT,
    ROWS,
    SQUARED,
    WEIGHTS_AT,
    WORKSPACE,
    Rows,
    Workspace,
)
from netwright.engine.products import EVERY_ROW, NOTHING, OUT, SCALED, gather, multiply, multiply_by_column, transpose
from netwright.engine.random import State, drop_out
from netwright.engine.vectors import dot


@pasted
def outputs_of(work: Workspace, part: Singles, layer: int, count: int) -> Singles:
    """A layer's matrix in the workspace's values, slopes or deltas."""
    start = work.layers[layer, OUTPUTS_AT]
    return part[start : start + count * work.layers[layer, FAN_OUT]]


@pasted
def forward(work: Workspace, weights: Singles, inputs: Singles, block: Indices, dropout: float, state: State) -> None:
    """Run a block of rows up to the output layer's sums."""
    count, last = block.size, len(work.layers) - 1
    if work.curved:
        read_curves(work.values, weights[work.table_at :], inputs, block, work.curved)
    else:
        gather(work.values, inputs, block)
    for layer in range(last + 1):
        fan_in, fan_out = work.layers[layer, FAN_IN], work.layers[layer, FAN_OUT]
        matrix = weights[work.layers[layer, WEIGHTS_AT] :]
        below, values = work.values[work.layers[layer, INPUTS_AT] :], outputs_of(work, work.values, layer, count)
        biases = matrix[fan_in * fan_out :]
        if fan_out > 1:
            multiply(values, below, matrix, count, fan_out, fan_in, False, EVERY_ROW, biases)
        else:
            multiply_by_column(values, below, matrix, biases[0], fan_in)
        if layer < last:
            slopes = outputs_of(work, work.slopes, layer, count)
            activate(work.layers[layer, ACTIVATION], values, slopes)
            if dropout > 0:
                drop_out(values, slopes, dropout, state)


@helper
def score(work: Workspace, targets: Singles, row_weights: Singles, block: Indices) -> float:
    """Finish the outputs, set their deltas, and return the block's weighted loss: ½Σe², −Σ t ln p, Σ|e| or Huber's."""
    count, last = block.size, len(work.layers) - 1
    width, activation = work.layers[last, FAN_OUT], work.layers[last, ACTIVATION]
    kind, bend = work.layers[last, LOSS], np.float32(work.bend)
    entropy = kind == CROSS_ENTROPY
    outputs, slopes = outputs_of(work, work.values, last, count), outputs_of(work, work.slopes, last, count)
    deltas = outputs_of(work, work.deltas, last, count)
    if (
        width == 1 and activation == LINEAR and kind == SQUARED
    ):  # the commonest case, where the general loop is a tenth of a small step
        squares = ZERO
        for r in range(count):
            row = np.uint64(block[r])
            error = outputs[r] - targets[row, 0]
            deltas[r], slopes[r] = row_weights[row] * error, ONE
            squares += deltas[r] * error
        return 0.5 * float(squares)
    if entropy:
        for i in range(outputs.size):
            deltas[i] = outputs[i]  # the loss is taken from the logits, where it cannot overflow
    if activation == SOFTMAX:
        softmax(outputs, width, work.log_sums[:count])
    else:
        activate(activation, outputs, slopes)
    total = 0.0
    for r in range(count):
        row, first = np.uint64(block[r]), np.uint64(r * width)
        weight, loss, along = row_weights[row], ZERO, ZERO
        for k in range(np.uint64(width)):
            y, t = outputs[first + k], targets[row, k]
            pull = y - t
            if kind == ABSOLUTE:
                pull = np.sign(pull)
                loss += pull * (y - t)
            elif not entropy:
                pull = min(max(pull, -bend), bend) if kind == HUBER else pull
                loss += pull * (y - t - np.float32(0.5) * pull)
            elif activation == SOFTMAX:
                loss += t * (work.log_sums[r] - deltas[first + k])
            else:
                logit = deltas[first + k]
                loss += max(logit, ZERO) - t * logit - np.log(max(y, ONE - y))
            deltas[first + k], along = weight * pull, along + y * pull
        if not entropy and activation != LINEAR:
            for k in range(np.uint64(width)):
                if activation == SOFTMAX:
                    deltas[first + k] = outputs[first + k] * (deltas[first + k] - weight * along)
                else:
                    deltas[first + k] *= slopes[first + k]
        total += weight * loss
    return total


@pasted
def backward(work: Workspace, weights: Singles, count: int) -> None:
    """Carry the output layer's deltas back to every hidden layer."""
    for layer in range(len(work.layers) - 1, 0, -1):
        fan_in, fan_out = work.layers[layer, FAN_IN], work.layers[layer, FAN_OUT]
        matrix = weights[work.layers[layer, WEIGHTS_AT] :]
        if fan_out > 1:  # a single column is its own transpose
            transpose(work.transposed, matrix, fan_in, fan_out)
            matrix = work.transposed
        deltas, slopes = (
            outputs_of(work, work.deltas, layer - 1, count),
            outputs_of(work, work.slopes, layer - 1, count),
        )
        above = outputs_of(work, work.deltas, layer, count)
        multiply(deltas, above, matrix, count, fan_in, fan_out, False, SCALED, slopes)


@pasted
def _add_gradient(work: Workspace, gradient: Singles, count: int, onto: int) -> None:
    for layer in range(len(work.layers)):
        fan_in, fan_out = work.layers[layer, FAN_IN], work.layers[layer, FAN_OUT]
        out = gradient[work.layers[layer, WEIGHTS_AT] :]
        below, deltas = work.values[work.layers[layer, INPUTS_AT] :], outputs_of(work, work.deltas, layer, count)
        if fan_out > 1:
            multiply(out, below, deltas, fan_in, fan_out, count, True, onto, out)
            multiply(out[fan_in * fan_out :], work.ones, deltas, 1, fan_out, count, False, onto, out)
        else:  # as a row, it fills the vectors
            multiply(out, deltas, below, fan_out, fan_in, count, False, onto, out)
            out[fan_in] = (out[fan_in] if onto == OUT else ZERO) + dot((work.ones, 0), (deltas, 0), count)


@pasted
def _add_table_gradient(work: Workspace, weights: Singles, gradient: Singles, rows: Rows, first: int) -> None:
    block, table = rows.chosen[first : first + BLOCK_ROWS], gradient[work.table_at :]
    curves, units = work.curved * CURVES_PER_INPUT, work.layers[0, FAN_OUT]
    if not first:
        for i in range(table.size):
            table[i] = ZERO
    transpose(work.transposed, weights, curves, units)
    above = outputs_of(work, work.deltas, 0, block.size)
    multiply(work.deltas, above, work.transposed, block.size, curves, units, False, NOTHING, weights)
    add_curve_gradient(table, work.deltas, rows.inputs, block, work.curved)


@shared(float64(WORKSPACE, SINGLES, ROWS, SINGLES, SINGLES, float64, uint64[::1]))
def sweep(
    work: Workspace, weights: Singles, rows: Rows, gradient: Singles, outputs: Singles, dropout: float, state: State
) -> float:
    """The summed loss of the chosen rows. Fills `gradient` and the flat `outputs`, unless they are empty."""
    total, last = 0.0, len(work.layers) - 1
    for first in range(0, rows.chosen.size, BLOCK_ROWS):
        block = rows.chosen[first : first + BLOCK_ROWS]
        forward(work, weights, rows.inputs, block, dropout, state)
        total += score(work, rows.targets, rows.weights, block)
        if gradient.size:
            backward(work, weights, block.size)
            _add_gradient(work, gradient, block.size, OUT if first else NOTHING)
            if work.curved:
                _add_table_gradient(work, weights, gradient, rows, first)
        if outputs.size:
            found, out = outputs_of(work, work.values, last, block.size), outputs[first * work.layers[last, FAN_OUT] :]
            for i in range(found.size):
                out[i] = found[i]
    return total


NOT_WANTED = np.empty(0, np.float32)
NO_STATE = np.zeros(1, np.uint64)


def summed_loss(work: Workspace, weights: Singles, rows: Rows, gradient: Singles = NOT_WANTED) -> float:
    return sweep(work, weights, rows, gradient, NOT_WANTED, 0.0, NO_STATE)


def network_outputs(work: Workspace, weights: Singles, rows: Rows) -> Singles:
    outputs = np.empty((rows.chosen.size, rows.targets.shape[1]), np.float32)
    sweep(work, weights, rows, NOT_WANTED, outputs.ravel(), 0.0, NO_STATE)
    return outputs

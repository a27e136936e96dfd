"""The Gauss-Newton matrix JᵀJ, summed block by block, and the linear algebra that uses it.

Matrices are symmetric, and only the triangle with column ≥ row is kept. They may be float32 or float64.
"""

import numpy as np
from numpy.typing import NDArray

from netwright.arrays import Doubles, Indices, Singles
from netwright.engine.activations import ONE, SOFTMAX, ZERO
from netwright.engine.blas import LOWER, PLAIN, TRANSPOSED, potrf, potrs, syrk, trtri
from netwright.engine.jit import helper, kernel
from netwright.engine.network import (
    ACTIVATION,
    BLOCK_ROWS,
    CROSS_ENTROPY,
    FAN_IN,
    FAN_OUT,
    INPUTS_AT,
    LOSS,
    WEIGHTS_AT,
    Rows,
    Workspace,
)
from netwright.engine.passes import backward, forward, outputs_of, score
from netwright.engine.products import transpose
from netwright.engine.random import State

Matrix = NDArray[np.floating]

JACOBIAN_COLUMNS = 4 * BLOCK_ROWS + 16  # not a power of two, whose rows would all share a few cache sets


@helper
def _seed(work: Workspace, row_weights: Singles, block: Indices, output: int) -> None:
    """Set the output deltas to one row of S, where SᵀS is the loss's curvature in the output sums.

    For softmax with cross-entropy, diag p − ppᵀ = Σₖ pₖ(eₖ − p)(eₖ − p)ᵀ.
    """
    count, last = block.size, len(work.layers) - 1
    width, entropy = work.layers[last, FAN_OUT], work.layers[last, LOSS] == CROSS_ENTROPY
    coupled = work.layers[last, ACTIVATION] == SOFTMAX
    outputs, deltas = outputs_of(work, work.values, last, count), outputs_of(work, work.deltas, last, count)
    slopes = outputs if coupled else outputs_of(work, work.slopes, last, count)
    for r in range(count):
        slope = slopes[r * width + output]
        size = np.sqrt(row_weights[block[r]] * slope * (ONE if entropy else slope))
        for k in range(width):
            deltas[r * width + k] = size * (
                (ONE if k == output else ZERO) - (outputs[r * width + k] if coupled else ZERO)
            )


@helper
def _write_columns(work: Workspace, jacobian: Singles, first: int, count: int) -> None:
    """Each weight's input times its unit's delta. A data row is a column here, so every loop is long."""
    for layer in range(len(work.layers)):
        fan_in, fan_out = work.layers[layer, FAN_IN], work.layers[layer, FAN_OUT]
        inputs, deltas = work.transposed, work.transposed[fan_in * count :]
        transpose(inputs, work.values[work.layers[layer, INPUTS_AT] :], count, fan_in)
        transpose(deltas, outputs_of(work, work.deltas, layer, count), count, fan_out)
        for i in range(fan_in + 1):
            signal = inputs[i * count :] if i < fan_in else work.ones
            for j in range(fan_out):
                out, delta = jacobian[work.layers[layer, WEIGHTS_AT] + i * fan_out + j][first:], deltas[j * count :]
                for r in range(count):
                    out[r] = signal[r] * delta[r]


@kernel
def fill_jacobian(
    work: Workspace, weights: Singles, rows: Rows, jacobian: Singles, piece: int, dropout: float, state: State
) -> tuple[int, int]:
    """Fill Jᵀ with as many pieces as fit, a piece being one block of rows for one output.

    Returns the next piece and the columns filled: none once all are done.
    """
    width, filled = rows.targets.shape[1], 0
    while True:
        first, output = piece // width * BLOCK_ROWS, piece % width
        block = rows.chosen[first : first + BLOCK_ROWS]
        if block.size == 0 or filled + block.size > jacobian.shape[1]:
            return piece, filled
        if output == 0 or filled == 0:
            forward(work, weights, rows.inputs, block, dropout, state)
            score(work, rows.targets, rows.weights, block)
        _seed(work, rows.weights, block, output)
        backward(work, weights, block.size)
        _write_columns(work, jacobian, filled, block.size)
        piece, filled = piece + 1, filled + block.size


@kernel
def add_gram(curvature: Matrix, jacobian: Matrix, columns: int, kept: float) -> None:
    """curvature = kept · curvature + JᵀJ."""
    size = len(curvature)
    syrk((LOWER, TRANSPOSED, size, columns, 1.0, jacobian, jacobian.shape[1], kept, curvature, size))


@kernel
def factorise(factor: Matrix, curvature: Matrix, diagonal: Doubles) -> bool:
    """The Cholesky factor of curvature + diag(diagonal). False if that is not positive definite."""
    size = len(curvature)
    for i in range(size):
        source, out = curvature[i][i:], factor[i][i:]
        for j in range(source.size):
            out[j] = source[j]
        factor[i, i] += diagonal[i]
    return potrf((LOWER, size, factor, size, 0)) == 0


@kernel
def solve(factor: Matrix, vector: Matrix) -> None:
    """Solve the factorised system in place."""
    potrs((LOWER, vector.size, 1, factor, vector.size, vector, vector.size, 0))


@kernel
def inverse_diagonal(factor: Matrix, out: Doubles) -> None:
    """The diagonal of the factorised matrix's inverse. The factor is used up."""
    trtri((LOWER, PLAIN, out.size, factor, out.size, 0))
    for i in range(out.size):
        row = factor[i][i:]
        even = odd = 0.0
        for j in range(row.size // 2):
            even, odd = even + row[2 * j] ** 2, odd + row[2 * j + 1] ** 2
        out[i] = even + odd + (row[row.size - 1] ** 2 if row.size % 2 else 0.0)

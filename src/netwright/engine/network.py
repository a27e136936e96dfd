"""A network's shape, its rows, and the working memory that the kernels need for it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from netwright.arrays import Doubles, Indices, Singles, aligned_zeros
from netwright.engine.activations import ACTIVATIONS
from netwright.engine.jit import SINGLES

LOSSES = ("squared", "cross_entropy", "absolute", "huber")
SQUARED, CROSS_ENTROPY, ABSOLUTE, HUBER = range(len(LOSSES))

# The columns of a workspace's table of layers.
FAN_IN, FAN_OUT, ACTIVATION, WEIGHTS_AT, INPUTS_AT, OUTPUTS_AT, LOSS = range(7)

CURVES_PER_INPUT = 4  # one vector register on every processor
BLOCK_ROWS = 128  # rows pass through in blocks, so working memory stays in the cache and does not grow with the table


class Rows(NamedTuple):
    """Some rows of prepared data. Folds share the arrays and differ in `chosen`.

    `chosen` may interleave several `strands`, such as the classes. Shuffling keeps them in turn.
    """

    inputs: Singles
    targets: Singles
    weights: Singles
    chosen: Indices
    strands: int = 1

    def only(self, chosen: Indices) -> Rows:
        return self._replace(chosen=np.array(chosen, np.int64))

    @property
    def total_weight(self) -> float:
        return float(self.weights[self.chosen].sum(dtype=np.float64))


class Workspace(NamedTuple):
    """One thread's memory for one block of rows. `values`, `slopes` and `deltas` hold a matrix for each layer."""

    layers: Indices
    values: Singles
    slopes: Singles
    deltas: Singles
    transposed: Singles
    ones: Singles
    log_sums: Singles
    curved: int
    table_at: int
    bend: float


# The same two, as Numba's types.
ROWS = types.NamedTuple((types.float32[:, ::1], types.float32[:, ::1], SINGLES, types.int64[::1], types.int64), Rows)
WORKSPACE = types.NamedTuple((types.int64[:, ::1], *[SINGLES] * 6, types.int64, types.int64, types.float64), Workspace)


@dataclass(frozen=True)
class Architecture:
    """Layer sizes from inputs to outputs, an activation for each layer after the inputs, and the loss.

    The flat weight vector holds each layer in turn: a row for each input, then a row of biases.

    The first inputs may have `knots`. Each of those reaches the first layer as several learned piecewise-linear curves,
    which `sizes` counts. Their values at the knots follow the layers in the weight vector, as one table.
    """

    sizes: tuple[int, ...]
    activations: tuple[str, ...]
    loss: str = "squared"
    knots: tuple[int, ...] = ()
    bend: float = 1.0  # the error at which Huber's loss turns straight

    def __post_init__(self) -> None:
        if len(self.activations) != len(self.sizes) - 1 or "softmax" in self.activations[:-1]:
            raise ValueError("Each layer needs one activation, and only the last can be softmax.")
        if self.loss == "cross_entropy" and self.activations[-1] not in ("logistic", "softmax"):
            raise ValueError("Cross-entropy needs a logistic or softmax output.")

    def __str__(self) -> str:
        return "-".join(map(str, self.sizes))

    @property
    def offsets(self) -> list[int]:
        """Where each layer starts in the weight vector, and where the last one ends."""
        return np.cumsum([0, *((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(self.sizes))]).tolist()

    @property
    def n_weights(self) -> int:
        return self.offsets[-1] + CURVES_PER_INPUT * sum(self.knots)

    def table(self, flat: NDArray) -> NDArray:
        """A view of a flat vector, with a row for each knot."""
        return flat[self.offsets[-1] :].reshape(-1, CURVES_PER_INPUT)

    def matrices(self, flat: NDArray) -> list[NDArray]:
        """Views of a flat vector, one (inputs + 1) x units matrix a layer."""
        spans = zip(pairwise(self.offsets), self.sizes[1:], strict=True)
        return [flat[start:end].reshape(-1, units) for (start, end), units in spans]

    def decays(self, decay: float) -> Doubles:
        """One for each weight, and none for the biases."""
        each = np.zeros(self.n_weights)
        for matrix in self.matrices(each):
            matrix[:-1] = decay
        return each

    def initial_weights(self, rng: np.random.Generator, spread: float = 1.0, output_spread: float = 1.0) -> Singles:
        """Normal weights of variance spread²/inputs, with hidden biases that scatter the units over the data."""
        weights = aligned_zeros(self.n_weights)
        *hidden, output = self.matrices(weights)
        for matrix in hidden:
            matrix[:-1] = rng.standard_normal(matrix[:-1].shape, np.float32) * spread / np.sqrt(len(matrix) - 1)
            matrix[-1] = rng.uniform(-spread, spread, matrix.shape[1])
        output[:-1] = rng.standard_normal(output[:-1].shape) * output_spread / np.sqrt(len(output) - 1)
        return weights

    def workspace(self) -> Workspace:
        starts = np.cumsum([0, *self.sizes]) * BLOCK_ROWS
        codes = [ACTIVATIONS.index(name) for name in self.activations]
        losses = [LOSSES.index(self.loss)] * len(codes)
        columns = [self.sizes[:-1], self.sizes[1:], codes, self.offsets[:-1], starts[:-2], starts[1:-1], losses]
        values, slopes, deltas = (aligned_zeros(starts[-1]) for _ in range(3))
        largest = max((fan_in * fan_out for fan_in, fan_out in pairwise(self.sizes[not self.knots :])), default=0)
        transposed = aligned_zeros(max(largest, 2 * max(self.sizes) * BLOCK_ROWS))
        ones, log_sums = np.ones(BLOCK_ROWS, np.float32), np.zeros(BLOCK_ROWS, np.float32)
        layers = np.column_stack(columns).astype(np.int64)
        return Workspace(
            layers, values, slopes, deltas, transposed, ones, log_sums, len(self.knots), self.offsets[-1], self.bend
        )

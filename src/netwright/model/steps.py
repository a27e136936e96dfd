"""The few kinds of step that every model is made of. Each maps float64 matrices, a row for each case, to another."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from netwright.arrays import Doubles, Indices


def _logistic(x: Doubles) -> Doubles:
    out = np.exp(-np.maximum(x, -700.0))
    out += 1
    return np.reciprocal(out, out=out)


def _softmax(x: Doubles) -> Doubles:
    grown = np.exp(x - x.max(axis=1, keepdims=True))
    return grown / grown.sum(axis=1, keepdims=True)


def _standardise(x: Doubles) -> Doubles:
    centred = np.clip(x - x.mean(axis=1, keepdims=True), -1e150, 1e150)
    return centred / np.sqrt(np.mean(centred * centred, axis=1, keepdims=True) + 1e-300)


def _soft_clip(x: Doubles) -> Doubles:
    x = np.clip(x, -1e100, 1e100)
    return x / np.sqrt(1 + x * x / 9)


FUNCTIONS: dict[str, Callable[[Doubles], Doubles]] = {
    "tanh": np.tanh,
    "logistic": _logistic,
    "relu": lambda x: np.maximum(x, 0),
    "silu": lambda x: x * _logistic(x),
    "softmax": _softmax,
    "standardise": _standardise,
    "soft_clip": _soft_clip,
    "exp": lambda x: np.exp(np.minimum(x, 700.0)),
    "log": lambda x: np.log(np.maximum(x, 1e-300)),
    "sign": lambda x: np.where(x > 0, 1.0, -1.0),
    "sin": np.sin,
}


@dataclass(frozen=True, eq=False)
class Fill:
    """Some columns, with a value in place of each gap."""

    columns: Indices
    values: Doubles

    def __call__(self, x: Doubles) -> Doubles:
        picked = x[:, self.columns]
        if (gaps := np.isnan(picked)).any():
            np.copyto(picked, self.values, where=gaps)
        return picked


@dataclass(frozen=True, eq=False)
class Gaps:
    """For some columns, 1 at a gap and 0 elsewhere."""

    columns: Indices

    def __call__(self, x: Doubles) -> Doubles:
        return np.isnan(x[:, self.columns]).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Lookup:
    """The table's row for a category's code. The last two rows are for a gap and for an unknown category."""

    column: int
    table: Doubles

    def __call__(self, x: Doubles) -> Doubles:
        codes = x[:, self.column]
        return self.table[np.where(np.isnan(codes), -2, codes).astype(np.int64)]


@dataclass(frozen=True, eq=False)
class Locate:
    """For some columns, the value's position among that column's knots: 3.25 is a quarter of the way from knot 3 to 4.

    The knots are numbered through all the columns. Column i has those from `starts[i]` up to `starts[i + 1]`, and a
    value beyond them stays at the nearest.
    """

    columns: Indices
    starts: Indices
    knots: Doubles

    def __call__(self, x: Doubles) -> Doubles:
        positions, numbers = np.empty((len(x), self.columns.size)), np.arange(float(self.knots.size))
        for place, (start, end) in enumerate(pairwise(self.starts.tolist())):
            positions[:, place] = np.interp(x[:, self.columns[place]], self.knots[start:end], numbers[start:end])
        return positions


@dataclass(frozen=True, eq=False)
class Interpolate:
    """For each column, the table's row at that position, or the straight line between two rows."""

    table: Doubles

    def __call__(self, positions: Doubles) -> Doubles:
        below = np.minimum(positions.astype(np.int64), len(self.table) - 2)
        values, rises = self.table.take(below, axis=0), np.diff(self.table, axis=0).take(below, axis=0)
        rises *= (positions - below)[:, :, None]
        values += rises
        return values.reshape(len(positions), positions.shape[1] * self.table.shape[1])


@dataclass(frozen=True, eq=False)
class Clip:
    """Each column held within its bounds, which may be infinite."""

    low: Doubles
    high: Doubles

    def __call__(self, x: Doubles) -> Doubles:
        return np.minimum(np.maximum(x, self.low), self.high)


@dataclass(frozen=True, eq=False)
class Outside:
    """One column: 1 if any value in the row is beyond its bounds, otherwise 0. A gap is within them."""

    low: Doubles
    high: Doubles

    def __call__(self, x: Doubles) -> Doubles:
        return np.array(((x < self.low) | (x > self.high)).any(axis=1, keepdims=True), np.float64)


@dataclass(frozen=True, eq=False)
class Scale:
    """(x − centre)·gain + offset for some columns. Subtracting first keeps a small signal on a large value."""

    columns: Indices
    centre: Doubles
    gain: Doubles
    offset: Doubles

    def __call__(self, x: Doubles) -> Doubles:
        picked = x[:, self.columns].astype(np.float64, copy=False)
        for operation, numbers in self._operations:
            operation(picked, numbers, out=picked)
        return picked

    @cached_property
    def _operations(self) -> list[tuple[np.ufunc, Doubles]]:
        every = (np.subtract, self.centre, 0), (np.multiply, self.gain, 1), (np.add, self.offset, 0)
        return [(operation, numbers) for operation, numbers, idle in every if np.any(numbers != idle)]


@dataclass(frozen=True, eq=False)
class Affine:
    """A layer's sums: x·weights + bias."""

    weights: Doubles
    bias: Doubles

    def __call__(self, x: Doubles) -> Doubles:
        sums = (self.weights.T @ x.T).T  # column by column in memory: NumPy is slow along short rows
        sums += self.bias
        return sums


@dataclass(frozen=True, eq=False)
class Project(Affine):
    """The same, for principal components: they belong to the preparation, and are no network's weights."""


@dataclass(frozen=True, eq=False)
class Power:
    """|x| to a positive power, with the sign of x."""

    exponent: float

    def __call__(self, x: Doubles) -> Doubles:
        return np.copysign(np.minimum(np.abs(x), 1e300 ** min(1 / self.exponent, 1)) ** self.exponent, x)


@dataclass(frozen=True, eq=False)
class Function:
    """One of FUNCTIONS: of each value, or for softmax and standardise of each row."""

    name: str

    def __call__(self, x: Doubles) -> Doubles:
        return FUNCTIONS[self.name](x)


@dataclass(frozen=True, eq=False)
class Join:
    """The sources side by side."""

    def __call__(self, *parts: Doubles) -> Doubles:
        return np.concatenate(parts, axis=1)


@dataclass(frozen=True, eq=False)
class Combine:
    """The weighted sum of the sources."""

    weights: Doubles

    def __call__(self, *parts: Doubles) -> Doubles:
        return np.asarray(sum(weight * part for weight, part in zip(self.weights, parts, strict=True)))


Step = (
    Fill
    | Gaps
    | Lookup
    | Locate
    | Interpolate
    | Clip
    | Outside
    | Scale
    | Affine
    | Project
    | Power
    | Function
    | Join
    | Combine
)


def count_weights(step: Step) -> int:
    """The weights, biases and knots that a step holds."""
    match step:
        case Project():
            return 0
        case Affine(weights, bias):
            return weights.size + bias.size
        case Interpolate(table):
            return table.size
        case Locate(knots=knots):
            return knots.size
    return 0


def scale(
    columns: int | Indices, centre: Doubles | float = 0.0, gain: Doubles | float = 1.0, offset: Doubles | float = 0.0
) -> Scale:
    """A Scale of the given columns, or of the first so many, with any number repeated for each."""
    picked = np.arange(columns) if isinstance(columns, int) else columns
    return Scale(picked, *(np.full(picked.size, value, np.float64) for value in (centre, gain, offset)))

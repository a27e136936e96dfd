"""Logarithms and roots, which pull in a long tail; and the way back from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netwright.arrays import Doubles
from netwright.errors import InputError, listed
from netwright.model.program import RAW, Node, evaluate
from netwright.model.steps import Clip, Function, Power, Step, scale
from netwright.notes import Note
from netwright.prepare.scaling import column_wise, skewness

SKEWED = 1.0

_FORWARD: dict[str, Step] = {"log": Function("log"), "sqrt": Power(1 / 2), "cbrt": Power(1 / 3)}
_BACKWARD: dict[str, Step] = {"log": Function("exp"), "sqrt": Power(2.0), "cbrt": Power(3.0)}
_WORDS = {"log": "logarithm", "sqrt": "square root", "cbrt": "cube root"}
_SAMPLE = 5_000


@dataclass(frozen=True)
class Transform:
    """`name` of sign·(x − origin), which is first raised to the `floor`."""

    name: str = "none"
    origin: float = 0.0
    sign: float = 1.0
    floor: float = -np.inf


def chosen_transform(name: str, column: str, values: Doubles) -> Transform:
    """The transform that the user names, for a column's known values. "auto" takes the one that leaves least skew."""
    low, high = float(values.min()), float(values.max())
    if name == "auto":
        return _least_skewed(column, values[:: -(-values.size // _SAMPLE)], values)
    if name in ("log", "sqrt") and low < 0:
        raise InputError(
            f"{column!r} goes down to {low:g}, and a negative number has no {_WORDS[name]}. "
            "Use 'cbrt' for that column, or no transform."
        )
    if name != "log":
        return Transform(name, floor=0.0 if name == "sqrt" else -np.inf)
    shift = 0.0 if low else 1.0 if not (values % 1).any() else float(values[values > 0].min())
    # A later value at or below the origin counts as very small, not as infinitely so.
    return Transform(name, -shift, floor=(low + shift) * max((low + shift) / (high + shift), 1e-6))


def _least_skewed(column: str, sample: Doubles, values: Doubles) -> Transform:
    if (skew := skewness(sample)) < SKEWED or np.unique(sample).size <= 10:
        return Transform()
    names = ("cbrt",) if values.min() < 0 else ("sqrt", "cbrt", "log")
    options = [chosen_transform(name, column, values) for name in names]
    left = [abs(skewness(Transforms([option]).of(sample[:, None]))) for option in options]
    return options[int(np.argmin(left))] if min(left) < skew else Transform()


@dataclass(frozen=True, eq=False)
class Transforms:
    """One for each column."""

    each: Sequence[Transform]

    def __bool__(self) -> bool:
        return any(name != "none" for name in self.names)

    @cached_property
    def names(self) -> list[str]:
        return [transform.name for transform in self.each]

    def _all(self, part: str) -> Doubles:
        return np.array([getattr(transform, part) for transform in self.each])

    def forward(self, node: Node) -> Node:
        if not self:
            return node
        count = len(self.each)
        distances = (
            scale(count, self._all("origin"), self._all("sign")),
            Clip(self._all("floor"), np.full(count, np.inf)),
        )
        return column_wise(node.then(*distances), self.names, _FORWARD)

    def of(self, values: Doubles) -> Doubles:
        return evaluate(self.forward(RAW), values) if self else values

    def backward(self, node: Node, highest: Doubles) -> Node:
        """`highest` are the largest transformed values in training: far above them, one wild output would rule."""
        if not self:
            return node
        names = np.array(self.names)
        bounds = Clip(np.where(names == "sqrt", 0, -np.inf), np.where(names == "log", highest + 0.5, np.inf))
        distances = column_wise(node.then(bounds), self.names, _BACKWARD)
        return distances.then(scale(names.size, 0, self._all("sign"), self._all("origin")))

    def correction(self, predictions: Doubles, truth: Doubles, weights: Doubles) -> tuple[Step, ...]:
        """Transformed back, a mean falls short: by a term after a square root, and otherwise by about a factor."""
        if not self:
            return ()
        names, origin = np.array(self.names), self._all("origin")
        sides, gain = np.sign(predictions - origin), np.ones(names.size)
        found, wanted = weights @ np.abs(predictions - origin), weights @ (sides * (truth - origin))
        np.divide(wanted, found, out=gain, where=np.isin(names, ("log", "cbrt")) & (found > 0) & (wanted > 0))
        lift = np.where(names == "sqrt", np.maximum(weights @ (truth - predictions), 0) / weights.sum(), 0)
        return (scale(names.size, origin, gain, origin + lift),)

    def notes(self, columns: Sequence[str], reason: str) -> list[Note]:
        notes = []
        for name, word in _WORDS.items():
            own = [(column, one) for column, one in zip(columns, self.each, strict=True) if one.name == name]
            shifts = [f"{column!r} + {-one.origin:g}" for column, one in own if one.origin]
            zeros = f"; for the zeros' sake, of {', '.join(shifts[:4])}{' and so on' * (len(shifts) > 4)}" * bool(
                shifts
            )
            notes += [Note(f"Took the {word} of {listed(column for column, _ in own)}", reason + zeros)] * bool(own)
        return notes

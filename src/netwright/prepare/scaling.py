"""The ways to bring a number to the scale of a network, each as steps."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.model.program import Node, joined
from netwright.model.steps import Function, Step, scale
from netwright.tables.schema import is_constant

_SQUASHES = {"robust": Function("soft_clip"), "sigmoid": Function("logistic")}


def mean_and_deviation(values: Doubles, weights: Doubles | None = None) -> tuple[float, float]:
    """Safe for values whose squares would overflow or vanish."""
    unit = float(np.abs(values).max()) or 1.0
    shrunk = values / unit

    def average(terms: Doubles) -> float:
        return float(terms.sum() / terms.size if weights is None else (terms * weights).sum() / weights.sum())

    mean = average(shrunk)
    return mean * unit, math.sqrt(average((shrunk - mean) ** 2)) * unit


def skewness(values: Doubles, weights: Doubles | None = None) -> float:
    mean, deviation = mean_and_deviation(values, weights)
    scores = (values - mean) / (deviation or 1)
    return float(np.average(scores * scores * scores, weights=weights))


def quantile(ordered: Doubles, share: float) -> float:
    below, fraction = divmod(share * (ordered.size - 1), 1)
    return float((1 - fraction) * ordered[int(below)] + fraction * ordered[min(int(below) + 1, ordered.size - 1)])


def robust_spread(ordered: Doubles) -> float:
    quartiles = np.array([quantile(ordered, 0.25), quantile(ordered, 0.75)])
    return mean_and_deviation(ordered)[1] if is_constant(quartiles) else float(quartiles[1] - quartiles[0])


def centre_and_spread(name: str, ordered: Doubles) -> tuple[float, float]:
    """What a scaling subtracts from a sorted column, and what it then divides by."""
    low, high = float(ordered[0]), float(ordered[-1])
    if name in ("zscore", "sigmoid"):
        return mean_and_deviation(ordered)
    if name == "robust":
        return quantile(ordered, 0.5), robust_spread(ordered)
    return {"minmax": (low, high - low), "symmetric": (low / 2 + high / 2, high / 2 - low / 2), "none": (0.0, 1.0)}[
        name
    ]


@dataclass(frozen=True, eq=False)
class Scaling:
    """A scaling for each of some columns."""

    names: Sequence[str]
    centres: Doubles
    spreads: Doubles

    @classmethod
    def of(cls, names: Sequence[str], sorted_columns: Sequence[Doubles]) -> Scaling:
        centres, spreads = np.array(list(map(centre_and_spread, names, sorted_columns, strict=True))).reshape(-1, 2).T
        return cls(names, centres, np.where([is_constant(own[[0, -1]]) for own in sorted_columns], 1, spreads))

    def __call__(self, node: Node, which: Indices | None = None) -> Node:
        """All the columns of the node, or some of them, scaled."""
        which = np.arange(len(self.names)) if which is None else which
        linear = node.then(scale(which, self.centres[which], 1 / self.spreads[which]))
        return column_wise(linear, [self.names[place] for place in which], _SQUASHES)


def column_wise(node: Node, names: Sequence[str], steps: Mapping[str, Step]) -> Node:
    """Each column through the step of its name, if there is one."""
    keys = np.array([name if name in steps else "" for name in names], str)
    kinds = np.unique(keys).tolist()
    if len(kinds) <= 1:
        return node.then(*(steps[kind] for kind in kinds if kind))
    places = [np.flatnonzero(keys == kind) for kind in kinds]
    parts = (node.then(scale(own), *([steps[kind]] if kind else [])) for kind, own in zip(kinds, places, strict=True))
    return joined(*parts).then(scale(np.argsort(np.concatenate(places))))

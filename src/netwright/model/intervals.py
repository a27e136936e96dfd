"""Conformal prediction intervals: the prediction, plus and minus a multiple of the row's typical error."""

from dataclasses import dataclass

import numpy as np

from netwright.arrays import Doubles
from netwright.model.program import Node
from netwright.model.steps import Clip, Combine, scale

COVERAGE = 0.9  # of the `lower` and `upper` that a model holds as steps
COVERAGES = np.r_[np.arange(100) / 100, 0.995, 0.999]


def conformal_multiples(scores: Doubles) -> Doubles:
    """For each of COVERAGES and each column, the score at rank coverage·(n + 1).

    Past the largest of the n scores, they go on as an exponential tail would.
    """
    covered = np.arange(len(scores) + 1) / (len(scores) + 1)
    multiples = np.column_stack([np.interp(COVERAGES, covered, np.r_[0, np.sort(column)]) for column in scores.T])
    return multiples * np.maximum(1, np.log1p(-COVERAGES) / np.log1p(-covered[-1]))[:, None]


@dataclass(frozen=True, eq=False)
class Intervals:
    """`multiples` has a row for each of COVERAGES and a column for each target. `low` and `high` are its limits."""

    multiples: Doubles
    low: Doubles
    high: Doubles

    def bounds(self, prediction: Node, spread: Node, coverage: float = COVERAGE) -> dict[str, Node]:
        beyond = max(1.0, np.log1p(-coverage) / np.log1p(-COVERAGES[-1]))
        gain = np.array([np.interp(coverage, COVERAGES, column) for column in self.multiples.T]) * beyond
        half_width, limits = spread.then(scale(gain.size, gain=gain)), Clip(self.low, self.high)
        return {
            name: Node(Combine(np.array([1.0, sign])), (prediction, half_width)).then(limits)
            for name, sign in (("lower", -1), ("upper", 1))
        }

"""What users declare about their targets: limits on numbers, and the costs of mistaking classes."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from netwright.arrays import Doubles
from netwright.errors import InputError, listed
from netwright.estimators.options import number
from netwright.model.steps import Clip
from netwright.tables.dataset import Dataset, Target


def target_limits(limits: Any, data: Dataset) -> Clip | None:
    if limits is None:
        return None
    names = data.target.names
    by_name = limits if isinstance(limits, Mapping) else dict.fromkeys(names, limits)
    if unknown := [name for name in by_name if name not in names]:
        raise InputError(f"There is a limit on {listed(unknown)}, but limits are for the targets: {listed(names)}.")
    bounds = [_bounds(by_name.get(name, (None, None))) for name in names]
    for name, values, (low, high) in zip(names, data.y.T, bounds, strict=True):
        if (rows := np.flatnonzero((values < low) | (values > high))).size:
            raise InputError(
                f"{name!r} is declared to lie from {low:g} to {high:g}, but is {values[rows[0]]:g} "
                f"in {data.table.where(rows[:1])}{f' and beyond in {rows.size - 1:,} more' if rows.size > 1 else ''}. "
                "Correct the values, or widen the limits."
            )
    return Clip(*np.array(bounds).T.copy())


def _bounds(limit: Any) -> tuple[float, float]:
    if isinstance(limit, str) and limit == "positive":
        return 0.0, np.inf
    if isinstance(limit, list | tuple) and len(limit) == 2 and all(isinstance(side, Real | None) for side in limit):
        low, high = (
            float(default if side is None else side) for side, default in zip(limit, (-np.inf, np.inf), strict=True)
        )
        if low < high:
            return low, high
    raise InputError(
        f"limits must be 'positive' or (low, high), with low below high or None for either, not {limit!r}."
    )


def cost_matrix(threshold: Any, costs: Any, target: Target) -> Doubles | None:
    """The cost of each answer (columns) for each true class (rows)."""
    classes = target.classes or ()
    if threshold is not None:
        if costs is not None:
            raise InputError("threshold and costs both decide the answer. Give one of them.")
        if len(classes) != 2:
            raise InputError(f"threshold is for two classes, but there are {len(classes)}. Give costs instead.")
        chance = number("threshold", threshold, positive=True, below=1)
        return np.array([[0, chance], [1 - chance, 0]])
    if costs is None:
        return None
    if isinstance(costs, Mapping) and all(isinstance(answers, Mapping) for answers in costs.values()):
        places, matrix = {str(label): place for place, label in enumerate(classes)}, 1 - np.eye(len(classes))
        for true, answers in costs.items():
            if unknown := [label for label in (true, *answers) if str(label) not in places]:
                raise InputError(f"costs names {listed(unknown)}, but the classes are {listed(classes)}. Use those.")
            for answer, cost in answers.items():
                matrix[places[str(true)], places[str(answer)]] = number("Each of the costs", cost)
        return matrix
    cells = np.array(costs, object)
    if hasattr(costs, "columns") or cells.shape != (len(classes), len(classes)):
        raise InputError(
            f"costs must be a {len(classes)} x {len(classes)} matrix, with a row for each true class in the order "
            f"{listed(classes)}, or {{true class: {{answer: cost}}}}."
        )
    return np.array([[number("Each of the costs", cost) for cost in row] for row in cells.tolist()])

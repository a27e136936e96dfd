"""The fewest digits for each set of constants that still give the model's answers."""

from dataclasses import replace
from typing import Any

import numpy as np

from netwright.arrays import Doubles
from netwright.export.operations import Action, Operation
from netwright.export.plan import TOLERANCE, Plan
from netwright.model.steps import Scale

_ROUNDED = ("weights", "bias", "table", "values", "centre", "gain", "offset")
_FEWEST, _MOST = 5, 15
_MARGIN = 3  # for rows that the probes miss


def rounded_steps(plan: Plan) -> dict[Operation, Action]:
    """Each set in turn may use up its share of the tolerance, and whatever those before it left."""
    steps: dict[Operation, Action] = {}
    wanted = [(own, name) for own in plan.operations for name in own.constants if name in _ROUNDED]
    for number, (operation, name) in enumerate(wanted if "sign" not in plan.kinds else (), 1):
        step, values = steps.get(operation, operation.step), operation.constants[name]
        assert step
        for digits in range(_FEWEST, _MOST + 1):
            shorter = _shorter(step, name, digits)
            steps[operation] = replace(step, **{name: shorter})
            if (shorter == values).all() or plan.mismatch(steps) <= TOLERANCE / _MARGIN * np.sqrt(number / len(wanted)):
                break
    return steps


def _significant(values: Doubles, digits: int) -> Doubles:
    return np.array([float(f"{value:.{digits}g}") for value in values.ravel().tolist()]).reshape(values.shape)


def _shorter(step: Action, name: str, digits: int) -> Any:
    values = getattr(step, name)
    if not isinstance(step, Scale):  # what is left of a zero after rounding errors goes too
        return _significant(np.where(np.abs(values) < 1e-11 * np.abs(values).max(), 0, values), digits)
    divides = (name == "gain") & (step.centre != 0) & (step.offset == 0) & (np.abs(values) > 1e-300)
    return np.where(divides, 1 / _significant(1 / np.where(divides, values, 1), digits), _significant(values, digits))

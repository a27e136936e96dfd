"""The with-and-without test: an input earns its place if a network validates clearly worse without it."""

from typing import Any

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.design import families
from netwright.design.trial import Trial, advance
from netwright.design.workbench import Workbench
from netwright.errors import InputError

MAX_INPUTS = 300

_REPEATS = 3  # networks averaged on each fold, so that one lucky start decides nothing
_CLEAR = 1.5  # standard errors


def tested_inputs(bench: Workbench) -> tuple[Workbench, list[dict[str, Any]]]:
    """Inputs go one at a time, least missed first, so that one of two that say the same always stays."""
    names = [column.name for column in bench.schema.columns]
    if len(names) > MAX_INPUTS:
        raise InputError(
            f"Testing each input trains networks without it, so the limit is {MAX_INPUTS}; there are {len(names):,}. "
            "Drop the correlated ones first, or take principal components."
        )
    kept, tests = np.arange(len(names)), {}
    if (full := _losses(bench, kept)) is None:
        return bench, []
    current = full
    alone = {place: found for place in kept if (found := _losses(bench, kept[kept != place])) is not None}
    for place in sorted(alone, key=lambda place: alone[place].mean()):
        fewer = kept[kept != place]
        without = alone[place] if current is full else _losses(bench, fewer)
        if without is None:
            break
        # Against all the inputs too, or many small losses could add up.
        earns = not fewer.size or _worse(without, current) or _worse(without, full)
        rise = without - current
        tests[place] = {"column": names[place], "error_with": float(current.mean()), "kept": bool(earns)}
        tests[place] |= {"error_without": float(without.mean()), "standard_error": float(rise.std() / rise.size**0.5)}
        if not earns:
            kept, current = fewer, without
    return bench.with_columns(kept), [tests[place] for place in sorted(tests)]


def _worse(losses: Doubles, reference: Doubles) -> bool:
    rise = losses - reference
    return bool(rise.mean() > max(0.01 * reference.mean(), _CLEAR * rise.std() / rise.size**0.5))


def _losses(bench: Workbench, columns: Indices) -> Doubles | None:
    """Each held-out row's loss with only these columns. None if a stop came first."""
    if bench.control.reason_to_stop():
        return None
    own = bench.with_columns(columns)
    hidden = (32, 32) if own.coder.robust.width else ()
    candidate = families.lengthened(families.by_descent("test", own, own.coder.robust, hidden), 0.6)
    trials = [Trial(own, candidate) for _ in range(_REPEATS)]
    advance(own, trials)
    if any(len(trial.folds) < len(own.splits) for trial in trials):
        return None
    return own.losses(np.mean([trial.predictions for trial in trials], axis=0))

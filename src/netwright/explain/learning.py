"""A learning curve: the validation error of a quick network, trained on more and more of the rows."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from netwright.arrays import Doubles, Indices
from netwright.control import Control
from netwright.design import families
from netwright.design.candidate import Candidate
from netwright.design.splits import Split, search_splits
from netwright.design.trial import Trial, advance
from netwright.design.workbench import Workbench
from netwright.engine.ready import load_kernels
from netwright.prepare.knots import curve_coding
from netwright.prepare.targets import bounded
from netwright.tables.dataset import Dataset
from netwright.tables.schema import Schema
from netwright.threads import one_blas_thread

_FEWEST_ROWS, _MOST_CELLS, _FOLDS = 40, 1_500_000, 3
_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)
_PRECISE = 0.025  # a squared error so small that a short schedule, not the rows, would limit it
_MOST_WEIGHTS = 80  # of the Bayesian network


def learning_curve(data: Dataset, schema: Schema, n_jobs: int, control: Control) -> pl.DataFrame | None:
    """By `rows`: the `error` on the same held-out rows, as the leaderboard's RMSE or the root Brier score.

    `gain` is the share by which it fell from the size before, with that share's standard error. Running the whole
    design again for each size would take far longer than the report may.
    """
    if len(data) < _FEWEST_ROWS or not schema.columns or control.reason_to_stop():
        return None
    rng = np.random.default_rng(0)
    data = data.at_most(_MOST_CELLS, rng)
    load_kernels()
    with one_blas_thread():
        splits = search_splits(data, rng)[:_FOLDS]
        bench = Workbench(data, schema, schema.encode(data.table), splits, n_jobs, rng, control)
        if not bench.coder.robust.width:
            return None
        trials = [Trial(bench, candidate) for candidate in _quick_candidates(bench)]
        advance(bench, trials, 1)
        if min(trial.loss for trial in trials) < _PRECISE * bench.units.size and data.target.classes is None:
            advance(bench, [longer := Trial(bench, _curved(bench, 4, 0.01))], 1)
            trials.append(longer)
        candidate = min(trials, key=lambda trial: trial.loss).candidate
        units = np.arange(len(data)) if data.groups is None else data.groups
        turns = rng.permutation(units.max() + 1)[units]  # related rows join together
        points: list[tuple[int, Doubles]] = []
        for share in _SHARES:
            bench.splits = [Split(_first(own.training, turns, share), own.held_out) for own in splits]
            advance(bench, [trial := Trial(bench, candidate)])
            if len(trial.folds) < len(splits) or control.reason_to_stop():
                return None
            points.append((round(np.mean([own.training.size for own in bench.splits])), trial.losses))
    gains = [(None, None), *(_gain(before, after) for (_, before), (_, after) in pairwise(points))]
    rows = [
        (count, float(np.sqrt(losses.mean() / bench.units.size)) * bench.error_unit, *gain)
        for (count, losses), gain in zip(points, gains, strict=True)
    ]
    return pl.DataFrame(rows, ["rows", "error", "gain", "gain_standard_error"], orient="row")


def _curved(bench: Workbench, length: int, decay: float) -> Candidate:
    inputs = curve_coding(bench.coder, 6_000) or bench.coder.robust
    options = {
        "steps": length * int(max(300, 12 * len(bench.data) ** 0.5)),
        "weight_decay": decay,
        "first_decay": decay,
    }
    return replace(
        families.by_descent("quick", bench, inputs, (48, 48), False, **options), targets=bounded(bench.targets)
    )


def _quick_candidates(bench: Workbench) -> list[Candidate]:
    curved = _curved(bench, 1, 0.04)
    units = int(min(_MOST_WEIGHTS, len(bench.data) / 3) // (bench.coder.robust.width + 1 + bench.units.size))
    if bench.data.target.classes is not None or units < 2 or len(bench.data) > 5_000:
        return [curved]
    return [curved, families.by_evidence("quick", bench, bench.coder.robust, (units,), 55)]


def _first(rows: Indices, turns: Indices, share: float) -> Indices:
    return rows[turns[rows] <= np.quantile(turns[rows], share, method="higher")]


def _gain(before: Doubles, after: Doubles) -> tuple[float, float]:
    before, after = before + 1e-12, after + 1e-12
    ratio = float(np.sqrt(after.mean() / before.mean()))
    return 1 - ratio, float(ratio / 2 * np.std(after / after.mean() - before / before.mean()) / np.sqrt(after.size))

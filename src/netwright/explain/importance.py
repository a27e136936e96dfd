"""Permutation importance: how much the error on held-out rows rises when one column is shuffled."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from joblib import Parallel, delayed

from netwright.arrays import Doubles, Indices
from netwright.assess.assessment import Assessment
from netwright.assess.scores import log_losses
from netwright.model.model import Model
from netwright.tables.dataset import Dataset
from netwright.threads import one_blas_thread

PARTS = 5  # of a single test part, to show a spread

_MULTIPLY_ADDS, _OVERHEAD = 3e9, 5_000  # in all, and for a row beside its weights
_FEWEST_ROWS, _MOST_ROWS, _MOST_REPEATS = 40, 4_000, 5  # of a fold
_MOST_TWINS, _BANDS = 30, 16  # more twins are a spectrum or a curve, which is shuffled in bands
_MOST_COLUMNS = 500  # beyond that, neighbours are shuffled together


def permutation_importance(
    assessment: Assessment, names: Sequence[str], groups: Sequence[Sequence[str]], n_jobs: int
) -> pl.DataFrame:
    """A row for each target and column, most important first. Each group of interchangeable columns has one too.

    The rise is in the target's RMSE, or in log loss. Every fold's model is tried on the rows that it did not see.
    """
    is_curve = any(len(group) > _MOST_TWINS for group in groups)
    size, groups = -(-len(names) // (_BANDS if is_curve else _MOST_COLUMNS)), () if is_curve else groups
    sets = [tuple(names[first : first + size]) for first in range(0, len(names), size)]
    labels = [own[0] if len(own) == 1 else f"{own[0]} to {own[-1]}" for own in sets]
    sets += [tuple(group) for group in groups]
    labels += [" + ".join(group) if len(group) < 3 else f"{group[0]} + {len(group) - 1} alike" for group in groups]
    rng, folds = np.random.default_rng(0), _folds(assessment)
    cost = sum(model.n_weights + _OVERHEAD for model, _ in folds) * (len(sets) + 1)
    rows = int(np.clip(_MULTIPLY_ADDS / cost, _FEWEST_ROWS, _MOST_ROWS))
    tasks = (
        delayed(_rises)(model, assessment.tested.take(seed.permutation(own)[:rows]), sets, rows, seed)
        for (model, own), seed in zip(folds, rng.spawn(len(folds)), strict=True)
    )
    with one_blas_thread():
        rises = np.array(Parallel(n_jobs, require="sharedmem")(tasks))
    number_of = {name: number for number, group in enumerate(groups, 1) for name in group}
    common = {
        "column": labels,
        "together": np.arange(len(sets)) >= len(sets) - len(groups),
        "interchangeable": pl.Series([number_of.get(own[0]) for own in sets], dtype=pl.Int64),
    }
    frames = [
        pl.DataFrame(
            {"target": target, **common, "rise": own.mean(axis=0), "spread": own.std(axis=0), "folds": own.T.tolist()}
        )
        for target, own in zip(assessment.tested.target.names, np.moveaxis(rises, 2, 0), strict=True)
    ]
    return pl.concat(frame.sort("rise", descending=True, maintain_order=True) for frame in frames)


def _folds(assessment: Assessment) -> list[tuple[Model, Indices]]:
    if len(assessment.models) > 1:
        return [(model, np.flatnonzero(assessment.folds == fold)) for fold, model in enumerate(assessment.models, 1)]
    rows = np.random.default_rng(0).permutation(len(assessment.tested))
    return [(assessment.models[0], own) for own in np.array_split(rows, max(min(PARTS, rows.size // 20), 1))]


def _rises(model: Model, data: Dataset, sets: list[tuple[str, ...]], rows: int, rng: np.random.Generator) -> Doubles:
    raw, program = model.schema.encode(data.table), model.program.only("prediction")
    places = {column.name: place for place, column in enumerate(model.schema.columns)}
    repeats = int(np.clip(rows // len(data), 1, _MOST_REPEATS))
    before = _error(data, program.run(raw)["prediction"])
    # Each row takes the values of another, never its own.
    order, steps = np.arange(len(data)), rng.integers(1, max(len(data), 2), repeats)
    donors, repeated = np.concatenate([np.roll(order, step) for step in steps]), data.take(np.tile(order, repeats))
    rises = np.zeros((len(sets), before.size))
    for number, names in enumerate(sets):
        if columns := [places[name] for name in names if name in places]:
            shuffled = np.tile(raw, (repeats, 1))
            shuffled[:, columns] = raw[:, columns][donors]
            rises[number] = _error(repeated, program.run(shuffled)["prediction"]) - before
    return rises


def _error(data: Dataset, predictions: Doubles) -> Doubles:
    if data.target.classes is not None:
        return np.atleast_1d(np.average(log_losses(data, predictions), weights=data.weights))
    size = np.abs(predictions - data.y).max(axis=0) + 1e-300
    return np.asarray(size * np.sqrt(np.average(((predictions - data.y) / size) ** 2, axis=0, weights=data.weights)))

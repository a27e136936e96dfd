"""How large the errors are for each row, learned from out-of-fold residuals, and the intervals that follow."""

from dataclasses import replace

import numpy as np

from netwright.arrays import Doubles
from netwright.design import families
from netwright.design.splits import folds
from netwright.design.trial import Trial, advance
from netwright.design.workbench import Workbench
from netwright.model.intervals import conformal_multiples
from netwright.model.program import RAW, Node, joined, spliced
from netwright.model.steps import Clip, scale
from netwright.prepare.scaling import mean_and_deviation
from netwright.tables.dataset import Dataset
from netwright.tables.schema import Column

_FEWEST_ROWS = 50
_FLOOR, _CEILING = 0.2, 8.0  # times the mean error


def learn_spread(
    bench: Workbench, prediction: Node, held_predictions: Doubles, hidden: tuple[int, ...], most_weights: float
) -> tuple[Node, Doubles]:
    """A node that gives each row's typical error, and the multiple of it that each coverage needs.

    A small network learns it from the inputs and the prediction. One constant serves unless that validates better.
    Every row counts alike, whatever its weight, since coverage is a share of rows.
    """
    held = bench.held_for(held_predictions)
    sizes, count = np.maximum(np.abs(held_predictions - bench.truth[held]), 1e-12 * bench.units), bench.units.size
    typical = np.array([mean_and_deviation(column)[0] for column in sizes.T])
    sizes /= typical
    trial = _noise_trial(bench, held_predictions, np.minimum(sizes, _CEILING), hidden, most_weights)
    final = trial and trial.bench.run([trial.bench.final_job(trial.candidate, trial.checkpoint)])[0]
    if not trial or not final or final.cut_short:
        return prediction.then(scale(count, gain=0, offset=typical)), conformal_multiples(sizes)
    bounds = Clip(np.full(count, _FLOOR), np.full(count, _CEILING))
    spread = trial.node(final.checkpoints[-1].weights).then(bounds, scale(count, gain=typical))
    source = joined(RAW, prediction) if trial.bench.raw.shape[1] > count else prediction
    rows = trial.bench.held
    multiples = conformal_multiples(sizes[rows] / bounds(trial.predictions))
    return spliced(spread, source), multiples


def _noise_trial(
    bench: Workbench, predictions: Doubles, sizes: Doubles, hidden: tuple[int, ...], most_weights: float
) -> Trial | None:
    held, data = bench.held_for(predictions), bench.data
    if held.size < _FEWEST_ROWS or bench.control.reason_to_stop():
        return None
    columns, raw = tuple(Column(name, False) for name in data.target.names), predictions
    if 5 * max(bench.coder.robust.width, len(bench.schema.columns)) < held.size:
        columns, raw = bench.schema.columns + columns, np.hstack([bench.raw[held], predictions])
    groups = None if data.groups is None or np.unique(data.groups[held]).size < 3 else data.groups[held]
    errors = Dataset(data.table.only([]).take(held), data.target, sizes, np.ones(held.size), groups)
    schema, splits = replace(bench.schema, columns=columns), folds(errors, 3, bench.rng)
    own = Workbench(errors, schema, raw, splits, 1, bench.rng, bench.control)
    options = {"steps": 150, "batch_size": 64, "gate_decay": 0.3}
    for layers in (hidden, ()):
        candidate = replace(
            families.by_descent("noise", own, own.coder.robust, layers, False, **options), checkpoints=(1, 2, 4)
        )
        if candidate.n_weights <= most_weights and own.coder.robust.width:
            trial = Trial(own, candidate)
            with bench.control.unwatched():
                advance(own, [trial])
            constant = own.losses(np.tile(sizes.mean(axis=0), (held.size, 1)))
            return trial if len(trial.folds) == len(splits) and trial.loss < 0.99 * constant.mean() else None
    return None

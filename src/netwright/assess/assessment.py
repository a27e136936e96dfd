"""Scores a way of making models, preparation included, on rows that played no part in any of its choices."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from netwright.arrays import Indices
from netwright.assess.baselines import baseline_predictions
from netwright.assess.scores import Scores, scores
from netwright.control import Control
from netwright.design.splits import Split, folds, hold_out
from netwright.engine.blas import one_blas_thread
from netwright.errors import InputError
from netwright.model.model import Model, Prediction
from netwright.tables.dataset import Dataset
from netwright.tables.schema import with_settled_kinds

Procedure = Callable[[Dataset, Control], Model]

FEWEST_ROWS = 5
CROSS_VALIDATE_UP_TO = 5_000


@dataclass(frozen=True)
class Assessment:
    """The tested rows, with the fold that held each out, and what the network and the baselines said of them."""

    method: str
    tested: Dataset
    folds: Indices
    prediction: Prediction
    baselines: dict[str, Prediction]

    @property
    def test(self) -> Scores:
        return scores(self.tested, self.prediction)

    @property
    def baseline_scores(self) -> dict[str, Scores]:
        return {name: scores(self.tested, prediction) for name, prediction in self.baselines.items()}


def outer_splits(data: Dataset, rng: np.random.Generator) -> list[Split]:
    if len(data) < FEWEST_ROWS:
        raise InputError(
            f"{len(data)} rows are too few to train on some and test on others. Give at least {FEWEST_ROWS}."
        )
    if data.groups is not None and (count := np.unique(data.groups).size) < 3:
        raise InputError(
            f"Training, validation and test need a group each, but there are only {count}. Give more groups."
        )
    return folds(data, 5, rng) if len(data) <= CROSS_VALIDATE_UP_TO else [hold_out(data, 0.2, rng)]


def assess_procedure(
    procedure: Procedure, data: Dataset, splits: list[Split], rng: np.random.Generator, control: Control
) -> Assessment | None:
    """None if interrupted: a score from part of the training would not describe the model."""
    data = replace(data, table=with_settled_kinds(data.table))
    predictions, baselines = [], []
    for fold, (training_rows, test_rows) in enumerate(splits):
        training, test = data.take(training_rows), data.table.take(test_rows)
        with control.stage(fold / len(splits), (fold + 1) / len(splits), f"test {fold + 1} of {len(splits)}"):
            predictions.append(procedure(training, control).predict(test).values)
        if control.interrupted:
            return None
        with one_blas_thread():
            baselines.append(baseline_predictions(training, test, rng))
    rows = np.concatenate([split.held_out for split in splits])
    order = np.argsort(rows)
    fold_of_row = np.repeat(np.arange(len(splits)) + 1, [split.held_out.size for split in splits])
    return Assessment(
        f"{len(splits)}-fold cross-validation" if len(splits) > 1 else "a test part",
        data.take(rows[order]),
        fold_of_row[order],
        Prediction(data.target, np.vstack(predictions)[order]),
        {name: Prediction(data.target, np.vstack([b[name] for b in baselines])[order]) for name in baselines[0]},
    )

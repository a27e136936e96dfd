"""Simpler models to compare with, trained and scored on the same rows as the network."""

from contextlib import suppress
from functools import partial
from importlib import import_module
from timeit import timeit
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from threadpoolctl import ThreadpoolController

from netwright.arrays import Doubles
from netwright.assess.scores import log_losses
from netwright.control import Control
from netwright.design.splits import folds
from netwright.model.program import evaluate
from netwright.prepare.inputs import InputCoder
from netwright.tables.dataset import Dataset
from netwright.tables.schema import Schema, learn_schema
from netwright.tables.table import Table

_MANY_ROWS, _TREES = 2_000, 100
_OPEN_MP = ThreadpoolController().select(user_api="openmp")

with suppress(ImportError):  # else the trees import it in one thread, while scikit-learn finds it half made in another
    import_module("pandas")


def baseline_predictions(
    training: Dataset, test: Table, rng: np.random.Generator, control: Control
) -> dict[str, Doubles]:
    """The mean always; the others if there is time to train them on all these rows."""
    found = {"mean": mean_prediction(training, len(test))}
    outputs = max(len(training.target.classes or ()) - 1, 0.25 * len(training.target.names))
    if len(training) * (len(training.table.names) + 5) * outputs > control.affordable_cells():
        return found
    schema, _ = learn_schema(training.table)
    raw, asked = schema.encode(training.table), schema.encode(test)
    coding = InputCoder(schema, raw).standard
    if not coding.width:
        return dict.fromkeys(("mean", "linear", "boosted_trees"), found["mean"])
    found["linear"] = _linear(training, evaluate(coding.node, raw), evaluate(coding.node, asked), rng)
    trees = partial(_boosted_trees, training, schema, raw, asked, int(rng.integers(2**31)))
    if control.reason_to_stop():
        return found
    if control.deadline is not None and timeit(lambda: trees(5), number=1) * _TREES / 8 > control.time_left():
        return found
    return found | {"boosted_trees": trees(_TREES)}


def _boosted_trees(data: Dataset, schema: Schema, known: Doubles, asked: Doubles, seed: int, count: int) -> Doubles:
    """scikit-learn's histogram boosting at its defaults, but for a hidden split that would ignore groups and time."""
    categories = np.array([column.levels is not None for column in schema.columns])
    options = {"max_iter": count, "categorical_features": categories, "early_stopping": False, "random_state": seed}
    weights = data.weights if np.ptp(data.weights) else None
    # One thread each: the folds run side by side, and OpenMP's waiting threads would slow whatever follows.
    with _OPEN_MP.limit(limits=1):
        if data.target.classes is None:
            trees = (HistGradientBoostingRegressor(**options).fit(known, y, weights) for y in data.y.T)
            return np.column_stack([model.predict(asked) for model in trees])
        if not np.ptp(data.y):
            return mean_prediction(data, len(asked))
        return _of_every_class(HistGradientBoostingClassifier(**options).fit(known, data.y, weights), data, asked)


def mean_prediction(data: Dataset, count: int) -> Doubles:
    if data.target.classes is None:
        return np.tile(np.average(data.y, axis=0, weights=data.weights), (count, 1))
    counts = np.bincount(data.y, data.weights, len(data.target.classes)) + 0.5  # no class is impossible
    return np.tile(counts / counts.sum(), (count, 1))


def _linear(data: Dataset, known: Doubles, asked: Doubles, rng: np.random.Generator) -> Doubles:
    """Ridge or logistic regression, with the penalty chosen by cross-validation on the training rows."""
    if data.target.classes is None:
        ridge = RidgeCV(np.logspace(-6, 4, 21), alpha_per_target=True).fit(known, data.y, data.weights)
        return ridge.predict(asked).reshape(len(asked), -1)
    splits = folds(data, 5, rng)[: 1 if len(data) > _MANY_ROWS else None]
    parts = [(data.take(inner), known[inner], data.take(held), known[held]) for inner, held in splits]
    best_loss, best = np.inf, 0.0
    for weakness in (0.01, 0.1, 1.0, 10.0, 100.0):
        loss = sum(
            held.weights @ log_losses(held, _logistic(inner, x, x_held, weakness)) for inner, x, held, x_held in parts
        )
        if loss > best_loss:
            break
        best_loss, best = float(loss), weakness
    return _logistic(data, known, asked, best)


def _logistic(data: Dataset, known: Doubles, asked: Doubles, weakness: float) -> Doubles:
    if not np.ptp(data.y):
        return mean_prediction(data, len(asked))
    return _of_every_class(LogisticRegression(C=weakness, max_iter=300).fit(known, data.y, data.weights), data, asked)


def _of_every_class(model: Any, data: Dataset, asked: Doubles) -> Doubles:
    """A classifier's probabilities, with a little for each class that its rows lacked."""
    probabilities = mean_prediction(data, len(asked))
    probabilities[:, model.classes_] = model.predict_proba(asked) * probabilities[0, model.classes_].sum()
    return probabilities

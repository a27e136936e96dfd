"""Simpler models to compare with, trained and scored on the same rows as the network."""

import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeCV

from netwright.arrays import Doubles
from netwright.assess.scores import log_losses
from netwright.design.splits import folds
from netwright.model.program import evaluate
from netwright.prepare.inputs import InputCoder
from netwright.tables.dataset import Dataset
from netwright.tables.schema import learn_schema
from netwright.tables.table import Table

_MANY_ROWS = 2_000


def baseline_predictions(training: Dataset, test: Table, rng: np.random.Generator) -> dict[str, Doubles]:
    schema, _ = learn_schema(training.table)
    raw = schema.encode(training.table)
    coding = InputCoder(schema, raw).standard
    known, asked = evaluate(coding.node, raw), evaluate(coding.node, schema.encode(test))
    mean = _mean(training, len(asked))
    return {"mean": mean, "linear": _linear(training, known, asked, rng) if coding.width else mean}


def _mean(data: Dataset, count: int) -> Doubles:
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
    probabilities = _mean(data, len(asked))
    if np.ptp(data.y):
        with warnings.catch_warnings(
            action="ignore"
        ):  # of slow convergence or many classes; neither is the user's concern
            model = LogisticRegression(C=weakness, max_iter=300).fit(known, data.y, data.weights)
        probabilities[:, model.classes_] = model.predict_proba(asked) * probabilities[0, model.classes_].sum()
    return probabilities

"""The figures by which predictions are judged."""

from typing import Any

import numpy as np

from netwright.arrays import Doubles
from netwright.model.model import Prediction
from netwright.prepare.scaling import mean_and_deviation
from netwright.tables.dataset import Dataset

Scores = dict[str, Any]

_SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)


def scores(data: Dataset, prediction: Prediction) -> Scores:
    """Weighted by the rows' weights. With several targets: the mean r2, and each one's scores under `targets`."""
    if data.target.classes is not None:
        undecided = {"undecided": float(np.average(prediction.undecided, weights=data.weights))}
        return {
            "accuracy": float(np.average(prediction.is_right(data.y), weights=data.weights)),
            "log_loss": float(np.average(log_losses(data, prediction.values), weights=data.weights)),
        } | (undecided if "undecided" in prediction.outputs else {})
    each = {
        name: _regression_scores(data.y[:, k], prediction.values[:, k], data.weights)
        for k, name in enumerate(data.target.names)
    }
    if "lower" in prediction.outputs:
        inside = (prediction.outputs["lower"] <= data.y) & (data.y <= prediction.outputs["upper"])
        for found, coverage in zip(each.values(), np.average(inside, axis=0, weights=data.weights), strict=True):
            found["interval_coverage"] = float(coverage)
    if len(each) == 1:
        return each[data.target.names[0]]
    defined = [found["r2"] for found in each.values() if found["r2"] is not None]
    return {"r2": float(np.mean(defined)) if defined else None, "targets": each}


def row_losses(data: Dataset, prediction: Prediction) -> Doubles:
    """Each row's log loss, or its squared error in deviations of the targets."""
    if data.target.classes is not None:
        return log_losses(data, prediction.values)
    units = np.array([mean_and_deviation(column)[1] or 1 for column in data.y.T])
    return (((prediction.values - data.y) / units) ** 2).mean(axis=1)


def log_losses(data: Dataset, probabilities: Doubles) -> Doubles:
    return -np.log(np.maximum(probabilities[np.arange(len(data)), data.y], _SMALLEST_PROBABILITY))


def _regression_scores(measured: Doubles, predicted: Doubles, weights: Doubles) -> Scores:
    errors = predicted - measured
    rmse, deviation = float(np.hypot(*mean_and_deviation(errors, weights))), mean_and_deviation(measured, weights)[1]
    return {
        "r2": 1 - (rmse / deviation) ** 2 if np.ptp(measured) else None,
        "rmse": rmse,
        "mae": float(np.average(np.abs(errors), weights=weights)),
    }

"""How far a score could move with another sample of test rows. Related rows are resampled together."""

from dataclasses import replace
from typing import Any

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.assess.scores import Scores, log_losses, scores
from netwright.model.model import Prediction
from netwright.prepare.inputs import mean_and_deviation
from netwright.tables.dataset import Dataset

_RESAMPLES, _PERIODS = 100, 20


def _clusters(data: Dataset) -> Indices:
    """Each row's group, or its stretch of time, or else its own number."""
    if data.groups is not None and np.ptp(data.groups):
        return np.unique(data.groups, return_inverse=True)[1]
    if data.times is not None:
        return np.argsort(np.argsort(data.times, kind="stable")) * min(_PERIODS, len(data)) // len(data)
    return np.arange(len(data))


def standard_errors(data: Dataset, prediction: Prediction) -> Scores:
    """By the Bayesian bootstrap, in the shape of `scores`."""
    clusters, rng = _clusters(data), np.random.default_rng(0)
    draws = (
        rng.standard_exponential(clusters.max() + 1)[clusters] for _ in range(_RESAMPLES if len(data) < 20_000 else 30)
    )
    return _deviations([scores(replace(data, weights=data.weights * draw), prediction) for draw in draws])


def _deviations(samples: list[Any]) -> Any:
    if isinstance(samples[0], dict):
        return {key: _deviations([sample[key] for sample in samples]) for key in samples[0]}
    return None if samples[0] is None else mean_and_deviation(np.array(samples))[1]


def lead(data: Dataset, first: Prediction, second: Prediction) -> float:
    """How much smaller the first's loss is than the second's, in standard errors of the paired difference."""
    clusters = _clusters(data)
    gains = np.bincount(clusters, data.weights * (_losses(data, second) - _losses(data, first)))
    weights = np.bincount(clusters, data.weights)
    mean = gains.sum() / weights.sum()
    error = np.sqrt(((gains - mean * weights) ** 2).sum() * gains.size / max(gains.size - 1, 1)) / weights.sum()
    return float(mean / (error + 1e-10))  # differences in rounding are no lead


def _losses(data: Dataset, prediction: Prediction) -> Doubles:
    if data.target.classes is not None:
        return log_losses(data, prediction.values)
    units = np.array([mean_and_deviation(column)[1] or 1 for column in data.y.T])
    return (((prediction.values - data.y) / units) ** 2).mean(axis=1)

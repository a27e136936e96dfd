"""How far a score could move with another sample of test rows. Related rows are resampled together."""

from dataclasses import replace
from typing import Any

import numpy as np

from netwright.arrays import Indices
from netwright.assess.scores import Scores, row_losses, scores
from netwright.model.model import Prediction
from netwright.prepare.scaling import mean_and_deviation
from netwright.tables.dataset import Dataset

_RESAMPLES, _PERIODS = 100, 20
_ROUNDING, _LARGE_LOG_RATIO = 1e-9, 0.3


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
    """How much smaller the first's loss is than the second's, in standard errors.

    It tests the ratio of the losses. Where a few rows rule those, a large ratio may be confirmed by counting wins.
    """
    clusters = _clusters(data)
    ours, theirs = (np.bincount(clusters, data.weights * (row_losses(data, p) + _ROUNDING)) for p in (first, second))
    if ours.size < 2:
        return 0.0
    log_ratio = np.log(theirs.sum() / ours.sum())
    error = np.std(theirs / theirs.mean() - ours / ours.mean(), ddof=1) / np.sqrt(ours.size)
    by_ratio, by_wins = log_ratio / (error + 1e-3), np.sign(theirs - ours).sum() / np.sqrt(ours.size)
    confirmed = abs(log_ratio) > _LARGE_LOG_RATIO and by_wins * log_ratio > 0
    return float(max(by_ratio, by_wins, key=abs) if confirmed else by_ratio)

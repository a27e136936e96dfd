"""The yearly, weekly and daily cycles in dates and times, as sines and cosines."""

import numpy as np

from netwright.arrays import Doubles
from netwright.model.steps import Function, Step, scale
from netwright.tables.table import Kind

_YEAR, _WEEK, _DAY = 365.2425, 7.0, 1.0
_LEAST_SPANS = {Kind.DATE: {_YEAR: 330.0, _WEEK: 14.0, _DAY: 2.0}, Kind.TIME: {_DAY: 0.5}}
_ROWS_FOR_OVERTONES = 200


def periods(kind: Kind, ordered: Doubles) -> list[float]:
    """In days: the cycles that a column goes through and samples at several points, with an overtone on long tables."""
    span = ordered[-1] - ordered[0]
    spans = _LEAST_SPANS.get(kind, {})
    usual_step = np.median(steps[steps > 0]) if spans and (steps := np.diff(ordered)).any() else 0
    found = [
        period
        for period, least in spans.items()
        if span >= least and np.unique(np.round(ordered % period / period * 24) % 24).size > 2
        if period != _WEEK or usual_step < 25  # the first of each month falls on any weekday, and means none
    ]
    return found + [period / 2 for period in found if ordered.size >= _ROWS_FOR_OVERTONES]


def waves(columns: list[int], lengths: list[float]) -> tuple[Step, ...]:
    """A sine and a cosine of each column, with that period."""
    rates, phases = np.repeat(2 * np.pi / np.array(lengths), 2), np.tile([0, np.pi / 2], len(columns))
    return scale(np.repeat(np.array(columns, np.int64), 2), 0, rates, phases), Function("sin")

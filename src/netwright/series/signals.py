"""The windows that train and validate a series' networks."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from netwright.arrays import Doubles, Indices, Singles
from netwright.engine.recurrence import Series
from netwright.series.lags import Lags, lagged
from netwright.series.recipes import Recipe
from netwright.series.records import Record
from netwright.train.through_time import Windows

_LONGEST_RUN, _MOST_WINDOWS = 2_000, 4_000  # of validation
_AT_A_LIMIT = 0.01  # of the rows


def sensor_limits(y: Doubles) -> Doubles:
    """For each target its lowest and highest value, if it often stays there; otherwise infinite."""
    ends = np.array([np.nanmin(y, axis=0), np.nanmax(y, axis=0)])
    has_moved = np.maximum.accumulate(np.abs(y - y[0]) > 0) | np.isnan(y[0])  # a plant at rest is not saturated
    stays = np.array([((y[1:] == end) & (y[:-1] == end) & has_moved[1:]).sum(axis=0) for end in ends])
    return np.where(stays >= max(5, _AT_A_LIMIT * len(y)), ends, [[-np.inf], [np.inf]])


@dataclass(frozen=True, eq=False)
class Signals:
    """A record's coded inputs and scaled targets. Every window has `history` measured steps."""

    record: Record
    u: Doubles
    y: Doubles
    history: int
    horizon: int | None
    _inputs: dict[object, Singles] = field(default_factory=dict)

    @cached_property
    def reach(self) -> float:
        return 1.5 * float(np.nanmax(np.abs(self.y))) + 0.5

    def _series(self, lags: Lags, until: float) -> Series:
        """Stretches end where the record has come `until` that share."""
        record = self.record
        later = np.flatnonzero(record.progress >= until)
        ends = np.minimum(
            record.ends, np.r_[later, len(record)][np.searchsorted(later, np.arange(len(record)), "right")]
        )
        if lags.inputs not in self._inputs:
            self._inputs[lags.inputs] = lagged(self.u.astype(np.float32), record.starts, lags.terms).ravel()
        return Series(
            self._inputs[lags.inputs],
            self.y.astype(np.float32).ravel(),
            ends,
            self.reach,
            sensor_limits(self.y).T.astype(np.float32).ravel(),
        )

    def _counted(self, series: Series, starts: Indices, length: int) -> Indices:
        """The windows that have a measured target to count."""
        known = np.r_[0, np.cumsum(~np.isnan(self.y).all(axis=1))]
        first, last = (np.minimum(starts + self.history + extra, series.ends[starts]) for extra in (0, length))
        return starts[known[last] > known[first]]

    def training(self, recipe: Recipe, until: float) -> Windows:
        """The first rows of a stretch are in few windows, so those that start there are drawn more often."""
        series, record = self._series(recipe.lags, until), self.record
        rows = np.flatnonzero(record.progress < until)
        length = max(min(recipe.length, int((series.ends - record.starts)[rows].max()) - self.history), 1)
        starts = np.r_[rows, np.repeat(rows[record.begins[rows]], length // 2)]
        return Windows(series, self._counted(series, starts, length), self.history, length)

    def validation(self, recipe: Recipe, since: float, until: float) -> Windows:
        """As the model will be used. The history may lie before `since`."""
        series, record = self._series(recipe.lags, until), self.record
        within = (record.progress >= since) & (record.progress < until) & (record.ages >= self.history)
        rows = np.flatnonzero(within)
        if self.horizon:
            starts = self._counted(series, rows - self.history, self.horizon)
            return Windows(series, starts[:: max(-(-starts.size // _MOST_WINDOWS), 1)], self.history, self.horizon)
        runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
        length = max(min(max(map(len, runs)), _LONGEST_RUN), 1)
        starts = self._counted(series, np.concatenate([own[::length] for own in runs]) - self.history, length)
        return Windows(series, starts[:: max(-(-starts.size * length // (20 * _LONGEST_RUN)), 1)], self.history, length)

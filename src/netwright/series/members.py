"""The kinds of network that a series' design tries, and the windows that train and validate them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netwright.arrays import Doubles, Indices, Singles
from netwright.engine.recurrence import Series, Shape
from netwright.series.lags import Lags, lagged
from netwright.series.records import Record
from netwright.train.through_time import Schedule, Windows

FAMILIES = ("auto", "narx", "elman", "jordan")

_LONGEST_RUN, _MOST_WINDOWS = 2_000, 4_000  # of validation
_AT_A_LIMIT = 0.01  # of the rows
_MANY_ROWS = 3_000
# A weight decay, a learning rate, the steps of a window in free run, and a factor on the length of training.
_REGIMES = {"firm": (2.0, 0.01, 100, 0.6), "moderate": (0.3, 0.003, 150, 1.2), "loose": (0.05, 0.01, 150, 1.5)}
_MEMORY = 30  # steps, of an Elman network's slowest context in free run; slow plants are far easier to learn so


@dataclass(frozen=True)
class Recipe:
    """With no schedule, least squares."""

    family: str
    lags: Lags
    units: int = 0
    regime: str = ""
    schedule: Schedule | None = None
    length: int = 1
    memory: int = 1

    def shape(self, targets: int) -> Shape:
        return Shape(
            len(self.lags.terms),
            targets,
            self.lags.targets,
            self.units,
            self.units * (self.family == "Elman"),
            self.memory,
        )


@dataclass(frozen=True, eq=False)
class Member:
    recipe: Recipe
    weights: Singles | Doubles


@dataclass(frozen=True)
class Wishes:
    """None leaves a choice to the design. With no `horizon` the model is for free run."""

    family: str = "auto"
    horizon: int | None = None
    units: int | None = None
    target_lags: int | None = None
    input_lags: tuple[int, int] | None = None
    networks: int | None = None
    n_jobs: int = -1


def recipes_for(found: Lags, rows: int, wishes: Wishes) -> list[Recipe]:
    """A linear model cannot see an input whose effect is even, so some recipes keep those that it dropped."""
    every = tuple(own or (0, 1) for own in found.inputs)
    dead = tuple((first, min(first + 1, last)) for first, last in every)
    longer = (
        min(max(2 * found.targets, 12), max(rows // 15, 1))
        if wishes.horizon and found.targets
        else min(found.targets, 4)
    )
    name = "NARX" if found.inputs else "NAR"
    shapes = {
        "narx": [(name, found), (name, Lags(max(longer, 1), every))],
        "elman": [
            ("Elman", Lags(1, dead)),
            ("Elman", Lags(min(max(found.targets, 1), 2), found.inputs if found.terms else every)),
        ],
        "jordan": [("Jordan", Lags(1, dead))],
    }
    steps, batch = int(np.clip(30 * rows**0.5, 500, 6_000)), 64 if wishes.horizon else 16

    def recipe(family: str, lags: Lags, units: int, regime: str) -> Recipe:
        decay, rate, length, factor = _REGIMES[regime]
        targets = lags.targets if wishes.target_lags is None else wishes.target_lags
        lags = Lags(targets, (wishes.input_lags,) * len(every) if wishes.input_lags else lags.inputs)
        return Recipe(
            family,
            lags,
            units,
            regime,
            Schedule(int(factor * steps), batch, rate, decay),
            wishes.horizon or length,
            1 if wishes.horizon else _MEMORY,
        )

    units = wishes.units or (12 if rows < _MANY_ROWS else 24)
    tried = [own for family, each in shapes.items() if wishes.family in ("auto", family) for own in each]
    linear = [
        Recipe("ARX", found),
        recipe("linear", found, 0, "loose"),
        recipe("linear", shapes["narx"][1][1], 0, "firm"),
    ]
    networks = [recipe(family, lags, units, regime) for family, lags in tried for regime in _REGIMES]
    return list(dict.fromkeys(linear * (wishes.family == "auto") + networks))


def sensor_limits(y: Doubles) -> Doubles:
    """For each target its lowest and highest value, if it often stays there; otherwise infinite."""
    ends = np.array([np.nanmin(y, axis=0), np.nanmax(y, axis=0)])
    stays = np.array([((y[1:] == end) & (y[:-1] == end)).sum(axis=0) for end in ends])
    return np.where(stays >= max(5, _AT_A_LIMIT * len(y)), ends, [[-np.inf], [np.inf]])


@dataclass(frozen=True, eq=False)
class Signals:
    """A record's coded inputs and scaled targets. Every window has `history` measured steps."""

    record: Record
    u: Doubles
    y: Doubles
    history: int
    horizon: int | None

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
        inputs = lagged(self.u, record.starts, lags.terms).astype(np.float32).ravel()
        return Series(
            inputs,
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

"""Estimators for series, whose networks feed their own answers back."""

import os
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from netwright.arrays import Doubles
from netwright.control import Control
from netwright.errors import InputError, listed
from netwright.estimators.base import plain_options
from netwright.estimators.options import generator, number, whole, workers
from netwright.estimators.tasks import regression_target, shaped
from netwright.model.file import save_model
from netwright.model.model import Model
from netwright.notes import Note, warn_of
from netwright.progress import controlled
from netwright.series.design import design_series
from netwright.series.recipes import Wishes
from netwright.series.records import Record, record_of
from netwright.series.running import as_used
from netwright.series.scoring import SeriesScores, score_series
from netwright.tables.dataset import Target
from netwright.tables.frames import as_table
from netwright.tables.kinds import settled
from netwright.tables.table import Kind, Table
from netwright.tables.units import checked_units
from netwright.train.through_time import load_kernels

if TYPE_CHECKING:
    from netwright.export.source_text import Export


class SeriesRegressor(BaseEstimator):
    """Tries NARX, Elman and Jordan networks on a series, and averages those that do best as they will be used.

    Parameters
    ----------
    horizon : how many steps ahead to forecast. None is for free run: simulation from the inputs alone.
    hidden : the units of each network.
    target_lags, input_lags : how many earlier targets, and the (first, last) lag of every input, where 0 is now.
    n_networks : how many to average.
    time_limit, n_jobs, random_state, verbose : as for `AutoRegressor`. None leaves any of the rest to the design.

    Attributes
    ----------
    lags_, history_ (the measured steps that a run starts from), leaderboard_, n_weights_ and notes_.
    """

    _family: ClassVar[str] = "auto"
    _arx: Model | None = None
    model_: Model

    def __init__(
        self,
        horizon: int | None = None,
        *,
        hidden: int | None = None,
        target_lags: int | None = None,
        input_lags: tuple[int, int] | None = None,
        n_networks: int | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = -1,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.horizon = horizon
        self.hidden = hidden
        self.target_lags = target_lags
        self.input_lags = input_lags
        self.n_networks = n_networks
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, *, times: Any = None, groups: Any = None) -> Self:
        """X may be None, and y NaN where it was not measured. No window crosses a gap in `times`, or joins `groups`."""
        target, values = regression_target(y)
        record, notes = settled_record(record_of(_inputs(X, len(values)), values, times, groups))
        with self.running() as control:
            model, self._arx = self.design(record, target, control)
        self._adopt(replace(model, notes=(*notes, *model.notes)))
        warn_of(self.notes_, 3)
        return self

    def running(self, verbose: bool = False) -> AbstractContextManager[Control]:
        seconds = None if self.time_limit is None else number("time_limit", self.time_limit, positive=True)
        load_kernels()  # compiling does not count
        return controlled(seconds and time.time() + seconds, verbose or self.verbose)

    def design(self, record: Record, target: Target, control: Control) -> tuple[Model, Model]:
        model, arx = design_series(record, target, self._wishes(), generator(self.random_state), control)
        return replace(model, estimator={"class": type(self).__name__, "options": plain_options(self)}), arx

    def _wishes(self) -> Wishes:
        def optional(name: str, least: int, most: int) -> int | None:
            if (value := getattr(self, name)) is not None and whole(name, value, least) > most:
                raise InputError(f"{name} can be at most {most:,}, not {value!r}.")
            return None if value is None else int(value)

        lags = self.input_lags
        if lags is not None:
            if (
                not isinstance(lags, tuple | list)
                or len(lags) != 2
                or not whole("input_lags", lags[0], 0) <= whole("input_lags", lags[1], 0) <= 1_000
            ):
                raise InputError(f"input_lags must be (first, last), up to 1,000, such as (0, 3); not {lags!r}.")
            lags = int(lags[0]), int(lags[1])
        counts = optional("horizon", 1, 1_000), optional("hidden", 1, 512), optional("target_lags", 0, 1_000)
        return Wishes(self._family, *counts, lags, optional("n_networks", 1, 100), workers(self.n_jobs))

    def predict(
        self, X: Any, y: Any = None, *, times: Any = None, groups: Any = None, history: int | None = None
    ) -> Doubles:
        """Each row's target, from the inputs up to that row and the measured `y` before it; NaN in `y` is unknown.

        A model for free run that is given every target sees only the first `history_`, or the first `history`.
        """
        found = as_used(
            self._fitted(), self._record(X, y, times, groups), None if history is None else whole("history", history, 0)
        )
        warn_of(found.notes, 3)
        return shaped(found.values)

    def forecast(self, y: Any, steps: int | None = None, X: Any = None) -> Doubles:
        """What follows the measured `y`: so many steps, or as many as X has rows beyond it."""
        known = self._targets(y)
        if (steps is None) == (X is None):
            raise InputError(
                "Give steps for a model without inputs; or else X, with the past rows and then the future ones."
            )
        if X is not None and len(as_table(X)) <= len(known):
            raise InputError(f"X must hold the {len(known):,} rows that y has, and then the future ones. Join the two.")
        ahead = whole("steps", len(as_table(X)) - len(known) if steps is None else steps)
        record = self._record(X, np.pad(known, ((0, ahead), (0, 0)), constant_values=np.nan), None, None)
        found = as_used(self._fitted(), record, len(known), horizon=1)
        warn_of(found.notes, 3)
        return shaped(found.values[len(known) :])

    def evaluate(self, X: Any, y: Any, *, times: Any = None, groups: Any = None) -> SeriesScores:
        """The errors on a test series. Print them, or read `test`, `baseline_scores` and `findings`."""
        return score_series(self._fitted(), self._arx, self._record(X, y, times, groups))

    def report(
        self,
        path: str | os.PathLike[str],
        X_test: Any,
        y_test: Any,
        *,
        times: Any = None,
        groups: Any = None,
        units: Mapping[str, str] | None = None,
    ) -> SeriesScores:
        """Write those errors as a web page, with its figures beside it."""
        from netwright.report.result import save_report
        from netwright.report.series import series_files

        model, scores = self._fitted(), self.evaluate(X_test, y_test, times=times, groups=groups)
        known = checked_units(model.units | dict(units or {}), [*model.schema.names, *model.target.names])
        save_report(path, lambda: series_files(model, scores, known, f"{self!r}.fit(X, y)"))
        return scores

    def save(self, path: str | os.PathLike[str]) -> None:
        save_model(self._fitted(), Path(path))

    def export(
        self, path: str | os.PathLike[str], to: str | None = None, *, prefix: str | None = None, overwrite: bool = False
    ) -> "Export":  # noqa: UP037  (imported late, and inspect.signature evaluates a bare name)
        """To "c" or "python", as a function that takes one step and a state that the caller keeps."""
        from netwright.export.formats import Request, export_model

        return export_model(self._fitted(), Request(Path(path), to, prefix), None if overwrite else (Path(path),))

    def _targets(self, y: Any) -> Doubles:
        target, values = regression_target(y)
        names = self._fitted().target.names
        if len(target.names) != len(names):
            raise InputError(f"The model predicts {listed(names)}. Give a column for each, and no other.")
        return values[:, [target.names.index(name) for name in names]] if set(names) == set(target.names) else values

    def _record(self, X: Any, y: Any, times: Any, groups: Any) -> Record:
        model = self._fitted()
        if X is None and (y is None or model.schema.columns):
            raise InputError(f"Give {'X, with the inputs' if model.schema.columns else 'y, with the history'}.")
        values = np.full((len(as_table(X)), len(model.target.names)), np.nan) if y is None else self._targets(y)
        return record_of(_inputs(X, len(values)), values, times, groups, model.record["series"]["step"])

    def _adopt(self, model: Model) -> Self:
        self.model_, self.notes_, self.n_weights_ = model, list(model.notes), model.n_weights
        self.lags_, self.history_ = model.record["lags"], model.record["series"]["history"]
        self.leaderboard_ = pl.DataFrame(model.record["leaderboard"], infer_schema_length=None)
        return self

    def _fitted(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.model_


class NarxRegressor(SeriesRegressor):
    """Networks on earlier inputs and targets; with X=None, NAR. The options are those of `SeriesRegressor`."""

    _family = "narx"


class ElmanRegressor(SeriesRegressor):
    """Networks whose units see their own last values. The options are those of `SeriesRegressor`."""

    _family = "elman"


class JordanRegressor(SeriesRegressor):
    """Networks whose units see their last output. The options are those of `SeriesRegressor`."""

    _family = "jordan"


def _inputs(X: Any, rows: int) -> Table:
    return Table([], [], np.arange(rows)) if X is None else as_table(X)


def settled_record(record: Record) -> tuple[Record, list[Note]]:
    """With each column's kind guessed, and without any that is only a clock: later rows would all be beyond it."""
    table, notes = settled(record.table, {})
    notes += record.notes
    within = ~record.begins[1:]
    clocks = []
    for name, cells in zip(table.names, table.columns, strict=True):
        is_date = isinstance(cells, np.ndarray) and table.kinds.get(name) is Kind.DATE
        if is_date and record.times is None and within.any() and (np.diff(cells)[within] < 0).all():
            raise InputError(
                f"{name!r} runs from the newest row to the oldest. Give it as the time (--time, or times=)."
            )
        if isinstance(cells, np.ndarray) and table.kinds.get(name, Kind.NUMBER) is Kind.NUMBER and within.sum() > 2:
            rises = np.diff(cells)[within]
            clocks += [name] * bool(rises.min() > 0 and np.ptp(rises) < 1e-6 * rises.min())
    # Unnamed columns are matched by their places, so those must stay.
    table = (
        table.without(clocks)
        if table.named
        else replace(table, kinds={**table.kinds, **dict.fromkeys(clocks, Kind.IGNORED)})
    )
    return replace(record, table=table), notes + [Note(f"Left out {listed(clocks)}", "it only counts the rows")] * bool(
        clocks
    )

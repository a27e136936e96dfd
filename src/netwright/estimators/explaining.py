"""A fitted estimator's report, and its best inputs, from Python."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from netwright.assess.assessment import FEWEST_ROWS, Assessment, assess_model, assess_procedure, outer_splits
from netwright.design.splits import users_split
from netwright.errors import InputError
from netwright.estimators.options import generator, workers
from netwright.explain.optimum import best_inputs, supporting_rows
from netwright.explain.wishes import Wishes
from netwright.model.model import Model
from netwright.notes import warn_of
from netwright.tables.dataset import TEST, Dataset
from netwright.tables.frames import as_table
from netwright.tables.roles import for_target
from netwright.tables.units import checked_units

if TYPE_CHECKING:
    from netwright.report.result import Report


def report_on(
    estimator: BaseEstimator,
    model: Model,
    path: str | os.PathLike[str] | None,
    test: Dataset | None,
    training: Dataset | None,
    units: Mapping[str, str],
) -> Report:
    from netwright.report.result import Report, page_path_for
    from netwright.report.study import Study

    options = estimator.get_params()
    path = None if path is None else page_path_for(path)
    units = checked_units(model.units | _by_name(units), [*model.schema.names, *model.target.names])
    rng, n_jobs = generator(options["random_state"]), workers(options.get("n_jobs", -1))
    if training and not test and (own := users_split(training, TEST)):
        test = training.take(own.held_out)
    training = training and training.without_test_rows()
    if not training and not test:
        raise InputError("A loaded model holds no rows. Give X_test and y_test, or its training rows as train=(X, y).")
    assessment: Assessment | None = None
    with estimator.running() as control:
        if test:
            assessment = assess_model(model, training, test, rng, control, n_jobs)
        elif training and len(training) >= FEWEST_ROWS:
            assessment = assess_procedure(estimator.design, training, outer_splits(training, rng), rng, control, n_jobs)
    if control.interrupted:
        raise KeyboardInterrupt
    given = {"sample_weight": training.weights if training and np.ptp(training.weights) else None}
    given |= {name: getattr(training, name, None) for name in ("groups", "times", "subsets")}
    arguments = "".join(f", {name}={name}" for name, value in given.items() if value is not None)
    command = f"{type(estimator).__name__}({settings_of(estimator)}).fit(X, y{arguments})"
    report = Report(Study(model, training, assessment, units, command, settings_of(estimator), n_jobs=n_jobs))
    if path:
        report.save(path)
    return report


def _by_name(units: Any) -> dict[str, str]:
    if not isinstance(units, Mapping):
        raise InputError(f"units must be a dict by column, such as {{'mass': 'kg'}}; not {units!r}.")
    return dict(units)


def settings_of(estimator: BaseEstimator) -> str:
    """Those that differ from the defaults."""
    return re.sub(r",\n +", ", ", BaseEstimator.__repr__(estimator, N_CHAR_MAX=10_000)).partition("(")[2][:-1]


def rows_for(estimator: BaseEstimator, X: Any, y: Any) -> Dataset:
    """Under the model's own names and classes."""
    data = for_target(estimator.dataset(X, y), estimator.model_.target)
    return replace(data, table=estimator.model_.schema.with_own_names(data.table)[0])


def optimise(
    model: BaseEstimator,
    *,
    maximise: Any = None,
    minimise: Any = None,
    hit: Mapping[Any, float] | None = None,
    limits: Mapping[Any, tuple[float | None, float | None]] | None = None,
    fixed: Mapping[str, Any] | None = None,
    bounds: Mapping[str, tuple[Any, Any]] | None = None,
    answers: int = 3,
    extrapolate: bool = False,
    rows: Any = None,
    random_state: Any = 0,
) -> pl.DataFrame:
    """The inputs that do best by a fitted model: a row for each distinct answer, with `netwright predict`'s columns.

    Parameters
    ----------
    maximise, minimise : a target's name; or for a classifier a class, whose probability it is then.
    hit : {target: value}, in place of those.
    limits : {target: (low, high)} for the predictions of other targets, with None for an open side.
    fixed, bounds : {input: value} and {input: (low, high)}.
    extrapolate : also look where the training data does not support the model. Bounds may then pass its ranges.
    rows : the training inputs, to stay near. A model that was fitted in this process has its own at hand.
    """
    if not hasattr(model, "_memento"):
        raise InputError(f"{model!r} is no Netwright model of a table. Pass a fitted one, or load('its folder').")
    wishes = Wishes(maximise, minimise, hit or {}, limits or {}, fixed or {}, bounds or {}, answers, extrapolate)
    fitted, known = model._fitted(), model._memento.rows() if model._memento and rows is None else None
    known = known and known.without_test_rows()
    table = as_table(rows) if rows is not None else known and known.table
    raw, measured = supporting_rows(fitted, table) if table else None, known.y if known and known.y.ndim == 2 else None
    found, notes = best_inputs(fitted, wishes, raw, measured, generator(random_state))
    warn_of(notes, 3)
    return found

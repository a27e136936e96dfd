"""A fitted estimator's report, and its best inputs, from Python."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl
from sklearn.base import BaseEstimator

from netwright.assess.assessment import FEWEST_ROWS, Assessment, assess_model, assess_procedure, outer_splits
from netwright.design.splits import users_split
from netwright.errors import InputError
from netwright.estimators.options import generator, workers
from netwright.explain.optimum import best_inputs, supporting_rows
from netwright.explain.wishes import Wishes
from netwright.notes import warn_of
from netwright.tables.dataset import TEST, Dataset
from netwright.tables.frames import as_table
from netwright.tables.roles import for_target
from netwright.tables.units import checked_units

if TYPE_CHECKING:
    from netwright.estimators.base import Estimator
    from netwright.report.result import Report


def report_on(
    estimator: "Estimator",
    path: str | os.PathLike[str] | None,
    test: Dataset | None,
    training: Dataset | None,
    units: Mapping[str, str],
) -> "Report":
    from netwright.report.result import Report, page_path_for
    from netwright.report.study import Study

    model, options = estimator.model_, estimator.get_params()
    path = None if path is None else page_path_for(path)
    units = checked_units(model.units | dict(units), [*model.schema.names, *model.target.names])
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
    command = f"{BaseEstimator.__repr__(estimator, N_CHAR_MAX=10_000)}.fit(X, y)"
    report = Report(Study(model, training, assessment, units, command, n_jobs=n_jobs))
    if path:
        report.save(path)
    return report


def rows_for(estimator: "Estimator", X: Any, y: Any) -> Dataset:
    """Under the model's own names and classes."""
    data = for_target(estimator.dataset(X, y), estimator.model_.target)
    return replace(data, table=estimator.model_.schema.with_own_names(data.table)[0])


def optimise(
    model: "Estimator",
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
    if not hasattr(model, "_fitted"):
        raise InputError(f"{model!r} is not one of Netwright's estimators. Pass a fitted one, or load('its folder').")
    wishes = Wishes(maximise, minimise, hit or {}, limits or {}, fixed or {}, bounds or {}, answers, extrapolate)
    fitted, known = model._fitted(), model._training and model._training.without_test_rows()
    table = as_table(rows) if rows is not None else known and known.table
    found, notes = best_inputs(
        fitted, wishes, supporting_rows(fitted, table) if table else None, generator(random_state)
    )
    warn_of(notes, 3)
    return found

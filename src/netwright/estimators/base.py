"""What the estimators of tables share: running a fit, and the doors onto a fitted model."""

import math
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_html_repr

from netwright.arrays import Doubles, Flags
from netwright.control import Control
from netwright.engine.ready import compiling_seconds
from netwright.errors import InputError
from netwright.estimators.groups import Augmentation, Group, Pretraining, Stopping, group_of
from netwright.estimators.memento import Memento
from netwright.estimators.preparation import Preparation, recipe_for, settled_data
from netwright.model.file import save_model
from netwright.model.model import Model, Prediction
from netwright.model.program import Program
from netwright.notes import warn_of
from netwright.prepare.recipe import Recipe
from netwright.progress import controlled
from netwright.tables.dataset import Dataset, Target, make_dataset
from netwright.tables.frames import as_table
from netwright.tables.roles import for_target

if TYPE_CHECKING:
    from netwright.export.source_text import Export
    from netwright.report.result import Report

GROUPS = {kind.__name__.lower(): kind for kind in (Augmentation, Preparation, Pretraining, Stopping)}


class Estimator(BaseEstimator, ABC):
    preparation: Preparation | None
    verbose: bool
    model_: Model
    _memento: Memento | None = None  # for the report; never saved or pickled

    @abstractmethod
    def _design(self, data: Dataset, recipe: Recipe, control: Control) -> Model: ...

    @abstractmethod
    def _read_target(self, y: Any) -> tuple[Target, Doubles]: ...

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, *, times: Any = None, subsets: Any = None
    ) -> Self:
        """Learn from a pandas or Polars data frame or a NumPy array. Text and gaps are welcome.

        Rows with the same value in `groups` stay on one side of every split. With `times`, validation rows come after
        the training rows. `subsets` is a split of your own: "train", "validation" or "test" for each row, of which the
        last are not used. Ctrl-C keeps the best model so far.
        """
        with self.running() as control:
            data = self.settled(self.dataset(X, y, sample_weight, groups, times, subsets))
            return self._adopt(self.design(data, control), True, data)

    def running(self, verbose: bool = False, started: float | None = None) -> AbstractContextManager[Control]:
        """Progress, Ctrl-C and the time limit, for one call that may have `started` earlier."""
        started, seconds = started or time.time(), self._seconds()
        # Compiling cannot be cut short, so the time that it takes does not count.
        deadline = None if seconds is None else started + seconds + compiling_seconds()
        return controlled(deadline, verbose or self.verbose)

    def set_params(self, **options: Any) -> Self:
        for name in {option.partition("__")[0] for option in options if "__" in option} & GROUPS.keys():
            if getattr(self, name, False) is None:  # so that a grid search can reach into it
                setattr(self, name, GROUPS[name]())
        return super().set_params(**options)

    def _seconds(self) -> float | None:
        return None

    def dataset(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None, subsets: Any = None
    ) -> Dataset:
        """The arguments of `fit`, checked."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        table = as_table(X)
        return make_dataset(table, *self._read_target(y), sample_weight, groups, times, subsets)

    def settled(self, data: Dataset) -> Dataset:
        return settled_data(data, group_of(Preparation, self.preparation))

    def design(self, data: Dataset, control: Control) -> Model:
        """A model for settled data, by this estimator's options. The estimator itself stays as it is."""
        recipe = recipe_for(data, group_of(Preparation, self.preparation))
        return self.signed(self._design(data.without_test_rows(), recipe, control))

    def signed(self, model: Model) -> Model:
        return replace(model, estimator={"class": type(self).__name__, "options": plain_options(self)})

    def outside_training_range(self, X: Any) -> Flags:
        """For each row, whether it has a number, a category, a gap or a mix of numbers that training did not."""
        return self._predict(X, self._fitted().program.only("outside")).outputs["outside"][:, 0] > 0

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `netwright.load` and `netwright predict` open."""
        save_model(self._fitted(), Path(path))

    def export(
        self,
        path: str | os.PathLike[str],
        to: str | None = None,
        *,
        prefix: str | None = None,
        fixed: bool = False,
        test: tuple[Any, Any] | None = None,
        overwrite: bool = False,
    ) -> "Export":  # noqa: UP037  (imported late, and inspect.signature evaluates a bare name)
        """Write the model for another program, with all its preparation. Print the result to see what was measured.

        `to` is "c", "onnx", "xlsx", "python", "matlab", "javascript" or "equation"; by default the suffix tells.
        C takes a `prefix` for its names, and `fixed` for 16-bit fixed point, whose loss is measured on `test=(X, y)`.
        The file that C and an equation add beside `path` replaces only an earlier export, unless `overwrite` is set.
        """
        from netwright.export.formats import Request, export_model

        rows = test and for_target(self.dataset(*test), self._fitted().target)
        request = Request(Path(path), to, prefix, fixed, rows or None)
        return export_model(self._fitted(), request, None if overwrite else (request.path,))

    def report(
        self,
        path: str | os.PathLike[str] | None = None,
        X_test: Any = None,
        y_test: Any = None,
        *,
        train: tuple[Any, Any] | None = None,
        units: Mapping[str, str] | None = None,
    ) -> "Report":  # noqa: UP037
        """Write the report as one web page, with its figures beside it; and return its tables and plots.

        Without test rows, the whole fit is cross-validated. A loaded model holds no rows: for the baselines and the
        learning curve, give it `train=(X, y)`. `units` are by column, such as {"strength": "MPa"}.
        """
        from netwright.estimators.explaining import report_on, rows_for

        self._fitted()
        if not isinstance(path, str | os.PathLike | None):
            raise InputError("The first argument of report is a path, or None. The test rows come after it.")
        test = None if X_test is None and y_test is None else rows_for(self, X_test, y_test)
        fitted = self._memento.estimator(self) if self._memento else self
        known = self._memento and self._memento.rows() if train is None else fitted.settled(rows_for(self, *train))
        return report_on(fitted, self.model_, path, test, known or None, units or {})

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_memento"}

    def _repr_html_(self) -> str:
        from netwright.report.summary import model_summary

        return model_summary(self.model_) if hasattr(self, "model_") else estimator_html_repr(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _adopt(self, model: Model, warn: bool = False, training: Dataset | None = None) -> Self:
        self._memento = Memento.of(self, training)
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)
        self.model_, self.notes_ = model, list(model.notes)
        self.n_weights_, self.n_features_in_ = model.n_weights, len(model.schema.names)
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.names, object)
        if model.target.classes is not None:
            self.classes_ = np.array(model.target.classes, object if isinstance(model.target.classes[0], str) else None)
        for name, value in model.record.items():
            if not hasattr(type(self), f"{name}_"):
                setattr(self, f"{name}_", value)
        warn_of(model.notes if warn else ())
        return self

    def _fitted(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.model_

    def _predict(self, X: Any, program: Program | None = None) -> Prediction:
        prediction = self._fitted().predict(as_table(X, briefly=True), program or self.model_.answers)
        warn_of(prediction.notes)
        return prediction

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def plain_options(estimator: BaseEstimator) -> dict[str, Any]:
    return {name: _plain(value) for name, value in estimator.get_params(deep=False).items()}


def _plain(value: Any) -> Any:
    """An option as JSON holds it. A random generator, or an infinite limit, becomes None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Group):
        value = value.get_params()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)) else None

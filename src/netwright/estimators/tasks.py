"""What regressors and classifiers each add to an estimator: reading y, predicting and scoring."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import DataConversionWarning

from netwright.arrays import Doubles
from netwright.errors import InputError
from netwright.estimators.base import Estimator
from netwright.tables.dataset import Target, class_target, numeric_targets
from netwright.tables.frames import as_array, as_table
from netwright.tables.roles import for_target, places_among


class Regressor(RegressorMixin, Estimator):
    def predict(self, X: Any) -> Doubles:
        """A value for each row, in the target's units; with several targets, a column for each."""
        return shaped(self._predict(X).values)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the rows that have a target. Several targets are matched by name, and their scores averaged."""
        data = for_target(self.dataset(X, y, sample_weight), self._fitted().target)
        return super().score(data.table, data.y, data.weights)

    def _read_target(self, y: Any) -> tuple[Target, Doubles]:
        return regression_target(y)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class Classifier(ClassifierMixin, Estimator):
    def predict(self, X: Any) -> np.ndarray:
        """Each row's class."""
        prediction = self._predict(X)
        return prediction.labels(self.classes_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the rows that have a class."""
        data = self.dataset(X, y, sample_weight)
        places = places_among(self._fitted().target, data.target)
        return float(np.average(self._predict(data.table).is_right(places[data.y]), weights=data.weights))

    def _read_target(self, y: Any) -> tuple[Target, Doubles]:
        labels = as_array(y)
        if labels.ndim == 2 and labels.shape[1] == 1:
            if not hasattr(y, "columns"):
                message = "A column-vector y was passed when a 1d array was expected. It was flattened."
                warnings.warn(message, DataConversionWarning, stacklevel=4)
            labels = labels[:, 0]
        if labels.ndim != 1:
            raise InputError(
                f"A classifier takes one class for each row, but y has the shape {labels.shape}. Give one column."
            )
        target, codes = class_target(_name_of(y), labels)
        if any(isinstance(label, float) and not label.is_integer() for label in target.classes or ()):
            raise InputError(
                "Unknown label type: continuous. Use a regressor for measurements, "
                "or give the classes as text or whole numbers."
            )
        return target, codes


class ProbabilityClassifier(Classifier):
    def predict_proba(self, X: Any) -> Doubles:
        """Each row's probability of each class, in the order of `classes_`."""
        return self._predict(X).values


def shaped(values: Doubles) -> Doubles:
    return values[:, 0] if values.shape[1] == 1 else values


def regression_target(y: Any) -> tuple[Target, Doubles]:
    if hasattr(y, "columns"):
        return numeric_targets(as_table(y, "y"))
    array = as_array(y)
    table = as_table(array[:, None] if array.ndim == 1 else array, "y")
    return numeric_targets(replace(table, names=[_name_of(y)]) if len(table.names) == 1 else table)


def _name_of(y: Any) -> str:
    name = next(iter(y.columns)) if hasattr(y, "columns") else getattr(y, "name", None)
    return name if isinstance(name, str) and name else "y"

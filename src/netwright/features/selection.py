"""The features that contribute most to a target."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from netwright.arrays import Doubles, Flags
from netwright.errors import InputError
from netwright.estimators.options import is_auto, one_of, whole
from netwright.features.base import read_matrix
from netwright.prepare.selection import forward_selection
from netwright.tables.frames import as_array, is_gap

_MOST_UNASKED = 100


class SelectByContribution(SelectorMixin, BaseEstimator):
    """Takes, again and again, the feature that best explains what those before it have left. `order_` lists them.

    It learns from the targets, so score the whole pipeline, never a model on rows that it has seen.

    Parameters
    ----------
    count : how many to keep. By default, those that earn their place by BIC, up to 100.
    task : "regression", "classification", or "auto": classes unless there are fractions or over 20 numbers.
    """

    def __init__(self, count: int | str = "auto", task: str = "auto") -> None:
        self.count = count
        self.task = task

    def fit(self, X: Any, y: Any = None) -> Self:
        features = read_matrix(self, X, reset=True)
        targets, rows = _standardised(self._targets(y, len(features))), len(features)
        most = min(_MOST_UNASKED, max(rows // 8, 1)) if is_auto(self.count) else whole("count", self.count)
        inputs = _standardised(features)
        order, _ = forward_selection(inputs, targets, most)
        self.order_ = np.array(order[: _earned(inputs, targets, order)] if is_auto(self.count) else order)
        return self

    def _targets(self, y: Any, rows: int) -> Doubles:
        task, values = one_of("task", self.task, ("auto", "regression", "classification")), as_array(y)
        if values.ndim not in (1, 2) or len(values) != rows or any(map(is_gap, values.flat)):
            raise InputError(f"Selection needs a target for each of the {rows:,} rows. Pass y, without gaps.")
        numeric = values.dtype.kind in "iuf"
        if task == "regression" and not numeric:
            raise InputError("Regression needs numbers for its target. For classes, pass task='classification'.")
        measured = numeric and (values.size > rows or (values % 1).any() or np.unique(values).size > 20)
        if task == "regression" or (task == "auto" and measured):
            return values.reshape(rows, -1).astype(np.float64)
        labels = values.reshape(rows, -1).astype(str)
        return np.hstack([own[:, None] == np.unique(own) for own in labels.T]).astype(np.float64)

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self, "order_")
        return np.isin(np.arange(self.n_features_in_), self.order_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags


def _standardised(columns: Doubles) -> Doubles:
    """With gaps at the mean."""
    known = np.ma.masked_invalid(columns)
    return np.ma.filled((known - known.mean(axis=0)) / known.std(axis=0), 0)


def _earned(inputs: Doubles, targets: Doubles, order: list[int]) -> int:
    """By a BIC over every target's own error. One of the summed error would keep too few for many classes."""
    rows, outputs = targets.shape
    terms = np.stack([inputs[:, order], inputs[:, order] ** 2], axis=2).reshape(rows, -1)
    basis = np.linalg.qr(terms - terms.mean(axis=0))[0]
    left = rows - np.cumsum((basis.T @ targets) ** 2, axis=0)[1::2]
    price = outputs * np.log(rows) + 2 * np.log(inputs.shape[1])
    criteria = rows * np.log(left.clip(1e-9)).sum(axis=1) + price * np.arange(len(left))
    return int(criteria.argmin()) + 1 if criteria.size else 1

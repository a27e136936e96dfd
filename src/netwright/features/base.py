"""What the transformers of numbers share: reading the rows, working in blocks, and naming the results."""

from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from netwright.arrays import Doubles
from netwright.errors import InputError, needing_extra

_BLOCK = 250_000  # numbers at once, since the work on them can take a hundred times their memory


def optional(module: str) -> Any:
    with needing_extra("features"):
        return import_module(module)


def read_matrix(transformer: BaseEstimator, X: Any, reset: bool) -> Doubles:
    """Rows of numbers with NaN for a gap; unless `reset`, with the columns that `fit` saw."""
    try:
        return validate_data(transformer, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
    except ValueError as error:
        raise InputError(
            f"{type(transformer).__name__} cannot use these rows: {str(error).strip().rstrip('.')}. "
            "Give it only its own columns of finite numbers, a row for each case, the same in fit and transform."
        ) from error


class RowFeatures(TransformerMixin, BaseEstimator, ABC):
    """Once fitted, a row's features depend on that row alone."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.names_ = self._learn(self._read(X, reset=True))
        return self

    def transform(self, X: Any) -> Doubles:
        check_is_fitted(self, "names_")
        rows = self._read(X, reset=False)
        step = max(_BLOCK // rows[0].size, 1)
        blocks = (rows[first : first + step] for first in range(0, len(rows), step))
        return np.vstack([self._features(block).reshape(len(block), -1) for block in blocks])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self, "names_")
        return np.array(self.names_, dtype=object)

    @abstractmethod
    def _read(self, X: Any, reset: bool) -> Doubles: ...

    @abstractmethod
    def _learn(self, rows: Doubles) -> list[str]:
        """Check the options against the rows, keep what `_features` needs, and name its results."""

    @abstractmethod
    def _features(self, rows: Doubles) -> Doubles: ...

"""From a model file back to the estimator that made it."""

import os
from pathlib import Path
from typing import Any

from netwright.errors import ModelFileError
from netwright.estimators.auto import AutoClassifier, AutoRegressor
from netwright.estimators.base import GROUPS, Estimator
from netwright.estimators.net import NetClassifier, NetRegressor
from netwright.estimators.perceptron import Perceptron
from netwright.estimators.series import ElmanRegressor, JordanRegressor, NarxRegressor, SeriesRegressor
from netwright.model.file import load_model

_FOR_TABLES = AutoClassifier, AutoRegressor, NetClassifier, NetRegressor, Perceptron
_FOR_SERIES = SeriesRegressor, NarxRegressor, ElmanRegressor, JordanRegressor
_ESTIMATORS = {kind.__name__: kind for kind in (*_FOR_TABLES, *_FOR_SERIES)}


def load(path: str | os.PathLike[str]) -> Estimator | SeriesRegressor:
    """Open a file that `save` wrote, or a folder that `netwright fit` wrote, as a fitted estimator."""
    model = load_model(Path(path))
    try:
        options = {name: _with_tuples(value) for name, value in model.estimator["options"].items()}
        options |= {name: kind(**options[name]) for name, kind in GROUPS.items() if options.get(name)}
        return _ESTIMATORS[model.estimator["class"]](**options)._adopt(model)
    except (KeyError, TypeError, AttributeError) as error:
        raise ModelFileError(
            f"{path} names an estimator or option that this Netwright lacks ({error}). Upgrade it."
        ) from error


def _with_tuples(value: Any) -> Any:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value

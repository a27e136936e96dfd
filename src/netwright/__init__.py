"""Netwright designs, trains and scores back-propagation networks for tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.4.0"

if TYPE_CHECKING:
    from netwright.errors import DivergedError, InputError, ModelFileError, NetwrightWarning
    from netwright.estimators.assessing import assess_estimator
    from netwright.estimators.auto import AutoClassifier, AutoRegressor
    from netwright.estimators.explaining import optimise
    from netwright.estimators.groups import Augmentation, Pretraining, Stopping
    from netwright.estimators.hopfield import Hopfield
    from netwright.estimators.loading import load
    from netwright.estimators.net import NetClassifier, NetRegressor
    from netwright.estimators.perceptron import Perceptron
    from netwright.estimators.preparation import Preparation
    from netwright.estimators.series import ElmanRegressor, JordanRegressor, NarxRegressor, SeriesRegressor
    from netwright.files.reading import read_table
    from netwright.inspection.result import inspect_table

# Imported on first use: scikit-learn alone takes longer to import than the command line takes to predict.
_HOMES = {
    "estimators.assessing": ("assess_estimator",),
    "errors": ("DivergedError", "InputError", "ModelFileError", "NetwrightWarning"),
    "estimators.auto": ("AutoClassifier", "AutoRegressor"),
    "estimators.explaining": ("optimise",),
    "estimators.groups": ("Augmentation", "Pretraining", "Stopping"),
    "estimators.hopfield": ("Hopfield",),
    "estimators.perceptron": ("Perceptron",),
    "estimators.loading": ("load",),
    "estimators.net": ("NetClassifier", "NetRegressor"),
    "estimators.preparation": ("Preparation",),
    "estimators.series": ("ElmanRegressor", "JordanRegressor", "NarxRegressor", "SeriesRegressor"),
    "files.reading": ("read_table",),
    "inspection.result": ("inspect_table",),
}

__all__ = [
    "Augmentation",
    "AutoClassifier",
    "AutoRegressor",
    "DivergedError",
    "ElmanRegressor",
    "Hopfield",
    "InputError",
    "JordanRegressor",
    "ModelFileError",
    "NarxRegressor",
    "NetClassifier",
    "NetRegressor",
    "NetwrightWarning",
    "Perceptron",
    "Preparation",
    "Pretraining",
    "SeriesRegressor",
    "Stopping",
    "assess_estimator",
    "inspect_table",
    "load",
    "optimise",
    "read_table",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"netwright.{module}"), name)
    raise AttributeError(f"module 'netwright' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

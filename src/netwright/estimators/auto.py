"""Estimators that design the network themselves."""

from typing import Any

from netwright.control import Control
from netwright.design.committee import design_committee
from netwright.estimators.base import Classifier, Estimator, Regressor
from netwright.estimators.options import generator, workers
from netwright.model.model import Model
from netwright.tables.dataset import Dataset


class _Auto(Estimator):
    def __init__(self, *, n_jobs: int | None = -1, random_state: Any = 0, verbose: bool = False) -> None:
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _design(self, data: Dataset, control: Control) -> Model:
        return design_committee(data, workers(self.n_jobs), generator(self.random_state), control)


class AutoRegressor(Regressor, _Auto):
    """Designs a committee of networks that predicts one or several numbers."""


class AutoClassifier(Classifier, _Auto):
    """Designs a committee of networks that predicts a class."""

"""Rosenblatt's perceptron."""

from typing import Any

from netwright.design.choices import NetworkChoices
from netwright.estimators.net import NetClassifier
from netwright.estimators.network import Network
from netwright.estimators.preparation import Preparation
from netwright.estimators.tasks import Classifier


class Perceptron(Classifier, Network):
    """No hidden layer, the sign function, and the rule w += rate·(t − y)·x for targets t of ±1, a row at a time.

    Two classes take one output. More take one each, and the largest sum answers. It stops after an epoch with no
    mistake, and `stop_reason_` is then "converged". The options and attributes are as for `NetClassifier`.
    """

    def __init__(
        self,
        learning_rate: float = 0.5,
        max_epochs: int = 100,
        validation_fraction: float = 0.0,
        random_state: Any = 0,
        *,
        initial_weights: Any = "zeros",
        shuffle: bool = True,
        preparation: Preparation | None = None,
        warm_start: bool = False,
        verbose: bool = False,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.initial_weights = initial_weights
        self.shuffle = shuffle
        self.preparation = preparation
        self.warm_start = warm_start
        self.verbose = verbose

    def _choices(self) -> NetworkChoices:
        fixed = {"hidden": (), "output_activation": "sign", "trainer": "sgd", "batch_size": 1, "momentum": 0}
        return NetClassifier(**fixed, **self.get_params(deep=False))._choices()  # type: ignore[arg-type]

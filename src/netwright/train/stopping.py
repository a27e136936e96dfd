"""The stopping rules that the user can combine. The loop itself has those for epochs, patience and time."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from netwright.arrays import Doubles, Singles
from netwright.control import Stop
from netwright.engine.network import Architecture, Rows
from netwright.engine.passes import summed_loss


@dataclass(frozen=True)
class Status:
    """What a callback is given after each epoch. `layers` has a (weights, biases) pair for each."""

    epoch: int
    loss: float
    validation_loss: float | None
    layers: list[tuple[Doubles, Doubles]]


@dataclass(frozen=True)
class Rules:
    """None turns a rule off. They are checked `every` so many epochs."""

    error_goal: float | None = None
    misclassification: float | None = None
    weight_change: float | None = None
    gradient: float | None = None
    progress: float | None = None
    above_best: float | None = None
    above_previous: float | None = None
    every: int = 1
    callback: Callable[[Status], object] | None = None

    @property
    def watch_validation(self) -> bool:
        return self.above_best is not None or self.above_previous is not None


@dataclass
class Watch:
    """Follows one run, whose `weights` change in place. `errors` gives its MSE and its share misclassified."""

    rules: Rules
    architecture: Architecture
    weights: Singles
    rows: Rows
    weight_decay: float
    errors: Callable[[], tuple[float, float]]
    _losses: list[float] = field(default_factory=list)
    _checked: list[float] = field(default_factory=list)  # the validation loss at each check

    def __post_init__(self) -> None:
        self._before, self._work = self.weights.copy(), self.architecture.workspace()

    def __call__(self, epoch: int, loss: float, validation_loss: float | None) -> Stop | None:
        self._losses.append(loss)
        if self.rules.callback:
            layers = [(own[:-1], own[-1]) for own in self.architecture.matrices(self.weights.astype(np.float64))]
            if self.rules.callback(Status(epoch, loss, validation_loss, layers)):
                return Stop.CALLBACK
        stop = None if epoch % self.rules.every else self._by_training() or self._by_validation(validation_loss)
        self._before[:] = self.weights
        return stop

    def _by_training(self) -> Stop | None:
        rules = self.rules
        if rules.error_goal is not None or rules.misclassification is not None:
            error, wrong = self.errors()
            if rules.error_goal is not None and error <= rules.error_goal:
                return Stop.ERROR_GOAL
            if rules.misclassification is not None and wrong <= rules.misclassification:
                return Stop.MISCLASSIFICATION
        if rules.weight_change is not None and np.abs(self.weights - self._before).max() <= rules.weight_change:
            return Stop.WEIGHT_CHANGE
        if rules.gradient is not None:
            summed_loss(self._work, self.weights, self.rows, gradient := np.empty_like(self.weights))
            pull = self.architecture.decays(self.weight_decay) * self.weights
            if np.linalg.norm(gradient / self.rows.total_weight + pull) <= rules.gradient:
                return Stop.GRADIENT
        strip = self._losses[-max(rules.every, 5) :]
        slow = rules.progress is not None and len(strip) >= 5 and np.mean(strip) <= (1 + rules.progress) * min(strip)
        return Stop.PROGRESS if slow else None

    def _by_validation(self, loss: float | None) -> Stop | None:
        if loss is None:
            return None
        earlier, rules = self._checked, self.rules
        stop = None
        if earlier and rules.above_best is not None and loss > (1 + rules.above_best) * min(earlier):
            stop = Stop.ABOVE_BEST
        elif earlier and rules.above_previous is not None and loss > (1 + rules.above_previous) * earlier[-1]:
            stop = Stop.ABOVE_PREVIOUS
        earlier.append(loss)
        return stop

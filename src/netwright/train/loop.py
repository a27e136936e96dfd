"""The one training loop. It owns stopping, the best weights, the learning curves and progress."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial

import numpy as np

from netwright.arrays import Singles
from netwright.control import Control, Stop
from netwright.engine.network import Architecture, Rows, Workspace
from netwright.engine.passes import summed_loss
from netwright.errors import DivergedError
from netwright.threads import one_blas_thread

# Times the loss of an untrained network: in any epoch, and in the one that is kept.
_BLOWN_UP, _ENDED_WORSE = 1000, 10
_SAMPLE = 512  # rows


@dataclass(frozen=True)
class Epoch:
    loss: float
    effective_parameters: float | None = None


Epochs = Generator[Epoch | None]


@dataclass(frozen=True)
class Problem:
    """What a trainer works on. It changes `weights` in place."""

    architecture: Architecture
    work: Workspace
    weights: Singles
    rows: Rows
    max_epochs: int
    rng: np.random.Generator


class Trainer(ABC):
    @abstractmethod
    def run(self, problem: Problem, goes_on: Callable[[Epoch | None], bool]) -> None:
        """Train until convergence, or until `goes_on` says no. It gets each epoch's result, and None at pauses."""


class EpochTrainer(Trainer):
    """One whose iterations are our own, and so can be written as a generator."""

    @abstractmethod
    def epochs(self, problem: Problem) -> Epochs:
        """Yield each epoch's result, and None at pauses within a long one. Return on convergence."""

    def run(self, problem: Problem, goes_on: Callable[[Epoch | None], bool]) -> None:
        for epoch in self.epochs(problem):
            if not goes_on(epoch):
                return


@dataclass(frozen=True)
class Run:
    """A trained network and how it came about. Losses are weighted means over rows, one for each epoch."""

    weights: Singles
    training_curve: list[float]
    validation_curve: list[float]
    best_epoch: int  # counted from 1; 0 is the starting weights
    effective_parameters: float | None
    stop: Stop


@dataclass(frozen=True)
class Limits:
    """`untrained` is the loss by which divergence is judged."""

    epochs: int
    patience: int
    untrained: float
    start_counts: bool = False


def train(
    trainer: Trainer,
    architecture: Architecture,
    weights: Singles,
    training: Rows,
    validation: Rows | None,
    *,
    max_epochs: int,
    patience: int,
    rng: np.random.Generator,
    control: Control,
    stop_after: int | None = None,
    start_counts: bool = False,
    on_epoch: Callable[[int, Epoch, float | None], Stop | None] | None = None,
) -> Run:
    """Train from `weights`. The result has the weights of the best validation loss, or without validation the last.

    `stop_after` ends it at that epoch of a schedule that is planned for `max_epochs`. `on_epoch` may end it too.
    If the `start_counts`, the first weights come back unless an epoch validates better.
    """
    work = architecture.workspace()
    problem = Problem(architecture, work, weights, training.only(training.chosen), max_epochs, rng)
    validation_weight = validation.total_weight if validation else 0.0
    untrained = _untrained_loss(architecture, training, work, weights)
    validate = (lambda: summed_loss(work, weights, validation) / validation_weight) if validation else None
    limits = Limits(stop_after or max_epochs, patience, untrained, start_counts)
    return drive(partial(trainer.run, problem), weights, validate, limits, control, on_epoch)


def drive(
    run: Callable[[Callable[[Epoch | None], bool]], None],
    weights: Singles,
    validate: Callable[[], float] | None,
    limits: Limits,
    control: Control,
    on_epoch: Callable[[int, Epoch, float | None], Stop | None] | None = None,
) -> Run:
    """The loop itself, for a network of any kind. `run` changes the weights in place, as a trainer does."""
    losses: list[float] = []
    validation_losses: list[float] = []
    best_weights, best_loss, best_epoch, effective = weights.copy(), math.inf, 0, None
    if limits.start_counts and validate:
        best_loss = validate()
    stop: Stop | None = None

    def goes_on(epoch: Epoch | None) -> bool:
        nonlocal best_loss, best_epoch, effective, stop
        if epoch is not None:
            losses.append(epoch.loss)
            if not epoch.loss < _BLOWN_UP * limits.untrained:  # NaN too
                raise _diverged(len(losses))
            if validate:
                validation_losses.append(validate())
            if not validate or validation_losses[-1] < best_loss:
                best_weights[:] = weights
                best_loss = validation_losses[-1] if validate else epoch.loss
                best_epoch, effective = len(losses), epoch.effective_parameters
            if on_epoch:
                stop = on_epoch(len(losses), epoch, validation_losses[-1] if validate else None)
            if not stop and len(losses) >= limits.epochs:
                stop = Stop.MAX_EPOCHS
            elif not stop and len(losses) - best_epoch >= limits.patience:
                stop = Stop.VALIDATION
        stop = stop or control.reason_to_stop()
        return not stop

    with one_blas_thread():
        run(goes_on)
    if not losses:
        best_weights[:] = weights  # part of an epoch is better than none
    if not np.isfinite(best_weights).all() or (
        len(losses) > 2 and best_epoch and losses[best_epoch - 1] > _ENDED_WORSE * limits.untrained
    ):
        raise _diverged(max(len(losses), 1))
    return Run(best_weights, losses, validation_losses, best_epoch, effective, stop or Stop.CONVERGED)


def _untrained_loss(architecture: Architecture, rows: Rows, work: Workspace, weights: Singles) -> float:
    """That of a guess, or of the starting weights if it is larger, as it can be with the user's own."""
    guess = 1 + math.log(architecture.sizes[-1]) if "softmax" in architecture.activations else architecture.sizes[-1]
    if not rows.targets.size:
        return guess + architecture.sizes[0]
    # Uneven row weights can put much of the loss in a few rows, so then all are scored.
    some = rows if np.ptp(rows.weights) else rows.only(rows.chosen[:: -(-rows.chosen.size // _SAMPLE)])
    return max(guess, summed_loss(work, weights, some) / some.total_weight)


def _diverged(epoch: int) -> DivergedError:
    return DivergedError(
        f"Training diverged by epoch {epoch}: the error grew instead of falling. "
        "Lower the learning rate, and the weight decay if you have set one."
    )

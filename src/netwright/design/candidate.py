"""A kind of network that a search may try, and the task of training one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from netwright.arrays import Singles
from netwright.control import Control, Stop
from netwright.design.networks import network_node
from netwright.engine.network import Architecture, Rows
from netwright.engine.passes import NOT_WANTED, network_outputs
from netwright.model.program import Node
from netwright.prepare.inputs import Coding
from netwright.prepare.targets import TargetCoding
from netwright.train.loop import Epoch, Trainer, train


@dataclass(frozen=True, eq=False)
class Candidate:
    """`checkpoints` are the epochs at which training might best stop. Of the `restarts`, the closest fit is kept."""

    name: str
    inputs: Coding
    targets: TargetCoding
    architecture: Architecture
    trainer: Trainer
    checkpoints: tuple[int, ...]
    patience: int
    restarts: int = 1
    most_rows: int | None = None
    lessons: tuple[Rows, ...] = ()  # rows to train on instead: for each fold, and then for the final network
    fold_inputs: tuple[Coding, ...] = ()  # where the targets chose the inputs: what each fold's own rows chose

    def on_fold(self, fold: int) -> Candidate:
        return replace(self, inputs=self.fold_inputs[fold]) if self.fold_inputs else self

    @property
    def n_weights(self) -> int:
        return self.architecture.n_weights + sum(self.architecture.knots)

    @property
    def hidden(self) -> tuple[int, ...]:
        return self.architecture.sizes[1:-1]

    def node(self, weights: Singles) -> Node:
        return self.targets.decoded(network_node(self.inputs, self.architecture, weights))


@dataclass(frozen=True)
class Checkpoint:
    weights: Singles
    outputs: Singles  # on the held-out rows, if any
    effective_parameters: float | None


@dataclass
class History:
    """One network at each of its candidate's checkpoints. If training ended early, the last one stands for the rest."""

    checkpoints: list[Checkpoint] = field(default_factory=list)
    training_loss: float = np.inf
    cut_short: bool = False
    curves: tuple[Sequence[float], Sequence[float]] = ((), ())  # each epoch's training and validation loss

    def at(self, checkpoint: int) -> Checkpoint:
        return self.checkpoints[min(checkpoint, len(self.checkpoints) - 1)]


def closest_fit(starts: Iterable[History | None]) -> History | None:
    """One that was cut short only if no other is left."""
    return min(filter(None, starts), key=lambda own: (own.cut_short, own.training_loss), default=None)


def train_candidate(
    candidate: Candidate, training: Rows, held: Rows | None, last: int, rng: np.random.Generator, control: Control
) -> History:
    """One start, up to the checkpoint numbered `last`."""
    architecture, history = candidate.architecture, History()
    weights, work = architecture.initial_weights(rng, output_spread=0.02), architecture.workspace()
    architecture.matrices(weights)[-1][-1] = candidate.targets.first_sums
    effective: float | None = None

    def keep() -> None:
        outputs = network_outputs(work, weights, held) if held else NOT_WANTED
        history.checkpoints.append(Checkpoint(weights.copy(), outputs, effective))

    def on_epoch(number: int, epoch: Epoch, validation_loss: float | None) -> None:
        nonlocal effective
        if control.onlooker and held:
            control.onlooker.epoch(candidate.name, number, epoch.loss, validation_loss)
        history.training_loss, effective = epoch.loss, epoch.effective_parameters
        if number in candidate.checkpoints:
            keep()

    run = train(
        candidate.trainer,
        architecture,
        weights,
        training,
        held,
        max_epochs=candidate.checkpoints[-1],
        stop_after=candidate.checkpoints[last],
        patience=candidate.patience if held else candidate.checkpoints[-1],
        rng=rng,
        control=control,
        on_epoch=on_epoch,
    )
    if len(run.training_curve) not in candidate.checkpoints:
        keep()
    history.curves = run.training_curve, run.validation_curve
    history.cut_short = run.stop in (Stop.TIME_LIMIT, Stop.INTERRUPTED)
    return history

"""A candidate's record on the shared folds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from netwright.arrays import Doubles, Singles
from netwright.design.candidate import Candidate, History
from netwright.design.workbench import Workbench
from netwright.model.program import Node
from netwright.model.steps import Step
from netwright.train.soap import Soap


@dataclass(eq=False)
class Trial:
    """A candidate on the first so many folds, stopped at the one checkpoint that is best over them all.

    `predictions` and `losses` are for the held-out rows of those folds, in turn.
    """

    bench: Workbench
    candidate: Candidate
    folds: list[History] = field(default_factory=list)
    checkpoint: int = 0
    predictions: Doubles = field(init=False)
    losses: Doubles = field(init=False)
    loss: float = np.inf
    correction: tuple[Step, ...] = ()  # of the bias that a transformed target leaves

    @property
    def standard_error(self) -> float:
        return float(self.losses.std() / np.sqrt(self.losses.size))

    @property
    def validation_error(self) -> float:
        loss = self.bench.mean_loss(self.predictions, self.bench.held_for(self.predictions))
        return shown_error(loss, self.bench.data.target.classes is None)

    def node(self, weights: Singles) -> Node:
        return self.candidate.node(weights).then(*self.correction)

    def fold_node(self, fold: int) -> Node:
        return self.candidate.on_fold(fold).node(self.folds[fold].at(self.checkpoint).weights).then(*self.correction)

    def curves(self) -> dict[str, Any]:
        """Each epoch's losses as means over the folds, where one that ended early stays at its last."""
        longest = max(len(history.curves[0]) for history in self.folds)
        each = [
            np.pad(own.curves, ((0, 0), (0, longest - len(own.curves[0]))), "edge")
            for own in self.folds
            if own.curves[0]
        ]
        training, validation = np.mean(each, axis=0).tolist() if each else ([], [])
        epoch = min(self.candidate.checkpoints[self.checkpoint], longest)
        step = "Twelfths of the planned steps" if isinstance(self.candidate.trainer, Soap) else "Epoch"
        return {
            "candidate": self.candidate.name,
            "step": step,
            "training": training,
            "validation": validation,
            "best_epoch": epoch,
        }

    def corrected(self, predictions: Doubles) -> Doubles:
        for step in self.correction:
            predictions = step(predictions)
        return predictions

    def settle(self) -> None:
        """Choose the checkpoint."""
        bench, targets, options = self.bench, self.candidate.targets, []
        for checkpoint in range(max((len(history.checkpoints) for history in self.folds), default=0)):
            predictions = targets.decode(np.vstack([history.at(checkpoint).outputs for history in self.folds]))
            held = bench.held_for(predictions)
            self.correction = targets.transforms.correction(predictions, bench.truth[held], bench.data.weights[held])
            predictions = self.corrected(predictions)
            losses = bench.losses(predictions)
            options.append((float(losses.mean()), checkpoint, predictions, losses, self.correction))
        if options:
            self.loss, self.checkpoint, self.predictions, self.losses, self.correction = min(options)


def advance(bench: Workbench, trials: Sequence[Trial], folds: int | None = None, must_finish: bool = False) -> None:
    """Train each trial on the first so many folds, or on all. A stop may leave some with fewer.

    With `must_finish`, the first trial goes ahead on all the folds, and has at least one whatever happens.
    """
    folds_in_turn, ahead = range(len(bench.splits)), int(must_finish)
    pending = [(trial, fold) for trial in trials[:ahead] for fold in folds_in_turn]
    pending += [(trial, fold) for fold in folds_in_turn[:folds] for trial in trials[ahead:] if fold >= len(trial.folds)]
    results = bench.run([bench.fold_job(trial.candidate, fold) for trial, fold in pending], must_finish)
    for (trial, fold), history in zip(pending, results, strict=True):
        if history and fold == len(trial.folds) and not (fold and history.cut_short):
            trial.folds.append(history)
    for trial in trials:
        trial.settle()
        if bench.control.onlooker and trial.folds:
            own = trial.candidate
            names = {"candidate": own.name, "architecture": str(own.architecture), "weights": own.n_weights}
            bench.control.onlooker.trial(names | {"validation_error": trial.validation_error})


def shown_error(loss: float, regression: bool) -> float:
    """RMSE, or log loss."""
    return loss**0.5 if regression else loss / 2

"""What every search works with: the prepared rows, their shared folds, and the workers that train on them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from joblib import delayed

from netwright.arrays import Doubles, Indices, Singles
from netwright.control import Control
from netwright.design.candidate import Candidate, History, train_candidate
from netwright.design.networks import coded, engine_rows
from netwright.design.splits import Split
from netwright.design.workers import in_parallel
from netwright.engine.network import Rows
from netwright.model.program import Node
from netwright.model.steps import Step
from netwright.prepare.balance import balanced_rows
from netwright.prepare.inputs import Coding, InputCoder
from netwright.prepare.recipe import PLAIN, Recipe
from netwright.prepare.scaling import mean_and_deviation
from netwright.prepare.targets import TargetCoding, code_targets
from netwright.tables.dataset import Dataset
from netwright.tables.schema import Schema
from netwright.train.soap import Soap

_GRACE = 0.02  # seconds for the first network of all, if a stop came before it


@dataclass(frozen=True)
class Job:
    """One network to train, up to the checkpoint numbered `last`."""

    candidate: Candidate
    training: Rows
    held: Rows | None
    last: int = -1


@dataclass(eq=False)
class Trial:
    """A candidate on the first so many folds, stopped at the one checkpoint that is best over them all.

    `predictions` and `losses` are for the held-out rows of those folds, in turn.
    """

    bench: "Workbench"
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


class Workbench:
    def __init__(
        self,
        data: Dataset,
        schema: Schema,
        raw: Doubles,
        splits: list[Split],
        n_jobs: int,
        rng: np.random.Generator,
        control: Control,
        recipe: Recipe = PLAIN,
    ) -> None:
        self.data, self.schema, self.raw, self.splits = data, schema, raw, splits
        self.n_jobs, self.rng, self.control, self.recipe = n_jobs, rng, control, recipe
        self.coder, self.targets = InputCoder(schema, raw, recipe), code_targets(data, recipe)
        self.held = np.concatenate([split.held_out for split in splits])
        if data.target.classes is None:
            self.truth = data.y
            self.units = np.array([mean_and_deviation(column, data.weights)[1] or 1 for column in data.y.T])
        else:
            self.truth, self.units = np.eye(len(data.target.classes), dtype=np.int8)[data.y], np.ones(1)
        self._coded: dict[Coding, Singles] = {}

    @property
    def curve_coder(self) -> InputCoder:
        """Learned curves find their own shape, and do no better for a transform that was chosen by skew."""
        chosen = {name: transform for name, transform in self.recipe.transforms.items() if transform != "auto"}
        if chosen == self.recipe.transforms or self.recipe.components:
            return self.coder
        return InputCoder(self.schema, self.raw, replace(self.recipe, transforms=chosen))

    @property
    def error_unit(self) -> float:
        """What errors are shown in: the target's own units, unless there are several or their square overflows."""
        return float(self.units[0]) if self.units.size == 1 and 1e-150 < self.units[0] < 1e150 else 1.0

    def with_columns(self, kept: Indices, recipe: Recipe | None = None) -> "Workbench":
        schema, raw = self.schema.only(kept), self.raw[:, kept]
        return Workbench(
            self.data, schema, raw, self.splits, self.n_jobs, self.rng, self.control, recipe or self.recipe
        )

    def rows(self, inputs: Coding, targets: TargetCoding) -> Rows:
        if inputs not in self._coded:
            self._coded[inputs] = coded(inputs, self.raw)
        return engine_rows(self._coded[inputs], targets.values, self.data.weights)

    def held_for(self, predictions: Doubles) -> Indices:
        """The rows of some out-of-fold predictions, which cover the first so many folds."""
        return self.held[: len(predictions)]

    def errors(self, predictions: Doubles, rows: Indices | None = None) -> Doubles:
        """In deviations of each target, or in probability; by default for the held-out rows in turn."""
        return (predictions - self.truth[self.held_for(predictions) if rows is None else rows]) / self.units

    def losses(self, predictions: Doubles) -> Doubles:
        """Each held-out row's weighted squared error. For classes that is the Brier score, which no one row rules."""
        errors, weights = self.errors(predictions), self.data.weights[self.held_for(predictions)]
        return np.einsum("ij,ij->i", errors, errors) * (weights / weights.mean())

    def run(self, jobs: Sequence[Job], must_finish: bool = False) -> list[History | None]:
        """Each job's result, or None if it diverged or a stop came first. Seeds do not depend on the workers."""
        seeds = self.rng.spawn(len(jobs))
        tasks = [
            delayed(_work)(job, seed, self.control, must_finish and not place)
            for place, (job, seed) in enumerate(zip(jobs, seeds, strict=True))
        ]
        return in_parallel(tasks, self.n_jobs, self.control)

    def fold_job(self, candidate: Candidate, fold: int) -> Job:
        rows, split = self.rows(candidate.on_fold(fold).inputs, candidate.targets), self.splits[fold]
        training = self._training(candidate, rows.only(split.training), fold)
        return Job(candidate.on_fold(fold), training, rows.only(split.held_out))

    def final_job(self, candidate: Candidate, last: int) -> Job:
        training = self._training(candidate, self.rows(candidate.inputs, candidate.targets), -1)
        return Job(candidate, training, None, min(last, len(candidate.checkpoints) - 1))

    def _training(self, candidate: Candidate, rows: Rows, fold: int) -> Rows:
        rows = candidate.lessons[fold] if candidate.lessons else rows
        if candidate.most_rows and rows.chosen.size > candidate.most_rows:
            rows = rows.only(np.sort(self.rng.choice(rows.chosen, candidate.most_rows, replace=False)))
        return rows if candidate.lessons else balanced_rows(rows, self.data.y, self.recipe.balance, self.rng)

    def advance(self, trials: Sequence[Trial], folds: int | None = None, must_finish: bool = False) -> None:
        """Train each trial on the first so many folds, or on all. A stop may leave some with fewer."""
        wanted = range(len(self.splits))[:folds]
        pending = [(trial, fold) for fold in wanted for trial in trials if fold >= len(trial.folds)]
        results = self.run([self.fold_job(trial.candidate, fold) for trial, fold in pending], must_finish)
        for (trial, fold), history in zip(pending, results, strict=True):
            if history and fold == len(trial.folds) and not (fold and history.cut_short):
                trial.folds.append(history)
        for trial in trials:
            trial.settle()


def _work(job: Job, rng: np.random.Generator, control: Control, must_finish: bool) -> History | None:
    if control.reason_to_stop():
        if not must_finish:
            return None
        control = Control(deadline=time.time() + _GRACE)
    return train_candidate(job.candidate, job.training, job.held, job.last, rng, control)

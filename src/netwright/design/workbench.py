"""What every search works with: the prepared rows, their shared folds, and the workers that train on them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from joblib import delayed

from netwright.arrays import Doubles, Indices, Singles
from netwright.control import Control
from netwright.design.candidate import Candidate, History, closest_fit, train_candidate
from netwright.design.networks import coded, engine_rows
from netwright.design.pages import Pages, is_large
from netwright.design.splits import Split
from netwright.design.workers import in_parallel
from netwright.engine.network import Rows
from netwright.errors import DivergedError
from netwright.prepare.balance import balanced_rows
from netwright.prepare.inputs import Coding, InputCoder
from netwright.prepare.recipe import PLAIN, Recipe
from netwright.prepare.scaling import mean_and_deviation
from netwright.prepare.targets import TargetCoding, code_targets
from netwright.tables.dataset import Dataset
from netwright.tables.schema import Schema
from netwright.train.soap import Soap

_SAMPLE = 1_024  # rows, by which the loop judges divergence
_GRACE = 0.02  # seconds for the first network of all, if a stop came before it


@dataclass(frozen=True)
class Job:
    """One network to train, up to the checkpoint numbered `last`."""

    candidate: Candidate
    training: Rows
    held: Rows | None
    last: int = -1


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
        self._weights = data.weights.astype(np.float32)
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

    def with_columns(self, kept: Indices, recipe: Recipe | None = None) -> Workbench:
        schema, raw = self.schema.only(kept), self.raw[:, kept]
        return Workbench(
            self.data, schema, raw, self.splits, self.n_jobs, self.rng, self.control, recipe or self.recipe
        )

    def rows(self, inputs: Coding, targets: TargetCoding) -> Rows:
        return engine_rows(self._inputs(inputs), targets.values, self.data.weights)

    def some_rows(self, candidate: Candidate, chosen: Indices) -> Rows:
        rows, coding = self._bare_rows(candidate, chosen), candidate.inputs
        if is_large(coding, self.raw):
            return Pages(coding.node, coding.width, self.raw, rows).only(chosen)
        return rows._replace(inputs=self._inputs(coding))

    def _inputs(self, coding: Coding) -> Singles:
        if coding not in self._coded:
            self._coded[coding] = coded(coding, self.raw)
        return self._coded[coding]

    def _bare_rows(self, candidate: Candidate, chosen: Indices) -> Rows:
        return Rows(np.empty((0, 0), np.float32), candidate.targets.values, self._weights, np.ascontiguousarray(chosen))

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

    def mean_loss(self, predictions: Doubles, rows: Indices) -> float:
        """The squared error, or for classes the deviance."""
        data = self.data
        if data.target.classes is not None:
            each = -2 * np.log(np.maximum(predictions[np.arange(rows.size), data.y[rows]], 1e-15))
            return float(np.average(each, weights=data.weights[rows]))
        squares = (self.errors(predictions, rows) ** 2).mean(axis=1)
        return float(np.average(squares, weights=data.weights[rows])) * self.error_unit**2

    def run(self, jobs: Sequence[Job], must_finish: bool = False) -> list[History | None]:
        """Each job's result, or None if it diverged or a stop came first. Seeds do not depend on the workers."""
        seeds = self.rng.spawn(len(jobs))
        places = list(range(len(jobs)))
        if self.control.deadline is None:  # second-order steps first, so that no core waits for one long run at the end
            places[must_finish:] = sorted(
                places[must_finish:], key=lambda at: isinstance(jobs[at].candidate.trainer, Soap)
            )
        starts = [(at, seed) for at in places for seed in _each_start(seeds[at], jobs[at].candidate.restarts)]
        tasks = [delayed(_work)(jobs[at], seed, self.control, must_finish and not at) for at, seed in starts]
        results: list[list[History | None]] = [[] for _ in jobs]
        for (at, _), history in zip(starts, in_parallel(tasks, self.n_jobs, self.control), strict=True):
            results[at].append(history)
        return list(map(closest_fit, results))

    def fold_job(self, candidate: Candidate, fold: int) -> Job:
        candidate, split = candidate.on_fold(fold), self.splits[fold]
        return self._job(candidate, split.training, fold, self.some_rows(candidate, split.held_out))

    def final_job(self, candidate: Candidate, last: int) -> Job:
        job = self._job(candidate, np.arange(len(self.data)), -1, None)
        return replace(job, last=min(last, len(candidate.checkpoints) - 1))

    def _job(self, candidate: Candidate, chosen: Indices, fold: int, held: Rows | None) -> Job:
        rows = candidate.lessons[fold] if candidate.lessons else self._bare_rows(candidate, chosen)
        if candidate.most_rows and rows.chosen.size > candidate.most_rows:
            rows = rows.only(np.sort(self.rng.choice(rows.chosen, candidate.most_rows, replace=False)))
        if candidate.lessons:
            return Job(candidate, rows, held)
        rows = balanced_rows(rows, self.data.y, self.recipe.balance, self.rng)
        if not is_large(candidate.inputs, self.raw):
            return Job(candidate, rows._replace(inputs=self._inputs(candidate.inputs)), held)
        pages = Pages(candidate.inputs.node, candidate.inputs.width, self.raw, rows)
        if not isinstance(candidate.trainer, Soap):
            return Job(candidate, pages.only(rows.chosen), held)
        sample = pages.only(rows.chosen[:: -(-rows.chosen.size // _SAMPLE)])
        return Job(replace(candidate, trainer=replace(candidate.trainer, pages=pages)), sample, held)


def _each_start(rng: np.random.Generator, restarts: int) -> list[np.random.Generator]:
    """Each is a task of its own, so that even a single fold keeps two cores busy."""
    return [rng, *rng.spawn(restarts - 1)]


def _work(job: Job, rng: np.random.Generator, control: Control, must_finish: bool) -> History | None:
    if control.reason_to_stop():
        if not must_finish:
            return None
        control = Control(deadline=time.time() + _GRACE)
    try:
        return train_candidate(job.candidate, job.training, job.held, job.last, rng, control)
    except DivergedError:
        return None

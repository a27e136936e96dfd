"""What a committee can tell a small network: which inputs matter, and the answers between the rows."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.design import families
from netwright.design.candidate import Candidate
from netwright.design.networks import coded, engine_rows
from netwright.design.portfolio import Portfolio, favours_logarithms
from netwright.design.trial import Trial
from netwright.design.workbench import Workbench
from netwright.engine.network import Rows
from netwright.model.program import evaluate
from netwright.prepare.selection import MOST_CELLS, forward_selection

_SHUFFLED_ROWS = 30_000  # predicted in all, to rank the inputs
_INVENTED_ROWS = 20_000
_MOST_SHUFFLED_COLUMNS = 150


class Teacher:
    def __init__(self, bench: Workbench, portfolio: Portfolio) -> None:
        self.bench, self.portfolio = bench, portfolio
        self.folds = min(len(trial.folds) for trial in portfolio.shares)
        self.loss = float(bench.losses(portfolio.held_predictions).mean())
        self._columns, self._recipe = {bench: np.arange(len(bench.schema.columns))}, bench.recipe
        if favours_logarithms(portfolio.shares) and not bench.recipe.target_transforms:
            evened = dict.fromkeys(bench.data.target.names, "auto")
            self._columns, self._recipe = {}, replace(bench.recipe, target_transforms=evened)

    def bench_for(self, columns: Indices) -> Workbench:
        """The same rows and folds, with only some of the inputs."""
        wanted = np.sort(columns)
        for bench, own in self._columns.items():
            if np.array_equal(own, wanted):
                return bench
        self._columns[bench := self.bench.with_columns(wanted, self._recipe)] = wanted
        return bench

    def ranking(self) -> Indices:
        """The inputs, most important first."""
        return np.argsort(-self._importances, kind="stable")

    @property
    def useful_inputs(self) -> int:
        return int((self._importances > 0.02 * self.loss + 1e-10).sum())

    @cached_property
    def _importances(self) -> Doubles:
        """The rise in held-out error when a column is shuffled. Very many columns take a quicker test."""
        bench, count = self.bench, len(self.bench.schema.columns)
        if count > _MOST_SHUFFLED_COLUMNS or bench.control.interrupted or bench.control.time_left() < 1:
            return self._without_networks()
        rises, rows_seen = np.zeros(count), 0
        for fold, split in enumerate(bench.splits[: self.folds]):
            rows = bench.rng.permutation(split.held_out)[: max(_SHUFFLED_ROWS // ((count + 1) * self.folds), 1)]
            copies = np.tile(bench.raw[rows], (count + 1, 1, 1))
            for column in range(count):
                copies[column, :, column] = bench.raw[bench.rng.choice(split.training, rows.size), column]
            predictions = evaluate(self.portfolio.fold_node(fold), copies.reshape((count + 1) * rows.size, count))
            losses = (bench.errors(predictions, np.tile(rows, count + 1)) ** 2).sum(axis=1).reshape(count + 1, -1)
            rises += (losses[:-1] - losses[-1]) @ bench.data.weights[rows]
            rows_seen += rows.size
        return rises / rows_seen

    def _without_networks(self) -> Doubles:
        """First the inputs that forward selection takes; then the rest, by the variance that each explains alone."""
        bench, coding = self.bench, self.bench.coder.robust
        rows, step = bench.rows(coding, bench.targets), -(-len(bench.data) * max(coding.width, 1) // MOST_CELLS)
        inputs, targets = (
            np.subtract(values[::step], values.mean(axis=0, dtype=np.float64), dtype=np.float64) for values in rows[:2]
        )
        explained = ((inputs.T @ targets) ** 2).sum(axis=1) / ((inputs**2).sum(axis=0) + 1e-30) / len(inputs)
        order, count = forward_selection(inputs, targets)
        if count:
            explained *= 1e-12
            explained[order[:count]] = 1 + np.arange(count, 0, -1)
        return np.bincount(coding.origins, explained, len(bench.schema.columns)).astype(np.float64)

    @property
    def can_teach(self) -> bool:
        return (
            self.folds == len(self.bench.splits)
            and self.bench.control.time_left() > 1
            and not self.bench.control.interrupted
        )

    def teach(self, pupil: Trial) -> Candidate:
        """The same shape of network, with invented rows beside the real ones.

        A fold's invented rows are labelled by that fold's networks, so its held-out rows stay unseen.
        """
        bench = pupil.bench
        candidate = families.by_long_descent("distilled", bench, pupil.candidate.hidden, _INVENTED_ROWS // 2)
        real = bench.rows(candidate.inputs, candidate.targets)
        inputs = [coded(candidate.inputs, raw[:, self._columns[bench]]) for raw, _ in self._examples]
        targets = [candidate.targets.encode(answers) for _, answers in self._examples]
        lessons = map(_with_rows, (real.only(split.training) for split in bench.splits), inputs, targets, strict=True)
        return replace(candidate, lessons=(*lessons, _with_rows(real, np.vstack(inputs), np.vstack(targets))))

    @cached_property
    def _examples(self) -> list[tuple[Doubles, Doubles]]:
        """For each fold: raw rows near its training rows, and the committee's answers."""
        bench, examples = self.bench, []
        count = min(10 * len(bench.data), _INVENTED_ROWS // min(len(bench.splits), 4))
        numeric = np.array([column.levels is None for column in bench.schema.columns])
        for fold, split in enumerate(bench.splits):
            first, second = bench.raw[bench.rng.choice(split.training, (2, count))]
            share = 0.4 * bench.rng.random((count, 1)) * bench.rng.random(first.shape)
            swapped = np.where(bench.rng.random(first.shape) < share, second, first)
            mixed = first + share * (second - first)
            raw = np.where(numeric & ~np.isnan(mixed), mixed, swapped)
            examples.append((raw, evaluate(self.portfolio.fold_node(fold), raw)))
        return examples


def _with_rows(real: Rows, inputs: np.ndarray, targets: np.ndarray) -> Rows:
    """Real rows, and after them invented ones that together count as much."""
    invented = np.full(len(inputs), real.total_weight / len(inputs))
    weights = np.r_[real.weights[real.chosen], invented]
    stacked = np.vstack([real.inputs[real.chosen], inputs]), np.vstack([real.targets[real.chosen], targets])
    return engine_rows(*stacked, weights / weights.mean())

"""The inputs that maximise, minimise or hit a target: several answers, each unlike those before it."""

import numpy as np
import polars as pl

from netwright.arrays import Doubles, Flags
from netwright.errors import InputError, counted, listed
from netwright.explain.evolution import Space, evolve
from netwright.explain.support import MOST_ROWS, Support
from netwright.explain.wishes import Wishes, number_for, output_limits, output_place, space_for
from netwright.model.ground import Ground
from netwright.model.model import Model, Prediction
from netwright.notes import Note
from netwright.tables.cells import as_series
from netwright.tables.table import Table

_STARTS, _TRIES = 1_000, 4
_APART = 0.2  # of its range, in some input that matters
_ENOUGH, _ON_TARGET = 1e-4, 0.01  # of the predictions' spread


class _Search:
    def __init__(self, model: Model, wishes: Wishes, raw: Doubles | None, rng: np.random.Generator) -> None:
        self.space: Space = space_for(model, wishes, raw)
        self.support = None if wishes.extrapolate else Support.of(model, raw)
        self.found: list[Doubles] = []
        self._program, self._limits = model.program.only("prediction"), output_limits(model, wishes)
        usual = Ground.of(model).rows(200, rng) if raw is None else raw[rng.permutation(len(raw))[:_STARTS]]
        self._spreads = np.maximum(self._predict(usual).std(axis=0), 1e-300)
        self._wanted, self._signs = np.full(self._spreads.size, np.nan), np.zeros(self._spreads.size)
        for name, value in wishes.hit.items():
            self._wanted[output_place(model, name)] = number_for(name, value)
        for name, sign in ((wishes.maximise, -1), (wishes.minimise, 1)):
            if name is not None:
                self._signs[output_place(model, name)] = sign
        usual = self.space.held(np.where(np.isnan(usual), Ground.of(model).typical, usual))
        self.starts = np.vstack([usual, self.space.drawn(_STARTS, rng)])
        self._matters = self._inputs_that_matter(usual[:24], rng)

    def _predict(self, points: Doubles) -> Doubles:
        return self._program.run(points)["prediction"]

    def _inputs_that_matter(self, points: Doubles, rng: np.random.Generator) -> Flags:
        """Answers that differ only in the others would be one answer twice."""
        others, before = self.space.drawn(len(points), rng), self._predict(points)
        aimed, effects = (self._signs != 0) | ~np.isnan(self._wanted), np.zeros(points.shape[1])
        for place in np.flatnonzero(self.space.free):
            moved = np.where(np.arange(effects.size) == place, others, points)
            effects[place] = (np.abs(self._predict(moved) - before) / self._spreads)[:, aimed].mean()
        return self.space.free & (effects >= 0.1 * effects.max())

    def miss(self, predictions: Doubles) -> Doubles:
        return np.asarray(np.sqrt(np.nansum(((predictions - self._wanted) / self._spreads) ** 2, axis=1)))

    def over_limits(self, predictions: Doubles) -> Doubles:
        beyond = np.maximum(np.maximum(self._limits[0] - predictions, predictions - self._limits[1]), 0)
        return np.asarray((beyond / self._spreads).sum(axis=1))

    def judge(self, points: Doubles) -> tuple[Doubles, Doubles]:
        predictions, space, matters = self._predict(points), self.space, self._matters
        shortfall = self.over_limits(predictions) + (self.support.shortfall(points) if self.support else 0)
        for earlier in self.found:
            gaps = np.abs(points - earlier)[:, matters]
            gaps = np.where(space.is_category[matters], gaps > 0, gaps / (space.high - space.low)[matters])
            shortfall += np.maximum(_APART - gaps.max(axis=1, initial=0), 0)
        return shortfall, predictions / self._spreads @ self._signs + self.miss(predictions)

    def next_answer(self, rng: np.random.Generator) -> tuple[Doubles, float]:
        """With its shortfall. The search can settle beside a value that is to be hit, so then it starts afresh."""
        starts, tried = self.starts, []
        for _ in range(_TRIES):
            point, shortfall = evolve(self.space, starts, self.judge, _ENOUGH, rng)
            tried.append((shortfall, miss := float(self.miss(self._predict(point[None]))[0]), point))
            if miss <= _ON_TARGET:
                break
            starts = rng.permutation(self.starts)[: _STARTS // 4]
        shortfall, _, point = min(tried, key=lambda own: own[:2])
        return point, shortfall


def supporting_rows(model: Model, table: Table) -> Doubles:
    return model.schema.encode(table.take(np.random.default_rng(0).permutation(len(table))[: 5 * MOST_ROWS]))


def best_inputs(
    model: Model, wishes: Wishes, raw: Doubles | None, measured: Doubles | None, rng: np.random.Generator
) -> tuple[pl.DataFrame, list[Note]]:
    """The inputs, then `predict`'s columns, best first. `raw` and `measured` are the training rows, if at hand."""
    if model.state:
        raise InputError("A series' model has no best inputs, since its answer depends on its past. Use predict.")
    if not model.schema.columns:
        raise InputError("The model reads no input, so there is nothing to choose. Fit one with more weights.")
    search = _Search(model, wishes, raw, rng)
    while len(search.found) < wishes.answers:
        point, shortfall = search.next_answer(rng)
        if shortfall > 0:
            break
        search.found.append(point)
    if not search.found:
        limited = search.over_limits(model.program.run(point[None])["prediction"])[0] > 0
        raise InputError(
            f"No inputs were found that {'meet the limits' if limited else 'are as you ask'}"
            + (" where the training data supports the model" if search.support else "")
            + ". Loosen the limits, bounds or fixed inputs"
            + (", or allow --extrapolate (extrapolate=True)." if search.support else ".")
        )
    points, search.found = np.array(search.found), []
    points = points[np.argsort(search.judge(points)[1], kind="stable")]
    misses = search.miss(model.program.run(points)["prediction"])
    points = points[(misses <= _ON_TARGET) | (np.arange(len(points)) == 0)]
    inputs = {
        column.name: pl.Series(
            [None if np.isnan(code) else column.levels[int(code)] for code in values], dtype=pl.String
        )
        if column.levels
        else as_series(values, column.kind)
        for column, values in zip(model.schema.columns, points.T, strict=True)
    }
    prediction = Prediction(model.target, model.program.run(points))
    notes, best = _notes(model, wishes, search, prediction, misses[0]), prediction.values[0]
    if measured is not None and (beyond := (best > np.fmax.reduce(measured)) | (best < np.fmin.reduce(measured))).any():
        names = listed(np.array(model.target.names)[beyond].tolist())
        notes.append(Note(f"The best answer's {names} is beyond any that was measured", "confirm it by a trial"))
    return pl.DataFrame(inputs | prediction.columns()), notes


def _notes(model: Model, wishes: Wishes, search: _Search, prediction: Prediction, miss: float) -> list[Note]:
    notes, count = [], len(prediction.values)
    if miss > _ON_TARGET:
        notes.append(Note(f"Could not hit {listed(wishes.hit)}", "this is the nearest that the conditions allow", True))
    elif count < wishes.answers:
        notes.append(Note(f"Found only {counted(count, 'answer')}", "no other is distinct and meets the conditions"))
    if search.support and search.support.rows is None:
        reason = "the training rows are not at hand. With --rows (rows=) it also stays near to them"
        notes.append(Note("Kept only to the training ranges, and to the mixes that the model does not flag", reason))
    if prediction.outputs["outside"].any():
        notes.append(
            Note("Some answers are outside the training range", "the model and its intervals are guesses there", True)
        )
    unused = [
        name for name in (*wishes.fixed, *wishes.bounds) if name not in {own.name for own in model.schema.columns}
    ]
    return notes + [Note(f"Ignored {listed(unused)}", "the model does not read that")] * bool(unused)

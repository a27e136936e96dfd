"""Automatic design from end to end: prepare, search for the goal, and add what makes the answers trustworthy."""

from dataclasses import asdict, dataclass

import numpy as np

from netwright.arrays import Doubles
from netwright.control import Control
from netwright.design.blend import calibration
from netwright.design.committee import design_committee
from netwright.design.compact import PRINTABLE, design_compact
from netwright.design.exact import exact_linear_law
from netwright.design.families import LARGE
from netwright.design.leaderboard import Rule
from netwright.design.noise import learn_spread
from netwright.design.outcome import Outcome
from netwright.design.preparing import prepared
from netwright.design.skew import with_transforms_that_help
from netwright.design.splits import search_splits
from netwright.design.suspicions import suspicions
from netwright.design.workbench import Workbench
from netwright.engine.ready import load_kernels
from netwright.errors import counted, listed
from netwright.model.intervals import Intervals
from netwright.model.model import Model
from netwright.model.program import Node, Program, weights_in
from netwright.model.steps import Affine, Clip
from netwright.notes import Note
from netwright.prepare.ranges import outside_node
from netwright.prepare.recipe import Recipe
from netwright.prepare.targets import target_notes
from netwright.tables.dataset import Dataset, check_learnable
from netwright.threads import one_blas_thread

GOALS = ("accuracy", "compact")

_SMALLEST_COMMITTEE = 2_000  # weights; within fewer, one well-sized network does better
_FEWEST_FOR_INTERVALS = 10
_SEARCH_SHARE = 0.85  # of a time limit; the rest is for the blend and the intervals


@dataclass(frozen=True)
class Brief:
    """What the user asks of the design. `costs` has a row for each true class and a column for each answer."""

    goal: str
    max_weights: int | None
    rule: Rule
    sizes: tuple[tuple[int, ...], ...] | None
    limits: Clip | None
    costs: Doubles | None
    recipe: Recipe
    n_jobs: int


def design_model(data: Dataset, brief: Brief, rng: np.random.Generator, control: Control) -> Model:
    check_learnable(data)
    load_kernels()
    notes = list(data.notes)
    sample = data.at_most(control.affordable_cells() / (1 if brief.goal == "accuracy" else 10), rng)
    if len(sample) < len(data):
        notes.append(Note(f"Learned from {len(sample):,} rows drawn at random", "the time limit allows no more"))
        data = sample
    most_weights = brief.max_weights or (PRINTABLE if brief.goal == "compact" else np.inf)
    with one_blas_thread():
        ready = prepared(data, brief.recipe, brief.n_jobs, rng, control)
        data, schema, raw = ready.data, ready.schema, ready.raw
        recipe = with_transforms_that_help(data, schema, raw, brief.recipe)
        bench = Workbench(data, schema, raw, search_splits(data, rng), brief.n_jobs, rng, control, recipe)
        notes += [*ready.notes, *suspicions(data, schema, raw, bench.coder)]
        if len(data) >= LARGE and data.subsets is None:
            reason = f"with {len(data):,} rows that is enough to choose by, and the time goes to wider networks"
            notes.append(Note(f"Validated on only {bench.held.size:,} rows", reason))
        with control.stage(0, 0.98), control.within(_SEARCH_SHARE):
            outcome = _search(bench, brief, most_weights)
            stop = control.reason_to_stop()
        bench = outcome.bench
        if dropped := [column.name for column in schema.columns if column not in bench.schema.columns]:
            notes.append(
                Note(f"Left out {listed(dropped)}", "no network tried within the limit did clearly better with them")
            )
        if data.target.classes is None:
            outputs, intervals = _number_outputs(outcome, brief, most_weights)
        else:
            outputs, intervals = _class_outputs(outcome, brief), None
        outputs["outside"] = outside_node(bench.schema, bench.raw, bench.coder)
    notes += [*bench.coder.notes, *target_notes(data, bench.targets), *outcome.notes]
    if intervals and (count := len(outcome.held_predictions)) < _FEWEST_FOR_INTERVALS:
        notes.append(Note("The intervals are rough", f"they rest on {counted(count, 'validation row')}", True))
    if stop:
        notes.append(Note("Kept the best networks so far", stop.value, control.interrupted))
    board = [asdict(entry) | {"knots": list(entry.knots)} for entry in outcome.leaderboard]
    record = {"leaderboard": board, "training_curves": outcome.leader and outcome.leader.curves()}
    return Model(bench.schema, data.target, Program.of(outputs), intervals, tuple(notes), ready.record | record)


def _search(bench: Workbench, brief: Brief, most_weights: float) -> Outcome:
    if not brief.sizes and (
        exact := exact_linear_law(bench, most_weights, brief.goal == "compact" or most_weights < np.inf)
    ):
        return exact
    if bench.data.target.classes is None:  # leave room for a linear model of the noise, if that costs little
        noise = (bench.coder.robust.width + bench.units.size + 1) * bench.units.size
        most_weights -= noise if noise <= 0.05 * most_weights and not brief.sizes else 0
    if brief.goal == "accuracy" and most_weights >= max(
        _SMALLEST_COMMITTEE, 8 * bench.coder.robust.width * bench.truth.shape[1]
    ):
        return design_committee(bench, most_weights, brief.rule)
    return design_compact(bench, most_weights, brief.rule, brief.sizes, smallest=brief.goal == "compact")


def _number_outputs(outcome: Outcome, brief: Brief, most_weights: float) -> tuple[dict[str, Node], Intervals]:
    prediction, held, count = outcome.prediction, outcome.held_predictions, outcome.bench.units.size
    limits = brief.limits or Clip(np.full(count, -np.inf), np.full(count, np.inf))
    if brief.limits:
        prediction, held = prediction.then(limits), limits(held)
    hidden, room = () if brief.goal == "compact" else (16,), most_weights - weights_in(prediction)
    room = 0 if outcome.exact else room  # an exact law has no noise to learn
    spread, multiples = learn_spread(outcome.bench, prediction, held, hidden, room)
    intervals = Intervals(multiples, limits.low, limits.high)
    return {"prediction": prediction, "spread": spread, **intervals.bounds(prediction, spread)}, intervals


def _class_outputs(outcome: Outcome, brief: Brief) -> dict[str, Node]:
    bench, held = outcome.bench, outcome.bench.held_for(outcome.held_predictions)
    prediction = outcome.prediction.then(
        *calibration(outcome.held_predictions, bench.truth[held], bench.data.weights[held])
    )
    if brief.costs is None:
        return {"prediction": prediction}
    return {"prediction": prediction, "cost": prediction.then(Affine(brief.costs, np.zeros(len(brief.costs))))}

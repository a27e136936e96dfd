"""Families for tables whose columns outnumber what their rows can support, or mostly repeat each other."""

from dataclasses import replace

import numpy as np

from netwright.arrays import Indices
from netwright.design import families
from netwright.design.candidate import Candidate
from netwright.design.workbench import Workbench
from netwright.model.steps import Project, scale
from netwright.notes import Note
from netwright.prepare.inputs import Coding, side_by_side
from netwright.prepare.redundancy import components_for, principal_axes, redundant_columns
from netwright.prepare.selection import MOST_CELLS, forward_selection
from netwright.prepare.targets import bounded

_FEWEST_INPUTS, _ROWS_AN_INPUT = 20, 5
_FEWEST_ROWS = 15
_FOR_NETWORKS, _FOR_LINEAR = 20, 100  # components
_TWINS = 0.995  # a correlation


def wide_families(bench: Workbench, most_weights: float, notes: list[Note]) -> list[Candidate]:
    rows, width = len(bench.data), bench.coder.robust.width
    if width < _FEWEST_INPUTS or rows < _FEWEST_ROWS or bench.recipe.components:
        return []
    is_wide = rows < _ROWS_AN_INPUT * width
    found = {
        "principal components": _on_components(bench, is_wide, most_weights),
        "the inputs that earn their place, without one of each correlated pair": _on_selected(bench) if is_wide else [],
    }
    found = {what: [one for one in own if one.n_weights <= most_weights] for what, own in found.items()}
    if tried := ", and on ".join(what for what, own in found.items() if own):
        reason = f"{rows:,} rows are few for {width:,} inputs" if is_wide else "the numbers mostly repeat each other"
        notes.append(Note(f"Also tried networks on {tried}", reason))
    return [candidate for own in found.values() for candidate in own]


def _on_components(bench: Workbench, is_wide: bool, most_weights: float) -> list[Candidate]:
    coder, rows = bench.coder, len(bench.data)
    if coder.numbers.size < _FEWEST_INPUTS or (not is_wide and coder.numbers.size > 2_000):
        return []
    scaled = coder.scaling("zscore")(coder.filled)
    scores = coder.sample_of(scaled)
    variances, axes = principal_axes(scores - scores.mean(axis=0))
    if not is_wide and components_for(variances, 0.99) > coder.numbers.size / 5:
        return []
    # Halfway to equal variances: in a spectrum the faint components carry the signal, and the faintest only noise.
    matrix = axes / variances**0.25 / np.sqrt(np.sqrt(variances[:10]).mean())

    def coding(most: float) -> Coding:
        own = matrix[:, : max(int(min(most, 0.6 * rows, most_weights / 2 / len(axes))), 1)].copy()
        groups = len(bench.schema.columns) + np.arange(own.shape[1])
        return side_by_side(
            Coding(scaled.then(Project(own, -scores.mean(axis=0) @ own)), groups), *coder.even_indicators
        )

    few, options = coding(_FOR_NETWORKS), {"weight_decay": 0.25, "first_decay": 0.25, "gate_decay": 0.05}
    deep = replace(families.by_descent("components", bench, few, (64, 64), **options), targets=bounded(bench.targets))
    found = [deep, families.linear_on("components, linear", bench, coding(_FOR_LINEAR))]
    if bench.data.target.classes is None and few.width <= 2 * _FOR_NETWORKS:
        found.append(replace(families.by_evidence("components, Bayesian", bench, few, (4,), 200), most_rows=3_000))
    return found


def _on_selected(bench: Workbench) -> list[Candidate]:
    """Each fold selects by its own training rows. Otherwise noise that happens to fit would validate well."""
    every = bench.rows(bench.coder.robust, bench.targets)
    step = -(-every.inputs.size // MOST_CELLS)
    twins = [place for place, _, _ in redundant_columns(every.inputs[::step].astype(np.float64), _TWINS)]
    offered = np.delete(np.arange(every.inputs.shape[1]), twins)

    def select(rows: Indices, most: int | None = None) -> tuple[list[int], int]:
        inputs, targets = every.inputs[np.ix_(rows[::step], offered)], every.targets[rows[::step]]
        return forward_selection(inputs.astype(np.float64), targets.astype(np.float64), most)

    def coding(places: list[int]) -> Coding:
        return Coding(bench.coder.robust.node.then(scale(offered[places])), np.arange(len(places)))

    order, count = select(every.chosen)
    if not count:
        return []
    inputs = coding(order[:count])
    if bench.data.target.classes is None:
        units = int(np.clip(len(bench.data) / 2 / (count + 2), 2, 10))
        candidate = families.by_evidence("selected inputs", bench, inputs, (units,), 140)
    else:
        candidate = families.by_descent("selected inputs", bench, inputs, (32, 32), weight_decay=0.08, first_decay=0.08)
    return [replace(candidate, fold_inputs=tuple(coding(select(split.training, count)[0]) for split in bench.splits))]

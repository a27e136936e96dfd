"""Families for tables whose columns outnumber what their rows can support, or mostly repeat each other."""

from dataclasses import replace

import numpy as np

from netwright.arrays import Indices
from netwright.design import families
from netwright.design.candidate import Candidate
from netwright.design.workbench import Workbench
from netwright.model.program import Node
from netwright.model.steps import Function, Project, scale
from netwright.notes import Note
from netwright.prepare.inputs import Coding, InputCoder, side_by_side
from netwright.prepare.redundancy import components_for, principal_axes, redundant_columns
from netwright.prepare.selection import MOST_CELLS, forward_selection
from netwright.prepare.targets import bounded

_FEWEST_INPUTS, _ROWS_AN_INPUT = 20, 5
_FEWEST_ROWS = 15
_FOR_NETWORKS, _FOR_LINEAR = 20, 100  # components
_TWINS, _NEIGHBOURS = 0.995, 0.9  # correlations
_MOST_UNLESS_WIDE = 2_000  # numbers


def is_wide(bench: Workbench) -> bool:
    width = bench.coder.robust.width
    return width >= _FEWEST_INPUTS and len(bench.data) < _ROWS_AN_INPUT * width


def wide_families(bench: Workbench, most_weights: float, notes: list[Note]) -> list[Candidate]:
    coder, rows, wide = bench.coder, len(bench.data), is_wide(bench)
    if rows < _FEWEST_ROWS or bench.recipe.components:
        return []
    found: dict[str, list[Candidate]] = {}
    if coder.numbers.size >= _FEWEST_INPUTS and (wide or coder.numbers.size <= _MOST_UNLESS_WIDE):
        scaled = coder.scaling("zscore")(coder.filled)
        found["principal components"] = _on_components("components", bench, scaled, most_weights, wide)
        if found["principal components"] and (shapes := _shapes(coder)):
            found["those of each row's curve, freed of its offset and scale"] = _on_components(
                "shape", bench, shapes, most_weights, True
            )
    if wide:
        found["the inputs that earn their place, without one of each correlated pair"] = _on_selected(bench)
    found = {what: [one for one in own if one.n_weights <= most_weights] for what, own in found.items()}
    if tried := "; on ".join(what for what, own in found.items() if own):
        reason = f"{rows:,} rows are few for {coder.robust.width:,} inputs" if wide else "the numbers repeat each other"
        notes.append(Note(f"Also tried networks on {tried}", reason))
    return [candidate for own in found.values() for candidate in own]


def _shapes(coder: InputCoder) -> Node | None:
    """If neighbouring numbers follow each other as in a spectrum: z-scores of the standard normal variate."""
    scores = coder.sample_of(coder.z_scores.node)
    if np.quantile((scores[:, 1:] * scores[:, :-1]).mean(axis=0), 0.1) < _NEIGHBOURS:
        return None
    shapes = coder.filled.then(Function("standardise"))
    sample = coder.sample_of(shapes)
    return shapes.then(scale(sample.shape[1], sample.mean(axis=0), 1 / (sample.std(axis=0) + 1e-9)))


def _on_components(name: str, bench: Workbench, scaled: Node, most_weights: float, always: bool) -> list[Candidate]:
    scores = bench.coder.sample_of(scaled)
    centre = scores.mean(axis=0)
    variances, axes = principal_axes(scores - centre)
    if not variances.size or (not always and components_for(variances, 0.99) > centre.size / 5):
        return []

    def coding(most: float, whitening: float) -> Coding:
        """The first components. With a `whitening` of 0 they keep their variances, and with 1 all have the same."""
        count = max(int(min(most, variances.size, most_weights / 4 / centre.size)), 1)
        spreads = variances[:count] ** ((1 - whitening) / 2)
        matrix = axes[:, :count] * spreads / np.sqrt(variances[:count] * np.mean(spreads[:10] ** 2))
        components = Coding(
            scaled.then(Project(matrix, -centre @ matrix)), len(bench.schema.columns) + np.arange(count)
        )
        return side_by_side(components, *bench.coder.even_indicators)

    # In a spectrum the faint components carry the signal, and the faintest only noise.
    few = coding(min(_FOR_NETWORKS, 0.6 * len(bench.data)), 0.5)
    deep = families.by_descent(name, bench, few, (64, 64), weight_decay=0.25, first_decay=0.25, gate_decay=0.05)
    found = [
        replace(deep, targets=bounded(bench.targets)),
        families.linear_on(f"{name}, linear", bench, coding(_FOR_LINEAR, 0.0)),
    ]
    if bench.data.target.classes is None and few.width <= 2 * _FOR_NETWORKS:
        found.append(replace(families.by_evidence(f"{name}, Bayesian", bench, few, (4,), 200), most_rows=3_000))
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

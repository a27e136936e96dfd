"""A table that follows a linear law exactly needs no search, and deserves more digits than the engine's float32."""

import numpy as np

from netwright.arrays import Doubles
from netwright.design.leaderboard import Entry, criteria
from netwright.design.outcome import Outcome
from netwright.design.workbench import Workbench
from netwright.model.program import evaluate
from netwright.model.steps import Affine, scale
from netwright.notes import Note

_EXACT = 1e-5  # of the target's deviation: data that were rounded to six digits pass
_SPARE_ROWS, _MOST_INPUTS = 3, 1_000


def exact_linear_law(bench: Workbench, most_weights: float, drop_idle_inputs: bool) -> Outcome | None:
    data, coding = bench.data, bench.coder.standard
    if data.target.classes is not None or bench.targets.transforms or coding.width > min(_MOST_INPUTS, len(data)):
        return None
    # A few rows settle it for most tables, at little cost.
    if not _solve(bench, 2 * coding.width + 100, must_be_determined=False) or not (solved := _solve(bench, 100_000)):
        return None
    if drop_idle_inputs:
        needed = np.unique(coding.origins[np.abs(solved.weights).max(axis=1) > _EXACT])
        fewer = bench.with_columns(needed)
        if smaller := _solve(fewer, 100_000, must_be_determined=False):
            bench, solved = fewer, smaller
    count = solved.weights.size + solved.bias.size
    node = bench.coder.standard.node.then(solved, scale(bench.units.size, 0, bench.units, data.y[0]))
    predictions = evaluate(node, bench.raw)
    errors = bench.errors(predictions, np.arange(len(data)))
    if count > most_weights or np.abs(errors).max() > 10 * _EXACT:
        return None
    notes = [Note("Chose a linear model, and tried no other", "it fits every row exactly")]
    return Outcome(bench, node, predictions[bench.held], [_entry(bench, solved, errors)], notes, exact=True)


def _solve(bench: Workbench, most_rows: int, must_be_determined: bool = True) -> Affine | None:
    """Least squares on some of the rows. None if it misses one, or has so many weights that it could not."""
    rows = slice(None, None, -(-len(bench.data) // most_rows))
    inputs = evaluate(bench.coder.standard.node, bench.raw[rows])
    inputs, targets = np.c_[inputs, np.ones(len(inputs))], (bench.data.y[rows] - bench.data.y[0]) / bench.units
    solution, _, rank, _ = np.linalg.lstsq(inputs, targets, rcond=1e-9)
    if np.sqrt(np.mean((inputs @ solution - targets) ** 2)) > _EXACT:
        return None
    if must_be_determined and len(np.unique(inputs[:10_000], axis=0)) < rank + _SPARE_ROWS:
        return None
    return Affine(solution[:-1], solution[-1])


def _entry(bench: Workbench, solved: Affine, errors: Doubles) -> Entry:
    count, loss = solved.weights.size + solved.bias.size, float(np.mean(errors**2)) * bench.error_unit**2
    return Entry(
        candidate="linear",
        architecture="-".join(map(str, solved.weights.shape)),
        activation="linear",
        weights=count,
        effective_parameters=None,
        folds=0,
        training_error=loss**0.5,
        validation_error=None,
        misclassification=None,
        knots=(),
        share=1.0,
        remark="exact",
        **criteria(loss, errors.size, count, regression=True),
    )

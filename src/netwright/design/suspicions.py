"""Signs in a table that its test score will be too good to be true."""

import numpy as np
from scipy.stats import rankdata

from netwright.arrays import Doubles, Indices
from netwright.errors import listed
from netwright.model.program import evaluate
from netwright.notes import Note
from netwright.prepare.inputs import InputCoder
from netwright.tables.dataset import Dataset
from netwright.tables.schema import Schema, learn_schema

_FEWEST_ROWS, _LEAK_SAMPLE, _ASKED, _SEARCHED = 20, 2_000, 200, 20_000
_LEAK = 0.01  # the share of the target's variance that one input leaves unexplained
_VARIED = 0.2  # the share of distinct rows below which repeats are in the nature of the table
_NEIGHBOURS = 80


def suspicions(data: Dataset, schema: Schema, raw: Doubles, coder: InputCoder) -> list[Note]:
    if len(data) < _FEWEST_ROWS or not schema.columns:
        return []
    order = np.random.default_rng(0).permutation(len(data))
    notes = []
    if len(schema.columns) > 1 and (leaks := _leaking_columns(data, raw, order[:_LEAK_SAMPLE])).size:
        names = listed(schema.columns[place].name for place in leaks)
        reason = "by itself it gives the target almost exactly. If it is not known at prediction time, leave it out"
        notes.append(Note(f"{names} may leak the target", reason, True))
    sample = order[:_SEARCHED]
    if (share := max(_share_repeated(data, raw, sample), _share_with_twins(data, raw, coder, sample))) > 0.1:
        reason = (
            "a copy on each side of a split makes the score too good. If they are repeats of one specimen, "
            "name the column that says so (--group, or groups=)"
        )
        notes.append(Note(f"About {share:.0%} of the rows have a near-duplicate", reason, True))
    return notes


def share_seen_before(training: Dataset, test: Dataset) -> float:
    """The share of test rows that repeat a training row, target and all, unless the rows have few combinations."""
    schema, _ = learn_schema(training.table)
    known, asked = (_hashes(schema.encode(part.table), part.y) for part in (training, test))
    return float(np.isin(asked, known).mean()) if np.unique(known).size > _VARIED * known.size else 0.0


def _hashes(*parts: np.ndarray) -> np.ndarray:
    """Not by Polars, whose threads hang in a forked process."""
    bits = (np.column_stack(parts) + 0.0).view(np.uint64)  # the sum makes -0 into 0
    bits ^= bits >> np.uint64(32)
    return bits @ (np.random.default_rng(0).integers(2**64, size=bits.shape[1], dtype=np.uint64) | np.uint64(1))


def _share_repeated(data: Dataset, raw: Doubles, rows: Indices) -> float:
    """The share of rows with an exact copy, beyond the share that another row's target would give."""
    if data.groups is not None:  # copies within a group are safe, so one stands for them
        rows = rows[np.unique(_hashes(raw[rows], data.y[rows], data.groups[rows]), return_index=True)[1]]
    real, by_chance = (
        np.unique(_hashes(raw[rows], data.y[of]), return_counts=True)[1] for of in (rows, np.roll(rows, 1))
    )
    return float((by_chance == 1).sum() - (real == 1).sum()) / rows.size if real.size > _VARIED * rows.size else 0.0


def _differences(data: Dataset, first: Indices, second: Indices) -> Doubles:
    """How unlike the targets of two rows are, with a last axis for the targets."""
    if data.target.classes is not None:
        return (data.y[first] != data.y[second])[..., None].astype(np.float64)
    unit = np.ptp(data.y, axis=0)
    return ((data.y[first] - data.y[second]) / np.where(unit > 0, unit, 1)) ** 2


def _leaking_columns(data: Dataset, raw: Doubles, rows: Indices) -> Indices:
    """Those by which, once the rows are sorted, neighbours have all but the same target."""
    by_chance = _differences(data, rows[1:], rows[:-1]).mean(axis=0)
    places = np.argsort(raw[rows], axis=0, kind="stable")
    ordered = rows[places]
    steps = _differences(data, ordered[1:], ordered[:-1])
    unavoidable = (len(data.target.classes) - 1) if data.target.classes else 0  # one step from each class to the next
    left = (steps.sum(axis=0) - unavoidable) / len(steps)
    telling = by_chance * len(steps) > 4 * unavoidable
    leaks = (left < _LEAK * by_chance) & telling
    if data.target.classes is None:  # in a long tail or a short table, even a copy's neighbours are far apart
        ranks = rankdata(data.y[rows], axis=0, method="dense")
        rank_steps = (np.diff(ranks[places], axis=0) ** 2).mean(axis=0) - 1
        leaks |= (rank_steps < 0.2 * _LEAK * ranks.var(axis=0)) & (ranks.max(axis=0) >= _FEWEST_ROWS)
    return np.flatnonzero(leaks.any(axis=1))


def _share_with_twins(data: Dataset, raw: Doubles, coder: InputCoder, rows: Indices) -> float:
    """The share of rows in a tight cluster, cut off from the next rows, that spans groups and shares its target."""
    sample = raw[rows]
    matches = (sample[1:] == sample[:-1]).mean(axis=0)
    if np.prod(matches) * rows.size > 0.05:  # so few combinations that rows coincide by chance
        return 0.0
    points = evaluate(coder.robust.node, sample)
    asked, norms = points[:_ASKED], np.einsum("ij,ij->i", points, points)
    squares = -2 * asked @ points.T
    squares += norms
    squares += norms[:_ASKED, None]
    np.fill_diagonal(squares, np.inf)
    if data.groups is not None:
        squares[data.groups[rows[:_ASKED], None] == data.groups[rows]] = np.inf
    count = min(_NEIGHBOURS, rows.size // 4)
    nearest = np.array([np.argpartition(own, count)[:count].copy() for own in squares])  # all at once is slower
    nearest = np.take_along_axis(nearest, np.argsort(np.take_along_axis(squares, nearest, 1), axis=1), 1)
    distances = np.sqrt(np.clip(np.take_along_axis(squares, nearest, 1), 1e-12, 1e12))
    jumps = distances[:, 1:] / distances[:, :-1]
    # In few dimensions, chance alone leaves wide gaps between one neighbour and the next.
    clustered = np.flatnonzero(jumps.max(axis=1) > max(4, 1000 ** (1 / max((matches < 0.1).sum(), 1))))
    if not clustered.size:
        return 0.0
    outsiders = nearest[clustered, jumps[clustered].argmax(axis=1) + 1]
    inside, outside = (
        _differences(data, rows[clustered], rows[other]).mean() for other in (nearest[clustered, 0], outsiders)
    )
    return clustered.size / len(asked) if inside < 0.5 * outside else 0.0

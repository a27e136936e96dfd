"""The flag for rows unlike any that the model has seen."""

import numpy as np

from netwright.arrays import Doubles
from netwright.model.program import RAW, Node, evaluate, joined
from netwright.model.steps import Affine, Gaps, Outside
from netwright.prepare.inputs import InputCoder
from netwright.tables.schema import Schema

_THIN = 0.1  # the variance of z-scores along a direction in which the inputs are tied to each other
_MOST_DIRECTIONS, _MOST_COLUMNS = 16, 300


def outside_node(schema: Schema, raw: Doubles, coder: InputCoder) -> Node:
    """1 for a number beyond the training rows', a new category, a new gap, or an unseen mix of correlated numbers."""
    complete = np.array([place for place, column in enumerate(schema.columns) if not column.has_gaps], np.int64)
    low, high = np.fmin.reduce(raw, initial=np.inf), np.fmax.reduce(raw, initial=-np.inf)
    low[[column.levels is not None for column in schema.columns]] = 0  # an unknown category's code is negative
    parts = [(RAW, low, high), (RAW.then(Gaps(complete)), np.zeros(complete.size), np.zeros(complete.size))]
    if 1 < coder.numbers.size <= min(_MOST_COLUMNS, len(raw) / 5):
        scores = coder.sample_of(coder.z_scores.node)
        variances, directions = np.linalg.eigh(scores.T @ scores / len(scores))
        if count := min(int((variances < _THIN).sum()), _MOST_DIRECTIONS):
            ties = coder.z_scores.node.then(Affine(directions[:, :count].copy(), np.zeros(count)))
            along = evaluate(ties, raw)
            least, most = along.min(axis=0), along.max(axis=0)
            margin = 0.25 * (most - least) + 0.02
            parts.append((ties, least - margin, most + margin))
    nodes, lows, highs = zip(*parts, strict=True)
    return joined(*nodes).then(Outside(np.concatenate(lows), np.concatenate(highs)))

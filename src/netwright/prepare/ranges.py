"""The flag for rows unlike any that the model has seen."""

from dataclasses import replace

import numpy as np

from netwright.arrays import Doubles
from netwright.model.program import RAW, Node, Program, evaluate, joined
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


def widened(program: Program, schema: Schema, raw: Doubles) -> Program:
    """The program, with a flag that takes in some more training rows; but not a gap or a category that is new."""
    flag = program.nodes()["outside"]
    assert isinstance(flag.step, Outside)
    complete = [not column.has_gaps for column in schema.columns]
    has_levels = [column.levels is not None for column in schema.columns]
    familiar = ~(np.isnan(raw) & complete).any(axis=1) & ~((raw < 0) & has_levels).any(axis=1)
    values = evaluate(flag.sources[0], raw[familiar])
    wider = Outside(
        np.fmin.reduce(np.vstack([flag.step.low, values])), np.fmax.reduce(np.vstack([flag.step.high, values]))
    )
    return replace(program, steps=tuple(wider if step is flag.step else step for step in program.steps))

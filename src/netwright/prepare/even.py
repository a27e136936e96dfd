"""Rows that cover the inputs evenly, by Kennard and Stone's rule: always the row farthest from those taken so far."""

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.errors import InputError
from netwright.model.program import evaluate
from netwright.prepare.inputs import InputCoder
from netwright.tables.dataset import Dataset
from netwright.tables.schema import learn_schema

MAX_ROWS = 30_000  # of one class; the work grows with their square

_BLOCK = 256


def even_rows(data: Dataset, count: int) -> Indices:
    """So many rows, in which each class has its share and at least one."""
    classes = np.zeros(len(data), np.int64) if data.target.classes is None else data.y
    sizes = np.bincount(classes)
    if sizes.max() > MAX_ROWS:
        raise InputError(
            f"Kennard-Stone's rule is for up to {MAX_ROWS:,} rows{' of a class' * (sizes.size > 1)}, and there are "
            f"{sizes.max():,}. Leave it out: so many rows cover their inputs well when drawn at random."
        )
    schema, _ = learn_schema(data.table)
    raw = schema.encode(data.table)
    points = evaluate(InputCoder(schema, raw).standard.node, raw)
    shares = np.diff(np.round(np.r_[0, np.cumsum(sizes)] * count / len(data))).astype(np.int64).clip(1)
    members = (np.flatnonzero(classes == place) for place in range(sizes.size))
    taken = [rows[kennard_stone(points[rows], share)] for rows, share in zip(members, shares, strict=True) if rows.size]
    return np.sort(np.concatenate(taken))


def kennard_stone(points: Doubles, count: int) -> Indices:
    """Rows in the order taken. The first two are those farthest apart."""
    norms = np.einsum("ij,ij->i", points, points)
    reaches = (
        (norms[first : first + _BLOCK, None] + norms - 2 * points[first : first + _BLOCK] @ points.T).max(axis=1)
        for first in range(0, len(points), _BLOCK)
    )
    taken, nearest = [int(np.concatenate(list(reaches)).argmax())], np.full(len(points), np.inf)
    while len(taken) < min(count, len(points)):
        np.minimum(nearest, norms + norms[taken[-1]] - 2 * (points @ points[taken[-1]]), out=nearest)
        nearest[taken[-1]] = -np.inf
        taken.append(int(nearest.argmax()))
    return np.array(taken)

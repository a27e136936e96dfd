"""Inputs that say nearly the same, so that a model may lean on either and their importances mean little apart."""

from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.stats import rankdata

from netwright.arrays import Doubles
from netwright.tables.schema import Schema

ALIKE = 0.9

_FEWEST_ROWS, _MOST_NUMBERS, _MOST_CATEGORIES = 10, 5_000, 60


def interchangeable_groups(schema: Schema, raw: Doubles) -> list[list[str]]:
    """Linked by a rank correlation of ±0.9; or, with a category, by explaining as much of each other."""
    if len(raw) < _FEWEST_ROWS or not 1 < raw.shape[1] <= _MOST_NUMBERS:
        return []
    ranks = rankdata(raw, axis=0, nan_policy="omit")
    ranks = np.nan_to_num(ranks - (np.isfinite(raw).sum(axis=0) + 1) / 2)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-300)
    categories = [
        place for place, column in enumerate(schema.columns) if len(column.levels or ()) > 2 and not column.codes
    ]
    alike = np.abs(ranks.T @ ranks) >= ALIKE
    alike[categories], alike[:, categories] = False, False
    for first, second in combinations(categories[:_MOST_CATEGORIES], 2):
        alike[first, second] = _association(raw[:, first], raw[:, second]) >= ALIKE
    for place in categories[:_MOST_CATEGORIES]:
        _, codes, counts = np.unique(raw[:, place], return_inverse=True, return_counts=True)
        if 5 * counts.size < len(raw):
            explained = ((np.eye(counts.size)[codes].T @ ranks) ** 2 / counts[:, None]).sum(axis=0)
            alike[place] |= (explained >= ALIKE) & ~np.isin(np.arange(raw.shape[1]), categories)
    labels = connected_components(alike, directed=False)[1]
    groups = (np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) > 1))
    return [[schema.columns[place].name for place in group] for group in groups]


def _association(first: Doubles, second: Doubles) -> float:
    """Cramér's V, over the larger number of levels, so that each must tell the other."""
    rows, columns = (np.unique(own, return_inverse=True)[1] for own in (first, second))
    counts = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(counts, (rows, columns), 1)
    excess = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    return float(np.sqrt(max(excess, 0) / max(max(counts.shape) - 1, 1)))

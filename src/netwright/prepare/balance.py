"""Giving every class the same say. Rows are drawn only after a split, so no copy of a held-out row is trained on."""

from dataclasses import replace

import numpy as np

from netwright.arrays import Indices
from netwright.engine.network import Rows
from netwright.tables.dataset import Dataset


def with_balanced_weights(data: Dataset) -> Dataset:
    weights = data.weights / np.bincount(data.y, data.weights)[data.y]
    return replace(data, weights=weights / weights.mean())


def balanced_rows(rows: Rows, classes: Indices, balance: str | None, rng: np.random.Generator) -> Rows:
    """Equally many rows of each class, the classes in turn, in place of the weights that would balance them."""
    if balance in (None, "weights"):
        return rows
    members = [rows.chosen[classes[rows.chosen] == place] for place in np.unique(classes[rows.chosen])]
    count = (max if balance == "oversample" else min)(own.size for own in members)
    turns = np.column_stack([np.resize(rng.permutation(own), count) for own in members])
    weights = rows.weights * np.bincount(classes)[classes] / np.bincount(classes, rows.weights)[classes]
    return rows._replace(weights=weights.astype(np.float32), chosen=turns.ravel(), strands=len(members))

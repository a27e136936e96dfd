"""Garson's and Olden's readings of one network's weights. Both ignore saturation, and vary between restarts."""

from functools import reduce

import numpy as np
import polars as pl

from netwright.model.ground import Ground
from netwright.model.layers import layers_of, network_inputs
from netwright.model.model import Model
from netwright.model.program import evaluate
from netwright.model.steps import Affine, Locate

_MOST_COLUMNS = 500


def networks_in(model: Model) -> int:
    """Each has one layer that no other layer follows."""
    program = model.program.only("prediction")
    last: dict[int, set[int]] = {0: set()}
    for place, (step, sources) in enumerate(zip(program.steps, program.sources, strict=True), 1):
        last[place] = {place} if type(step) is Affine else set().union(*(last[source] for source in sources))
    return len(last[program.outputs["prediction"]])


def input_columns(model: Model) -> list[str] | None:
    """The column behind each of one network's inputs."""
    feeds = _feeds(model)
    return None if feeds is None else [model.schema.columns[own.argmax()].name * bool(own.any()) for own in feeds.T]


def connection_weights(model: Model) -> pl.DataFrame | None:
    """A row for each output and column. None unless each of the network's inputs comes from one column.

    `garson` is the column's share of the weights' sizes, unit by unit. `olden` is the signed product of the weight
    matrices, and so is only given for a number.
    """
    columns, feeds = model.schema.columns, _feeds(model)
    if feeds is None or any(isinstance(step, Locate) for step in model.program.only("prediction").steps):
        return None
    matrices = [layer.weights for layer in layers_of(model)]
    shares = [np.abs(own) / np.maximum(np.abs(own).sum(axis=0), 1e-300) for own in matrices]
    garson, olden = feeds @ reduce(np.matmul, shares), reduce(np.matmul, matrices)[feeds.argmax(axis=1)]
    olden[[column.kind != "number" or not own.any() for column, own in zip(columns, feeds, strict=True)]] = np.nan
    outputs = [str(name) for name in model.target.classes or model.target.names]
    if model.target.classes and garson.shape[1] == 2:  # only the difference between two sums counts
        garson, olden = garson.mean(axis=1, keepdims=True), np.diff(olden, axis=1)
    elif model.target.classes and garson.shape[1] > 2:
        olden -= olden.mean(axis=1, keepdims=True)
    return pl.DataFrame(
        {
            "output": np.repeat(outputs[-garson.shape[1] :], len(columns)),
            "column": [column.name for column in columns] * garson.shape[1],
            "garson": garson.T.ravel(),
            "olden": pl.Series(olden.T.ravel(), nan_to_null=True),
        }
    )


def _feeds(model: Model) -> np.ndarray | None:
    """For each column, which of the network's inputs move with it. None if any input mixes columns."""
    if networks_in(model) != 1 or not 0 < len(model.schema.columns) <= _MOST_COLUMNS:
        return None
    ground, node = Ground.of(model), network_inputs(model)
    usual = evaluate(node, ground.typical[None])
    feeds = []
    for place, (low, high, levels) in enumerate(zip(ground.low, ground.high, ground.levels, strict=True)):
        values = np.r_[np.arange(levels) if levels else low + (high - low) * np.array([0, 0.3183, 1]), np.nan]
        rows = np.tile(ground.typical, (values.size, 1))
        rows[:, place] = values
        feeds.append((np.abs(evaluate(node, rows) - usual) > 1e-9).any(axis=0))
    return np.array(feeds) if np.sum(feeds, axis=0).max(initial=2 * (not usual.size)) <= 1 else None

"""Every split of the rows, inner and outer. Groups stay whole; otherwise splits are stratified by the target."""

from typing import NamedTuple

import numpy as np

from netwright.arrays import Indices
from netwright.errors import InputError
from netwright.tables.dataset import Dataset


class Split(NamedTuple):
    training: Indices
    held_out: Indices


def folds(data: Dataset, count: int, rng: np.random.Generator) -> list[Split]:
    """Up to `count` splits, which between them hold out each row once."""
    if data.groups is None:
        count = min(count, len(data))
        fold = np.empty(len(data), np.int64)
        fold[_stratified_order(data, count, rng)] = np.arange(len(data)) % count
    else:
        groups, sizes = _groups(data)
        count = min(count, sizes.size)
        fold_of_group, filled = np.empty(sizes.size, np.int64), np.zeros(count)
        shuffled = rng.permutation(sizes.size)
        for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
            fold_of_group[group] = emptiest = filled.argmin()
            filled[emptiest] += sizes[group]
        fold = fold_of_group[groups]
    return [Split(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]


def hold_out(data: Dataset, fraction: float, rng: np.random.Generator) -> Split:
    """One split, with at least one row on each side."""
    held = np.zeros(len(data), bool)
    if data.groups is None:
        count = int(np.clip(round(fraction * len(data)), 1, len(data) - 1))
        order = _stratified_order(data, max(1, len(data) // count), rng)
        held[order[((np.arange(count) + 0.5) * len(data) / count).astype(np.int64)]] = True
    else:
        groups, sizes = _groups(data)
        shuffled = rng.permutation(sizes.size)
        count = int(np.abs(np.cumsum(sizes[shuffled])[:-1] - fraction * len(data)).argmin()) + 1
        held = np.isin(groups, shuffled[:count])
    return Split(np.flatnonzero(~held), np.flatnonzero(held))


def _stratified_order(data: Dataset, run: int, rng: np.random.Generator) -> Indices:
    """The rows by class, or by the first target, in random order within each class or each `run` of neighbours."""
    shuffled = rng.permutation(len(data))
    if data.target.classes is not None:
        return shuffled[np.argsort(data.y[shuffled], kind="stable")]
    order = shuffled[np.argsort(data.y[shuffled, 0])]
    whole_runs = order[: len(order) // run * run].reshape(-1, run)
    rng.permuted(whole_runs, axis=1, out=whole_runs)
    return order


def _groups(data: Dataset) -> tuple[Indices, Indices]:
    _, groups, sizes = np.unique(np.asarray(data.groups), return_inverse=True, return_counts=True)
    if sizes.size < 2:
        raise InputError("There are too few groups to keep one aside for validation. Give rows of more groups.")
    return groups, sizes

"""Every split of the rows, inner and outer. Groups stay whole and time runs forward; else they are stratified."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.errors import InputError
from netwright.prepare.even import even_rows
from netwright.tables.dataset import VALIDATION, Dataset

_ENOUGH_HELD, _MOST_HELD = 1_500, 20_000  # rows, in a search


class Split(NamedTuple):
    training: Indices
    held_out: Indices


def folds(data: Dataset, count: int, rng: np.random.Generator) -> list[Split]:
    """Up to `count` splits, which between them hold out each row once, or in time each row of the later half.

    Kennard and Stone's rule gives just one split.
    """
    if data.times is not None:
        return _forward(data, np.linspace(0.5, 1, count + 1), rng)
    if data.split_evenly:
        return [hold_out(data, 1 / count, rng)]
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
    if data.times is not None:
        return _forward(data, np.array([1 - fraction, 1]), rng)[0]
    held = np.zeros(len(data), bool)
    count = int(np.clip(round(fraction * len(data)), 1, len(data) - 1))
    if data.split_evenly:
        held[np.delete(np.arange(len(data)), even_rows(data, len(data) - count))] = True
        held[-1] |= not held.any()  # every class has one row
    elif data.groups is None:
        order = _stratified_order(data, max(1, len(data) // count), rng)
        held[order[((np.arange(count) + 0.5) * len(data) / count).astype(np.int64)]] = True
    else:
        groups, sizes = _groups(data)
        shuffled = rng.permutation(sizes.size)
        count = int(np.abs(np.cumsum(sizes[shuffled])[:-1] - fraction * len(data)).argmin()) + 1
        held = np.isin(groups, shuffled[:count])
    return Split(np.flatnonzero(~held), np.flatnonzero(held))


def users_split(data: Dataset, subset: int) -> Split | None:
    """The rows that the user has marked so, against all the others. None if either side would be empty."""
    if data.subsets is None or (held := data.subsets == subset).all() or not held.any():
        return None
    if data.groups is not None and (both := np.isin(data.groups, data.groups[held]) & ~held).any():
        raise InputError(
            f"Your split puts a group on both sides: see {data.table.where(np.flatnonzero(both))}. "
            "Give all the rows of a group the same mark, or leave out the groups or the split."
        )
    return Split(np.flatnonzero(~held), np.flatnonzero(held))


def search_splits(data: Dataset, rng: np.random.Generator) -> list[Split]:
    """The user's validation rows, or as many of five folds as hold out enough rows to choose by."""
    given = users_split(data, VALIDATION)
    splits = [given] if given else folds(data, 5, rng)
    enough = int(np.searchsorted(np.cumsum([split.held_out.size for split in splits]), _ENOUGH_HELD)) + 1
    thinned = [Split(training, held[:: -(-held.size // _MOST_HELD)].copy()) for training, held in splits[:enough]]
    if splits[0].held_out.size > _MOST_HELD and not given and data.times is None and data.groups is None:
        return [Split(np.delete(np.arange(len(data)), held), held) for _, held in thinned]  # the spare rows can train
    return thinned


def _forward(data: Dataset, shares: Doubles, rng: np.random.Generator) -> list[Split]:
    """The stretches of time between these shares of the rows, latest first, each against the rows before it."""
    times = np.asarray(data.times)
    ordered = np.sort(times)
    later = ordered[ordered > ordered[0]]
    splits = []
    if later.size:
        starts = np.maximum(ordered[np.minimum((shares[:-1] * times.size).astype(np.int64), times.size - 1)], later[0])
        for start, end in pairwise([*np.unique(starts), np.inf]):
            before, held = times < start, (times >= start) & (times < end)
            if data.groups is not None:
                chosen = np.unique(data.groups[held])
                if np.isin(data.groups[before], chosen).mean() > 0.5:  # the groups run side by side
                    chosen = rng.permutation(chosen)[: -(-chosen.size // 5)]
                in_chosen = np.isin(data.groups, chosen)
                before, held = before & ~in_chosen, held & in_chosen
            if before.any():
                splits.append(Split(np.flatnonzero(before), np.flatnonzero(held)))
    if not splits:
        raise InputError(
            "There are too few distinct times to train on earlier rows and validate on later ones"
            f"{'' if data.groups is None else ' of other groups'}. Give rows from more times, or leave out the time."
        )
    return splits[::-1]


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

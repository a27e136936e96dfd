"""Which earlier values matter, by the linear ARX model that has the best BIC."""

from dataclasses import dataclass

import numpy as np

from netwright.arrays import Doubles, Indices

_MOST_TARGET_LAGS, _MOST_INPUT_LAG, _MOST_TERMS, _MOST_ROWS = 24, 60, 600, 20_000
_RARE = 0.5  # with targets in fewer of the rows, earlier targets are no use to least squares


@dataclass(frozen=True)
class Lags:
    """So many earlier `targets`; and for each input its first and last lag, or None. The first is its dead time."""

    targets: int
    inputs: tuple[tuple[int, int] | None, ...]

    @property
    def terms(self) -> list[tuple[int, int]]:
        """Each (input, lag)."""
        return [(place, lag) for place, own in enumerate(self.inputs) if own for lag in range(own[0], own[1] + 1)]

    @property
    def longest(self) -> int:
        return max((own[1] for own in self.inputs if own), default=0)


def lagged(
    values: np.ndarray, starts: Indices, terms: list[tuple[int, int]], rows: Indices | None = None
) -> np.ndarray:
    """`starts` has the first row of each row's stretch. Before it, an input is taken to have been steady."""
    rows = np.arange(len(values)) if rows is None else rows
    columns, lags = np.array(terms, np.int64).reshape(-1, 2).T
    return values[np.maximum(rows[:, None] - lags, starts[rows, None]), columns]


def target_terms(count: int, lags: int) -> list[tuple[int, int]]:
    return [(place, lag) for lag in range(1, lags + 1) for place in range(count)]


def regression_rows(u: Doubles, y: Doubles, starts: Indices, lags: Lags) -> tuple[Doubles, Doubles]:
    """[inputs, earlier targets, 1] and the targets, for the rows whose whole window is measured within one stretch."""
    rows = np.flatnonzero((np.arange(len(y)) - starts >= max(lags.targets, lags.longest)) & ~np.isnan(y).any(axis=1))
    rows = rows[:: max(-(-rows.size // _MOST_ROWS), 1)]
    earlier = lagged(y, starts, target_terms(y.shape[1], lags.targets), rows)
    whole = ~np.isnan(earlier).any(axis=1)
    return np.c_[lagged(u, starts, lags.terms, rows), earlier, np.ones(rows.size)][whole], y[rows][whole]


def linear_weights(u: Doubles, y: Doubles, starts: Indices, lags: Lags) -> Doubles:
    x, wanted = regression_rows(u, y, starts, lags)
    return np.linalg.solve(x.T @ x + 1e-8 * max(len(x), 1) * np.eye(x.shape[1]), x.T @ wanted).astype(np.float64)


def are_rare(y: Doubles) -> bool:
    return bool((~np.isnan(y).any(axis=1)).mean() < _RARE)


def choose_lags(u: Doubles, y: Doubles, starts: Indices) -> Lags:
    """One choice at a time, until none improves."""
    count, width, known = y.shape[1], u.shape[1], int((~np.isnan(y).any(axis=1)).sum())
    room = max(int(np.quantile(np.arange(len(y)) - starts, 0.75)) // 3, 1)
    most_inputs = min(_MOST_INPUT_LAG, room, max(known // 8, 3), max(_MOST_TERMS // max(width, 1), 1))
    most_targets = 0 if are_rare(y) else min(_MOST_TARGET_LAGS, room, max(known // 12, 1))
    while True:
        x, wanted = regression_rows(u, y, starts, Lags(most_targets, ((0, most_inputs),) * width))
        if len(x) >= known / 3 or not most_targets:
            break
        most_targets //= 2
    gram, cross, total = x.T @ x + 1e-8 * len(x) * np.eye(x.shape[1]), x.T @ wanted, (wanted**2).sum(axis=0)
    first_target = width * (most_inputs + 1)

    def bic(lags: Lags) -> float:
        kept = [place * (most_inputs + 1) + lag for place, lag in lags.terms]
        kept += [*range(first_target, first_target + count * lags.targets), -1]
        if 3 * len(kept) > max(len(x), 3):
            return np.inf
        left = total - (cross[kept] * np.linalg.solve(gram[np.ix_(kept, kept)], cross[kept])).sum(axis=0)
        return float(
            len(x) * np.log(np.maximum(left, 1e-7 * total + 1e-300)).mean() + len(kept) * np.log(max(len(x), 2))
        )

    best = Lags(min(most_targets, 1), (None,) * width)
    for _ in range(4 if len(x) else 0):
        before = best
        for place in range(width):
            best = min([best, *_other_lags(best, place, most_inputs)], key=bic)
        best = min((Lags(lags, best.inputs) for lags in range(most_targets + 1)), key=bic)
        if best == before:
            break
    return best


def _other_lags(lags: Lags, place: int, most: int) -> list[Lags]:
    """For one input: none, a short run anywhere, or either end of its present run moved."""
    runs = [(first, min(first + extra, most)) for first in range(most + 1) for extra in (0, 1, 3, 8)]
    if own := lags.inputs[place]:
        runs += [(first, own[1]) for first in range(own[1] + 1)] + [(own[0], last) for last in range(own[0], most + 1)]
    return [
        Lags(lags.targets, (*lags.inputs[:place], run, *lags.inputs[place + 1 :]))
        for run in [None, *dict.fromkeys(runs)]
    ]

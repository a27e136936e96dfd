"""Numbers that say the same thing: correlated pairs, and principal components."""

from collections.abc import Iterator

import numpy as np

from netwright.arrays import Doubles

_BLOCK = 256


def _unit_columns(scores: Doubles) -> Doubles:
    centred = scores - scores.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)


def redundant_columns(scores: Doubles, limit: float) -> Iterator[tuple[int, int, float]]:
    """In order, each column that correlates by `limit` or more with an earlier one that stays: (it, that one, r)."""
    units = _unit_columns(scores)
    stays = np.ones(units.shape[1], bool)
    for first in range(0, stays.size, _BLOCK):
        earlier = np.flatnonzero(stays[: first + _BLOCK])
        for place, row in enumerate(units[:, first : first + _BLOCK].T @ units[:, earlier], first):
            sizes = np.abs(row) * (stays[earlier] & (earlier < place))
            if sizes[closest := sizes.argmax()] >= limit - 1e-12:
                stays[place] = False
                yield place, int(earlier[closest]), float(np.clip(row[closest], -1, 1))


def principal_axes(scores: Doubles) -> tuple[Doubles, Doubles]:
    """For centred columns: the variances along the axes, largest first and none zero; and the axes as columns."""
    wide = scores.shape[1] > len(scores)
    squares, vectors = np.linalg.eigh(scores @ scores.T if wide else scores.T @ scores)
    kept = np.flatnonzero(squares > 1e-12 * squares[-1])[::-1]
    axes = scores.T @ vectors[:, kept] / np.sqrt(squares[kept]) if wide else vectors[:, kept]
    return squares[kept] / len(scores), axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(kept.size)])


def components_for(variances: Doubles, wanted: float) -> int:
    """How many axes hold a share of the variance. A number of 1 or more is the count itself."""
    count = wanted if wanted >= 1 else np.searchsorted(np.cumsum(variances) / variances.sum(), wanted) + 1
    return min(int(count), variances.size)

"""Differential evolution over numbers and categories, where meeting the conditions comes before the objective."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from netwright.arrays import Doubles, Flags

Judge = Callable[[Doubles], tuple[Doubles, Doubles]]  # each point's shortfall from the conditions, and its cost

POPULATION = 96

_PATIENCE, _ELITE = 20, 0.2


@dataclass(frozen=True, eq=False)
class Space:
    """Each input from `low` to `high`, rounded to so many `decimals`. A fixed one has both ends alike, or NaN."""

    low: Doubles
    high: Doubles
    decimals: np.ndarray
    is_category: Flags

    @property
    def free(self) -> Flags:
        return self.high > self.low

    def held(self, points: Doubles) -> Doubles:
        """Within the space, in round numbers: an answer as printed is then the one that was judged."""
        rounded = points.copy()
        for decimals in np.unique(self.decimals).tolist():
            rounded[:, self.decimals == decimals] = np.round(points[:, self.decimals == decimals], decimals)
        return np.where(self.free, np.clip(rounded, self.low, self.high), self.low)

    def drawn(self, count: int, rng: np.random.Generator) -> Doubles:
        edge = 0.5 * self.is_category
        return self.held(self.low - edge + (self.high - self.low + 2 * edge) * rng.random((count, self.low.size)))


def evolve(
    space: Space, points: Doubles, judge: Judge, enough: float, rng: np.random.Generator
) -> tuple[Doubles, float]:
    """The best point found from these, and its shortfall. A gain in cost of less than `enough` is no progress."""
    shortfall, cost = judge(points)
    kept = np.lexsort((cost, shortfall))[:POPULATION]
    points, shortfall, cost = points[kept], shortfall[kept], cost[kept]
    count, best, stalled = len(points), (np.inf, np.inf), 0
    for _ in range(min(100 + 20 * int(space.free.sum()), 600)):
        order = np.lexsort((cost, shortfall))
        leader = float(shortfall[order[0]]), float(cost[order[0]])
        gained = leader[0] < 0.99 * best[0] or leader[1] < best[1] - enough
        best, stalled = (leader, 0) if gained else (best, stalled + 1)
        if stalled > _PATIENCE:
            break
        elite, first, second = (
            points[rng.choice(order[: max(int(_ELITE * count), 1)], count)],
            *points[rng.integers(count, size=(2, count))],
        )
        moved = points + rng.uniform(0.4, 1, (count, 1)) * (elite - points + first - second)
        moved = np.where(
            space.is_category, np.where(rng.random(points.shape) < 0.2, space.drawn(count, rng), elite), moved
        )
        trials = space.held(np.where(rng.random(points.shape) < rng.uniform(0.3, 1, (count, 1)), moved, points))
        new_shortfall, new_cost = judge(trials)
        better = (new_shortfall < shortfall) | ((new_shortfall == shortfall) & (new_cost <= cost))
        points[better], shortfall[better], cost[better] = trials[better], new_shortfall[better], new_cost[better]
    winner = np.lexsort((cost, shortfall))[0]
    return points[winner], float(shortfall[winner])

"""Where the training data supports a model, as a distance that a search can bring down to zero."""

from dataclasses import dataclass

import numpy as np

from netwright.arrays import Doubles
from netwright.model.ground import Ground
from netwright.model.model import Model
from netwright.model.program import Program
from netwright.model.steps import Outside

MOST_ROWS = 4_000

_USUAL, _ROOM = 0.95, 1.25  # a quantile of the distances between neighbouring rows, and a factor on it
_OTHER_LEVEL = 0.25  # as far as this share of a number's range


@dataclass(frozen=True, eq=False)
class Support:
    """The model does not flag the point; and, if rows are known, it is about as near to one as they are to another."""

    ground: Ground
    tested: Program
    flag: Outside
    rows: Doubles | None
    reach: float = 0.0

    @classmethod
    def of(cls, model: Model, raw: Doubles | None) -> Support:
        ground, flag = Ground.of(model), model.program.nodes()["outside"]
        assert isinstance(flag.step, Outside)
        tested = Program.of({"values": flag.sources[0]})
        if raw is not None:
            raw = np.unique(np.where(np.isnan(raw), ground.typical, raw), axis=0)
            raw = raw[np.random.default_rng(0).permutation(len(raw))[:MOST_ROWS]]
        if raw is None or len(raw) < 3:
            return cls(ground, tested, flag.step, None)
        known = cls(ground, tested, flag.step, raw)
        apart = np.partition(known._distances(raw[:1_000]), 1, axis=1)[:, 1]
        return cls(ground, tested, flag.step, raw, _ROOM * float(np.quantile(apart, _USUAL)))

    def shortfall(self, points: Doubles) -> Doubles:
        values, low, high = self.tested.run(points)["values"], self.flag.low, self.flag.high
        beyond = np.nan_to_num(np.maximum(np.maximum(low - values, values - high), 0))
        flagged = (beyond / np.where(high > low, high - low, 1)).sum(axis=1)
        if self.rows is None:
            return np.asarray(flagged)
        return np.asarray(flagged + np.maximum(self._distances(points).min(axis=1) - self.reach, 0))

    def _distances(self, points: Doubles) -> Doubles:
        """From each point to each row, with every number's range as 1."""
        assert self.rows is not None
        ground, numbers = self.ground, ~self.ground.is_category
        widths = np.where(ground.high > ground.low, ground.high - ground.low, 1)
        first, second = (np.nan_to_num((own - ground.typical) / widths)[:, numbers] for own in (points, self.rows))
        squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
        for place in np.flatnonzero(~numbers):
            squares += _OTHER_LEVEL**2 * (points[:, [place]] != self.rows[:, place])
        return np.sqrt(np.maximum(squares, 0))

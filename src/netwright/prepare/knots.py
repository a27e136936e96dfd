"""Where the knots of each number's learned curves go."""

from dataclasses import dataclass

import numpy as np

from netwright.arrays import Doubles
from netwright.engine.curves import Ramps
from netwright.engine.network import CURVES_PER_INPUT
from netwright.model.program import Node
from netwright.model.steps import FUNCTIONS, Locate
from netwright.prepare.inputs import Coding, InputCoder, side_by_side
from netwright.prepare.scaling import centre_and_spread

_MOST_BINS, _BINS_IN_ALL = 200, 1_200
_ROWS_A_BIN = 8
_SMOOTH_RATE, _JAGGED_RATE = 1.4, 1.5
_RAMP_FLOOR = 0.1  # added to a ramp's variance, so that one which few rows climb is not magnified


@dataclass(frozen=True, eq=False)
class CurveCoding(Coding):
    """The `positions` of some numbers among their knots, and then the `plain` inputs."""

    positions: Node
    plain: Coding
    ramps: Ramps

    @property
    def knots(self) -> tuple[int, ...]:
        return tuple(np.diff(self.ramps.starts).tolist())

    def ramps_for(self, jagged: bool) -> Ramps:
        """Jagged curves learn a step within one bin. Otherwise they bend alike, however many bins they have."""
        knots = np.diff(self.ramps.starts)
        rate = _JAGGED_RATE if jagged else _SMOOTH_RATE / np.sqrt(np.repeat(knots - 1, knots))
        return self.ramps._replace(gain=(self.ramps.gain * rate).astype(np.float32))


def curve_coding(coder: InputCoder, most_weights: float) -> CurveCoding | None:
    """None if no number has more than two values, or there are too many to give each a few bins."""
    distinct = [values[np.diff(values, prepend=-np.inf) > 0] for values in coder.sorted_values]
    varied = np.array([values.size > 2 for values in distinct], bool)
    curved = np.flatnonzero(varied)
    rows = max((values.size for values in coder.sorted_values), default=0)
    bins = min(
        _MOST_BINS,
        max(24, rows // _ROWS_A_BIN),
        int(min(_BINS_IN_ALL, most_weights / (CURVES_PER_INPUT + 1))) // max(curved.size, 1),
    )
    if not curved.size or bins < 3:
        return None
    knots = [_place_knots(coder.sorted_values[column], distinct[column], bins) for column in curved]
    starts = np.cumsum([0, *map(len, knots)])
    parts = [_ramps(coder.sorted_values[column], own) for column, own in zip(curved, knots, strict=True)]
    ramps = Ramps(starts, *np.hstack(parts).astype(np.float32))
    positions = coder.filled.then(Locate(curved, starts, np.concatenate(knots)))
    plain = side_by_side(coder.clipped(np.flatnonzero(~varied)), *coder.even_indicators)
    whole = side_by_side(Coding(positions, coder.numbers[curved]), plain)
    return CurveCoding(whole.node, whole.origins, positions, plain, ramps)


def _place_knots(ordered: Doubles, distinct: Doubles, bins: int) -> Doubles:
    """Half by the share of rows and half by that of distinct values, so a long thin tail gets its knots too."""
    if distinct.size <= bins + 1:
        return distinct
    rows_below = np.searchsorted(ordered, distinct) + np.searchsorted(ordered, distinct, "right")
    mass = rows_below / (2 * ordered.size) + np.arange(distinct.size) / distinct.size
    return distinct[np.unique(np.searchsorted(mass, np.linspace(mass[0], mass[-1], bins + 1)))]


def _ramps(ordered: Doubles, knots: Doubles) -> Doubles:
    """The rows `line`, `gain` and `mean` of one number's ramps."""
    positions = np.interp(ordered, knots, np.arange(knots.size))
    bins = np.minimum(positions.astype(np.int64), knots.size - 2)
    within = positions - bins
    beyond = ordered.size - np.cumsum(np.bincount(bins, minlength=knots.size - 1))
    mean, square = ((beyond + np.bincount(bins, part, beyond.size)) / ordered.size for part in (within, within**2))
    gain = 1 / np.sqrt(square - mean**2 + _RAMP_FLOOR)
    median, spread = centre_and_spread("robust", ordered)
    return np.array([FUNCTIONS["soft_clip"]((knots - median) / spread), [0, *gain], [0, *mean]])

"""Real values as whole numbers: views of slots, the taps that rescale them, and functions as straight segments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.export.c.core import Counts
from netwright.export.c.machine import MOST, SLOPE_BITS, Table
from netwright.model.steps import FUNCTIONS, Power

_DIGITS = 6  # over an input's or a result's range
_HEADROOM = 16  # times the largest value, before the whole numbers end
_GRID = 1_500
_LOOSER = {"log": 4.0, "soft_clip": 1.5}  # for their wider range


@dataclass(frozen=True, eq=False)
class View:
    """Each column is zero + unit·(the count in its slot), and is expected between `low` and `high`.

    Scaling, picking and joining only change the view, and so cost the chip nothing.
    """

    slots: Indices
    zero: Doubles
    unit: Doubles
    low: Doubles
    high: Doubles

    def __getitem__(self, columns: Indices) -> View:
        return View(*(getattr(self, field.name)[columns] for field in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[View]) -> View:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def scaled(self, centre: Doubles | float, gain: Doubles | float, offset: Doubles | float) -> View:
        ends = (np.array([self.low, self.high]) - centre) * gain + offset
        return View(self.slots, (self.zero - centre) * gain + offset, self.unit * gain, *np.sort(ends, axis=0))

    def taps(self, zero: Doubles | float, unit: Doubles | float) -> Table:
        """They read the columns as counts of another unit from another zero: (count·gain + offset) >> shift."""
        gain, offset = np.clip(self.unit / unit, -(2**30), 2**30), np.clip((self.zero - zero) / unit, -(2**60), 2**60)
        shift = np.clip(np.minimum(30 - np.frexp(gain)[1], 60 - np.frexp(np.abs(offset) + 1)[1]), 0, 60)
        rows = np.rint(np.ldexp(offset + 0.5, shift)), np.rint(np.ldexp(gain, shift)), self.slots, shift
        return Table("tap", np.column_stack(rows).astype(np.int64))

    def limits(self, low: Doubles, high: Doubles, inward: bool = False) -> Table:
        """Bounds as counts: the nearest, or the nearest within them."""
        with np.errstate(all="ignore"):
            ends = (np.array([low, high]) - self.zero) / self.unit
        ends = np.sort(np.where(np.isnan(ends), [[-MOST], [MOST]], ends), axis=0)
        ends = np.array([np.ceil(ends[0] - 1e-6), np.floor(ends[1] + 1e-6)]) if inward else np.floor(ends + 0.5)
        return Table("limit", np.column_stack([self.slots, *np.clip(ends, -MOST, MOST)]).astype(np.int64))


def counts_for(low: float, high: float, typical: float) -> Counts:
    """A power of ten that resolves the values, a long-tailed one's small ones too. The origin is 0 if it can be."""
    width = high - low or abs(high) or 1.0
    wanted = min(width, 100 * (typical - low) or width) / 10**_DIGITS
    for origin in (0.0, round(low / 2 + high / 2, -math.floor(math.log10(width)))):
        least = _HEADROOM * max(abs(low - origin), abs(high - origin)) / MOST
        if least <= 10 * width / 10**_DIGITS:
            break
    return Counts(origin, -math.ceil(math.log10(max(wanted, least))))


def segments_through(x: Doubles, y: Doubles) -> Table:
    """Straight lines between points given as counts, and level beyond the ends."""
    x, first = np.unique(np.rint(x), return_index=True)
    y = np.rint(y[first])
    slope = np.r_[np.diff(y) / np.diff(x), 0]
    shift = np.clip(30 - SLOPE_BITS - np.frexp(slope)[1], 0, 62)
    mantissa = np.clip(np.trunc(np.ldexp(slope, shift)), -(MOST >> SLOPE_BITS), MOST >> SLOPE_BITS)
    return Table("segment", np.column_stack([x, y, mantissa * 2**SLOPE_BITS + shift]).astype(np.int64))


@cache
def function_table(name: str | float, x_unit: float, low: float, high: float, y_unit: float, error: float) -> Table:
    """Few segments that follow a function, or a power, from counts to counts: each as long as the error allows."""
    sizes = np.geomspace(1, MOST, 2 * _GRID)
    x = np.unique(np.rint(np.clip(np.r_[np.linspace(low, high, _GRID), -sizes, 0, sizes], low, high)))
    y = (FUNCTIONS[name] if isinstance(name, str) else Power(name))(x * x_unit)
    # Small probabilities, and the small values of a long tail, are followed more closely.
    closer = np.sqrt(np.abs(y * (1 - y) if name == "logistic" else y))
    allowed = closer if name in ("logistic", "exp") or not isinstance(name, str) else _LOOSER.get(name, 1.0)
    y, allowed = y / y_unit, np.maximum(error / y_unit * allowed, np.ones_like(y))
    knots = [0]
    while (start := knots[-1]) < x.size - 1:
        # The slopes from this knot that pass near every point so far form a cone, which narrows.
        run, rise, slack = x[start + 1 :] - x[start], y[start + 1 :] - y[start], allowed[start + 1 :]
        least, most = np.maximum.accumulate((rise - slack) / run), np.minimum.accumulate((rise + slack) / run)
        knots.append(start + 1 + int(np.flatnonzero((least <= rise / run) & (rise / run <= most))[-1]))
    return segments_through(x[knots], y[knots])

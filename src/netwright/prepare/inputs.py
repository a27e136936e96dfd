"""From raw inputs to a network's inputs."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.model.program import RAW, Node, joined
from netwright.model.steps import Clip, Fill, Function, Gaps, Lookup, Scale, scale
from netwright.tables.cells import UNKNOWN
from netwright.tables.schema import Schema, is_constant

_INDICATOR_SPREAD, _RARE = 0.5, 0.02


@dataclass(frozen=True, eq=False)
class Coding:
    """A node that gives network inputs, and for each of those the raw column that it comes from."""

    node: Node
    origins: Indices

    @property
    def width(self) -> int:
        return self.origins.size


def side_by_side(*codings: Coding) -> Coding:
    parts = [coding for coding in codings if coding.width] or [codings[0]]
    return Coding(joined(*(part.node for part in parts)), np.concatenate([part.origins for part in parts]))


def mean_and_deviation(values: Doubles, weights: Doubles | None = None) -> tuple[float, float]:
    """Safe for values whose squares would overflow or vanish."""
    unit = float(np.abs(values).max()) or 1.0
    shrunk = values / unit

    def average(terms: Doubles) -> float:
        return float(terms.sum() / terms.size if weights is None else (terms * weights).sum() / weights.sum())

    mean = average(shrunk)
    return mean * unit, math.sqrt(average((shrunk - mean) ** 2)) * unit


class InputCoder:
    """Learns the training columns once, and offers them in the codings that different networks want.

    Every coding has the numbers, then a flag for each number that had gaps, then an indicator for each category.
    """

    def __init__(self, schema: Schema, raw: Doubles) -> None:
        numeric = [place for place, column in enumerate(schema.columns) if column.levels is None]
        known = {place: np.sort(raw[:, place][~np.isnan(raw[:, place])]) for place in numeric}
        known = {place: values for place, values in known.items() if not is_constant(values[[0, -1]])}
        self.numbers, self.sorted_values = np.array(list(known), np.int64), list(known.values())
        self.medians = np.array([_quantile(values, 0.5) for values in self.sorted_values])
        self.filled = RAW.then(Fill(self.numbers, self.medians))
        gappy = np.array([place for place in numeric if schema.columns[place].has_gaps], np.int64)
        self._gaps = Coding(RAW.then(Gaps(gappy)), gappy)
        self._gap_shares = np.isnan(raw[:, gappy]).mean(axis=0)
        self._level_shares = {
            place: _level_shares(raw[:, place], len(column.levels))
            for place, column in enumerate(schema.columns)
            if column.levels is not None
        }
        self._schema = schema

    @cached_property
    def _standardise(self) -> Scale:
        moments = np.array([mean_and_deviation(values) for values in self.sorted_values]).reshape(-1, 2)
        return scale(self.numbers.size, moments[:, 0], 1 / moments[:, 1])

    @cached_property
    def z_scores(self) -> Coding:
        return Coding(self.filled.then(self._standardise), self.numbers)

    @cached_property
    def standard(self) -> Coding:
        """Numbers as z-scores, and indicators of 0 or 1."""
        return side_by_side(self.z_scores, self._gaps, *self._categories(even=False))

    @cached_property
    def bounded(self) -> Coding:
        """The same, but a number stops at one whole range beyond the training rows', as one wild cell should."""
        low, high = np.array([values[[0, -1]] for values in self.sorted_values]).reshape(-1, 2).T
        ends = self._standardise(np.array([low, high]))
        numbers = self.z_scores.node.then(Clip(2 * ends[0] - ends[1], 2 * ends[1] - ends[0]))
        return side_by_side(Coding(numbers, self.numbers), self._gaps, *self._categories(even=False))

    @cached_property
    def robust(self) -> Coding:
        return side_by_side(self.clipped(np.arange(self.numbers.size)), *self.even_indicators)

    def clipped(self, which: Indices) -> Coding:
        """Some of the numbers, centred on the median, over the interquartile range, and clipped smoothly to ±3."""
        scaled = self.filled.then(scale(which, self.medians[which], 1 / self.spreads[which]), Function("soft_clip"))
        return Coding(scaled, self.numbers[which])

    @cached_property
    def spreads(self) -> Doubles:
        return np.array([_robust_spread(values) for values in self.sorted_values])

    @cached_property
    def even_indicators(self) -> list[Coding]:
        """Centred, and scaled so that a rare level is heard about as well as a common one."""
        shares = self._gap_shares
        gaps = self._gaps.node.then(scale(shares.size, shares, _evening_gain(shares * (1 - shares))))
        return [Coding(gaps, self._gaps.origins), *self._categories(even=True)]

    def _categories(self, even: bool) -> list[Coding]:
        codings = []
        for place, shares in self._level_shares.items():
            seen = np.array([[0.0 if even else -1.0], [1.0]]) if shares.size == 2 else np.eye(shares.size)
            if even:
                seen = (seen - shares @ seen) * _evening_gain(shares @ seen * (1 - shares @ seen))
            # A row for each level, a gap and an unknown level. One that training did not see gets the average row.
            unseen = len(self._schema.columns[place].levels or ()) + 2 - shares.size
            table = np.vstack([seen, *[shares @ seen] * unseen])
            codings.append(Coding(RAW.then(Lookup(place, table)), np.full(table.shape[1], place)))
        return codings


def _evening_gain(variances: Doubles) -> Doubles:
    return _INDICATOR_SPREAD / np.sqrt(variances + _RARE)


def _quantile(ordered: Doubles, share: float) -> float:
    below, fraction = divmod(share * (ordered.size - 1), 1)
    return float((1 - fraction) * ordered[int(below)] + fraction * ordered[int(below) + 1])


def _robust_spread(ordered: Doubles) -> float:
    quartiles = np.array([_quantile(ordered, 0.25), _quantile(ordered, 0.75)])
    return mean_and_deviation(ordered)[1] if is_constant(quartiles) else float(quartiles[1] - quartiles[0])


def _level_shares(codes: Doubles, n_levels: int) -> Doubles:
    """The share of the rows at each level, and with a gap if any has one."""
    gaps = np.isnan(codes)
    places = np.where(gaps, n_levels, codes)[codes != UNKNOWN].astype(np.int64)
    return np.bincount(places, minlength=n_levels + int(gaps.any())) / places.size

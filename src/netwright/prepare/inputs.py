"""From raw inputs to a network's inputs."""

from dataclasses import dataclass

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.model.program import Node
from netwright.model.steps import Fill, Function, Gaps, Join, Lookup, scale
from netwright.tables.cells import UNKNOWN
from netwright.tables.schema import Schema, is_constant

RAW = Node()


@dataclass(frozen=True)
class Coding:
    """A node that gives network inputs, and for each of those the raw column that it comes from."""

    node: Node
    origins: Indices

    @property
    def width(self) -> int:
        return self.origins.size


def mean_and_deviation(values: Doubles, weights: Doubles | None = None) -> tuple[float, float]:
    """Safe for values whose squares would overflow or vanish."""
    unit = float(np.abs(values).max()) or 1.0
    shrunk = values / unit
    mean = np.average(shrunk, weights=weights)
    return float(mean * unit), float(np.sqrt(np.average((shrunk - mean) ** 2, weights=weights)) * unit)


class InputCoder:
    """Learns the training columns once, and offers them in the codings that different networks want.

    Every coding has the numbers, then a flag for each number that had gaps, then an indicator for each category.
    """

    def __init__(self, schema: Schema, raw: Doubles) -> None:
        numeric = [place for place, column in enumerate(schema.columns) if column.levels is None]
        known = {place: raw[:, place][~np.isnan(raw[:, place])] for place in numeric}
        self.known = {place: values for place, values in known.items() if not is_constant(values)}
        self.numbers = np.array(list(self.known), np.int64)
        self.medians = np.array([np.median(values) for values in self.known.values()])
        self.filled = RAW.then(Fill(self.numbers, self.medians))
        gappy = np.array([place for place in numeric if schema.columns[place].has_gaps], np.int64)
        self.indicators = [Coding(RAW.then(Gaps(gappy)), gappy)]
        for place, column in enumerate(schema.columns):
            if column.levels is not None:
                table = _indicator_table(raw[:, place], len(column.levels))
                self.indicators.append(Coding(RAW.then(Lookup(place, table)), np.full(table.shape[1], place)))

    def standard(self) -> Coding:
        """Numbers as z-scores."""
        moments = np.array([mean_and_deviation(values) for values in self.known.values()]).reshape(-1, 2)
        scaled = self.filled.then(scale(self.numbers.size, moments[:, 0], 1 / moments[:, 1]))
        return self._with_indicators(Coding(scaled, self.numbers))

    def robust(self) -> Coding:
        """Numbers centred on the median, over the interquartile range, and clipped smoothly to ±3."""
        spreads = np.array([_robust_spread(values) for values in self.known.values()])
        scaled = self.filled.then(scale(self.numbers.size, self.medians, 1 / spreads), Function("soft_clip"))
        return self._with_indicators(Coding(scaled, self.numbers))

    def _with_indicators(self, *numbers: Coding) -> Coding:
        parts = [part for part in (*numbers, *self.indicators) if part.width]
        if len(parts) < 2:
            return parts[0] if parts else numbers[0]
        return Coding(
            Node(Join(), tuple(part.node for part in parts)), np.concatenate([part.origins for part in parts])
        )


def _robust_spread(values: Doubles) -> float:
    quartiles = np.quantile(values, [0.25, 0.75])
    return mean_and_deviation(values)[1] if is_constant(quartiles) else float(quartiles[1] - quartiles[0])


def _indicator_table(codes: Doubles, n_levels: int) -> Doubles:
    """A row for each level, a gap and an unknown level. One that training did not see gets the average row."""
    gaps = np.isnan(codes)
    width = n_levels + int(gaps.any())
    shares = np.bincount(np.where(gaps, n_levels, codes)[codes != UNKNOWN].astype(np.int64), minlength=width)
    seen = np.array([[-1.0], [1.0]]) if width == 2 else np.eye(width)
    average = shares @ seen / shares.sum()
    return np.vstack([seen, *[average] * (n_levels + 2 - width)])

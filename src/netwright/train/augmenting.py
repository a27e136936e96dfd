"""Varied copies of the training rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from netwright.arrays import Indices, Singles
from netwright.engine.network import Rows

COPIES = 5  # for trainers that need one fixed set of rows


@dataclass(frozen=True)
class Augmenter:
    """The first inputs are `numbers`, which take the noise. `redraw` is the user's function, between its codings."""

    noise: float
    mixup: float
    numbers: int
    redraw: Callable[[Indices], tuple[Singles, Singles]] | None
    rng: np.random.Generator

    def varied(self, rows: Rows) -> Rows:
        """A fresh copy of the chosen rows, in their order."""
        chosen, rng = rows.chosen, self.rng
        inputs, targets = self.redraw(chosen) if self.redraw else (rows.inputs[chosen], rows.targets[chosen])
        if self.mixup:
            shares = rng.beta(self.mixup, self.mixup, (chosen.size, 1)).astype(np.float32)
            shares, partners = np.minimum(shares, 1 - shares), rng.permutation(chosen.size)  # a row stays mostly itself
            inputs += shares * (inputs[partners] - inputs)
            targets += shares * (targets[partners] - targets)
        if self.noise:
            inputs[:, : self.numbers] += self.noise * rng.standard_normal((chosen.size, self.numbers), np.float32)
        return Rows(inputs, targets, rows.weights[chosen], np.arange(chosen.size), rows.strands)

    def with_copies(self, rows: Rows) -> Rows:
        """The chosen rows and some varied copies, which between them weigh what the rows did."""
        parts = [tuple(part[rows.chosen] for part in rows[:3]), *(self.varied(rows)[:3] for _ in range(COPIES))]
        inputs, targets, weights = map(np.concatenate, zip(*parts, strict=True))
        return Rows(inputs, targets, weights / np.float32(len(parts)), np.arange(len(inputs)))

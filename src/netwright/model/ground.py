"""The ground that a model knows: each input's training range and typical value, as its own steps record them."""

from dataclasses import dataclass

import numpy as np

from netwright.arrays import Doubles, Flags
from netwright.model.model import Model
from netwright.model.steps import Fill, Lookup, Outside
from netwright.tables.categories import UNKNOWN

_ODD_CELLS = 0.15  # of those in a row that tests the handling of gaps


@dataclass(frozen=True, eq=False)
class Ground:
    """In raw inputs. `levels` counts a category's levels, and is 0 for a number."""

    low: Doubles
    high: Doubles
    typical: Doubles
    levels: np.ndarray

    @classmethod
    def of(cls, model: Model) -> Ground:
        program, count = model.program, len(model.schema.columns)
        flag = program.steps[program.outputs["outside"] - 1]
        assert isinstance(flag, Outside)
        low, high = flag.low[:count], flag.high[:count]
        typical = low.copy()
        for step, sources in zip(program.steps, program.sources, strict=True):
            if isinstance(step, Fill) and sources == (0,):
                typical[step.columns] = step.values
            elif isinstance(step, Lookup) and sources == (0,):  # the level nearest to the average one
                typical[step.column] = np.abs(step.table[:-2] - step.table[-1]).sum(axis=1).argmin()
        return cls(low, high, typical, np.array([len(column.levels or ()) for column in model.schema.columns]))

    @property
    def is_category(self) -> Flags:
        return self.levels > 0

    def rows(self, count: int, rng: np.random.Generator, beyond: float = 0.0) -> Doubles:
        """Invented rows, from the typical one out to the ends of the ranges and so many ranges `beyond`.

        In a quarter of them all the numbers rise and fall together, as related inputs do.
        """
        shares = rng.uniform(-1, 1, (count, self.low.size))
        shares[::4] = shares[::4, :1]
        shares *= np.minimum(rng.uniform(0, 1.3, (count, 1)), 1)
        room = np.where(shares > 0, self.high - self.typical, self.typical - self.low)
        numbers = self.typical + shares * (room + beyond * (self.high - self.low))
        return np.where(self.is_category, np.floor(rng.random(shares.shape) * self.levels), numbers)

    def with_odd_cells(self, rows: Doubles, rng: np.random.Generator) -> Doubles:
        """The rows with some gaps and some unknown categories."""
        odd = np.where(self.is_category & (rng.random(rows.shape) < 0.5), UNKNOWN, np.nan)
        return np.where(rng.random(rows.shape) < _ODD_CELLS, odd, rows)

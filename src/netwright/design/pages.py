"""The rows of a large table, prepared a page at a time. With a column for each category, all would fill the memory."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.engine.network import Rows
from netwright.model.program import Node, Program
from netwright.prepare.inputs import Coding

MOST_CELLS = 25_000_000  # to prepare all the rows at once

_PAGE_CELLS, _AT_ONCE = 3_000_000, 4_096


def is_large(coding: Coding, raw: Doubles) -> bool:
    return len(raw) * coding.width > MOST_CELLS and len(raw) > 50_000


@dataclass(frozen=True, eq=False)
class Pages:
    """`rows` lack their inputs. Each page is a fresh random part of them, until all have had a turn."""

    node: Node
    width: int
    raw: Doubles
    rows: Rows

    def only(self, chosen: Indices) -> Rows:
        inputs, program = np.empty((chosen.size, self.width), np.float32), Program.of({"value": self.node})
        for first in range(0, chosen.size, _AT_ONCE):
            inputs[first : first + _AT_ONCE] = program.run(self.raw[chosen[first : first + _AT_ONCE]])["value"]
        return Rows(inputs, self.rows.targets[chosen], self.rows.weights[chosen], np.arange(chosen.size))

    def __call__(self, least: int, rng: np.random.Generator) -> Iterator[Rows]:
        """Endlessly, each of at least so many rows."""
        count = max(self.rows.chosen.size // max(_PAGE_CELLS // self.width, least), 1)
        while True:
            for chosen in np.array_split(rng.permutation(self.rows.chosen), count):
                yield self.only(np.sort(chosen)).only(rng.permutation(chosen.size))

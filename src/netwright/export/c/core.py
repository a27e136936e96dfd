"""What the two kinds of arithmetic each hand to the one C interface."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from netwright.arrays import Doubles
from netwright.export.source_text import wrapped


@dataclass
class Tables:
    """A program's constant arrays. The same one is stored once."""

    prefix: str
    size: int = 0
    _names: dict[tuple[str, str], str] = field(default_factory=dict)

    def name_for(self, word: str, c_type: str, items: Sequence[str], item_size: int) -> str:
        key = c_type, wrapped(items)
        if key not in self._names:
            self._names[key] = f"{self.prefix}_{word}_{len(self._names) + 1}"
            self.size += item_size * len(items)
        return self._names[key]

    @property
    def source(self) -> str:
        return "".join(
            f"static const {c_type} {name}[] = {{\n    {items}\n}};\n" for (c_type, items), name in self._names.items()
        )


@dataclass(frozen=True)
class Counts:
    """How a whole number stands for a real one: origin + count / 10^decimals."""

    origin: float
    decimals: int

    @property
    def unit(self) -> float:
        return float(10.0**-self.decimals)


@dataclass(frozen=True)
class Footprint:
    """In bytes, on a Cortex-M0. `routines` are those that the compiler and its library add for arithmetic."""

    constants: int
    code: int
    routines: int
    stack: int

    @property
    def flash(self) -> int:
        return self.constants + self.code + self.routines


@dataclass(frozen=True)
class Core:
    """`source` defines the function that turns an array of inputs into one of results.

    `vectors` gives, for some raw rows, those two arrays and how far each result may be off. `counts` has an entry for
    each input and then each result, where those are whole numbers.
    """

    source: str
    number: str
    footprint: Footprint
    vectors: Callable[[Doubles], tuple[np.ndarray, np.ndarray, np.ndarray]]
    counts: Sequence[Counts] = ()

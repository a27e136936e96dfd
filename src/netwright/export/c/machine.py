"""The fixed-point instructions in NumPy, to the bit as the C template has them. So no compiler is needed to measure.

They work on one array of 32-bit slots. Each writes `count` slots from `to` on, and most read through taps.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from netwright.arrays import Indices

MOST, MOST_SHORT = 2**31 - 1, 2**15 - 1
GAP = -MOST - 1
SLOPE_BITS = 6  # of a segment's slope hold its shift
TURN_BITS, POSITION_BITS, SHARE_BITS = 16, 15, 30


@dataclass(frozen=True, eq=False)
class Table:
    """A row of `items` for each element of an array of a C type, or of a struct of the template's."""

    c_type: str
    items: Indices


@dataclass(frozen=True)
class Instruction:
    kind: str
    to: int
    count: int
    arguments: tuple[Table | int, ...]


def run(instructions: list[Instruction], slots: int, inputs: Indices) -> Indices:
    """All the slots, for each row of inputs."""
    v = np.zeros((len(inputs), slots), np.int64)
    v[:, : inputs.shape[1]] = inputs
    for step in instructions:
        own = slice(step.to, step.to + step.count)
        arguments = [each.items if isinstance(each, Table) else each for each in step.arguments]
        v[:, own] = _KINDS[step.kind](v, v[:, own], *arguments)
    return v


def _tapped(v: Indices, taps: Indices) -> Indices:
    offset, gain, slot, shift = taps.T
    return np.clip((v[:, slot] * gain + offset) >> shift, -MOST, MOST)


def _curve(v: Indices, _: Indices, taps: Indices, segments: Indices, count: int, odd: int) -> Indices:
    x = _tapped(v, taps)
    sign = np.where((x < 0) & bool(odd), -1, 1)
    x = np.maximum(sign * x, segments[0, 0])
    start, height, slope = np.moveaxis(segments[np.searchsorted(segments[:count, 0], x, "right") - 1], 2, 0)
    return np.asarray(sign * (height + ((x - start) * (slope >> SLOPE_BITS) >> (slope & 2**SLOPE_BITS - 1))))


def _layer(v: Indices, _: Indices, taps: Indices, count: int, weights: Indices, shift: int) -> Indices:
    x = np.clip(_tapped(v, taps), -(2**30), 2**30)
    drop = np.maximum(np.frexp(np.abs(x).max(axis=1, keepdims=True))[1].astype(np.int64) - 15, 0)
    inputs = ((x + (1 << drop >> 1)) >> drop).astype(np.float64)  # whose sums are exact here
    return np.clip((inputs @ weights.reshape(-1, count).T).astype(np.int64) >> (shift - drop), -MOST, MOST)


def _lookup(v: Indices, _: Indices, slot: int, table: Indices, levels: int) -> Indices:
    codes = v[:, slot]
    return table.reshape(levels + 2, -1)[np.where(codes == GAP, levels, np.where(codes < 0, levels + 1, codes))]


def _interpolate(v: Indices, own: Indices, first: int, table: Indices, width: int) -> Indices:
    below, share = np.divmod(v[:, first : first + own.shape[1] // width], 2**POSITION_BITS)
    rows = table.reshape(-1, width)
    mixed = rows[below] * (2**POSITION_BITS - share[..., None]) + rows[below + 1] * share[..., None]
    return np.asarray(mixed.reshape(own.shape))


def _choose(v: Indices, _: Indices, first: int, count: int, undecided: int) -> Indices:
    best = v[:, first : first + count].argmax(axis=1, keepdims=True)
    return best if undecided < 0 else np.where(v[:, [undecided]] > 0, count, best)


def _outside(v: Indices, _: Indices, limits: Indices, count: int) -> np.ndarray:
    slots, low, high = limits[:count].T
    return np.asarray(((v[:, slots] != GAP) & ((v[:, slots] < low) | (v[:, slots] > high))).any(axis=1, keepdims=True))


_KINDS: dict[str, Callable[..., np.ndarray]] = {
    "gap_code": lambda v, own, code: np.where(own == code, GAP, own),
    "level": lambda v, own, levels: np.where((own == GAP) | ((own >= 0) & (own < levels)), own, -1),
    "fill": lambda v, _, limits: np.where(v[:, limits[:, 0]] == GAP, limits[:, 1], v[:, limits[:, 0]]),
    "gaps": lambda v, _, limits: v[:, limits[:, 0]] == GAP,
    "clip": lambda v, _, limits: np.clip(v[:, limits[:, 0]], limits[:, 1], limits[:, 2]),
    "add": lambda v, own, taps: np.clip(own + _tapped(v, taps), -MOST, MOST),
    "turns": lambda v, own: own & 2**TURN_BITS - 1,
    "below_top": lambda v, own: np.maximum(own - own.max(axis=1, keepdims=True), -MOST),
    "shares": lambda v, own: (own << SHARE_BITS) // own.sum(axis=1, keepdims=True),
    "outside": _outside,
    "curve": _curve,
    "layer": _layer,
    "lookup": _lookup,
    "interpolate": _interpolate,
    "choose": _choose,
}

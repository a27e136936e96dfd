"""Learned curves in front of the first layer: an input's position among its knots picks rows of a table to mix."""

from typing import NamedTuple

import numpy as np

from netwright.arrays import Indices, Singles
from netwright.engine.activations import ONE, ZERO
from netwright.engine.jit import helper, inlined
from netwright.engine.network import CURVES_PER_INPUT
from netwright.engine.products import copy
from netwright.engine.vectors import mix_four


class Ramps(NamedTuple):
    """The basis in which curves are learned, with an entry for each knot of each input.

    An input's first entry stands for a straight line. Each later one is a ramp up from the knot before, so one step
    moves every knot beyond it: neighbours learn together, where a bare table would be ragged.
    """

    starts: Indices  # each input's first knot, and then the number of knots
    line: Singles
    gain: Singles
    mean: Singles


@inlined
def _knot_and_fraction(position: np.float32, table: Singles) -> tuple[int, np.float32]:
    knot = min(int(position), table.size // CURVES_PER_INPUT - 2)
    return knot * CURVES_PER_INPUT, position - np.float32(knot)


@helper
def read_curves(out: Singles, table: Singles, inputs: Singles, block: Indices, curved: int) -> None:
    """For each row: the curves of the first `curved` inputs, and then the other inputs as they are."""
    width, at = inputs.shape[1], 0
    for row in block:
        for column in range(curved):
            knot, fraction = _knot_and_fraction(inputs[np.uint64(row), np.uint64(column)], table)
            mix_four((out, at), (table, knot), ONE - fraction, (table, knot + CURVES_PER_INPUT), fraction)
            at += CURVES_PER_INPUT
        copy(out, at, inputs, row * width + curved, width - curved)
        at += width - curved


@helper
def add_curve_gradient(gradient: Singles, deltas: Singles, inputs: Singles, block: Indices, curved: int) -> None:
    at = 0
    for row in block:
        for column in range(curved):
            knot, fraction = _knot_and_fraction(inputs[np.uint64(row), np.uint64(column)], gradient)
            after = knot + CURVES_PER_INPUT
            mix_four((gradient, knot), (gradient, knot), ONE, (deltas, at), ONE - fraction)
            mix_four((gradient, after), (gradient, after), ONE, (deltas, at), fraction)
            at += CURVES_PER_INPUT


@helper
def gradient_of_ramps(out: Singles, gradient: Singles, ramps: Ramps) -> None:
    """From the table's gradient, which is overwritten, to that of the ramps' heights."""
    for column in range(ramps.starts.size - 1):
        start, end = ramps.starts[column], ramps.starts[column + 1]
        first = start * CURVES_PER_INPUT
        last = (end - 1) * CURVES_PER_INPUT
        mix_four((out, first), (gradient, last), ramps.line[end - 1], (gradient, last), ZERO)
        for knot in range(end - 2, start - 1, -1):
            at = knot * CURVES_PER_INPUT
            mix_four((out, first), (out, first), ONE, (gradient, at), ramps.line[knot])
            mix_four((gradient, at), (gradient, at), ONE, (gradient, at + CURVES_PER_INPUT), ONE)
        for knot in range(start + 1, end):
            at, gain = knot * CURVES_PER_INPUT, ramps.gain[knot]
            mix_four((out, at), (gradient, at), gain, (gradient, first), -gain * ramps.mean[knot])


@helper
def table_of_ramps(out: Singles, heights: Singles, ramps: Ramps) -> None:
    """The table that ramps of these heights add up to. Each ramp has a mean of zero over the rows."""
    for column in range(ramps.starts.size - 1):
        start, end = ramps.starts[column], ramps.starts[column + 1]
        first = start * CURVES_PER_INPUT
        mix_four((out, first), (heights, first), ramps.line[start], (heights, first), ZERO)
        for knot in range(start + 1, end):
            lift = ramps.gain[knot] * ramps.mean[knot]
            mix_four((out, first), (out, first), ONE, (heights, knot * CURVES_PER_INPUT), -lift)
        for knot in range(start + 1, end):
            at, rise = knot * CURVES_PER_INPUT, ramps.line[knot] - ramps.line[knot - 1]
            mix_four((out, at), (heights, at), ramps.gain[knot], (heights, first), rise)
            mix_four((out, at), (out, at), ONE, (out, at - CURVES_PER_INPUT), ONE)

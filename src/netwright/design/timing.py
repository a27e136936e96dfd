"""How fast each candidate predicts. That belongs to the machine, so it is measured when asked and never saved."""

import timeit
from itertools import pairwise
from typing import Any

import numpy as np

from netwright.design.networks import layers_after
from netwright.engine.network import Architecture
from netwright.model.program import RAW, Program, joined
from netwright.model.steps import Interpolate, Locate
from netwright.threads import one_blas_thread

_ROWS = 256


def with_timings(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Leaderboard entries with the seconds for each row of a batch, and the connections in a second."""
    timed = []
    for entry in entries:
        sizes = tuple(int(size) for size in entry["architecture"].split("-"))
        seconds = _seconds_a_row(sizes, entry["activation"], tuple(entry["knots"]))
        connections = sum(fan_in * fan_out for fan_in, fan_out in pairwise(sizes))
        shown = {name: value for name, value in entry.items() if name != "knots"}
        timed.append(shown | {"prediction_seconds": seconds, "connections_per_second": connections / seconds})
    return timed


def _seconds_a_row(sizes: tuple[int, ...], activation: str, knots: tuple[int, ...]) -> float:
    """The time depends on a network's shape alone, so one with random weights stands in for it."""
    architecture, rng = (
        Architecture(sizes, (*[activation] * (len(sizes) - 2), "linear"), knots=knots),
        np.random.default_rng(0),
    )
    weights, node, plain = architecture.initial_weights(rng), RAW, sizes[0]
    if knots:
        table = architecture.table(weights).astype(np.float64)
        places = Locate(
            np.zeros(len(knots), np.int64),
            np.cumsum([0, *knots]),
            np.concatenate([np.linspace(0, 1, k) for k in knots]),
        )
        plain -= len(knots) * table.shape[1]
        node = joined(RAW.then(places, Interpolate(table)), *[RAW] * bool(plain))
    program = Program.of({"sums": layers_after(node, architecture, weights)})
    raw = rng.random((_ROWS, max(plain, min(len(knots), 1))))
    with one_blas_thread():
        return min(timeit.repeat(lambda: program.run(raw), number=1, repeat=3)) / _ROWS

"""The recipes of the networks that automatic design tries. Each depends only on the table's size and kind."""

from dataclasses import replace
from typing import Any

import numpy as np

from netwright.design.candidate import Candidate
from netwright.design.networks import architecture_for
from netwright.design.splits import X
from netwright.design.workbench import Workbench
from netwright.prepare.inputs import Coding
from netwright.prepare.knots import CurveCoding, curve_coding
from netwright.prepare.targets import TargetCoding
from netwright.train.levenberg import LevenbergMarquardt
from netwright.train.soap import NO_RAMPS, Soap

_PARTS = tuple(range(1, 13))
_ITERATIONS = (4, 8, 12, 16, 22, 30, 40, 55, 75, 100, 140, 200, 300)


def by_descent(name: str, bench: Workbench, inputs: Coding, hidden: tuple[int, ...], **options: Any) -> Candidate:
    rows = len(bench.data)
    batch_size = 32 if rows < X.get("b1", 1_000) else 64 if rows < 3_000 else 128 if rows < 30_000 else 256
    ramps = inputs.ramps_for(jagged=name == "sparse") if isinstance(inputs, CurveCoding) else NO_RAMPS
    steps = int(max(X.get("ms", 1000), X.get("st", 30) * rows**0.5))
    trainer = replace(Soap(steps, batch_size, ramps=ramps), **options)
    architecture = architecture_for(inputs, hidden, "silu", bench.targets)
    return Candidate(name, inputs, bench.targets, architecture, trainer, _PARTS, patience=X.get("pat", 4))


def by_evidence(
    name: str, bench: Workbench, inputs: Coding, hidden: tuple[int, ...], iterations: int, most_rows: int | None = None
) -> Candidate:
    architecture = architecture_for(inputs, hidden, "tanh", bench.targets)
    trainer = LevenbergMarquardt(True, inputs.origins if hidden else None)
    checkpoints = tuple(count for count in _ITERATIONS if count <= iterations)
    return Candidate(
        name, inputs, bench.targets, architecture, trainer, checkpoints, X.get("lpat", 30), most_rows=most_rows
    )


def iteration_cost(candidate: Candidate, rows: int) -> float:
    """The multiplications in one second-order step."""
    size = candidate.architecture.n_weights
    return float(size**2 * (rows * candidate.architecture.sizes[-1] + size))


def linear(bench: Workbench) -> Candidate:
    """For numbers it sees the inputs unclipped, so that a linear law is fitted exactly."""
    inputs = bench.coder.standard if bench.data.target.classes is None else bench.coder.robust
    exact = by_evidence("linear", bench, inputs, (), 30, most_rows=50_000)
    if iteration_cost(exact, min(len(bench.data), 50_000)) < (2e7 if bench.data.target.classes else 2e9):
        return replace(exact, checkpoints=(30,))
    return by_descent("linear", bench, inputs, (), gate_rate=3, gate_decay=0.1, steps=400)


def portfolio(bench: Workbench, most_weights: float) -> list[Candidate]:
    """The families beyond the linear one, slowest first, each narrowed until it is within `most_weights`."""
    rows, robust = len(bench.data), bench.coder.robust
    width = 64 if rows < 3_000 else X.get("H", 64) if rows < 30_000 else 192
    curves = curve_coding(bench.coder, X.get("bins", 96), X.get("tb", 640), most_weights / 3)
    firm = 1 if bench.data.target.classes is None else X.get("firm", 4)
    decay = {"weight_decay": 0.02 * firm, "first_decay": 0.02 * firm, "gate_rate": 3}
    wanted = [
        ("curved", curves, (width,) * 3, decay | X.get("B", {})),
        ("plain", robust, (width,) * 3, decay | {"gate_decay": 0.015 * (firm - 1)} | X.get("A", {})),
        ("sparse", curves or robust, (64, 64), {"gate_rate": 3, "gate_decay": 0.1 * firm, "first_decay": 0.3 * firm} | X.get("S", {})),
    ]
    found = []
    for name, inputs, hidden, options in wanted:
        while inputs and hidden[0] >= 4:
            if (candidate := by_descent(name, bench, inputs, hidden, **options)).n_weights <= most_weights:
                found.append(candidate)
                break
            hidden = tuple(int(units * 0.8) for units in hidden)
    return [*found, *_bayesian(bench, min(most_weights, X.get("yw", 200), rows / 2))]


def _bayesian(bench: Workbench, most_weights: float) -> list[Candidate]:
    if bench.data.target.classes is not None:
        return []
    for units in range(16, 2, -1):
        candidate = by_evidence(
            "Bayesian", bench, bench.coder.robust, (units, (units + 1) // 2), X.get("yi", 140), X.get("yr", 3_000)
        )
        if candidate.n_weights <= most_weights:
            return [candidate]
    return []


def small(bench: Workbench, hidden: tuple[int, ...]) -> Candidate:
    """A network to print: tanh units, by second-order steps where those are cheap."""
    if not hidden:
        return linear(bench)
    name = "two layers" if len(hidden) == 2 else "one layer" if len(hidden) == 1 else f"{len(hidden)} layers"
    candidate = by_evidence(name, bench, bench.coder.robust, hidden, X.get("ci", 200))
    if iteration_cost(candidate, len(bench.data)) > X.get("cc", 2e8):
        candidate = replace(_by_long_descent(bench, hidden, len(bench.data)), name=name)
    return replace(candidate, restarts=2)


def distilled(bench: Workbench, hidden: tuple[int, ...]) -> Candidate:
    return replace(_by_long_descent(bench, hidden, 10_000), name="distilled", restarts=2)


def _by_long_descent(bench: Workbench, hidden: tuple[int, ...], rows: int) -> Candidate:
    steps = int(max(2_000, X.get("cs", 60) * rows**0.5))
    candidate = by_descent(
        "",
        bench,
        bench.coder.robust,
        hidden,
        steps=steps,
        batch_size=128,
        gate_rate=3,
        weight_decay=X.get("cw", 0.0),
        first_decay=X.get("cw", 0.0),
        learning_rate=X.get("cl", 0.02),
    )
    return replace(candidate, architecture=architecture_for(candidate.inputs, hidden, "tanh", bench.targets))


def on_logarithms(candidate: Candidate, logarithms: TargetCoding) -> Candidate:
    return replace(candidate, name=f"{candidate.name}, log target", targets=logarithms)


def lengthened(candidate: Candidate, factor: float) -> Candidate:
    if not isinstance(candidate.trainer, Soap):
        return candidate
    return replace(candidate, trainer=replace(candidate.trainer, steps=int(np.ceil(candidate.trainer.steps * factor))))

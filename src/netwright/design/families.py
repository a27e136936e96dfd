"""The recipes of the networks that automatic design tries. Each depends only on the table's size and its task."""

import math
from dataclasses import replace
from typing import Any

from netwright.design.candidate import Candidate
from netwright.design.networks import architecture_for
from netwright.design.trial import Trial
from netwright.design.workbench import Workbench
from netwright.prepare.inputs import Coding
from netwright.prepare.knots import CurveCoding, curve_coding
from netwright.prepare.targets import TargetCoding, bounded
from netwright.train.levenberg import LevenbergMarquardt
from netwright.train.soap import NO_RAMPS, Soap

LARGE, HUGE = 20_000, 50_000  # rows; beyond the latter, only the final networks train for longer

_ROWS_FOR_WIDEST = 500_000  # with fewer, the widest networks take up to twice the time for little or no gain
_PARTS = tuple(range(1, 13))
_ITERATIONS = (4, 8, 12, 16, 22, 30, 40, 55, 75, 100, 140, 200)
_NEARLY_EXACT, _ROWS_FOR_PRECISION = 0.01, 250_000  # a squared error, and the rows shown to a network that has it


def by_descent(
    name: str, bench: Workbench, inputs: Coding, hidden: tuple[int, ...], jagged: bool = False, **options: Any
) -> Candidate:
    rows = len(bench.data)
    batch_size = 32 if rows < 1_000 else 64 if rows < 3_000 else 128 if rows < LARGE else 256
    ramps = inputs.ramps_for(jagged) if isinstance(inputs, CurveCoding) else NO_RAMPS
    trainer = replace(
        Soap(int(max(min(1_000, 200 + 4 * rows), 30 * min(rows, HUGE) ** 0.5)), batch_size, ramps=ramps), **options
    )
    architecture = architecture_for(inputs, hidden, "silu", bench.targets)
    return Candidate(name, inputs, bench.targets, architecture, trainer, _PARTS, patience=4)


def by_evidence(name: str, bench: Workbench, inputs: Coding, hidden: tuple[int, ...], iterations: int) -> Candidate:
    architecture = architecture_for(inputs, hidden, "tanh", bench.targets)
    trainer = LevenbergMarquardt(True, inputs.origins if hidden else None)
    checkpoints = tuple(count for count in _ITERATIONS if count <= iterations)
    return Candidate(name, inputs, bench.targets, architecture, trainer, checkpoints, patience=30)


def _iteration_cost(candidate: Candidate, rows: int) -> int:
    """The multiplications in one second-order step."""
    size = candidate.architecture.n_weights
    return size**2 * (min(rows, candidate.most_rows or rows) * candidate.architecture.sizes[-1] + size)


def linear(bench: Workbench) -> Candidate:
    """For numbers its inputs are not clipped within the training range, so that a linear law is not bent."""
    return linear_on("linear", bench, bench.coder.bounded if bench.data.target.classes is None else bench.coder.robust)


def linear_on(name: str, bench: Workbench, inputs: Coding) -> Candidate:
    numbers = bench.data.target.classes is None
    exact = replace(by_evidence(name, bench, inputs, (), 30), checkpoints=(30,), most_rows=LARGE)
    if _iteration_cost(exact, len(bench.data)) < (2e9 if numbers else 2e7):
        return exact
    return by_descent(name, bench, inputs, (), gate_decay=0.1, steps=400)


def portfolio(bench: Workbench, most_weights: float) -> list[Candidate]:
    """The families beyond the linear one, each narrowed until it is within `most_weights`."""
    rows, robust = len(bench.data), bench.coder.robust
    deep = (64 if rows < LARGE else 96 if rows < _ROWS_FOR_WIDEST else 160,) * 3
    curves = curve_coding(bench.curve_coder, most_weights / 3)
    # A class says less about a row than a number does, so its networks are held more firmly.
    decay, gate_decay = (0.02, 0.0) if bench.data.target.classes is None else (0.08, 0.045)
    sparse = {"jagged": True, "gate_decay": 5 * decay, "first_decay": 15 * decay}
    wanted: list[tuple[str, Coding | None, tuple[int, ...], dict[str, Any]]] = [
        ("curved", curves, deep, {"weight_decay": decay, "first_decay": decay}),
        ("plain", robust, deep, {"weight_decay": decay, "first_decay": decay, "gate_decay": gate_decay}),
        ("sparse", curves or robust, (64, 64), sparse),
    ]
    found = []
    for name, inputs, hidden, options in wanted:
        while inputs and hidden[0] >= 4:
            if (candidate := by_descent(name, bench, inputs, hidden, **options)).n_weights <= most_weights:
                found.append(replace(candidate, targets=bounded(bench.targets)))
                break
            hidden = tuple(int(units * 0.8) for units in hidden)
    return found + _bayesian(bench, min(most_weights, 200, rows / 2))


def _bayesian(bench: Workbench, most_weights: float) -> list[Candidate]:
    """For smooth laws, the widest that fits. It does little for classes."""
    for units in range(16, 2, -1) if bench.data.target.classes is None else ():
        candidate = by_evidence("Bayesian", bench, bench.coder.robust, (units, (units + 1) // 2), 140)
        if candidate.n_weights <= most_weights:
            return [replace(candidate, targets=bounded(bench.targets), most_rows=3_000)]
    return []


def small(bench: Workbench, hidden: tuple[int, ...]) -> Candidate:
    """A network to print: tanh units, trained by second-order steps where those are cheap."""
    if not hidden:
        return linear(bench)
    name = {1: "one layer", 2: "two layers"}.get(len(hidden), f"{len(hidden)} layers")
    candidate = replace(by_evidence(name, bench, bench.coder.robust, hidden, 200), restarts=2)
    if _iteration_cost(candidate, len(bench.data)) > 1e8:
        return by_long_descent(name, bench, hidden, len(bench.data))
    return candidate


def by_long_descent(name: str, bench: Workbench, hidden: tuple[int, ...], rows: int) -> Candidate:
    options = {"steps": int(max(3_000, 60 * rows**0.5)), "batch_size": 128, "weight_decay": 0, "first_decay": 0}
    candidate = by_descent(name, bench, bench.coder.robust, hidden, False, **options)
    return replace(
        candidate, architecture=architecture_for(candidate.inputs, hidden, "tanh", bench.targets), restarts=2
    )


def on_logarithms(candidate: Candidate, logarithms: TargetCoding) -> Candidate:
    return replace(candidate, name=f"{candidate.name}, log target", targets=logarithms)


def lengthened(candidate: Candidate, factor: float) -> Candidate:
    if not isinstance(candidate.trainer, Soap):
        return candidate
    return replace(candidate, trainer=replace(candidate.trainer, steps=math.ceil(candidate.trainer.steps * factor)))


def for_precision(candidate: Candidate, loss: float, rows: int) -> Candidate | None:
    """A longer schedule, if the table is small and has so little noise that detail is still there to be learned."""
    trainer, shown = candidate.trainer, min(_ROWS_FOR_PRECISION, 500 * rows)
    if not isinstance(trainer, Soap) or loss > _NEARLY_EXACT or 2 * trainer.steps * trainer.batch_size > shown:
        return None
    longer = replace(trainer, steps=shown // 128, batch_size=128)
    return replace(candidate, name=f"{candidate.name}, long", trainer=longer, patience=len(_PARTS))


def committee_size(bench: Workbench, loss: float) -> int:
    """Where classes barely overlap, most of the error is where each network happens to draw its boundary."""
    if len(bench.data) >= LARGE:
        return 2
    return 10 if bench.data.target.classes is not None and loss < _NEARLY_EXACT else 5


def for_all_rows(trial: Trial) -> Candidate:
    """More steps for the added rows, and more again if the folds never overfitted."""
    rows = len(trial.bench.data)
    growth = max(1, (rows / HUGE) ** 0.25, (rows / HUGE) ** 0.5 / 3)
    return lengthened(trial.candidate, growth * (2 if trial.checkpoint >= len(_PARTS) - 2 else 1.25))

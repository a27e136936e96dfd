"""The fixed-point instructions as C, and what they cost in accuracy."""

from collections import Counter

import numpy as np

from netwright.arrays import Doubles
from netwright.export.c import machine
from netwright.export.c.core import Core, Footprint, Tables
from netwright.export.c.footprint import fixed_code, routines_for
from netwright.export.c.quantising import Quantised
from netwright.export.source_text import rendered
from netwright.tables.dataset import Dataset

_SIZES = {"int16_t": 2, "tap": 16, "limit": 12, "segment": 12}


def fixed_core(program: Quantised, prefix: str) -> Core:
    tables = Tables(prefix)

    def argument(value: machine.Table | int) -> str:
        if isinstance(value, int):
            return str(value)
        if value.items.ndim == 1:
            return tables.name_for("weights", value.c_type, list(map(str, value.items.tolist())), _SIZES[value.c_type])
        items = ["{" + ", ".join(map(str, row)) + "}" for row in value.items.tolist()]
        return tables.name_for(f"{value.c_type}s", f"{prefix}_{value.c_type}", items, _SIZES[value.c_type])

    lines = [
        f"{prefix}_{step.kind}({', '.join(['v', *map(argument, (step.to, step.count, *step.arguments))])});"
        for step in program.instructions
    ]
    used = Counter(f"fixed_{step.kind}" for step in program.instructions)
    taps = (step.arguments[0] for step in program.instructions if step.kind == "layer")
    widest = max((len(own.items) for own in taps if isinstance(own, machine.Table)), default=0)
    parts = {"tables": tables.source, "lines": lines, "widest": widest, "machine": machine}
    source = rendered("c_fixed", p=prefix, program=program, used={kind[6:] for kind in used}, **parts)
    code = fixed_code(len(lines), used)
    footprint = Footprint(tables.size, code, routines_for(used), 4 * program.slots + 4 * widest)

    def vectors(raw: Doubles) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return program.counted(raw), program.run(program.counted(raw)), np.zeros(len(program.results), np.int64)

    return Core(source, "int32_t", footprint, vectors, [*program.inputs, *program.results])


def loss_of_accuracy(program: Quantised, test: Dataset | None) -> list[str]:
    """Against the model itself; and against the truth, where there are rows to test on."""
    plan = program.plan
    raw = plan.model.schema.encode(test.table) if test else plan.invented_rows(2)
    exact, fixed = plan.results_in(plan.values(raw)), program.answers(raw)
    rows = f"{len(raw):,} " + ("test rows" if test else "invented rows within the training ranges")
    places = [place for place, result in enumerate(plan.results) if result.output == "prediction"]
    moves = np.abs(fixed - exact)[:, places]
    if plan.labels:
        changed = int((fixed[:, 0] != exact[:, 0]).sum())
        lines = [
            f"On {rows}, fixed point changes the class of {changed:,}, and a probability by at most {moves.max():.2g}."
        ]
        if test:
            before, after = (np.average(own[:, 0] == test.y, weights=test.weights) for own in (exact, fixed))
            lines.append(f"Accuracy is {after:.2%}, against {before:.2%} in floating point.")
        return lines
    lines = []
    for column, (name, place) in enumerate(zip(plan.model.target.names, places, strict=True)):
        usual, most = np.sqrt(np.mean(moves[:, column] ** 2)), moves[:, column].max()
        lines.append(f"On {rows}, fixed point moves {name!r} by {usual:.2g} (RMS), and by at most {most:.2g}.")
        if test:
            errors = ((own[:, place] - test.y[:, column]) ** 2 for own in (exact, fixed))
            before, after = (np.sqrt(np.average(own, weights=test.weights)) for own in errors)
            change = f" ({after / before - 1:+.3%})" if before else ""
            lines.append(f"Its RMSE is {after:.6g}, against {before:.6g} in floating point{change}.")
    return lines

"""The equation's two files: the inputs, the formula, the weights and a worked row."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from netwright.arrays import Doubles
from netwright.export.equation.notation import MEANINGS, Latex, Notation, escaped
from netwright.export.equation.rounding import rounded_steps
from netwright.export.inputs import Input
from netwright.export.plan import Plan
from netwright.export.source_text import Export, rendered
from netwright.export.terms import Formulas, Term, formulas_for
from netwright.plain_text import aligned

_TITLES = ("The prediction", "The interval that holds 90% of new values", "The flag for rows unlike those of training")
_LINE, _INDENT = 116, " " * 8
_UNITS_ACROSS = 6
_PIECE = re.compile(r"""(?:\[(?:\\.|[^\]\\])*\]|"(?:\\.|[^"\\])*"|.)+?(?:(?<=,) | (?=[-+] )|$)""")


def equation_files(plan: Plan, path: Path) -> Export:
    text, latex = (
        (path.with_suffix(".txt"), path) if path.suffix.lower() == ".tex" else (path, path.with_suffix(".tex"))
    )
    formulas = worked_formulas(plan)
    contents = _contents(plan, formulas, Latex(plan, formulas))
    names = "".join(
        map(str, [*plan.model.target.names, *plan.labels, *((own.name, *own.levels) for own in plan.inputs)])
    )
    scripts = {
        "beyond_latin": any(ord(letter) > 0x17F for letter in names),
        "chinese": any(ord(letter) >= 0x2E80 for letter in names),
    }
    files = {
        text: equation_text(plan, formulas),
        latex: rendered("equation_latex", escaped=escaped, **contents, **scripts),
    }
    engine = "xelatex" if scripts["beyond_latin"] else "pdflatex"
    summary = f"At its printed digits the formula gives the model's answers. {engine} typesets {latex.name}."
    return Export({name: source.encode() for name, source in files.items()}, summary)


def worked_formulas(plan: Plan) -> Formulas:
    return formulas_for(plan, _worked_row(plan)[None], rounded_steps(plan))


def equation_text(plan: Plan, formulas: Formulas) -> str:
    return rendered(
        "equation_text", aligned=aligned, folded=_folded, **_contents(plan, formulas, Notation(plan, formulas))
    )


def _worked_row(plan: Plan) -> Doubles:
    """An ordinary one, in round numbers. At the typical row itself most terms would be zero."""
    ground, rows = plan.ground, plan.probes[plan.raw][plan.familiar]
    rows = rows[~(np.isnan(rows) | ((rows < 0) & ground.is_category)).any(axis=1)]
    widths = np.where(ground.high > ground.low, ground.high - ground.low, 1)
    distances = (np.abs(rows - ground.typical) / widths)[:, ~ground.is_category].sum(axis=1)
    row = rows[np.argsort(distances)[len(rows) // 2]] if len(rows) else ground.typical
    short = [round(value, 2 - math.floor(math.log10(width))) for value, width in zip(row.tolist(), widths, strict=True)]
    return np.clip(short, ground.low, ground.high)


def _contents(plan: Plan, formulas: Formulas, notation: Notation) -> dict[str, Any]:
    lines = list(dict.fromkeys([*formulas.symbols, *formulas.results]))
    sections = {
        title: [(notation.of(term), notation.formula(term)) for term in lines if formulas.sections[term] == number]
        for number, title in enumerate(_TITLES)
    }
    kinds = {term: result.kind for term, result in zip(formulas.results, plan.results, strict=True)}

    def worked(term: Term) -> str:
        value = float(term.values[0])
        if term.kind == "input" and (levels := plan.inputs[term.column].levels):
            return notation.label(levels[int(value)])
        if kinds.get(term) == "label":
            return notation.label(plan.labels[int(value)])
        return notation.number(value, 15 if term.kind in ("input", "fill") else 7 if abs(value) < 1e4 else 12)

    return {
        "plan": plan,
        "inputs": [(notation.column(own.name), _described(own)) for own in plan.inputs],
        "sections": {title: own for title, own in sections.items() if own},
        "meanings": [meaning for name, meaning in MEANINGS.items() if name in notation.used],
        "tables": _tables(lines, notation),
        "worked": [[(notation.of(term), worked(term)) for term in own] for own in (formulas.inputs, lines)],
    }


def _described(own: Input) -> str:
    gaps = f"; {', '.join(map(repr, own.gap_texts))} counts as blank" if own.gap_texts else ""
    return (", ".join(map(repr, own.levels)) if own.levels else own.description) + gaps


def _tables(lines: list[Term], notation: Notation) -> list[tuple[str, list[list[str]]]]:
    """Each layer with a column for each unit, a few units at a time; and each curve."""
    layers: dict[int, list[tuple[str, Term]]] = {}
    for line in lines:
        term = line
        while term.kind != "layer" and term.parts and term.parts[0] not in notation.names:
            term = term.parts[0]
        if term.kind == "layer":
            layers.setdefault(id(term.table), []).append((notation.of(line), term))
    tables = []
    for number, units in enumerate(layers.values(), 1):
        for first in range(0, len(units), _UNITS_ACROSS):
            names, terms = zip(*units[first : first + _UNITS_ACROSS], strict=True)
            labels = [*map(notation.of, terms[0].parts), notation.word("bias")]
            rows = terms[0].table[:, [term.column for term in terms]].tolist()
            body = [[label, *map(notation.number, row)] for label, row in zip(labels, rows, strict=True)]
            tables.append((f"Weights {number}{', continued' * bool(first)}", [["", *names], *body]))
    for number, curve in enumerate(notation.curves.values(), 1):
        body = [list(map(notation.number, row)) for row in curve.tolist()]
        tables.append((f"Table C{number}", [[notation.word("knot"), *map(str, range(1, curve.shape[1]))], *body]))
    return tables


def _folded(line: str) -> str:
    """Broken after a comma or before a sign, and never within a name."""
    rows = ["  "]
    for piece in _PIECE.findall(line):
        if len(rows[-1]) + len(piece) > _LINE and rows[-1].strip():
            rows.append(_INDENT)
        rows[-1] += piece
    return "\n".join(row.rstrip() for row in rows)

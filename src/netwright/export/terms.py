"""A plan as formulas for single values, as a workbook and a printed equation both need it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from netwright.arrays import Doubles
from netwright.export.operations import Action, Choose, Operation, Pick
from netwright.export.plan import Plan, Result
from netwright.model import steps
from netwright.model.model import ANSWER

ACTIVATIONS = ("tanh", "logistic", "relu", "silu")
_SECTIONS = {"prediction": 0, ANSWER: 0, "lower": 1, "upper": 1, "outside": 2}


@dataclass(frozen=True, eq=False)
class Term:
    """`values` are for the worked rows. Some kinds read a `column` of a `table`; an input's column is its place."""

    kind: str
    parts: tuple[Term, ...]
    numbers: tuple[float, ...]
    values: Doubles
    table: Doubles | None = None
    column: int = 0


@dataclass
class Formulas:
    """`symbols` are for the terms that stand on lines of their own, in an order to work them in.

    Each has a section: 0 for the prediction, 1 for the interval, 2 for the range flag.
    """

    inputs: list[Term]
    results: list[Term]
    symbols: dict[Term, str] = field(default_factory=dict)
    sections: dict[Term, int] = field(default_factory=dict)


def formulas_for(plan: Plan, rows: Doubles, instead: Mapping[Operation, Action] | None = None) -> Formulas:
    builder, values = _Builder(), plan.values(rows, instead)
    terms = {plan.raw: [Term("input", (), (), column, None, place) for place, column in enumerate(rows.T)]}
    for operation in plan.operations:
        step = (instead or {}).get(operation, operation.step)
        terms[operation] = builder.translate(step, values[operation].T, *(terms[own] for own in operation.sources))
    formulas = Formulas(terms[plan.raw], [terms[result.operation][result.column] for result in plan.results])
    _name_lines(formulas, plan.results, list(builder.made.values()))
    return formulas


class _Builder:
    def __init__(self) -> None:
        self.made: dict[tuple[object, ...], Term] = {}

    def term(
        self,
        kind: str,
        parts: Sequence[Term],
        values: Doubles,
        numbers: Sequence[float] | Doubles = (),
        table: Doubles | None = None,
        column: int = 0,
    ) -> Term:
        term = Term(kind, tuple(parts), tuple(map(float, numbers)), values, table, column)
        return self.made.setdefault((kind, term.parts, term.numbers) if table is None else (term,), term)

    def translate(self, step: Action | None, values: Doubles, x: list[Term], *others: list[Term]) -> list[Term]:
        def each(kind: str, *numbers: Doubles) -> list[Term]:
            return [self.term(kind, [one], value, own) for one, value, *own in zip(x, values, *numbers, strict=True)]

        match step:
            case Pick(columns):
                return [x[column] for column in columns]
            case steps.Join():
                return [term for part in (x, *others) for term in part]
            case steps.Fill(_, fills):
                return [own if own.parts[0].kind == "input" else own.parts[0] for own in each("fill", fills)]
            case steps.Gaps():
                return each("blank")
            case steps.Clip(low, high):
                return [own.parts[0] if np.isinf(own.numbers).all() else own for own in each("clip", low, high)]
            case steps.Scale(_, centre, gain, offset):
                return [self._simplest(own) for own in each("scale", centre, gain, offset)]
            case steps.Power(exponent):
                return each("power", np.full(len(x), exponent))
            case steps.Lookup(_, table):
                return [self.term("lookup", x, own, (), table, column) for column, own in enumerate(values)]
            case steps.Affine(weights, bias):
                table, parts = np.vstack([weights, bias]), tuple(x)
                return [self.term("layer", parts, own, (), table, column) for column, own in enumerate(values)]
            case steps.Combine(weights):
                return [self.term("sum", parts, own, weights) for own, *parts in zip(values, x, *others, strict=True)]
            case steps.Locate(_, starts, knots):
                held = zip(x, pairwise(starts.tolist()), strict=True)
                return [self._held(one, knots[start:end], start) for one, (start, end) in held]
            case steps.Interpolate(table):
                return self._curves(x, table, values)
            case steps.Outside(low, high):
                return [self.term("outside", x, values[0], (), np.array([low, high]))]
            case Choose():
                best = self.term("best", x, np.argmax([own.values for own in x], axis=0).astype(np.float64))
                return [self.term("unless", [others[0][0], best], values[0], [len(x)])] if others else [best]
            case steps.Function("softmax" | "standardise" as name):
                return self._of_the_row(name, x, values)
        assert isinstance(step, steps.Function)
        return each(step.name)

    def _simplest(self, scaled: Term) -> Term:
        centre, gain, offset = scaled.numbers
        if not gain:
            return Term("number", (), (offset,), scaled.values)
        return scaled.parts[0] if gain == 1 and centre == offset else scaled

    def _held(self, x: Term, knots: Doubles, start: int) -> Term:
        """Within the knots, which it carries on to the curves that follow."""
        return self.term("clip", [x], np.clip(x.values, knots[0], knots[-1]), knots[[0, -1]], knots, start)

    def _curves(self, held: list[Term], heights: Doubles, values: Doubles) -> list[Term]:
        """Each input's table has its knots in column 0."""
        curves: list[Term] = []
        for one in held:
            assert one.table is not None
            table = np.column_stack([one.table, heights[one.column : one.column + len(one.table)]])
            for column in range(1, table.shape[1]):
                curves.append(self.term("curve", [one], values[len(curves)], (), table, column))
        return curves

    def _of_the_row(self, name: str, x: list[Term], values: Doubles) -> list[Term]:
        row = np.array([own.values for own in x])
        level = self.term("max", x, row.max(axis=0)) if name == "softmax" else self.term("mean", x, row.mean(axis=0))
        above = [self.term("sum", [own, level], own.values - level.values, [1, -1]) for own in x]
        if name == "softmax":
            above = [self.term("exp", [own], np.exp(own.values)) for own in above]
            below = self.term("total", above, np.sum([own.values for own in above], axis=0))
        else:
            below = self.term("deviation", x, np.sqrt(row.var(axis=0) + 1e-300))
        return [self.term("ratio", [own, below], value) for own, value in zip(above, values, strict=True)]


def _name_lines(formulas: Formulas, results: Sequence[Result], made: list[Term]) -> None:
    """A term gets a line if it is a result, is read twice, or is read by a formula that takes a list."""
    readers: Counter[Term] = Counter(formulas.results * 2)
    feed_layers: set[Term] = set()
    tables: set[int] = set()
    for result, end in sorted(zip(results, formulas.results, strict=True), key=lambda own: _SECTIONS[own[0].output]):
        waiting = [end]
        while waiting:
            if (term := waiting.pop()) in formulas.sections:
                continue
            formulas.sections[term] = _SECTIONS[result.output]
            if term.kind == "layer":
                if id(term.table) in tables:
                    continue
                tables.add(id(term.table))
                feed_layers.update(term.parts)
            readers.update(term.parts * (2 if term.kind in ("layer", "max", "mean", "total", "best", "curve") else 1))
            readers.update(own for own in term.parts if term.kind in ("sum", "outside") and own.kind == "layer")
            waiting += term.parts
    counts, ends = Counter[str](), set(formulas.results)
    for term in sorted((own for own in made if readers[own] > 1), key=formulas.sections.__getitem__):
        is_unit = term.kind in ACTIVATIONS and term.parts[0].kind == "layer"
        letter = {"fill": "x", "layer": "s"}.get(term.kind, "h" if is_unit else "z" if term in feed_layers else "u")
        letter = "y" if term in ends else letter
        counts[letter] += 1
        formulas.symbols[term] = f"{letter}{counts[letter]}"

"""A plan as fixed-point instructions. Weights and each layer's inputs have 16 bits; what lies between has 32."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.errors import InputError
from netwright.export.c import machine
from netwright.export.c.core import Counts
from netwright.export.c.counting import View, counts_for, function_table, segments_through
from netwright.export.c.machine import GAP, MOST, MOST_SHORT, Instruction, Table
from netwright.export.operations import Choose, Operation, Pick
from netwright.export.plan import Plan, Result
from netwright.model import steps
from netwright.model.steps import FUNCTIONS, Function, Power

_MOST_SLOTS = 2**16 - 1
_SUM_UNIT, _FINE_UNIT, _TURN_UNIT = 2.0**-16, 2.0**-machine.SHARE_BITS, 2 * np.pi / 2**machine.TURN_BITS
_INPUT_BITS, _SUM_BITS = 22, 22  # of 31, for the ranges that invented rows reach: real rows may go far beyond
_CURVE_ERRORS = (4e-4, 1e-4, 2.5e-5, 6e-6)  # each doubles the tables
# The RMS error that fixed point may add, over the target's spread; and as a share of the model's own, if known.
_GOOD_ENOUGH, _AT_MOST, _OF_OWN_ERROR = 5e-4, 1.5e-3, 0.02
_BOUNDED = ("tanh", "logistic", "soft_clip", "sign")


def quantised(plan: Plan) -> Quantised:
    """With the coarsest tables of functions that are good enough, or beyond which finer ones gain little."""
    raw, wanted = (plan.probes[own][plan.familiar] for own in (plan.raw, plan.outputs["prediction"]))
    places = [place for place, result in enumerate(plan.results) if result.output == "prediction"]
    enough = _GOOD_ENOUGH
    if "upper" in plan.outputs:
        own_error = np.median(plan.probes[plan.outputs["upper"]][plan.familiar] - wanted, axis=0) / 1.64 / plan.spreads
        enough = min(_OF_OWN_ERROR * own_error.min(), _AT_MOST)
    tried: list[tuple[float, Quantised]] = []
    for curve_error in _CURVE_ERRORS:
        program = Quantised(plan, curve_error)
        error = float(np.sqrt(np.mean(((program.answers(raw)[:, places] - wanted) / plan.spreads) ** 2, axis=0)).max())
        if tried and error > 0.8 * tried[-1][0]:
            break
        tried.append((error, program))
        if error <= enough:
            break
    return tried[-1][1]


class Quantised:
    """The instructions, and how the inputs and the results are counted. The inputs take the first slots."""

    def __init__(self, plan: Plan, curve_error: float) -> None:
        if "standardise" in plan.kinds:
            raise InputError(
                "Fixed point cannot standardise a spectrum, as this model does. Export it without --fixed."
            )
        self.plan, self.slots, self._curve_error = plan, len(plan.inputs), curve_error
        self.instructions: list[Instruction] = []
        self._reached = plan.values(plan.invented_rows(1, beyond=1.0))
        self.inputs = [
            Counts(0, 0) if own.levels else counts_for(own.low, own.high, own.typical) for own in plan.inputs
        ]
        views = {plan.raw: self._read_inputs()}
        for operation in plan.operations:
            views[operation] = self._translate(operation, *(views[source] for source in operation.sources))
        self.results = list(map(self._counts_of, plan.results))
        results = View.joined([views[own.operation][np.array([own.column])] for own in plan.results])
        self.first_result = self._emit("add", len(plan.results), results.taps(*_zeros_and_units(self.results)))
        if self.slots > _MOST_SLOTS:
            raise InputError("The model is too large for fixed point. Fit a smaller one, with --goal compact.")

    def counted(self, raw: Doubles) -> Indices:
        origins, units = _zeros_and_units(self.inputs)
        counts = np.clip(np.floor((raw - origins) / units + 0.5), -MOST, MOST)
        return np.where(np.isnan(raw), GAP, counts).astype(np.int64)

    def run(self, counts: Indices) -> Indices:
        pieces = np.array_split(counts, max(len(counts) * self.slots // 5_000_000, 1))
        return np.vstack([machine.run(self.instructions, self.slots, own)[:, self.first_result :] for own in pieces])

    def answers(self, raw: Doubles) -> Doubles:
        """The results in real units."""
        origins, units = _zeros_and_units(self.results)
        return origins + units * self.run(self.counted(raw))

    def _counts_of(self, result: Result) -> Counts:
        if result.kind != "number" or self.plan.labels:
            return Counts(0, 6 if result.kind == "number" else 0)
        values = self.plan.probes[self.plan.outputs["prediction"]][:, result.column]
        return counts_for(float(values.min()), float(values.max()), float(np.median(values)))

    def _emit(self, kind: str, count: int, *arguments: Table | int, to: int | None = None) -> int:
        if to is None:
            to, self.slots = self.slots, self.slots + count
        self.instructions.append(Instruction(kind, to, count, arguments))
        return to

    def _view(self, operation: Operation, first: int, zero: Doubles | float, unit: Doubles | float) -> View:
        reached, width = self._reached[operation], operation.width
        if operation.kind in _BOUNDED:
            reached = FUNCTIONS[operation.kind](np.tile([[-1e9], [1e9]], width))
        elif operation.kind == "softmax":
            reached = np.tile([[0.0], [1.0]], width)
        ends = np.fmin.reduce(reached), np.fmax.reduce(reached)
        return View(first + np.arange(width), np.full(width, zero, np.float64), np.full(width, unit, np.float64), *ends)

    def _read_inputs(self) -> View:
        for place, (own, counts) in enumerate(zip(self.plan.inputs, self.inputs, strict=True)):
            if own.levels:
                self._emit("level", 1, len(own.levels), to=place)
            for code in () if own.levels else own.gap_numbers:
                count = np.clip(np.floor((code - counts.origin) / counts.unit + 0.5), -MOST, MOST)
                self._emit("gap_code", 1, int(count), to=place)
        return self._view(self.plan.raw, 0, *_zeros_and_units(self.inputs))

    def _translate(self, operation: Operation, x: View, *others: View) -> View:
        width = operation.width

        def emitted(kind: str, zero: Doubles | float, unit: Doubles | float, *arguments: Table | int) -> View:
            return self._view(operation, self._emit(kind, width, *arguments), zero, unit)

        match step := operation.step:
            case Pick(columns):
                return x[columns]
            case steps.Join():
                return View.joined([x, *others])
            case steps.Scale(_, centre, gain, offset):
                return x.scaled(centre, gain, offset)
            case steps.Fill(_, values):
                return emitted("fill", x.zero, x.unit, x.limits(values, values))
            case steps.Gaps():
                return emitted("gaps", 0, 1, x.limits(x.zero, x.zero))
            case steps.Clip() | Function("relu"):
                low, high = (step.low, step.high) if isinstance(step, steps.Clip) else np.tile([[0], [np.inf]], width)
                zero = np.where(x.unit == 0, np.clip(x.zero, low, high), x.zero)
                return emitted("clip", zero, x.unit, replace(x, zero=zero).limits(low, high, inward=True))
            case steps.Outside(low, high):
                return emitted("outside", 0, 1, x.limits(low, high), low.size)
            case steps.Lookup(_, table):
                items, unit = _in_sixteen_bits(table, axis=0)
                return emitted("lookup", 0, unit, int(x.slots[0]), items, len(table) - 2)
            case steps.Affine(weights, bias):
                zero, unit = _format(x.low, x.high, 2**_INPUT_BITS - 1)
                items, units = _in_sixteen_bits(weights.T * unit, axis=1)
                shift = _INPUT_BITS + 15 + len(weights).bit_length() - _SUM_BITS
                return emitted(
                    "layer", bias + zero @ weights, units * 2**shift, x.taps(zero, unit), zero.size, items, shift
                )
            case steps.Locate(_, starts, knots):
                return self._view(operation, self._locate(x, starts, knots), 0, 2.0**-machine.POSITION_BITS)
            case steps.Interpolate(table):
                items, unit = _in_sixteen_bits(np.vstack([table, table[-1:]]), axis=0)
                units = np.tile(unit, x.slots.size) / 2**machine.POSITION_BITS
                return emitted("interpolate", 0, units, int(x.slots[0]), items, unit.size)
            case steps.Combine(weights):
                return self._combine(
                    operation, [own.scaled(0, by, 0) for own, by in zip([x, *others], weights, strict=True)]
                )
            case Choose():
                first = self._emit(
                    "add", x.slots.size, x.taps(*_format(np.array(x.low.min()), np.array(x.high.max()), 2**_SUM_BITS))
                )
                return emitted("choose", 0, 1, first, x.slots.size, int(others[0].slots[0]) if others else -1)
        assert isinstance(step, Function | Power)
        return self._function(operation, step, x)

    def _locate(self, x: View, starts: Indices, knots: Doubles) -> int:
        first = self.slots
        for place, (start, end) in enumerate(pairwise(starts.tolist())):
            own, unit = knots[start:end], (knots[end - 1] - knots[start]) * _FINE_UNIT
            table = segments_through((own - own[0]) / unit, np.arange(start, end) * 2.0**machine.POSITION_BITS)
            self._curve(x[np.array([place])].taps(own[0], unit), table)
        return first

    def _curve(self, taps: Table, segments: Table, to: int | None = None, odd: bool = False) -> int:
        return self._emit("curve", len(taps.items), taps, segments, len(segments.items), int(odd), to=to)

    def _combine(self, operation: Operation, parts: list[View]) -> View:
        low, high = np.sum([(part.low, part.high) for part in parts], axis=0)
        unit = np.maximum(high - low, 1e-300) / 2 ** (29 if self.plan.labels else _SUM_BITS + 2)
        to = None
        for part in parts:
            to = self._emit("add", operation.width, part.taps(part.low, unit), to=to)
        return replace(self._view(operation, to or 0, low, unit), low=low, high=high)

    def _function(self, operation: Operation, step: Function | Power, x: View) -> View:
        kind, width = operation.kind, operation.width
        if kind in ("softmax", "sin"):
            unit = _SUM_UNIT if kind == "softmax" else _TURN_UNIT
            to = self._emit("add", width, x.taps(0 if kind == "softmax" else x.low - x.low % (2 * np.pi), unit))
            self._emit("below_top" if kind == "softmax" else "turns", width, to=to)
            itself = self._view(operation, to, 0, 1).taps(0, 1)
            if kind == "sin":
                self._curve(itself, self._segments(step, unit, 0, 2**machine.TURN_BITS, _FINE_UNIT), to)
            else:
                self._curve(itself, self._segments(Function("exp"), unit, -MOST, 0, _FINE_UNIT), to)
                self._emit("shares", width, to=to)
            return self._view(operation, to, 0, _FINE_UNIT)
        if kind in (*_BOUNDED, "silu"):
            unit, odd = _FINE_UNIT if kind == "logistic" else _SUM_UNIT, kind in ("tanh", "soft_clip")
            table = self._segments(step, _SUM_UNIT, 0 if odd else -MOST, MOST, unit)
            return self._view(operation, self._curve(x.taps(0, _SUM_UNIT), table, odd=odd), 0, unit)
        # One table serves columns of any size, since each of these has a rule for a factor or a term.
        if kind == "exp":
            to = self._curve(x.taps(x.high, _SUM_UNIT), self._segments(step, _SUM_UNIT, -MOST, 0, _FINE_UNIT))
            return self._view(operation, to, 0, np.exp(x.high) * _FINE_UNIT)
        top = np.maximum(np.maximum(x.high, -x.low), 1e-300)
        least = max(float((x.low / top).min()) / _FINE_UNIT, 1 if kind == "log" else -MOST)
        unit = 2.0**-24 if kind == "log" else _FINE_UNIT
        to = self._curve(x.taps(0, top * _FINE_UNIT), self._segments(step, _FINE_UNIT, least, 1 / _FINE_UNIT, unit))
        return self._view(operation, to, *((np.log(top), unit) if kind == "log" else (0, step(top) * unit)))

    def _segments(self, step: Function | Power, x_unit: float, low: float, high: float, y_unit: float) -> Table:
        name = step.name if isinstance(step, Function) else step.exponent
        return function_table(name, x_unit, low, high, y_unit, self._curve_error)


def _zeros_and_units(counts: list[Counts]) -> tuple[Doubles, Doubles]:
    return np.array([own.origin for own in counts], np.float64), np.array([own.unit for own in counts])


def _format(low: Doubles, high: Doubles, most: int) -> tuple[Doubles, Doubles]:
    """The zero and the unit that spread a range over ±`most`."""
    return low / 2 + high / 2, np.where(high > low, high / 2 - low / 2, 1.0) / most


def _in_sixteen_bits(values: Doubles, axis: int) -> tuple[Table, Doubles]:
    """With a unit for each line along the axis."""
    units = np.maximum(np.abs(values).max(axis=axis, keepdims=True), 1e-290) / MOST_SHORT
    return Table("int16_t", np.rint(values / units).astype(np.int64).ravel()), units.ravel()

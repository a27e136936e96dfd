"""The operations as loops in floating point, over a few arrays on the stack."""

from collections import Counter

import numpy as np

from netwright.arrays import Doubles
from netwright.export import precision
from netwright.export.c.core import Core, Footprint, Tables
from netwright.export.c.footprint import floating_code, routines_for
from netwright.export.operations import Operation
from netwright.export.plan import TOLERANCE, Plan
from netwright.export.source_text import is_single, numerals, rendered
from netwright.model.steps import Scale

_SIZES = {"double": 8, "float": 4, "long": 4, "short": 2}
_LANES = 4  # single-precision arrays are whole vectors long

_OF_EACH_VALUE = {
    "fill": "{x} == {x} ? {x} : {values}[i]",
    "gaps": "{x} != {x}",
    "clip": "{x} < {low}[i] ? {low}[i] : {x} > {high}[i] ? {high}[i] : {x}",
    "power": "{p}_power({x}, {exponent})",
    "tanh": "tanh({x})",
    "logistic": "1 / (1 + exp({x} > -700 ? -{x} : 700))",
    "relu": "{x} > 0 ? {x} : 0",
    "silu": "{x} / (1 + exp({x} > -700 ? -{x} : 700))",
    "soft_clip": "{p}_soft_clip({x})",
    "exp": "exp({x} < 700 ? {x} : 700)",
    "log": "log({x} > 1e-300 ? {x} : 1e-300)",
    "sign": "{x} > 0 ? 1 : -1",
    "sin": "sin({x})",
}


class _Writer:
    def __init__(self, plan: Plan, prefix: str) -> None:
        self.prefix, self.single, self.tables = prefix, precision.single_precision(plan), Tables(prefix)
        self.lines: list[str] = []
        self.used: Counter[str] = Counter()
        self.arrays: dict[str, int] = {}  # each name starts with its type's first letter
        self._free: list[str] = []
        self._held: dict[tuple[Operation, bool], str] = {}
        self._readers = Counter(source for operation in plan.operations for source in operation.sources)
        self._readers.update(result.operation for result in plan.results)
        self._held[plan.raw, False] = self._array(plan.raw.width, False)
        self._read_inputs(plan)
        for operation in plan.operations:
            self._write(operation)
        named = len(plan.results) - plan.model.state
        for place, result in enumerate(plan.results[:named]):
            self._say("result", f"y[{place}] = {self._value(result.operation, False)}[{result.column}];")
        if plan.model.state:
            self._loop("copy", plan.model.state, f"y[{named} + i] = {self._value(plan.outputs['state'], False)}[i]")

    def _say(self, kind: str, line: str) -> None:
        self.used[kind] += 1
        self.lines.append(line)

    def _loop(self, kind: str, count: int, statement: str) -> None:
        if count > 1:
            self.used["loop"] += 1
            self._say(kind, f"for (i = 0; i < {count}; i++) {statement};")
        else:
            self._say(kind, statement.replace(" + i]", "]").replace("[i]", "[0]") + ";")

    def _array(self, width: int, single: bool) -> str:
        letter, width = ("f", -(-width // _LANES) * _LANES) if single else ("d", width)
        spare = [name for name in self._free if name[0] == letter]
        name = min(spare, key=lambda own: abs(self.arrays[own] - width), default=f"{letter}{len(self.arrays) + 1}")
        self._free = [own for own in self._free if own != name]
        self.arrays[name] = max(self.arrays.get(name, 0), width)
        return name

    def _value(self, operation: Operation, single: bool) -> str:
        """The array that holds it in this precision."""
        if (operation, single) not in self._held:
            other, own = self._held[operation, not single], self._array(operation.width, single)
            converted = f"{self.prefix}_single({other}[i])" if single else f"(double){other}[i]"
            self._loop("narrow" if single else "widen", operation.width, f"{own}[i] = {converted}")
            self._held[operation, single] = own
        return self._held[operation, single]

    def _table(self, word: str, values: np.ndarray, single: bool = False) -> str:
        if values.dtype.kind == "i":
            c_type = "short" if values.max() < 2**15 else "long"
        else:
            c_type = "float" if single else "double"
        items = [f"{item}f" for item in numerals(values.astype(np.float32))] if single else numerals(values)
        return self.tables.name_for(word, c_type, items, _SIZES[c_type])

    def _read_inputs(self, plan: Plan) -> None:
        raw = self._held[plan.raw, False]
        self._loop("copy", len(plan.inputs), f"{raw}[i] = x[i]")
        for place, own in enumerate(plan.inputs):
            if own.levels:
                self._say("category", f"{raw}[{place}] = {self.prefix}_level(x[{place}], {len(own.levels)});")
            for code in () if own.levels else own.gap_numbers:
                self._say("gap_code", f"if (x[{place}] == {code!r}) {raw}[{place}] = (double)NAN;")

    def _write(self, operation: Operation) -> None:
        single = operation in self.single
        sources = [self._value(source, single) for source in operation.sources]
        self._held[operation, single] = out = self._array(operation.width, single)
        if single:
            self._write_single(operation, out, sources[0])
        else:
            self._write_double(operation, out, sources)
        for source in operation.sources:
            self._readers[source] -= 1
            if not self._readers[source]:
                self._free += [self._held.pop((source, own)) for own in (False, True) if (source, own) in self._held]

    def _write_single(self, operation: Operation, out: str, x: str) -> None:
        p, kind, width = self.prefix, operation.kind, operation.width
        if kind != "affine":
            self._say(f"single_{kind}", f"{p}_{kind}({out}, {x}, {-(-width // _LANES)});")
            return
        weights = self._table("layer", np.vstack(list(operation.constants.values())), single=True)
        self._say("layer", f"{p}_layer({out}, {width}, {x}, {operation.sources[0].width}, {weights});")

    def _write_double(self, operation: Operation, out: str, sources: list[str]) -> None:
        p, kind, width, x = self.prefix, operation.kind, operation.width, sources[0]
        count, constants = operation.sources[0].width, operation.constants
        if kind == "join":
            starts = np.cumsum([0, *(source.width for source in operation.sources)])
            for start, part, source in zip(starts, sources, operation.sources, strict=False):
                self._loop("copy", source.width, f"{out}[{f'{start} + ' * bool(start)}i] = {part}[i]")
        elif kind == "combine":
            for place, (weight, part) in enumerate(zip(constants["weights"].tolist(), sources, strict=True)):
                self._loop(kind, width, f"{out}[i] {'+=' if place else '='} {weight!r} * {part}[i]")
        elif isinstance(operation.step, Scale):
            self._loop(kind, width, f"{out}[i] = {self._scaled(f'{x}[i]', operation.step)}")
        elif kind == "pick":
            self._loop(kind, width, f"{out}[i] = {x}[{self._table('columns', constants['columns'])}[i]]")
        elif kind == "lookup":
            table = constants["table"]
            self._say(kind, f"{p}_lookup({out}, {width}, {x}[0], {self._table(kind, table)}, {len(table)});")
        elif kind == "interpolate":
            table = constants["table"]
            name = self._table("curves", table, single=True)
            self._say(kind, f"{p}_interpolate({out}, {x}, {count}, {name}, {len(table)}, {table.shape[1]});")
        elif kind == "affine":
            weights = np.vstack(list(constants.values()))
            form = "affine_single" if is_single(weights) else kind
            self._say(form, f"{p}_{form}({out}, {width}, {x}, {count}, {self._table('layer', weights, form != kind)});")
        elif kind == "choose":
            best = f"{p}_choose({x}, {count})"
            self._say(kind, f"{out}[0] = {f'{sources[1]}[0] > 0 ? {count} : {best}' if sources[1:] else best};")
        else:
            names = {n: self._table(n, v) if isinstance(v, np.ndarray) else repr(v) for n, v in constants.items()}
            if kind in _OF_EACH_VALUE:
                self._loop(kind, width, f"{out}[i] = " + _OF_EACH_VALUE[kind].format(x=f"{x}[i]", p=p, **names))
            else:
                self._say(kind, f"{p}_{kind}({', '.join([out, x, str(count), *names.values()])});")

    def _scaled(self, x: str, step: Scale) -> str:
        def each(word: str, values: Doubles) -> str:
            if word != "gain":  # to add and to subtract are large routines, and a lone constant's sign decides
                self.used["subtract" if (word == "centre") == (np.ptp(values) > 0 or values[0] > 0) else "add"] = 1
            return f"{self._table(word, values)}[i]" if np.ptp(values) else repr(float(values[0]))

        moved = f"({x} - {each('centre', step.centre)})" if step.centre.any() else x
        return f"{moved} * {each('gain', step.gain)}" + (
            f" + {each('offset', step.offset)}" if step.offset.any() else ""
        )


def floating_core(plan: Plan, prefix: str) -> Core:
    writer = _Writer(plan, prefix)
    tanh = {"above": precision.TANH_ABOVE, "below": precision.TANH_BELOW, "limit": precision.TANH_LIMIT}
    source = rendered("c_floating", p=prefix, writer=writer, used=writer.used, tanh=tanh, most=precision.SINGLE_LIMIT)
    stack = sum(width * (4 if name[0] == "f" else 8) for name, width in writer.arrays.items())
    footprint = Footprint(
        writer.tables.size, floating_code(len(writer.lines), writer.used), routines_for(writer.used), stack
    )

    def vectors(raw: Doubles) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        slack = [
            TOLERANCE * plan.spreads[own.column] if own.kind == "number" else TOLERANCE * (own.kind == "state")
            for own in plan.results
        ]
        return raw, plan.results_in(plan.values(raw)), np.array(slack)

    return Core(source, "double", footprint, vectors)

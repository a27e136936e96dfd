"""Python, JavaScript and MATLAB: a small function for each kind of step, and a call for each operation."""

import base64
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from netwright.errors import InputError
from netwright.export.operations import Operation
from netwright.export.plan import Plan
from netwright.export.source_text import Export, identifiers, is_single, numerals, quoted, rendered, wrapped
from netwright.tables.spelling import GAP_WORDS
from netwright.tables.table import PADDING

_MATLAB_WORDS = frozenset(
    "break case catch classdef continue do else elseif end endfor endfunction endif endswitch endwhile "  # noqa: SIM905
    "for function global if otherwise parfor persistent return spmd switch try until while".split()
)

_PACKED_FROM = 1_000  # weights in a layer; a page then loads half as much
# The size that a date or a time must stay under, which catches 20240131 and MATLAB's datenum; and what to give.
_CALENDAR = {"date": (500_000, "a date, or its days since 1970-01-01"), "time": (2, "a time, or its fraction of a day")}


@dataclass(frozen=True)
class _Language:
    """`single` wraps numbers that are written with single precision's fewer digits, and `packed` their bytes."""

    infinity: str
    single: str
    text: Callable[[Any], str]
    line_ending: str = ""
    row: str = "[{}]"
    between_rows: str = ",\n    "
    packed: str = ""

    def literal(self, value: np.ndarray | float) -> str:
        if not isinstance(value, np.ndarray):
            return repr(float(value))
        single = value.ndim == 2 and value.size > 16 and is_single(value) and bool((value % 1).any())
        if single and self.packed and value.size > _PACKED_FROM:
            return self.packed.format(base64.b64encode(value.astype("<f4").tobytes()).decode(), value.shape[1])
        rows = [
            wrapped(numerals(row, self.infinity), 5, self.line_ending)
            for row in np.atleast_2d(value.astype(np.float32) if single else value)
        ]
        whole = f"[{rows[0] if value.ndim == 1 else self.between_rows.join(map(self.row.format, rows))}]"
        return self.single.format(whole) if single else whole


def _matlab_text(value: Any) -> str:
    if not isinstance(value, str):
        return str(value).lower()
    if value.isascii() and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return f"native2unicode(uint8({list(value.encode())}), 'UTF-8')"  # whatever encoding the file is read in


_PYTHON = _Language("math.inf", "_single({})", repr)
_JAVASCRIPT = _Language("Infinity", "single({})", quoted, packed='unpacked("{}", {})')
_MATLAB = _Language("Inf", "double(single({}))", _matlab_text, " ...", "{}", ";\n     ")


def python_files(plan: Plan, path: Path) -> Export:
    if path.stem in sys.stdlib_module_names:
        raise InputError(f"{path.name} would hide Python's own module of that name. Choose another.")
    source = _source("python", plan, _PYTHON)
    if plan.model.state:
        return Export(
            {path: source.encode()}, "Make a state with new_state(), and call step(state, row) for each row in turn."
        )
    loading = f"From {path.stem} import predict" if path.stem.isidentifier() else "Load it with runpy.run_path"
    return Export({path: source.encode()}, f"{loading}, and call predict({_example(plan, repr)}).")


def javascript_source(plan: Plan, ending: str) -> str:
    return _source("javascript", plan, _JAVASCRIPT) + ending


def javascript_files(plan: Plan, path: Path) -> Export:
    names = "{ predict, inputs }"
    source = javascript_source(
        plan, f"module.exports = {names};\n" if path.suffix.lower() == ".cjs" else f"export {names};\n"
    )
    hint = " Node takes a .js file for a module only in a package of that type; .mjs always works."
    return Export(
        {path: source.encode()},
        f"Import predict, and call predict({_example(plan, quoted)})." + hint * (path.suffix == ".js"),
    )


def matlab_files(plan: Plan, path: Path) -> Export:
    name = path.stem
    if path.suffix != ".m" or not re.fullmatch(r"[A-Za-z]\w{0,62}", name, re.ASCII) or name in _MATLAB_WORDS:
        raise InputError(
            f"MATLAB cannot call a function in a file named {path.name!r}. "
            "Use a letter, then letters, digits or _, and end with .m: predict_model.m, say."
        )
    names = plan.model.schema.names
    fields = dict(zip(names, _matlab_names(list(names), "x"), strict=True))
    results = _matlab_names([result.name for result in plan.results], "y")
    places = {column: place for place, column in enumerate(names, 1)}
    used = {
        "used_fields": [fields[own.name] for own in plan.inputs],
        "places": [places[own.name] for own in plan.inputs],
    }
    source = _source("matlab", plan, _MATLAB, name=name, fields=fields, result_fields=results, **used)
    if re.search(rf"(?<![\w.]){name}\(", re.sub(r"(?m)^%.*|\A.*|'.*?'", "", source)):
        raise InputError(f"{path.name} would hide a function that it needs itself. Choose another name.")
    return Export({path: source.encode()}, f"Call {name}(X), with a table, a struct, a cell array or a matrix.")


def _matlab_names(names: list[str], stand_in: str) -> list[str]:
    """As they are, where MATLAB allows that."""
    fit = {name for name in names if re.fullmatch(r"[A-Za-z]\w{0,62}", name, re.ASCII)} - _MATLAB_WORDS
    others = identifiers(names, stand_in, fit | _MATLAB_WORDS)
    return [name if name in fit else other for name, other in zip(names, others, strict=True)]


def _source(template: str, plan: Plan, language: _Language, **more: Any) -> str:
    numbers = {operation: number for number, operation in enumerate([plan.raw, *plan.operations])}
    calls = [
        {
            "number": numbers[operation],
            "kind": operation.kind,
            "sources": ", ".join(f"v{numbers[source]}" for source in operation.sources),
            "constants": [language.literal(value) for value in _constants(operation)],
        }
        for operation in plan.operations
    ]
    words = {"gap_words": GAP_WORDS, "padding": PADDING, "text": language.text, "calendar": _CALENDAR}
    return rendered(template, plan=plan, kinds=plan.kinds, calls=calls, numbers=numbers, **words, **more)


def _constants(operation: Operation) -> list[Any]:
    """A layer has a row for each of its units."""
    return [value.T if name == "weights" else value for name, value in operation.constants.items()]


def _example(plan: Plan, text: Callable[[Any], str]) -> str:
    cells = [
        f"{text(own.name)}: {text(own.shown(own.typical)) if own.levels else f'{own.example:.15g}'}"
        for own in plan.inputs[:2]
    ]
    return "{" + ", ".join(cells + ["..."] * (len(plan.inputs) > 2)) + "}"

"""The C export's two files: named inputs and results around either kind of arithmetic, and a self-test."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from netwright.errors import InputError
from netwright.export.c.core import Core
from netwright.export.c.fixed import fixed_core, loss_of_accuracy
from netwright.export.c.floating import floating_core
from netwright.export.c.footprint import field_code
from netwright.export.c.machine import GAP
from netwright.export.c.quantising import quantised
from netwright.export.inputs import GAP_CODE
from netwright.export.plan import Plan
from netwright.export.source_text import Export, identifiers, numerals, rendered, wrapped
from netwright.tables.dataset import Dataset

# Of C and C++, and the macros in lower case that compilers, their libraries and Arduino define.
_RESERVED = frozenset(
    """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class
    co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue decltype
    default delete do double dynamic_cast else enum errno explicit export extern false far float for friend goto i386
    if imaginary inline int int32_t interface linux long math_errhandling mutable namespace near new noexcept noreturn
    not not_eq nullptr operator or or_eq pascal private protected public register reinterpret_cast requires restrict
    return short signed signgam sizeof small static static_assert static_cast stderr stdin stdout struct sun switch
    template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unix unsigned using
    virtual void volatile wchar_t while xor xor_eq""".split()  # noqa: SIM905
)
_OWN_MACROS = ("h", "gap", "unknown", "no_category", "n_inputs", "n_results", "n_classes", "counts", "main", "n_state")
_STANDARD_HEADERS = (
    "assert",
    "errno",
    "float",
    "limits",
    "math",
    "signal",
    "stdint",
    "stdio",
    "stdlib",
    "string",
    "time",
)
_VECTORS, _VECTOR_CELLS = 6, 200
_LONGEST_LITERAL = 4_000
_CALL_STACK = 120  # bytes, for saved registers and the arithmetic routines


def c_files(plan: Plan, path: Path, prefix: str | None, fixed: bool, test: Dataset | None) -> Export:
    source, header = (path.with_suffix(".c"), path) if path.suffix.lower() == ".h" else (path, path.with_suffix(".h"))
    if re.search(r"""["'\\]|\?\?""", header.name) or not header.name.isprintable():
        raise InputError(f"C cannot include a file named {header.name!r}. Use a name without quotes or backslashes.")
    if path.stem.lower() in _STANDARD_HEADERS:
        raise InputError(f"{header.name} would hide the C library's own header. Choose another name.")
    if prefix is None:
        prefix = identifiers([path.stem], "model")[0]
    elif not re.fullmatch(r"[A-Za-z]\w{0,30}", prefix, re.ASCII):
        raise InputError(f"The prefix {prefix!r} is no name in C. Use a letter, then up to 30 letters, digits or _.")
    program = quantised(plan) if fixed else None
    core = fixed_core(program, prefix) if program else floating_core(plan, prefix)
    size = replace(
        core.footprint,
        code=core.footprint.code
        + field_code(len(plan.inputs) - plan.model.state, len(plan.results) - plan.model.state, fixed),
    )
    vectors = _vectors(plan, core, prefix)
    self_test = (4 if fixed else 8) * sum(own.count(",") + 1 for own in vectors) + 150
    stack = size.stack + _CALL_STACK + (len(plan.inputs) + len(plan.results)) * (4 if fixed else 8)
    state = f"a state of {8 * plan.model.state:,}" if plan.model.state else "no other"
    lines = [
        f"Flash: about {round(size.flash, -2):,} bytes on a Cortex-M0 at -Os ({size.constants:,} of constants, "
        f"{round(size.code, -1):,} of code, {round(size.routines, -1):,} of the compiler's arithmetic routines). "
        f"The self-test adds {round(self_test, -2):,}.",
        f"RAM: about {round(stack, -1):,} bytes of stack, and {state}.",
        f"Multiply-adds: {plan.multiply_adds:,} a row.",
        *(loss_of_accuracy(program, test) if program else []),
    ]
    values = {"plan": plan, "core": core, "p": prefix, "P": prefix.upper(), "header": header.name, "facts": lines[:3]}
    values |= _names(plan) | {"vectors": vectors, "literal": _literal, "gap_code": GAP_CODE}
    files = {source: rendered("c_source", **values).encode(), header: rendered("c_header", **values).encode()}
    return Export(
        files,
        "\n".join([*lines, f"Call {prefix}_{'step' if plan.model.state else 'predict'}; {header.name} says how."]),
    )


def _names(plan: Plan) -> dict[str, Any]:
    fields = identifiers([own.name for own in plan.inputs], "x", _RESERVED)
    results = identifiers([own.name for own in plan.results], "y", _RESERVED)
    wanted = [
        *(
            [f"{field}_{word}" for word in identifiers(own.levels, "level")] or [field]
            for field, own in zip(fields, plan.inputs, strict=True)
        ),
        [f"class_{word}" for word in identifiers(plan.labels, "label")],
        results,
    ]
    distinct = iter(identifiers([name for group in wanted for name in group], "x", _OWN_MACROS))
    *inputs, classes, result_macros = [[next(distinct).upper() for _ in group] for group in wanted]
    return {"fields": fields, "results": results, "macros": inputs, "classes": classes, "result_macros": result_macros}


def _vectors(plan: Plan, core: Core, prefix: str) -> list[str]:
    """The inputs, the results and their slack. One row has gaps, and none is near a change of class or of flag."""
    raw = plan.probes[plan.raw]
    exact = [place for place, result in enumerate(plan.results) if result.kind in ("label", "flag")]
    results = plan.results_in(plan.probes)[:, exact]
    steady = np.ones(len(raw), bool)
    for nudge in (-1e-3, 1e-3):
        moved = raw + nudge * np.where(plan.ground.is_category, 0, plan.ground.high - plan.ground.low)
        steady &= (plan.results_in(plan.values(moved))[:, exact] == results).all(axis=1)
    order = np.argsort(~steady, kind="stable")
    odd = order[np.isnan(raw[order]).any(axis=1)]
    rows = raw[np.r_[order[: np.clip(_VECTOR_CELLS // raw.shape[1], 1, _VECTORS - 1)], odd[:1]]]

    def spelled(values: np.ndarray) -> str:
        gap = f"{prefix.upper()}_GAP"
        return wrapped([gap if item in ("nan", str(GAP)) else item for item in numerals(values)], 8)

    return list(map(spelled, core.vectors(rows)))


def _literal(text: object) -> str:
    """As UTF-8 bytes, whatever the compiler takes its source to be."""
    data = str(text).encode()
    letters = [chr(byte) if 32 <= byte < 127 and chr(byte) not in "\"'\\?" else f"\\{byte:03o}" for byte in data]
    if len(data) > _LONGEST_LITERAL:
        return "(const char[]){" + "".join(f"'{letter}', " for letter in letters) + "0}"
    return '"' + "".join(letters) + '"'

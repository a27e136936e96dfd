"""Each export in its real runtime. A runner takes an estimator, rows as dicts and a folder, and gives columns."""

import json
import math
import os
import re
import runpy
import shutil
import subprocess
from datetime import datetime, timedelta

import numpy as np
import onnx
import openpyxl
import pytest

from netwright.export.plan import Plan
from netwright.export.workbook.book import table_columns

DEBIAN = {"soffice": "libreoffice-calc", "octave-cli": "octave", "node": "nodejs"}
DEBIAN |= {"arm-none-eabi-gcc": "gcc-arm-none-eabi libnewlib-arm-none-eabi"}
STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-Wshadow", "-Wdouble-promotion"]
SANITIZED = ["-O1", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


def need(program):
    if not shutil.which(program):
        message = f"{program} is missing. On Debian: apt-get install {DEBIAN.get(program, program)}"
        (pytest.fail if os.environ.get("NETWRIGHT_NO_SKIPS") else pytest.skip)(message)
    return shutil.which(program)


def run(program, *arguments, folder, **options):
    command = [need(program) if os.sep not in str(program) else program, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]
    return done.stdout


def by_column(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


def python(estimator, rows, folder):
    estimator.export(folder / "exported.py")
    return by_column(list(map(runpy.run_path(str(folder / "exported.py"))["predict"], rows)))


def javascript(estimator, rows, folder):
    estimator.export(folder / "model.mjs")
    (folder / "rows.json").write_text(json.dumps(rows))
    script = """import { predict } from "./model.mjs"; import { readFileSync } from "node:fs";
        console.log(JSON.stringify(JSON.parse(readFileSync("rows.json")).map((row) => predict(row))));"""
    return by_column(json.loads(run("node", "--input-type=module", "-e", script, folder=folder)))


def matlab(estimator, rows, folder):
    estimator.export(folder / "exported.m")
    plan = Plan(estimator.model_)

    def cell(value):
        return "[]" if value is None else f"char({list(value.encode())})" if isinstance(value, str) else repr(value)

    table = ";\n".join(", ".join(cell(row[own.name]) for own in plan.inputs) for row in rows)
    script = f"""out = exported({{{table}}});
        puts(jsonencode(cellfun(@spelled, struct2cell(out), 'UniformOutput', false)));"""
    spelled = "function s = spelled(x); s = x; if isfloat(x); s = sprintf('%.17g ', x); end; end\n"
    (folder / "main.m").write_text(f"1;\n{spelled}{script}", encoding="utf-8")
    columns = json.loads(run("octave-cli", "--norc", "--no-history", "main.m", folder=folder))
    columns = [list(map(float, own.split())) if isinstance(own, str) else np.ravel(own).tolist() for own in columns]
    return dict(zip((result.name for result in plan.results), columns, strict=True))


def onnx_runtime(estimator, rows, folder):
    import onnxruntime  # here, so that the other tests run on a Python that it has no build for

    estimator.export(folder / "model.onnx")
    onnx.checker.check_model(str(folder / "model.onnx"), full_check=True)
    session, columns = onnxruntime.InferenceSession(str(folder / "model.onnx")), by_column(rows)
    feed = {
        own.name: np.array([cell or "" for cell in columns[own.name]], object)
        if own.type == "tensor(string)"
        else np.array(columns[own.name], np.float64)
        for own in session.get_inputs()
    }
    return {own.name: values for own, values in zip(session.get_outputs(), session.run(None, feed), strict=True)}


def c_bytes(text):
    return '"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '"'


def c_calls(estimator, rows, folder, prefix, fixed):
    """The export, and statements that print each row's results. They use only the names that its header gives."""
    estimator.export(folder / f"{prefix}.c", fixed=fixed)
    plan, header = Plan(estimator.model_), (folder / f"{prefix}.h").read_text(encoding="utf-8")
    fields, results = (re.findall(r"^    \w+ (\w+);", own, re.M) for own in header.split("typedef struct {")[1:])
    macros = iter(re.findall(r"^#define (\w+)\((?:x|count)\) [^\\]", header, re.M))
    into, back = (
        [next(macros) if fixed and numeric else "" for numeric in kinds]
        for kinds in ([not own.levels for own in plan.inputs], [own.kind == "number" for own in plan.results])
    )

    def cell(value, own, field, macro):
        if own.levels:
            return f"{prefix}_code_of_{field}({c_bytes(value or '')})"
        return f"{prefix.upper()}_GAP" if value is None else f"{macro}({float(value)!r})"

    cases = ",\n".join(
        "{" + ", ".join(map(cell, [row[own.name] for own in plan.inputs], plan.inputs, fields, into, strict=True)) + "}"
        for row in rows
    )
    prints = [
        f'for (c = {prefix}_class_name(out.{field}); *c; c++) printf("%02x", *c & 255); printf(" ");'
        if own.kind == "label"
        else f'printf("%.17g ", (double){macro}(out.{field}));'
        for own, field, macro in zip(plan.results, results, back, strict=True)
    ]
    return f"""{{ {prefix}_inputs in[] = {{{cases}}}; {prefix}_results out; int i; const char *c = 0; (void)c;
        if ({prefix}_self_test()) return 3;
        for (i = 0; i < {len(rows)}; i++) {{ {prefix}_predict(in + i, &out); {" ".join(prints)} puts(""); }} }}"""


def c_output(calls, folder):
    """Each export's lines, from one program. `calls` are by prefix."""
    includes = "".join(f'#include "{prefix}.h"\n' for prefix in calls)
    body = ' puts("next"); '.join(calls.values())
    (folder / "main.c").write_text(f"#include <stdio.h>\n{includes}int main(void) {{ {body} return 0; }}\n")
    sources = [f"{prefix}.c" for prefix in calls]
    run("gcc", *STRICT, "-O2", "-c", *sources, folder=folder)  # some warnings come only with optimisation
    run("gcc", *STRICT, *SANITIZED, "main.c", *sources, "-lm", "-o", "main", folder=folder)
    output = run(folder / "main", folder=folder, env={"ASAN_OPTIONS": "detect_leaks=0"})
    return [own.splitlines() for own in output.split("next\n")]


def c_columns(estimator, lines):
    plan = Plan(estimator.model_)
    labels = {str(label).encode().hex(): label for label in plan.labels}
    columns = zip(plan.results, zip(*map(str.split, lines), strict=True), strict=True)
    return {own.name: list(map(labels.get if own.kind == "label" else float, cells)) for own, cells in columns}


def c(estimator, rows, folder, fixed=False):
    return c_columns(estimator, c_output({"net": c_calls(estimator, rows, folder, "net", fixed)}, folder)[0])


def fill_workbook(estimator, rows, path):
    """As a user would: each value typed under its name, with dates as dates."""
    estimator.export(path)
    book, kinds = openpyxl.load_workbook(path), {own.name: own.kind for own in Plan(estimator.model_).inputs}
    for place, name in enumerate(table_columns(estimator.model_), 1):
        assert book["Predict"].cell(5, place).value == name
        for number, row in enumerate(rows if name in kinds else (), 6):
            value, cell = row[name], book["Predict"].cell(number, place)
            cell.value = (
                datetime(1970, 1, 1) + timedelta(value) if kinds[name] == "date" and value is not None else value
            )
            cell.data_type = "s" if isinstance(value, str) and value != "#N/A" else cell.data_type
    book.save(path)  # without the values of the formulas, so they must be calculated


def recalculated(paths, folder):
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    run("soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "calculated", *paths, folder=folder)
    return [openpyxl.load_workbook(folder / "calculated" / path.name, data_only=True)["Predict"] for path in paths]


def workbook_columns(estimator, sheet, count):
    first = len(table_columns(estimator.model_)) + 1
    last = first + len(Plan(estimator.model_).results) - 1
    return {name: cells for name, *cells in sheet.iter_cols(first, last, 5, 5 + count, values_only=True)}


_FUNCTIONS = {
    "fill": lambda x, v: v if x is None else x,
    "blank": lambda x: x is None,
    "clip": lambda x, a, b: min(max(x, a), b),
    "softclip": lambda x: x / math.sqrt(1 + x**2 / 9),
    "logistic": lambda x: 1 / (1 + math.exp(min(-x, 700))),
    "relu": lambda x: max(x, 0),
    "silu": lambda x: x / (1 + math.exp(min(-x, 700))),
    "ln": lambda x: math.log(max(x, 1e-300)),
    "sign": lambda x: 1 if x > 0 else -1,
    "power": lambda x, p: math.copysign(abs(x) ** p, x),
    "mean": lambda *x: np.mean(x),
    "deviation": lambda *x: np.std(x),
    "sum": lambda *x: sum(x),
    "any": lambda *x: any(x),
    "curve": lambda x, table, k: np.interp(x, table[:, 0], table[:, k]),
    "beyond": lambda x, a, b: x is not None and not a <= x <= b,
    "best": lambda scores: max(scores, key=scores.get),
    "unless": lambda u, a, b: a if u else b,
    "case": lambda c, own: own.get(c, own[...]),
    "tanh": math.tanh,
    "exp": math.exp,
    "sin": math.sin,
    "infinity": math.inf,
    "true": True,
    "false": False,
}
_QUOTED = r"""\[(?:\\.|[^\]\\])*\]|"(?:\\.|[^"\\])*\""""


def equation_reader(text, plan):
    """A function that works the printed lines, as they are printed."""
    symbols, texts = {}, []

    def column(bracketed):
        escapes = re.sub(r'\\.|"', lambda own: {"\\]": "]", '"': '\\"'}.get(own[0], own[0]), bracketed[1:-1])
        return json.loads(f'"{escapes}"')

    def hidden(match):
        if match[0][0] == "[":
            return symbols.setdefault(column(match[0]), f"column{len(symbols)}")
        texts.append(json.loads(match[0]))
        return f"texts[{len(texts) - 1}]"

    formula = text[text.index("\nThe prediction\n") : text.index("\nWhere\n")]
    code = "\n".join(line.strip() for line in re.sub(r"\n {8}", " ", formula).splitlines() if line.startswith("  "))
    code = re.sub(r"best\((.*?)\)", r"best({\1})", re.sub(_QUOTED, hidden, code))
    code = re.sub(r"case\((\w+), (.*?)\)", r"case(\1, {\2})", code)
    code = compile(code.replace("blank:", "None:").replace("new:", "0:").replace("else:", "...:"), "equation", "exec")
    tables = re.findall(r"\nTable (C\d+)\n.*\n((?:  .*\n)+)", text)
    known = _FUNCTIONS | {"texts": texts} | {name: np.loadtxt(rows.splitlines()) for name, rows in tables}

    def answer(row):
        values = dict(known)
        for own in plan.inputs:
            cell = None if row[own.name] in (*own.gap_texts, *own.gap_numbers) else row[own.name]
            values[symbols[own.name]] = 0 if own.levels and cell not in (*own.levels, None) else cell
        exec(code, values)
        return {result.name: values[symbols[result.name]] for result in plan.results}

    return answer


def equation(estimator, rows, folder):
    estimator.export(folder / "model.txt")
    answer = equation_reader((folder / "model.txt").read_text(encoding="utf-8"), Plan(estimator.model_))
    return by_column(list(map(answer, rows)))


def cortex_m0_sizes(folder, prefix):
    """What calling the export adds to an empty program's flash, in bytes; and the names that it links."""
    options = ["-mcpu=cortex-m0", "-mthumb", "-Os", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
    call = f"static {prefix}_inputs in; static {prefix}_results out; {prefix}_predict(&in, &out);"
    sizes = []
    for body in ("", call):
        (folder / "main.c").write_text(f'#include "{prefix}.h"\nint main(void) {{ {body} return 0; }}\n')
        files = ["--specs=nano.specs", "--specs=nosys.specs", "main.c", f"{prefix}.c", "-lm", "-o", "main.elf"]
        run("arm-none-eabi-gcc", *STRICT, *options, *files, folder=folder)
        sizes.append(sum(map(int, run("arm-none-eabi-size", "main.elf", folder=folder).splitlines()[1].split()[:2])))
    return sizes[1] - sizes[0], run("arm-none-eabi-nm", "--size-sort", "-S", "-td", "main.elf", folder=folder)

"""The formats by name, their limits, and writing an export without harm to other files."""

from dataclasses import dataclass, replace
from pathlib import Path

from netwright.atomic import write_files
from netwright.errors import InputError, listed, needing_extra
from netwright.export import scripts
from netwright.export.c.interface import c_files
from netwright.export.equation.document import equation_files
from netwright.export.plan import Plan
from netwright.export.seal import is_untouched, sealed
from netwright.export.source_text import Export
from netwright.export.workbook.book import workbook_files
from netwright.model.model import Model
from netwright.tables.dataset import Dataset

SUFFIXES = {
    "c": (".c", ".h"),
    "onnx": (".onnx",),
    "xlsx": (".xlsx",),
    "python": (".py",),
    "matlab": (".m",),
    "javascript": (".js", ".mjs", ".cjs"),
    "equation": (".txt", ".tex"),
}
MOST_WEIGHTS = {"xlsx": 100_000, "equation": 2_000}

_MISLEADING = {".csv", ".xls", ".xlsm", ".ods", ".pdf", ".docx", ".mat", ".netwright"}


@dataclass(frozen=True)
class Request:
    """`to` may be left to the file's suffix. The rest is for C; `test` rows measure what fixed point costs."""

    path: Path
    to: str | None = None
    prefix: str | None = None
    fixed: bool = False
    test: Dataset | None = None

    def format(self) -> str:
        by_suffix = next((name for name, own in SUFFIXES.items() if self.path.suffix.lower() in own), None)
        if (to := self.to or by_suffix) not in SUFFIXES:
            cause = f"There is no format {to!r}" if to else f"The name {self.path.name!r} does not tell the format"
            raise InputError(f"{cause}. Choose one of {listed(SUFFIXES)}, with --to or to=.")
        assert to
        if by_suffix not in (None, to) or self.path.suffix.lower() in _MISLEADING:
            raise InputError(
                f"{self.path.name} is named as for another format than {to}. End it with {SUFFIXES[to][0]}."
            )
        if to != "c" and (self.fixed or self.prefix is not None):
            raise InputError(f"{'fixed' if self.fixed else 'prefix'} has no effect on {to}. It is for c alone.")
        if self.test and not self.fixed:
            raise InputError(
                "Test rows have no effect without fixed: they measure what fixed point costs. Leave them out."
            )
        return to


def export_model(model: Model, request: Request, replaceable: tuple[Path, ...] | None = ()) -> Export:
    """Write it. Files in the way must be earlier exports, or `replaceable`; with None, any is."""
    to = request.format()
    if request.path.is_dir():
        raise InputError(
            f"{request.path} is a folder. Name a file in it, such as {request.path / f'model{SUFFIXES[to][0]}'}."
        )
    if model.state and (to not in ("c", "python") or request.fixed):
        raise InputError(
            f"A series' model cannot be exported to {'fixed point' if request.fixed else to}. Choose c or python."
        )
    if model.n_weights > MOST_WEIGHTS.get(to, model.n_weights):
        raise InputError(
            f"The model has {model.n_weights:,} weights, and a usable {'workbook' if to == 'xlsx' else to} holds "
            f"{MOST_WEIGHTS[to]:,}. Fit a smaller one with --goal compact (goal='compact'), or choose another format."
        )
    if not request.path.parent.is_dir():
        raise InputError(f"There is no folder {request.path.parent}. Make it first, or choose another.")
    export = _translated(Plan(model), to, request)
    export = replace(export, files={path: sealed(content) for path, content in export.files.items()})
    for path in export.files if replaceable is not None else ():
        if (
            path not in (replaceable or ())
            and path.is_file()
            and path.stat().st_size
            and not is_untouched(path.read_bytes())
        ):
            raise InputError(
                f"{path} exists, and is not an export as Netwright left it. Choose another name, or allow "
                "replacing it with --overwrite (overwrite=True)."
            )
    write_files({path: [content] for path, content in export.files.items()})
    return export


def _translated(plan: Plan, to: str, request: Request) -> Export:
    if to == "c":
        return c_files(plan, request.path, request.prefix, request.fixed, request.test)
    if to == "onnx":
        with needing_extra("onnx"):
            from netwright.export.onnx_graph import onnx_files
        return onnx_files(plan, request.path)
    writers = {"python": scripts.python_files, "javascript": scripts.javascript_files, "matlab": scripts.matlab_files}
    return (writers | {"xlsx": workbook_files, "equation": equation_files})[to](plan, request.path)

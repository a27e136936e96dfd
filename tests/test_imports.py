"""Imports point one way, in the order of the table in docs/architecture.md."""

import ast
import re
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

from netwright import _HOMES

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "src"
FILES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted((SOURCE / "netwright").rglob("*.py"))
}
ORDER = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8"), re.MULTILINE)


def running(node):
    """A node and all within it, but for what only a type checker sees."""
    yield node
    only_for_types = isinstance(node, ast.If) and ast.unparse(node.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING")
    for child in node.orelse if only_for_types else ast.iter_child_nodes(node):
        yield from running(child)


def imports(source, package):
    """The line and the module of each import from Netwright. A public name counts as the module that defines it."""
    homes = {name: f"netwright.{home}" for home, names in _HOMES.items() for name in names}
    for node in running(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name) for alias in node.names if alias.name in FILES)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            for name in (alias.name for alias in node.names if base in FILES):
                owner = homes.get(name, base) if base == "netwright" else base
                yield node.lineno, f"{base}.{name}" if f"{base}.{name}" in FILES else owner


IMPORTS = [
    (module, line, imported)
    for module, path in FILES.items()
    for line, imported in imports(path.read_bytes(), ".".join(path.parent.relative_to(SOURCE).parts))
]


def rank(module):
    """The modules beside the packages come before them all, but for `__main__`, which only starts the commands."""
    part = [*module.split("."), ""][1]
    return ORDER.index(part) if part in ORDER else len(ORDER) if part == "__main__" else -1


def test_every_form_of_import_is_seen():
    source = """
import numpy, netwright.errors
from netwright import __version__, load, notes
from . import steps
if TYPE_CHECKING:
    from netwright.cli import app
else:
    from ..tables.table import Table
def later():
    from netwright.train.loop import train
"""
    found = [module.removeprefix("netwright") for _, module in imports(source, "netwright.model")]
    assert found == [".errors", "", ".estimators.loading", ".notes", ".model.steps", ".tables.table", ".train.loop"]


def test_the_table_lists_every_package_once():
    assert sorted(ORDER) == sorted(path.parent.name for path in SOURCE.glob("netwright/*/__init__.py"))


def test_a_package_uses_only_those_above_it():
    upstream = [f"{module}:{line} imports {other}" for module, line, other in IMPORTS if rank(other) > rank(module)]
    assert IMPORTS
    assert not upstream, "\n".join(upstream)


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: {other for module, _, other in IMPORTS if module == name} for name in FILES}
    try:
        ordered = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))
    assert sorted(ordered) == sorted(FILES)


def test_no_worker_thread_is_the_first_to_import_pandas():
    """scikit-learn looks for it among the loaded modules, where another thread would find it half made."""
    program = """
import sys, threading, numpy as np, polars as pl, netwright
def heard(event, arguments):
    if event == "import" and arguments[0] == "pandas" and threading.current_thread() is not threading.main_thread():
        late.append(arguments[0])
late, rng = [], np.random.default_rng(0)
sys.addaudithook(heard)
x = {"a": rng.normal(size=60), "kind": rng.choice(["p", "q"], 60)}
model = netwright.AutoRegressor(n_jobs=2)
netwright.assess_estimator(model, pl.DataFrame(x), x["a"] ** 2)
assert "pandas" in sys.modules and not late
"""
    subprocess.run([sys.executable, "-c", program], check=True)

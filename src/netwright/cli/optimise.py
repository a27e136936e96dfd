"""`netwright optimise`."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from netwright.cli.tables import table_for_model
from netwright.cli.terminal import say_notes
from netwright.errors import InputError
from netwright.explain.optimum import best_inputs, supporting_rows
from netwright.explain.wishes import Wishes
from netwright.files.options import Reading
from netwright.files.writing import csv_pieces
from netwright.model.file import load_model
from netwright.notes import DO_NOT_RELY, Note
from netwright.report.names import PREDICTIONS_NAME, SUMMARY_NAME
from netwright.tables.dataset import numeric_targets
from netwright.tables.table import Table


def run_optimise(
    model_path: Path, rows_path: Path | None, spelled: dict[str, list[str]], options: dict[str, Any], seed: int
) -> None:
    model = load_model(model_path)
    outputs, inputs = [str(own) for own in model.target.classes or model.target.names], list(model.schema.names)
    wishes = Wishes(
        hit=_by_name("--hit", spelled["hit"], outputs),
        limits={name: _sides("--limit", own) for name, own in _by_name("--limit", spelled["limit"], outputs).items()},
        fixed={name: own or None for name, own in _by_name("--fix", spelled["fix"], inputs).items()},
        bounds={name: _sides("--bound", own) for name, own in _by_name("--bound", spelled["bound"], inputs).items()},
        **options,
    )
    summary = json.loads((model_path / SUMMARY_NAME).read_bytes()) if (model_path / SUMMARY_NAME).is_file() else {}
    own_rows = model_path / PREDICTIONS_NAME
    raw = measured = None
    if not model.state and (
        path := rows_path or (summary.get("tested_rows_represent_training") and own_rows.is_file() and own_rows)
    ):
        table = table_for_model(path, Reading(), model.schema, model.target, quiet=not rows_path)[1]
        raw = supporting_rows(model, table)
        if model.target.classes is None and set(model.target.names) <= set(table.names):
            measured = numeric_targets(table.only(model.target.names))[1]
    found, notes = best_inputs(model, wishes, raw, measured, np.random.default_rng(seed))
    doubts = [Note(**own) for own in summary.get("findings", ()) if own["decision"].startswith(DO_NOT_RELY)]
    say_notes([*doubts, *notes])
    sys.stdout.buffer.writelines(csv_pieces(Table([], [], np.arange(len(found))), found.to_dict()))
    sys.stdout.buffer.flush()


def _by_name(flag: str, texts: list[str], names: list[str]) -> dict[str, str]:
    """A name or a value may itself hold an equals sign."""
    found = {}
    for text in texts:
        name = max((own for own in names if text.startswith(f"{own}=")), key=len, default=text.rpartition("=")[0])
        if not name:
            raise InputError(f"{flag} {text} cannot be read. Start it with a name and =.")
        name, start = (f"column {name}" if f"column {name}" in names and name not in names else name), len(name) + 1
        if name in found:
            raise InputError(f"{flag} names {name!r} twice. Give it once.")
        found[name] = text[start:].strip()
    return found


def _sides(flag: str, text: str) -> tuple[str | None, str | None]:
    """Times hold colons of their own, so the middle one divides."""
    parts = text.split(":")
    cut = 1 if not parts[0] else len(parts) - 1 if not parts[-1] else len(parts) // 2
    if len(parts) < 2 or (parts[0] and parts[-1] and len(parts) % 2):
        raise InputError(f"{text!r} in {flag} cannot be read. Write it as LOW:HIGH, or leave one side empty.")
    return ":".join(parts[:cut]) or None, ":".join(parts[cut:]) or None

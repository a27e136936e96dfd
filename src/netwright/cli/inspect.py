"""`netwright inspect`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from netwright.cli.tables import table_to_learn
from netwright.cli.terminal import say_notes
from netwright.files.options import Reading
from netwright.inspection.result import Inspection
from netwright.inspection.survey import survey
from netwright.tables.categories import read_text
from netwright.tables.cells import spelled
from netwright.tables.kinds import declared_roles
from netwright.tables.roles import Roles
from netwright.tables.table import Table

_FIRST_ROWS = 8


def run_inspect(path: Path, reading: Reading, roles: Roles, kinds: dict[str, Any], error: float, as_json: bool) -> None:
    cells, table, roles, notes = table_to_learn(path, replace(reading, as_spelled=bool(kinds)), roles)
    declared = declared_roles(kinds | dict.fromkeys(roles.ignored, "ignore"), table, notes)
    inspection = Inspection(survey(table, roles.targets, roles.task, declared, error, notes), notes)
    say_notes(notes)
    figures = inspection.as_dict() | {"first_rows": _first_rows(cells)}
    print(json.dumps(figures, indent=2) if as_json else inspection.text())


def _first_rows(cells: Table) -> list[tuple[str, ...]]:
    first = cells.take(np.arange(min(len(cells), _FIRST_ROWS)))
    return list(zip(*(read_text(spelled(first, name)).fill_null("") for name in first.names), strict=True))

"""`netwright inspect`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from netwright.cli.tables import table_to_learn
from netwright.cli.terminal import say_notes
from netwright.files.options import Reading
from netwright.inspection.result import Inspection
from netwright.inspection.survey import survey
from netwright.tables.kinds import declared_roles
from netwright.tables.roles import Roles


def run_inspect(path: Path, reading: Reading, roles: Roles, kinds: dict[str, Any], error: float, as_json: bool) -> None:
    _, table, roles, notes = table_to_learn(path, replace(reading, as_spelled=bool(kinds)), roles)
    declared = declared_roles(kinds | dict.fromkeys(roles.ignored, "ignore"), table, notes)
    inspection = Inspection(survey(table, roles.targets, roles.task, declared, error, notes), notes)
    say_notes(notes)
    print(json.dumps(inspection.as_dict(), indent=2) if as_json else inspection.text())

"""`netwright fit`: read, design, assess, and write the result folder."""

import json
import sys
import tempfile
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from netwright import __version__
from netwright.assess.assessment import Assessment, assess_procedure, outer_splits
from netwright.assess.verdict import verdict
from netwright.atomic import write_files
from netwright.cli.folder import PREDICTIONS_NAME, SUMMARY_NAME, claimed
from netwright.cli.terminal import say, say_notes
from netwright.control import Control
from netwright.estimators.auto import AutoClassifier, AutoRegressor
from netwright.model.file import MODEL_NAME, model_bytes
from netwright.model.model import Model
from netwright.progress import progress_display
from netwright.tables.dataset import Dataset, check_learnable
from netwright.tables.files import csv_pieces, read_cells
from netwright.tables.roles import Roles, dataset_to_learn
from netwright.tables.table import Table


def run_fit(path: Path, roles: Roles, folder: Path, overwrite: bool, options: dict[str, Any]) -> None:
    cells = read_cells(path)
    data = dataset_to_learn(cells, roles)
    check_learnable(data)
    rng = np.random.default_rng(options["random_state"])
    splits = outer_splits(data, rng)
    estimator = (AutoRegressor if data.target.classes is None else AutoClassifier)(**options)
    with claimed(folder, overwrite, path):
        say_notes(data.notes)
        with progress_display() if sys.stderr.isatty() else nullcontext() as progress:
            control, share = Control(progress), 1 / (1 + 0.8 * len(splits))
            with control.catching_ctrl_c():
                # The model comes first, so that Ctrl-C during the longer assessment leaves it whole.
                with control.stage(0, share, "model"):
                    model = estimator.design(data, control)
                say_notes(model.notes[len(data.notes) :])
                with control.stage(share, 1, "assessment"):
                    assessment = assess_procedure(estimator.design, data, splits, rng, control)
                if control.interrupted and (folder / MODEL_NAME).exists():
                    folder = _spare_folder(folder)
                    say("Interrupted, so the earlier result stays as it was.")
                files = {MODEL_NAME: [model_bytes(model)], PREDICTIONS_NAME: _predictions(cells, assessment)}
                summary = _summary(data, model, assessment) | {
                    "columns": asdict(roles),
                    "files": [*files, SUMMARY_NAME],
                }
                files[SUMMARY_NAME] = [json.dumps(summary, indent=2, ensure_ascii=False).encode(), b"\n"]
                write_files({folder / name: pieces for name, pieces in files.items()})
    print(verdict(data, model, assessment))
    say(f"Wrote {', '.join(files)} to {folder}.")
    say(f"Next: netwright predict {_as_argument(folder)} NEW_ROWS.csv")


def _spare_folder(folder: Path) -> Path:
    return Path(tempfile.mkdtemp(prefix="interrupted-", dir=folder))


def _as_argument(path: Path) -> str:
    return f'"{path}"' if " " in str(path) else str(path)


def _summary(data: Dataset, model: Model, assessment: Assessment | None) -> dict[str, Any]:
    return {
        "netwright": __version__,
        "task": data.target.task,
        "target": list(data.target.names),
        "rows": len(data),
        "weights": model.program.n_weights,
        "test": assessment and assessment.test,
        "test_method": assessment and assessment.method,
        "test_rows": len(assessment.tested) if assessment else 0,
        "baselines": assessment and assessment.baseline_scores,
        "options": model.estimator["options"],
        "notes": [asdict(note) for note in model.notes],
    }


def _predictions(cells: Table, assessment: Assessment | None) -> Iterable[bytes]:
    """The tested rows as the file spelled them, with all that is needed to compute each score again."""
    lines = assessment.tested.table.row_numbers if assessment else np.empty(0, np.int64)
    results: dict[str, np.ndarray] = {"test_fold": assessment.folds if assessment else lines}
    if assessment:
        results |= assessment.prediction.columns()
        for baseline, prediction in assessment.baselines.items():
            results |= {f"{baseline}_{name}": values for name, values in prediction.columns().items()}
    return csv_pieces(cells.take(np.searchsorted(cells.row_numbers, lines)), results)

"""What a fit leaves in its folder, beside the model."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from netwright import __version__
from netwright.assess.assessment import OWN_TEST_ROWS, Assessment
from netwright.cli.tables import echoed
from netwright.design.timing import with_timings
from netwright.files.writing import csv_pieces
from netwright.model.layers import layers_of
from netwright.model.model import Model
from netwright.notes import Note
from netwright.tables.dataset import Dataset
from netwright.tables.table import Table

_MOST_WEIGHTS_SHOWN = 10_000


def summary_of(data: Dataset, model: Model, assessment: Assessment | None, guesses: list[Note]) -> dict[str, Any]:
    is_drawn_evenly = data.times is None and not data.split_evenly
    return {
        "netwright": __version__,
        "task": data.target.task,
        "target": list(data.target.names),
        "rows": len(data.without_test_rows()),
        "weights": model.n_weights,
        "test": assessment and assessment.test,
        "test_uncertainty": assessment and assessment.uncertainty,
        "test_method": assessment and assessment.method,
        "test_rows": len(assessment.tested) if assessment else 0,
        "tested_rows_represent_training": bool(assessment and assessment.method != OWN_TEST_ROWS and is_drawn_evenly),
        "baselines": assessment and assessment.baseline_scores,
        "findings": [asdict(note) for note in assessment.findings] if assessment else [],
        **_how_it_was_made(model),
        "input_tests": model.record.get("input_tests"),
        "options": model.estimator["options"],
        "notes": [asdict(note) for note in (*guesses, *model.notes)],
    }


def _how_it_was_made(model: Model) -> dict[str, Any]:
    if "leaderboard" in model.record:
        return {"leaderboard": with_timings(model.record["leaderboard"])}
    layers = [[layer.weights.tolist(), layer.bias.tolist()] for layer in layers_of(model)]
    training = {name: value for name, value in model.record.items() if name not in ("network", "input_tests", "units")}
    return {"training": training, "layers": layers if model.n_weights <= _MOST_WEIGHTS_SHOWN else None}


def tested_rows(cells: Table, model: Model, assessment: Assessment | None) -> Iterable[bytes]:
    """The tested rows as the file spelled them, with all that is needed to compute each score again."""
    lines = assessment.tested.table.row_numbers if assessment else np.empty(0, np.int64)
    results: dict[str, np.ndarray] = {"test_fold": assessment.folds if assessment else lines}
    if assessment:
        results |= assessment.prediction.columns()
        for baseline, prediction in assessment.baselines.items():
            results |= {f"{baseline}_{name}": values for name, values in prediction.columns().items()}
    return csv_pieces(echoed(cells.take(np.searchsorted(cells.row_numbers, lines)), model), results)

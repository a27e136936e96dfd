"""`netwright fit`: read, design, assess, and write the result folder."""

import json
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from netwright import __version__
from netwright.assess.assessment import FEWEST_ROWS, Assessment, assess_model, assess_procedure, outer_splits
from netwright.atomic import write_files
from netwright.cli.folder import PREDICTIONS_NAME, SUMMARY_NAME, claimed
from netwright.cli.spelled_options import estimator_for
from netwright.cli.tables import echoed, table_for_model, table_to_learn
from netwright.cli.terminal import say, say_input_tests, say_leaderboard, say_notes
from netwright.control import Control
from netwright.design.splits import Split, users_split
from netwright.design.timing import with_timings
from netwright.errors import InputError, listed
from netwright.estimators.base import Estimator
from netwright.files.options import Reading
from netwright.files.writing import csv_pieces
from netwright.model.file import MODEL_NAME, model_bytes
from netwright.model.layers import layers_of
from netwright.model.model import Model
from netwright.notes import Note
from netwright.tables.categories import read_text
from netwright.tables.dataset import TEST, Dataset, check_learnable
from netwright.tables.kinds import declared_roles
from netwright.tables.roles import Roles, dataset_to_learn, dataset_to_score
from netwright.tables.schema import learn_schema
from netwright.tables.table import Table

_MOST_WEIGHTS_SHOWN = 10_000
_SECONDS_TO_FINISH = 0.7  # of a time limit, for the summary, the files and Python's own exit


@dataclass(frozen=True)
class Sources:
    """The table to learn from, and any others to test or to pre-train on."""

    path: Path
    reading: Reading
    test_path: Path | None
    test_sheet: str | None
    unlabelled_path: Path | None

    def __post_init__(self) -> None:
        if self.test_sheet and not self.test_path:
            raise InputError(
                "--test-sheet has no effect without --test. Name the workbook there, even if it is the same."
            )

    def reading_of(self, other: Path, sheet: str | None = None) -> Reading:
        """As for the first table, as far as the formats allow."""
        alike = other.suffix.lower() == self.path.suffix.lower()
        reading = self.reading if alike else replace(self.reading, encoding=None, separator=None, header=None)
        return replace(reading, sheet=sheet, missing=None)  # the schema knows the codes for a gap


def run_fit(
    sources: Sources, roles: Roles, folder: Path, overwrite: bool, options: dict[str, Any], started: float
) -> None:
    test_cells, table, roles, guesses = table_to_learn(sources.path, sources.reading, roles)
    kinds = declared_roles(options["preparation"]["roles"], table, guesses)
    of_inputs = {name: role for name, role in kinds.items() if name not in (*roles.special, *roles.ignored)}
    options = options | {"preparation": options["preparation"] | {"roles": of_inputs or None}}
    say_notes(guesses)
    data = dataset_to_learn(table, roles, {name: kinds[name] for name in roles.targets if name in kinds})
    rng = np.random.default_rng(options["random_state"])
    estimator, test, splits = estimator_for(data.target, options), None, []
    data = estimator.settled(data)
    if "initial_weights" not in options["network"]:
        check_learnable(data)
    if path := sources.unlabelled_path:
        if "pretraining" not in options["network"]:
            raise InputError("--unlabelled has no effect without --pretrain. Leave it out, or add that.")
        _, rows = table_for_model(path, sources.reading_of(path), learn_schema(data.table)[0], data.target)
        data = replace(data, unlabelled=rows)
    if sources.test_path:
        schema = learn_schema(data.table)[0]
        contents, test_table = table_for_model(
            sources.test_path, sources.reading_of(sources.test_path, sources.test_sheet), schema, data.target
        )
        test_cells, test = contents.table, _test_rows(test_table, table, data, roles)
    elif own := users_split(data, TEST):
        test = data.take(own.held_out)
    elif len(data) >= FEWEST_ROWS or not options["network"]:  # a truth table can be learned, though not tested
        splits = outer_splits(data, rng)
    if test:  # a bad cell there should cost no training
        learn_schema(data.without_test_rows().table)[0].encode(test.table)
    with claimed(folder, overwrite, [sources.path, sources.test_path or sources.path]):
        say_notes(data.notes)
        with estimator.running(verbose=sys.stderr.isatty(), started=started) as control:
            with control.within(0.95, control.time_left() - _SECONDS_TO_FINISH):
                model, assessment = _design_and_assess(estimator, data, test, splits, rng, control)
            if control.interrupted and (folder / MODEL_NAME).exists():
                folder = _spare_folder(folder)
                say("Interrupted, so the earlier result stays as it was.")
            files = {MODEL_NAME: [model_bytes(model)], PREDICTIONS_NAME: _predictions(test_cells, model, assessment)}
            summary = _summary(data, model, assessment, guesses) | {
                "columns": asdict(roles),
                "files": [*files, SUMMARY_NAME],
            }
            files[SUMMARY_NAME] = [json.dumps(summary, indent=2, ensure_ascii=False).encode(), b"\n"]
            write_files({folder / name: pieces for name, pieces in files.items()})
    print(f"A model of {', '.join(data.target.names)} with {model.n_weights:,} weights, from {summary['rows']:,} rows.")
    print(
        assessment
        or f"It has no test score, because {'the fit was interrupted' if splits else 'the rows are too few'}."
    )
    say(f"Wrote {', '.join(files)} to {folder}.")
    say(f"Next: netwright predict {_as_argument(folder)} NEW_ROWS.csv")


def _test_rows(cells: Table, training_cells: Table, data: Dataset, roles: Roles) -> Dataset:
    if data.subsets is not None and (data.subsets == TEST).any():
        raise InputError("Both --test and the --split column give test rows. Use one of them.")
    test = dataset_to_score(cells, data.target, roles.weight if roles.weight in cells.names else None)
    if roles.group and roles.group in cells.names:
        groups = read_text(cells[roles.group])
        if len(shared := groups.filter(groups.is_in(read_text(training_cells[roles.group]).implode())).unique().sort()):
            raise InputError(f"Both tables have rows of the groups {listed(shared)}. Keep each group in one of them.")
    say_notes(test.notes)
    return test


def _design_and_assess(
    estimator: Estimator,
    data: Dataset,
    test: Dataset | None,
    splits: list[Split],
    rng: np.random.Generator,
    control: Control,
) -> tuple[Model, Assessment | None]:
    """The model comes first, so that Ctrl-C during the longer assessment leaves it whole."""
    share, n_jobs = 1 / (1.25 + 0.8 * len(splits)), estimator.get_params().get("n_jobs", 1)
    with control.stage(0, share, "model"), control.within(share):
        model = estimator.design(data, control)
    if "leaderboard" in model.record:
        say_leaderboard(model.record["leaderboard"], data.target)
    say_notes(model.notes[len(data.notes) :])
    say_input_tests(model.record.get("input_tests", []))
    with control.stage(share, 1, "assessment"):
        if test is None:
            return model, assess_procedure(estimator.design, data, splits, rng, control, n_jobs) if splits else None
        assessment = assess_model(model, data.without_test_rows(), test, rng, control, n_jobs)
    say_notes(assessment.prediction.notes)
    return model, assessment


def _spare_folder(folder: Path) -> Path:
    return Path(tempfile.mkdtemp(prefix="interrupted-", dir=folder))


def _as_argument(path: Path) -> str:
    return f'"{path}"' if " " in str(path) else str(path)


def _summary(data: Dataset, model: Model, assessment: Assessment | None, guesses: list[Note]) -> dict[str, Any]:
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
    training = {name: value for name, value in model.record.items() if name not in ("network", "input_tests")}
    return {"training": training, "layers": layers if model.n_weights <= _MOST_WEIGHTS_SHOWN else None}


def _predictions(cells: Table, model: Model, assessment: Assessment | None) -> Iterable[bytes]:
    """The tested rows as the file spelled them, with all that is needed to compute each score again."""
    lines = assessment.tested.table.row_numbers if assessment else np.empty(0, np.int64)
    results: dict[str, np.ndarray] = {"test_fold": assessment.folds if assessment else lines}
    if assessment:
        results |= assessment.prediction.columns()
        for baseline, prediction in assessment.baselines.items():
            results |= {f"{baseline}_{name}": values for name, values in prediction.columns().items()}
    return csv_pieces(echoed(cells.take(np.searchsorted(cells.row_numbers, lines)), model), results)

"""`netwright fit`: read, design, assess, and write the result folder."""

import re
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from netwright.assess.assessment import FEWEST_ROWS, Assessment, assess_model, assess_procedure, outer_splits
from netwright.cli.folder import claimed, report_contents, sparing_earlier_result, write_summarised
from netwright.cli.results import summary_of, tested_rows
from netwright.cli.spelled_options import estimator_for
from netwright.cli.tables import table_for_model, table_to_learn
from netwright.cli.terminal import say, say_input_tests, say_leaderboard, say_notes
from netwright.control import Control
from netwright.design.splits import Split, users_split
from netwright.errors import InputError, listed
from netwright.estimators.base import Estimator
from netwright.estimators.explaining import settings_of
from netwright.files.options import Reading
from netwright.model.file import MODEL_NAME, model_bytes
from netwright.model.model import Model
from netwright.notes import Note
from netwright.plain_text import command_line
from netwright.report.names import PREDICTIONS_NAME, REPORT_NAME
from netwright.tables.categories import read_text
from netwright.tables.dataset import TEST, Dataset, check_learnable
from netwright.tables.kinds import declared_roles
from netwright.tables.roles import Roles, dataset_to_learn, dataset_to_score
from netwright.tables.schema import learn_schema
from netwright.tables.table import Table
from netwright.tables.units import checked_units
from netwright.watching import Watcher

_SECONDS_TO_REPORT, _REPORT_SHARE = 5.0, 0.2  # of a time limit, and of the progress bar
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


@dataclass(frozen=True)
class Output:
    """`units` are as the command line spells them."""

    folder: Path
    overwrite: bool
    report: bool
    verbose: bool
    units: tuple[str, ...]
    watcher: Watcher | None = None


def run_fit(sources: Sources, roles: Roles, output: Output, options: dict[str, Any], started: float) -> None:
    test_cells, table, roles, guesses = table_to_learn(sources.path, sources.reading, roles)
    folder, units = output.folder, units_given(output.units, table, guesses)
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
    with claimed(folder, output.overwrite, [sources.path, sources.test_path or sources.path], output.report):
        say_notes(data.notes)
        with estimator.running(verbose=output.verbose or sys.stderr.isatty(), started=started) as control:
            if watcher := output.watcher:
                watcher.follow(control, data.target.task)
            kept_back = _SECONDS_TO_FINISH + output.report * min(_SECONDS_TO_REPORT, control.time_left() / 3)
            share = 1 - _REPORT_SHARE * output.report
            with control.stage(0, share), control.within(0.95, control.time_left() - kept_back):
                model, assessment = _design_and_assess(estimator, data, test, splits, rng, control, output)
            model = replace(model, record=model.record | {"units": units}) if units else model
            if assessment and test:
                assessment = replace(assessment, models=(model,))
            if control.interrupted:
                folder = sparing_earlier_result(folder)
            files: dict[str, Iterable[bytes]] = {
                MODEL_NAME: [model_bytes(model)],
                PREDICTIONS_NAME: tested_rows(test_cells, model, assessment),
            }
            summary = summary_of(data, model, assessment, guesses) | {"columns": asdict(roles)}
            if watcher:  # who has the model at once, and can wait for the report of a stopped fit too
                write_summarised(folder, files, summary)
                watcher.saved()
                files[PREDICTIONS_NAME] = tested_rows(test_cells, model, assessment)
            try:
                if output.report and not control.interrupted:
                    with control.stage(share, 1, "report"):
                        files |= _report(estimator, model, data, assessment, guesses, options["n_jobs"], control)
            finally:  # nothing that befalls the report may cost the model
                written = write_summarised(folder, files, summary)
    print(f"A model of {', '.join(data.target.names)} with {model.n_weights:,} weights, from {summary['rows']:,} rows.")
    print(
        assessment
        or f"It has no test score, because {'the fit was interrupted' if splits else 'the rows are too few'}."
    )
    say(f"Wrote {', '.join(dict.fromkeys(re.sub('/.*', '/', name) for name in written))} to {folder}.")
    reading = f"open {folder / REPORT_NAME}, or run " * (REPORT_NAME in files)
    say(f"Next: {reading}{command_line('predict', folder, 'NEW_ROWS.csv')}")


def units_given(texts: tuple[str, ...], table: Table, notes: list[Note]) -> dict[str, str]:
    if bad := [text for text in texts if "=" not in text]:
        raise InputError(f"--unit {bad[0]} cannot be read. Write it as COL=TEXT, such as strength=MPa.")
    return checked_units(table.by_name(dict(text.rsplit("=", 1) for text in texts), notes), table.names)


def _report(
    estimator: Estimator,
    model: Model,
    data: Dataset,
    assessment: Assessment | None,
    guesses: list[Note],
    n_jobs: int,
    control: Control,
) -> dict[str, Iterable[bytes]]:
    from netwright.report.result import report_files
    from netwright.report.study import Study

    command = command_line(*sys.argv[1:])
    study = Study(
        model,
        data.without_test_rows(),
        assessment,
        model.units,
        command,
        settings_of(estimator),
        tuple(guesses),
        n_jobs,
        control,
    )
    return report_contents(*report_files(study))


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
    output: Output,
) -> tuple[Model, Assessment | None]:
    """The model comes first, so that Ctrl-C during the longer assessment leaves it whole."""
    share, n_jobs = 1 / (1.25 + 0.8 * len(splits)), estimator.get_params().get("n_jobs", 1)
    with control.stage(0, share, "model"), control.within(share):
        model = estimator.design(data, control)
    if output.watcher:
        output.watcher.designed(model.record.get("leaderboard", []))
    if output.verbose and "leaderboard" in model.record:
        say_leaderboard(model.record["leaderboard"], data.target)
    say_notes(model.notes[len(data.notes) :])
    say_input_tests(model.record.get("input_tests", []))
    with control.stage(share, 1, "assessment"):
        if test is None:
            return model, assess_procedure(estimator.design, data, splits, rng, control, n_jobs) if splits else None
        assessment = assess_model(model, data.without_test_rows(), test, rng, control, n_jobs)
    say_notes(assessment.prediction.notes)
    return model, assessment

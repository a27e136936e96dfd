"""`netwright series`: read, design, score on later rows, and write the result folder."""

import sys
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from netwright import __version__
from netwright.arrays import Flags
from netwright.cli.fit import Output, Sources, units_given
from netwright.cli.folder import claimed, report_contents, sparing_earlier_result, write_summarised
from netwright.cli.tables import echoed, table_for_model, table_to_learn
from netwright.cli.terminal import say, say_notes
from netwright.errors import InputError, counted
from netwright.estimators.series import SeriesRegressor, settled_record
from netwright.files.writing import csv_pieces
from netwright.model.file import MODEL_NAME, model_bytes
from netwright.model.model import Model
from netwright.plain_text import command_line
from netwright.report.names import PREDICTIONS_NAME, REPORT_NAME
from netwright.series.design import FEWEST_TARGETS, HISTORY
from netwright.series.records import Record, record_for, record_in
from netwright.series.scoring import SeriesScores, score_series
from netwright.tables.dataset import Target
from netwright.tables.roles import Roles
from netwright.tables.schema import learn_schema
from netwright.tables.table import Table

_TRAINING_SHARE, _SAME_RUN = 0.7, 20


def run_series(sources: Sources, roles: Roles, output: Output, options: dict[str, Any]) -> None:
    cells, table, roles, guesses = table_to_learn(sources.path, sources.reading, roles)
    roles.check_distinct()
    units, target = units_given(output.units, table, guesses), Target(roles.targets)
    record = record_in(table, roles.targets, roles.time, roles.group)
    inputs = replace(record.table.without([*roles.special, *roles.ignored]), whole=tuple(table.names))
    record, notes = settled_record(replace(record, table=inputs))
    say_notes(guesses := [*guesses, *notes])
    test = None
    if path := sources.test_path:  # a bad cell there should cost no training
        contents, test = table_for_model(
            path, sources.reading_of(path), schema := learn_schema(record.table)[0], target
        )
        test.require([*target.names, *filter(None, [roles.time])])
        cells, _ = contents.table, schema.encode(test)
        _check_test(
            record,
            record_in(test, roles.targets, roles.time, roles.group if roles.group in test.names else None, record.step),
        )
    else:
        _check_split(record)
    estimator, folder = SeriesRegressor(**options), output.folder
    with (
        claimed(folder, output.overwrite, [sources.path, path or sources.path], output.report),
        estimator.running(output.verbose or sys.stderr.isatty()) as control,
    ):
        share = 1 if test else 0.55
        with control.stage(0, share, "model"), control.within(share):
            model, arx = estimator.design(record, target, control)
        facts = model.record["series"] | {"time": roles.time, "group": roles.group}
        model = replace(model, record=model.record | {"series": facts, "units": units}, notes=(*guesses, *model.notes))
        say_notes(model.notes[len(guesses) :])
        scores = None
        if test:
            scores = score_series(model, arx, later := record_for(model, test))
            say_notes(later.notes)
        elif not control.interrupted:
            with control.stage(share, 1, "assessment"):
                earlier = estimator.design(record.before(_TRAINING_SHARE), target, control)
            scores = None if control.interrupted else score_series(*earlier, record, _TRAINING_SHARE)
        if control.interrupted:
            folder = sparing_earlier_result(folder)
        files: dict[str, Iterable[bytes]] = {MODEL_NAME: [model_bytes(model)]}
        files |= {PREDICTIONS_NAME: _runs(cells, model, scores)} if scores else {}
        try:
            files |= _report(model, scores) if scores and output.report and not control.interrupted else {}
        finally:  # nothing that befalls the report may cost the model
            write_summarised(folder, files, _summary(model, scores, len(record)) | {"columns": asdict(roles)})
    print(f"A model of {', '.join(target.names)} with {model.n_weights:,} weights, from {len(record):,} rows.")
    print(scores or "It has no test score, because the fit was interrupted.")
    say(f"Wrote the model{', its report' * (REPORT_NAME in files)}{' and its scores' * bool(scores)} to {folder}.")
    say(f"Next: {command_line('predict', folder, 'NEW_ROWS.csv')}")


def _check_split(record: Record) -> None:
    earlier, measured = record.progress < _TRAINING_SHARE, ~np.isnan(record.y)
    first, last = (int(measured[own].sum(axis=0).min()) for own in (earlier, ~earlier))
    if first < FEWEST_TARGETS or not last:
        raise InputError(
            f"A target is measured {counted(first, 'time')} in the first 70% of the series and {last} in the rest. "
            f"Training needs {FEWEST_TARGETS}, and the test some. Give more rows, or a --test table."
        )


def _check_test(training: Record, test: Record) -> None:
    if np.isnan(test.y[test.ages >= HISTORY]).all(axis=0).any():
        raise InputError(f"The --test table has no measured target after its first {HISTORY} rows. Give a longer one.")
    if np.array_equal(training.y, test.y, equal_nan=True):
        raise InputError("The --test table is the training series itself. Give later rows, or leave --test out.")
    seen = _hashed_runs(training, np.ones(len(training), bool))
    if repeated := [row for run, row in _hashed_runs(test, test.ages >= HISTORY).items() if run in seen]:
        raise InputError(
            f"From {test.table.where(np.array(repeated[:1]))} on, the --test table repeats training rows. "
            f"Give later rows; only the first {HISTORY}, which are their history, may be the same."
        )


def _hashed_runs(record: Record, wanted: Flags) -> dict[int, int]:
    """The hashes of runs of measurements that are too long and varied to recur by chance, with their first rows."""
    rows = np.flatnonzero(wanted & ~np.isnan(record.y[:, 0]))
    y = record.y[rows, 0].tolist()
    runs = (tuple(y[first : first + _SAME_RUN]) for first in range(len(y) - _SAME_RUN + 1))
    return {hash(run): int(row) for run, row in zip(runs, rows, strict=False) if len(set(run)) > _SAME_RUN / 2}


def _report(model: Model, scores: SeriesScores) -> dict[str, Iterable[bytes]]:
    from netwright.report.series import series_files

    return report_contents(*series_files(model, scores, model.units, command_line(*sys.argv[1:])))


def _runs(cells: Table, model: Model, scores: SeriesScores) -> Iterable[bytes]:
    """The scored rows as the file spelled them, with every prediction of them."""
    results = {
        f"{f'{rival}_' * (rival != 'netwright')}{way}_{name}": values[scores.scored, place]
        for rival, runs in scores.runs.items()
        for way, values in runs.items()
        for place, name in enumerate(model.target.names)
    }
    lines = scores.record.table.row_numbers[scores.scored]
    return csv_pieces(echoed(cells.take(np.searchsorted(cells.row_numbers, lines)), model), results)


def _summary(model: Model, scores: SeriesScores | None, rows: int) -> dict[str, Any]:
    return {
        "netwright": __version__,
        "task": "series",
        "target": list(model.target.names),
        "rows": rows,
        "weights": model.n_weights,
        "test": scores and scores.test,
        "test_method": scores and scores.method,
        "test_rows": int(scores.scored.sum()) if scores else 0,
        "baselines": scores.baseline_scores if scores else {},
        "findings": [asdict(note) for note in scores.findings] if scores else [],
        **{name: model.record[name] for name in ("series", "lags", "leaderboard")},
        "options": model.estimator["options"],
        "notes": [asdict(note) for note in model.notes],
    }

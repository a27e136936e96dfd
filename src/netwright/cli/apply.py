"""`netwright predict` and `netwright evaluate`. They load neither Numba nor scikit-learn."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from netwright.assess.scores import scores
from netwright.atomic import write_files
from netwright.cli.tables import echoed, table_for_model
from netwright.cli.terminal import say, say_notes
from netwright.errors import InputError, counted
from netwright.files.options import Reading
from netwright.files.writing import csv_pieces
from netwright.model.file import load_model, model_file
from netwright.series.records import record_for
from netwright.series.running import as_used
from netwright.series.scoring import score_series
from netwright.tables.roles import dataset_to_score


def run_predict(
    model_path: Path, table_path: Path, reading: Reading, out: Path | None, overwrite: bool, history: int | None
) -> None:
    model = load_model(model_path)
    contents, table = table_for_model(table_path, reading, model.schema, model.target)
    if out and out.is_file() and (out.samefile(table_path) or out.samefile(model_file(model_path))):
        raise InputError(f"{out} is one of this command's inputs. Give --out another name.")
    if history is not None and not model.state:
        raise InputError("--history has no effect unless the model is of a series. Leave it out.")
    prediction = as_used(model, record_for(model, table), history) if model.state else model.predict(table)
    results: dict[str, Any] = prediction.columns()
    if out and out.is_file() and not overwrite and not _is_earlier_output(out, list(results)[-1]):
        raise InputError(f"{out} exists, and predict did not write it. Give --out another name, or add --overwrite.")
    say_notes(prediction.notes)
    if contents.unsound.size:  # they keep their places, with no results
        places = pl.repeat(None, len(contents.table), dtype=pl.Int64, eager=True)
        places.scatter(contents.sound_rows, np.arange(len(table)))
        results = {name: pl.Series(values).gather(places) for name, values in results.items()}
    pieces = csv_pieces(echoed(contents.table, model, inputs_too=bool(prediction.notes)), results)
    if out is None:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
        return
    write_files({out: pieces})
    say(f"Wrote {counted(len(contents.table), 'row')} to {out}.")


def _is_earlier_output(path: Path, last_column: str) -> bool:
    with path.open(encoding="utf-8", errors="replace") as file:
        header = file.readline(1_000_000).rstrip('"\n')
    return not path.stat().st_size or header.endswith((f",{last_column}", f',"{last_column}'))


def run_evaluate(model_path: Path, table_path: Path, reading: Reading, weight: str | None) -> None:
    model = load_model(model_path)
    table = table_for_model(table_path, reading, model.schema, model.target)[1]
    if model.state:
        if weight:
            raise InputError("--weight has no effect on a series. Leave it out.")
        table.require(model.target.names)
        found = score_series(model, None, record_for(model, table))
        print(json.dumps({"task": "series", "rows": int(found.scored.sum()), **found.test}, indent=2))
        return
    data = dataset_to_score(table, model.target, weight)
    prediction = model.predict(data.table)
    say_notes((*data.notes, *prediction.notes))
    print(json.dumps({"task": model.target.task, "rows": len(data), **scores(data, prediction)}, indent=2))

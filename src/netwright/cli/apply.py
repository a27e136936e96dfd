"""`netwright predict` and `netwright evaluate`. They load neither Numba nor scikit-learn."""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from netwright.assess.scores import scores
from netwright.atomic import write_files
from netwright.cli.tables import echoed, parts_for_model, table_for_model
from netwright.cli.terminal import say, say_notes, sayer_of_new_notes
from netwright.errors import InputError, counted
from netwright.files.body import Contents
from netwright.files.options import Reading
from netwright.files.writing import csv_pieces
from netwright.model.file import load_model, model_file
from netwright.model.model import result_columns
from netwright.series.records import record_for
from netwright.series.running import as_used
from netwright.series.scoring import score_series
from netwright.tables.roles import dataset_to_score
from netwright.tables.table import Table


def run_predict(
    model_path: Path, table_path: Path, reading: Reading, out: Path | None, overwrite: bool, history: int | None
) -> None:
    model = load_model(model_path)
    if out and out.is_file() and (out.samefile(table_path) or out.samefile(model_file(model_path))):
        raise InputError(f"{out} is one of this command's inputs. Give --out another name.")
    if history is not None and not model.state:
        raise InputError("--history has no effect unless the model is of a series. Leave it out.")
    last_column = list(result_columns(model.target, model.program.outputs))[-1]
    if out and out.is_file() and not overwrite and not _is_earlier_output(out, last_column):
        raise InputError(f"{out} exists, and predict did not write it. Give --out another name, or add --overwrite.")
    tell, counts = sayer_of_new_notes(), list[int]()

    def pieces() -> Iterator[bytes]:
        parts: Iterable[tuple[Contents, Table]] = parts_for_model(table_path, reading, model, tell)
        if model.state:  # its rows may come in any order
            parts = [table_for_model(table_path, reading, model.schema, model.target)]
        for contents, table in parts:
            prediction = as_used(model, record_for(model, table), history) if model.state else model.predict(table)
            tell(prediction.notes)
            cells = echoed(contents.table, model, inputs_too=bool(prediction.notes))
            yield from islice(csv_pieces(cells, _in_place(prediction.columns(), contents)), bool(counts), None)
            counts.append(len(cells))

    if out is None:
        sys.stdout.buffer.writelines(pieces())
        sys.stdout.buffer.flush()
        return
    rest = pieces()
    write_files({out: chain([next(rest)], rest)})  # trouble with the table must not be blamed on this file
    say(f"Wrote {counted(sum(counts), 'row')} to {out}.")


def _in_place(results: dict[str, Any], contents: Contents) -> dict[str, Any]:
    """Unsound rows keep their places, with no results."""
    if not contents.unsound.size:
        return results
    places = pl.repeat(None, len(contents.table), dtype=pl.Int64, eager=True)
    places.scatter(contents.sound_rows, np.arange(contents.sound_rows.size))
    return {name: pl.Series(values).gather(places) for name, values in results.items()}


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
        say_notes(found.record.notes)
        print(json.dumps({"task": "series", "rows": int(found.scored.sum()), **found.test}, indent=2))
        return
    data = dataset_to_score(table, model.target, weight)
    prediction = model.predict(data.table)
    say_notes((*data.notes, *prediction.notes))
    print(json.dumps({"task": model.target.task, "rows": len(data), **scores(data, prediction)}, indent=2))

"""`netwright predict` and `netwright evaluate`. They load neither Numba nor scikit-learn."""

import json
import sys
from pathlib import Path

from netwright.assess.scores import scores
from netwright.atomic import write_files
from netwright.cli.terminal import say, say_notes
from netwright.errors import InputError, counted
from netwright.model.file import load_model, model_file
from netwright.tables.files import csv_pieces, read_cells
from netwright.tables.roles import dataset_to_score


def run_predict(model_path: Path, table_path: Path, out: Path | None, overwrite: bool) -> None:
    model, table = load_model(model_path), read_cells(table_path)
    if out and out.is_file() and (out.samefile(table_path) or out.samefile(model_file(model_path))):
        raise InputError(f"{out} is one of this command's inputs. Give --out another name.")
    prediction = model.predict(table)
    results = prediction.columns()
    if out and out.is_file() and not overwrite and not _is_earlier_output(out, list(results)[-1]):
        raise InputError(f"{out} exists, and predict did not write it. Give --out another name, or add --overwrite.")
    say_notes(prediction.notes)
    pieces = csv_pieces(table, results)
    if out is None:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
        return
    write_files({out: pieces})
    say(f"Wrote {counted(len(table), 'row')} to {out}.")


def _is_earlier_output(path: Path, last_column: str) -> bool:
    with path.open(encoding="utf-8", errors="replace") as file:
        header = file.readline(1_000_000).rstrip('"\n')
    return not path.stat().st_size or header.endswith((f",{last_column}", f',"{last_column}'))


def run_evaluate(model_path: Path, table_path: Path, weight: str | None) -> None:
    model = load_model(model_path)
    data = dataset_to_score(read_cells(table_path), model.target, weight)
    prediction = model.predict(data.table)
    say_notes((*data.notes, *prediction.notes))
    print(json.dumps({"task": model.target.task, "rows": len(data), **scores(data, prediction)}, indent=2))

"""`netwright export`."""

from dataclasses import replace
from pathlib import Path

from netwright.cli.tables import table_for_model
from netwright.cli.terminal import say, say_notes
from netwright.errors import InputError
from netwright.export.formats import Request, export_model
from netwright.files.options import Reading
from netwright.model.file import load_model, model_file
from netwright.tables.roles import dataset_to_score


def run_export(model_path: Path, request: Request, test_path: Path | None, overwrite: bool) -> None:
    model = load_model(model_path)
    if request.path.is_file() and any(map(request.path.samefile, filter(None, (model_file(model_path), test_path)))):
        raise InputError(f"{request.path} is one of this command's inputs. Give --out another name.")
    if test_path:
        test = dataset_to_score(
            table_for_model(test_path, Reading(), model.schema, model.target)[1], model.target, None
        )
        say_notes(test.notes)
        request = replace(request, test=test)
    export = export_model(model, request, None if overwrite else ())
    print(export)
    say(f"Wrote {' and '.join(map(str, export.files))}.")

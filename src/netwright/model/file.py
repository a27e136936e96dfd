"""The model file: a zip archive, stored without compression, of one JSON description and the arrays' bytes."""

import io
import json
import math
import zipfile
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, get_args

import numpy as np

from netwright import __version__
from netwright.atomic import write_files
from netwright.errors import ModelFileError
from netwright.model.intervals import Intervals
from netwright.model.model import Model
from netwright.model.program import Program
from netwright.model.steps import Step
from netwright.notes import Note
from netwright.tables.dataset import Target
from netwright.tables.schema import Column, Schema
from netwright.tables.table import Kind

FORMAT, FORMAT_VERSION = "netwright model", 3
MODEL_NAME = "model.netwright"  # inside a result folder

_DESCRIPTION, _ARRAYS = "model.json", "arrays.bin"
_KINDS = {kind.__name__.lower(): kind for kind in get_args(Step)}
_WIDENED = {"<f4": np.float64, "<f8": np.float64, "<i8": np.int64}


def model_file(path: Path) -> Path:
    return path / MODEL_NAME if path.is_dir() else path


def save_model(model: Model, path: Path) -> None:
    write_files({path: [model_bytes(model)]})


def model_bytes(model: Model) -> bytes:
    arrays = bytearray()

    def stored(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        with np.errstate(over="ignore"):  # trained weights are float32 values, and take half the room as such
            dtype = "<i8" if value.dtype.kind == "i" else "<f4" if (value.astype("<f4") == value).all() else "<f8"
        place = {"dtype": dtype, "shape": value.shape, "offset": len(arrays)}
        arrays.extend(value.astype(dtype).tobytes())
        return place

    def described(part: Step | Intervals) -> dict[str, Any]:
        return {field.name: stored(getattr(part, field.name)) for field in fields(part)}

    def listed(program: Program) -> dict[str, Any]:
        steps = [
            {"kind": type(step).__name__.lower(), "sources": sources} | described(step)
            for step, sources in zip(program.steps, program.sources, strict=True)
        ]
        return {"steps": steps, "outputs": program.outputs}

    description = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "schema": asdict(model.schema),
        "target": asdict(model.target),
        **listed(model.program),
        "encoding": model.encoding and listed(model.encoding),
        "state": model.state,
        "intervals": model.intervals and described(model.intervals),
        "notes": [asdict(note) for note in model.notes],
        "record": model.record,
        "estimator": model.estimator,
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DESCRIPTION), json.dumps(description))
        archive.writestr(zipfile.ZipInfo(_ARRAYS), arrays)
    return buffer.getvalue()


def load_model(path: Path) -> Model:
    """Open a model file, or the one in a result folder."""
    path = model_file(path)
    if not path.exists():
        raise ModelFileError(
            f"There is no model at {path}. Give the folder that `netwright fit` wrote, or a saved model."
        )
    foreign = ModelFileError(f"{path} is not a Netwright model. Give a file that `netwright fit` or `save` wrote.")
    with path.open("rb") as file:
        if _DESCRIPTION.encode() not in file.read(64):
            raise foreign
        try:
            with zipfile.ZipFile(file) as archive:
                if any(entry.compress_type != zipfile.ZIP_STORED for entry in archive.infolist()):
                    raise foreign  # and so no file can unpack to more than its own size
                description = json.loads(archive.read(_DESCRIPTION))
                if description.get("format") != FORMAT:
                    raise foreign
                if description["version"] > FORMAT_VERSION:
                    raise ModelFileError(
                        f"{path} was saved by a newer Netwright ({description.get('written_by')}), in format "
                        f"{description['version']}. This one reads up to format {FORMAT_VERSION}: upgrade Netwright."
                    )
                return _rebuilt(_migrated(description), archive.read(_ARRAYS))
        except ModelFileError:
            raise
        except (
            zipfile.BadZipFile,
            OSError,
            EOFError,
            RuntimeError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
        ) as error:
            raise ModelFileError(
                f"{path} is damaged ({error}). Restore it from a copy, or fit the model again."
            ) from error


def _migrated(description: dict[str, Any]) -> dict[str, Any]:
    """An earlier format's description, as the present one would have it."""
    if description["version"] < 2:
        description["encoding"] = None
        for column in description["schema"]["columns"]:
            column["kind"] = "number" if column["levels"] is None else "category"
    if description["version"] < 3:
        description["state"] = 0
    return description


def _rebuilt(description: dict[str, Any], arrays: bytes) -> Model:
    def restored(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        widened = _WIDENED[value["dtype"]]
        flat = np.frombuffer(arrays, value["dtype"], math.prod(value["shape"]), value["offset"])
        return flat.reshape(value["shape"]).astype(widened)

    def program(listed: dict[str, Any]) -> Program:
        steps, sources = [], []
        for step in listed["steps"]:
            kind = _KINDS[step.pop("kind")]
            sources.append(tuple(step.pop("sources")))
            steps.append(kind(**{name: restored(value) for name, value in step.items()}))
        return Program(tuple(steps), tuple(sources), listed["outputs"])

    stored_columns = description["schema"].pop("columns")
    columns = tuple(Column(**_with_tuples(column | {"kind": Kind(column["kind"])})) for column in stored_columns)
    intervals = description["intervals"]
    model = Model(
        Schema(columns=columns, **_with_tuples(description["schema"])),
        Target(**_with_tuples(description["target"])),
        program(description),
        intervals and Intervals(**{name: restored(value) for name, value in intervals.items()}),
        tuple(Note(**note) for note in description["notes"]),
        description["record"],
        description["estimator"],
        description["encoding"] and program(description["encoding"]),
        description["state"],
    )
    gaps = np.full((1, len(columns) + len(model.target.names) * bool(model.state)), np.nan)
    trial = model.program.run(np.c_[gaps, np.zeros((1, model.state))])["prediction"]
    if trial.shape[1] != len(model.target.classes or model.target.names) or not np.isfinite(trial).all():
        raise ValueError("its steps do not give its targets")
    return model


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}

"""The last step: predictions for new rows, and the model and its exports to take away."""

import csv
import hashlib
import io
import re
import tempfile
import zipfile
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response

from netwright.atomic import write_files
from netwright.errors import InputError
from netwright.export.formats import MOST_WEIGHTS, SUFFIXES
from netwright.files.workbooks import sheet_names
from netwright.model.file import MODEL_NAME, load_model
from netwright.report.names import PREDICTIONS_NAME, REPORT_NAME
from netwright.studio.choices import reading_options
from netwright.studio.commands import answer
from netwright.studio.pages import page, received, run_of
from netwright.studio.spreadsheet import workbook_of
from netwright.studio.store import GoneError, Run, Upload

_SHOWN_ROWS = 10


def use(request: Request) -> Response:
    run = run_of(request, with_model=True)
    return page("use", run=run, table=run.table, model=load_model(run.result), most_weights=MOST_WEIGHTS)


async def receive_rows(request: Request) -> Response:
    run = run_of(request, with_model=True)
    rows = await received(request, run.folder)
    return PlainTextResponse(f"{run.address}/predictions/{rows.folder.name}")


def _asked(request: Request) -> tuple[Run, Upload, list[str], Path]:
    """Each way of reading the rows has its own file of predictions."""
    run, options = run_of(request, with_model=True), reading_options(request.query_params)
    rows = Upload.found(run.folder, request.path_params["rows"])
    return run, rows, options, rows.folder / f"predicted-{hashlib.sha256(repr(options).encode()).hexdigest()[:8]}.csv"


def predictions(request: Request) -> Response:
    run, rows, options, out = _asked(request)
    arguments = ["predict", str(run.result), rows.path.name, *options, f"--out={out.name}", "--overwrite"]
    said, lines = answer(arguments, rows.folder, rows.names)[1], []
    if not said.error:
        with out.open(encoding="utf-8-sig", newline="") as file:
            lines = list(islice(csv.reader(file), _SHOWN_ROWS + 1))
    shown = {"rows": rows, "said": said, "lines": lines, "sheets": sheet_names(rows.path), "url": request.url}
    return page("predictions", run=run, table=run.table, form=request.query_params, **shown)


def _predicted(request: Request) -> tuple[Path, str]:
    """The file, and what its download is called, without an ending."""
    _, rows, _, out = _asked(request)
    if not out.is_file():
        raise GoneError
    return out, f"{rows.name.removesuffix('.gz').rpartition('.')[0] or rows.name}-predicted"


def prediction_file(request: Request) -> Response:
    out, name = _predicted(request)
    return FileResponse(out, filename=f"{name}.csv")


def prediction_workbook(request: Request) -> Response:
    out, name = _predicted(request)
    write_files({out.with_suffix(".xlsx"): [workbook_of(out)]})
    return FileResponse(out.with_suffix(".xlsx"), filename=f"{name}.xlsx")


def download(request: Request) -> Response:
    run, what = run_of(request, with_model=True), request.path_params["what"]
    stem = "model_" + re.sub(r"[^a-z0-9]+", "_", run.targets[0].lower())[:40].strip("_")
    stem = stem.removesuffix("_")
    if what in (MODEL_NAME, REPORT_NAME, PREDICTIONS_NAME) and (run.result / what).is_file():
        return FileResponse(run.result / what, filename=f"{stem}{Path(what).suffix}")
    to = what.removesuffix("-fixed")
    if to not in SUFFIXES:
        raise GoneError
    with tempfile.TemporaryDirectory(dir=run.folder) as folder:
        arguments = ["export", str(run.result), f"--out={stem}{SUFFIXES[to][0]}", *["--fixed"] * (to != what)]
        if error := answer(arguments, Path(folder), {})[1].error:
            raise InputError(error)
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    name, content = files.popitem() if len(files) == 1 else (f"{stem}_{what}.zip", _zipped(files))
    disposition = {"Content-Disposition": f'attachment; filename="{quote(name)}"'}
    return Response(content, headers=disposition, media_type="application/octet-stream")


def _zipped(files: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, own in files.items():
            archive.writestr(name, own)
    return content.getvalue()

"""A run: its training, its report, its best inputs, and several side by side."""

import csv
import io
from typing import Any

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response

from netwright.errors import InputError, counted
from netwright.model.file import load_model
from netwright.model.ground import Ground
from netwright.report.names import REPORT_NAME
from netwright.studio.charts import chart_of
from netwright.studio.choices import optimise_options, reading_options
from netwright.studio.commands import Said, answer
from netwright.studio.pages import page, run_of
from netwright.studio.store import GoneError, Run, Upload
from netwright.watching import was_asked_to_stop


def _time_left(share: float, seconds: float) -> str:
    if share < 0.03 or seconds < 1:
        return ""
    left = seconds * (1 - share) / share
    return counted(round(left / 60), "minute") if left > 90 else counted(5 * int(left / 5 + 1), "second")


def _watched(run: Run) -> dict[str, Any]:
    status, progress = run.status, run.progress
    return {
        "run": run,
        "table": run.table,
        "status": status,
        "progress": progress,
        "stopping": was_asked_to_stop(run.folder),
        "time_left": _time_left(progress["share"], progress["seconds"]),
        "charts": list(filter(None, (chart_of(*own) for own in progress["curves"].items()))),
        "board": sorted(progress["board"], key=lambda own: (own["validation_error"] is None, own["validation_error"])),
    }


def training(request: Request) -> Response:
    return page("training", **_watched(run_of(request)))


def live(request: Request) -> Response:
    return page("live", **_watched(run_of(request)))


def stop(request: Request) -> Response:
    run = run_of(request)
    run.stop()
    return RedirectResponse(run.address, 303)


def delete(request: Request) -> Response:
    run_of(request).delete()
    return RedirectResponse("/", 303)


def results(request: Request) -> Response:
    run = run_of(request)
    if run.is_running or not run.summary:
        return RedirectResponse(run.address, 303)
    return page("results", run=run, table=run.table, part=request.query_params.get("part"))


def report(request: Request) -> Response:
    """It runs its own script, so it is kept apart from the studio's origin."""
    run = run_of(request)
    if not run.has_report:
        raise GoneError
    policy = "sandbox allow-scripts allow-modals; frame-ancestors 'self'"
    return FileResponse(run.result / REPORT_NAME, headers={"Content-Security-Policy": policy})


def best_inputs(request: Request) -> Response:
    run, form = run_of(request, with_model=True), request.query_params
    model, found = load_model(run.result), dict[str, Any]()
    if form.get("aim") == "hit" and not form.get("value", "").strip():
        found = {"said": Said([], [], "Type the value that you want into the box after “equal to”.")}
    elif "aim" in form:
        assert run.summary
        is_plain = not reading_options(QueryParams(run.about["choices"]))  # optimise reads by its own guesses
        rows = [f"--rows={run.table.path.name}"] * (is_plain and not run.summary["tested_rows_represent_training"])
        arguments = ["optimise", str(run.result), *optimise_options(form), *rows]
        output, said = answer(arguments, run.table.folder, run.table.names)
        found = {"said": said, "answers": list(zip(*csv.reader(io.StringIO(output)), strict=True))}
    return page("best", run=run, table=run.table, form=form, model=model, ground=Ground.of(model), **found)


def compare(request: Request) -> Response:
    keys = [own.partition("/")[::2] for own in request.query_params.getlist("run")]
    if len(keys) < 2:
        raise InputError("Comparing takes two runs or more. Go back, and tick them.")
    runs = [Upload.found(request.app.state.folder, key).run(int(number)) for key, number in keys if number.isdecimal()]
    return page("compare", runs=[run for run in runs if run.summary])

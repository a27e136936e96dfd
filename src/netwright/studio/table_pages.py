"""The first steps: a table, how it was read, and the goal."""

import json
import shutil
from contextlib import suppress
from functools import lru_cache
from typing import Any

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

from netwright.errors import InputError
from netwright.files.workbooks import sheet_names
from netwright.studio.choices import READING, fit_options, reading_options, table_options
from netwright.studio.commands import answer
from netwright.studio.pages import STATIC, page, received, table_of
from netwright.studio.store import Upload

_EXAMPLE = "heat_exchanger.csv"


def start(request: Request) -> Response:
    return page("start", tables=Upload.every(request.app.state.folder), folder=request.app.state.folder)


async def receive_table(request: Request) -> Response:
    return PlainTextResponse((await received(request, request.app.state.folder)).address)


def take_example(request: Request) -> Response:
    table = Upload.new(request.app.state.folder, _EXAMPLE)
    shutil.copyfile(STATIC / _EXAMPLE, table.path)
    return RedirectResponse(f"{table.address}?target=duty_kw", 303)


@lru_cache(16)
def _inspection(table: Upload, options: tuple[str, ...]) -> dict[str, Any]:
    output, said = answer(["inspect", table.path.name, "--json", *options], table.folder, table.names)
    if said.error:
        raise InputError(said.error)
    return {"figures": json.loads(output), "said": said}


def _inspected(request: Request) -> dict[str, Any]:
    """The corrections travel in the address, so each tab has its own."""
    table, form = table_of(request), request.query_params
    try:
        found = _inspection(table, tuple(table_options(form)))
    except InputError as error:
        found = {"error": str(error)}
        with suppress(InputError):  # if only a role is at fault, the rows can be shown to mend it
            found |= _inspection(table, tuple(reading_options(form)))
    return found | {"table": table, "form": form, "query": request.url.query}


def data(request: Request) -> Response:
    return page("data", **_inspected(request), reading_fields=READING, sheets=sheet_names(table_of(request).path))


def goal(request: Request) -> Response:
    found = _inspected(request)
    return data(request) if "error" in found else page("goal", **found)


async def train(request: Request) -> Response:
    form = QueryParams([pair for pair in QueryParams(await request.body()).multi_items() if pair[1]])
    if "target" not in form:
        raise InputError("No column to predict was chosen. Go back, and tick one.")
    return RedirectResponse(table_of(request).train(fit_options(form), str(form)).address, 303)


def delete(request: Request) -> Response:
    table_of(request).delete()
    return RedirectResponse("/", 303)

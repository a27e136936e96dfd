"""What the pages share: their templates, what an address names, uploads and trouble."""

import shutil
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from netwright.errors import InputError, counted
from netwright.studio.store import GoneError, Run, Upload

STATIC = Path(__file__).parent / "static"
MOST_UPLOADED = 200_000_000  # bytes
TOO_LARGE = (
    f"That file is larger than {MOST_UPLOADED // 10**6} MB, which is the studio's limit. "
    "Take a sample of its rows, or use the command line."
)


def short(value: Any) -> str:
    """A number to five digits, and anything else as it is."""
    try:
        number = float(value)
    except TypeError, ValueError:
        return "" if value is None else str(value)
    return f"{number:.0f}" if 1e5 <= abs(number) < 1e12 else f"{number:.5g}"


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("netwright.studio")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"short": short, "counted": counted}
    environment.globals |= {"most_uploaded": MOST_UPLOADED, "too_large": TOO_LARGE}
    return environment


def page(name: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_templates().get_template(f"{name}.html").render(values), status)


def table_of(request: Request) -> Upload:
    return Upload.found(request.app.state.folder, request.path_params["table"])


def run_of(request: Request, with_model: bool = False) -> Run:
    run = table_of(request).run(request.path_params["run"])
    if not run.about or (with_model and not run.summary):
        raise GoneError
    return run


async def received(request: Request, parent: Path) -> Upload:
    """The request's body is the file. Nothing stays of one that is too large, or cut off."""
    if int(request.headers.get("content-length", 0)) > MOST_UPLOADED:
        raise InputError(TOO_LARGE)
    upload = Upload.new(parent, request.query_params.get("name", ""))
    try:
        with upload.path.open("wb") as file:
            async for piece in request.stream():
                if file.tell() + len(piece) > MOST_UPLOADED:
                    raise InputError(TOO_LARGE)
                file.write(piece)
    except BaseException:
        shutil.rmtree(upload.folder)
        raise
    return upload


def trouble_page(request: Request, error: Exception) -> Response:
    """For the page's own script, only the words."""
    if isinstance(error, InputError):
        status, words = 400, str(error)
    elif isinstance(error, OSError):
        status, words = 500, f"{error.strerror}. Check the permissions and the free space of the studio's folder."
    else:
        status, words = 404, "There is no such table or run. It may have been deleted."
    if request.headers.get("sec-fetch-dest") == "document":
        return page("trouble", status, error=words)
    return PlainTextResponse(words, status)

"""The addresses, and the server that listens on this computer alone."""

import socket
import sys
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from threading import Thread

import uvicorn
from platformdirs import user_documents_path
from starlette.applications import Starlette
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from netwright.errors import InputError
from netwright.studio import run_pages, table_pages, use_pages
from netwright.studio.guard import Guard
from netwright.studio.pages import STATIC, trouble_page
from netwright.studio.store import GoneError, stop_every_run

_HOST, _USUAL_PORT = "127.0.0.1", 8642
_TABLE = "/tables/{table}"
_RUN = _TABLE + "/runs/{run:int}"

_ROUTES = [
    Route("/", table_pages.start),
    Route("/tables", table_pages.receive_table, methods=["POST"]),
    Route("/example", table_pages.take_example, methods=["POST"]),
    Route("/compare", run_pages.compare),
    Route(_TABLE, table_pages.data),
    Route(_TABLE + "/goal", table_pages.goal),
    Route(_TABLE + "/train", table_pages.train, methods=["POST"]),
    Route(_TABLE + "/delete", table_pages.delete, methods=["POST"]),
    Route(_RUN, run_pages.training),
    Route(_RUN + "/live", run_pages.live),
    Route(_RUN + "/stop", run_pages.stop, methods=["POST"]),
    Route(_RUN + "/delete", run_pages.delete, methods=["POST"]),
    Route(_RUN + "/results", run_pages.results),
    Route(_RUN + "/report", run_pages.report),
    Route(_RUN + "/best", run_pages.best_inputs),
    Route(_RUN + "/use", use_pages.use),
    Route(_RUN + "/predictions", use_pages.receive_rows, methods=["POST"]),
    Route(_RUN + "/predictions/{rows}", use_pages.predictions),
    Route(_RUN + "/predictions/{rows}/csv", use_pages.prediction_file),
    Route(_RUN + "/predictions/{rows}/xlsx", use_pages.prediction_workbook),
    Route(_RUN + "/download/{what}", use_pages.download),
    Mount("/static", StaticFiles(directory=STATIC)),
]


def serve(folder: Path | None, port: int | None, open_browser: bool) -> None:
    folder = (folder or user_documents_path() / "Netwright").resolve()
    listener = _listener(port)
    folder.mkdir(0o700, parents=True, exist_ok=True)
    port = listener.getsockname()[1]
    address = f"http://{_HOST}:{port}/"

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        print(address, flush=True)
        print(f"The studio is open at that address, and keeps its runs in {folder}. Ctrl-C ends it.", file=sys.stderr)
        if open_browser:
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        yield
        stop_every_run()

    troubles = dict.fromkeys((404, GoneError, InputError, OSError), trouble_page)
    app = Starlette(routes=_ROUTES, exception_handlers=troubles, lifespan=lifespan)
    app.state.folder = folder
    config = uvicorn.Config(
        Guard(app, port), ws="none", proxy_headers=False, log_level="warning", timeout_graceful_shutdown=2
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _listener(port: int | None) -> socket.socket:
    try:
        return socket.create_server((_HOST, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((_HOST, 0))
        raise InputError(f"Port {port} is taken, or not allowed. Give --port another, or leave it out.") from error

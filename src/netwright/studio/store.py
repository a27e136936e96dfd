"""Tables and their runs, in a folder. All that a page shows is read from there, so any tab sees the same."""

import json
import re
import secrets
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from netwright.atomic import write_files
from netwright.errors import InputError
from netwright.model.file import MODEL_NAME
from netwright.plain_text import command_line
from netwright.report.names import REPORT_NAME, SUMMARY_NAME
from netwright.studio.commands import Said, give_way, started
from netwright.watching import WATCH_VARIABLE, ask_to_stop, is_running, progress_in, was_asked_to_stop

MOST_RUNNING = 4

_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}")
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".mat", ".gz")
_ABOUT, _MESSAGES = "about.json", "messages.txt"

_processes: dict[Path, subprocess.Popen[bytes]] = {}


class GoneError(LookupError):
    """The address names nothing that is kept."""


@dataclass(frozen=True)
class _Kept:
    folder: Path

    @cached_property
    def about(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / _ABOUT).read_bytes()))
        except OSError, ValueError:
            raise GoneError from None

    def describe(self, **about: Any) -> None:
        write_files({self.folder / _ABOUT: [json.dumps(about | {"time": time.strftime("%Y-%m-%d %H:%M")}).encode()]})


class Upload(_Kept):
    """A file under a name of ours. Its own name is only ever shown."""

    @classmethod
    def new(cls, parent: Path, name: str) -> Upload:
        upload = cls(parent / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}")
        name = "".join(filter(str.isprintable, re.split(r"[/\\]", name)[-1]))[-200:] or "table"
        upload.folder.mkdir(parents=True)
        upload.describe(name=name)
        return upload

    @classmethod
    def found(cls, parent: Path, key: str) -> Upload:
        if not _ID.fullmatch(key) or not (parent / key / _ABOUT).is_file():
            raise GoneError
        return cls(parent / key)

    @classmethod
    def every(cls, parent: Path) -> list[Upload]:
        """The newest first."""
        folders = sorted((own.parent for own in parent.glob(f"*/{_ABOUT}")), reverse=True)
        return [cls(own) for own in folders if _ID.fullmatch(own.name)]

    @property
    def name(self) -> str:
        return str(self.about["name"])

    @property
    def path(self) -> Path:
        suffix = next((own for own in _SUFFIXES if self.name.lower().endswith(own)), ".data")
        return self.folder / f"uploaded{suffix}"

    @property
    def names(self) -> dict[str, str]:
        return {self.path.name: self.name}

    @property
    def address(self) -> str:
        return f"/tables/{self.folder.name}"

    @property
    def runs(self) -> list[Run]:
        numbers = (own.parent.name.removeprefix("run-") for own in self.folder.glob(f"run-*/{_ABOUT}"))
        return [self.run(number) for number in sorted(map(int, filter(str.isdecimal, numbers)), reverse=True)]

    def run(self, number: int) -> Run:
        return Run(self.folder / f"run-{number}", self, number)

    def train(self, options: Sequence[str], choices: str) -> Run:
        """`choices` are the form's, to fill it in again."""
        if sum(process.poll() is None for process in list(_processes.values())) >= MOST_RUNNING:
            raise InputError(f"{MOST_RUNNING} runs are training already. Wait for one to end, or stop it.")
        run = next(own for own in map(self.run, count(1)) if _made(own.folder))
        arguments = ["fit", self.path.name, *options, f"--out={run.result.relative_to(self.folder)}"]
        with (run.folder / _MESSAGES).open("wb") as messages:
            watching = {WATCH_VARIABLE: str(run.folder)}
            _processes[run.folder] = started(arguments, self.folder, subprocess.DEVNULL, messages, **watching)
        give_way(_processes[run.folder])
        run.describe(options=list(options), choices=choices)
        return run

    def delete(self) -> None:
        if any(run.is_running for run in self.runs):
            raise InputError(f"A run on {self.name} is still training. Stop it first.")
        shutil.rmtree(self.folder)


@dataclass(frozen=True)
class Run(_Kept):
    table: Upload
    number: int

    @property
    def address(self) -> str:
        return f"{self.table.address}/runs/{self.number}"

    @property
    def result(self) -> Path:
        return self.folder / "result"

    @cached_property
    def is_running(self) -> bool:
        """The run may be another studio's."""
        return own.poll() is None if (own := _processes.get(self.folder)) else is_running(self.folder)

    @cached_property
    def progress(self) -> dict[str, Any]:
        return progress_in(self.folder)

    @cached_property
    def summary(self) -> dict[str, Any] | None:
        whole = all((self.result / name).is_file() for name in (SUMMARY_NAME, MODEL_NAME))
        return json.loads((self.result / SUMMARY_NAME).read_bytes()) if whole else None

    @property
    def has_report(self) -> bool:
        return (self.result / REPORT_NAME).is_file()

    @property
    def status(self) -> str:
        if self.is_running:
            return "training"
        if self.summary:
            return "stopped" if self.progress["stopped"] else "finished"
        return "cancelled" if was_asked_to_stop(self.folder) else "failed"

    def stop(self) -> None:
        if self.is_running:
            _stop(self.folder)

    def delete(self) -> None:
        """The empty folder keeps the number taken, so that an old tab never shows another run."""
        if self.is_running:
            raise InputError(f"Run {self.number} is still training. Stop it first.")
        shutil.rmtree(self.folder)
        self.folder.mkdir(exist_ok=True)

    @property
    def said(self) -> Said:
        text = (self.folder / _MESSAGES).read_text("utf-8", "replace")
        return Said.of(text, self.status == "failed", self.table.names)

    @property
    def targets(self) -> list[str]:
        return [own.removeprefix("--target=") for own in self.about["options"] if own.startswith("--target=")]

    @property
    def command(self) -> str:
        return command_line("fit", "./" * self.table.name.startswith("-") + self.table.name, *self.about["options"])


def stop_every_run() -> None:
    """And wait until each has saved its best so far."""
    for folder, process in _processes.items():
        if process.poll() is None:
            _stop(folder)
    for process in _processes.values():
        process.wait()


def _stop(folder: Path) -> None:
    """Before the first network there is nothing to keep, and no reason to wait."""
    ask_to_stop(folder)
    if folder in _processes and progress_in(folder)["phase"] == "reading":
        _processes[folder].terminate()


def _made(folder: Path) -> bool:
    try:
        folder.mkdir()
    except FileExistsError:
        return False
    return True

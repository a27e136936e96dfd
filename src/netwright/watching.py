"""A fit that another process watches through a folder: one file holds its progress, and another asks it to stop."""

import json
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from netwright.atomic import write_files
from netwright.control import Control

WATCH_VARIABLE = "NETWRIGHT_WATCH"

_PROGRESS, _STOP, _LOCK = "progress.json", "stop", "running.lock"
_PAUSE = 0.1  # seconds
_MOST_CURVES, _MOST_POINTS = 6, 150


def first_progress() -> dict[str, Any]:
    """`phase` is reading, designing, testing or reporting. By the last of those, the model is saved."""
    return {"phase": "reading", "share": 0.0, "seconds": 0.0, "task": "", "stopped": False, "board": [], "curves": {}}


def progress_in(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / _PROGRESS).read_bytes()))
    except OSError:
        return first_progress()


def ask_to_stop(folder: Path) -> None:
    (folder / _STOP).touch()


def was_asked_to_stop(folder: Path) -> bool:
    return (folder / _STOP).exists()


def is_running(folder: Path) -> bool:
    try:
        with FileLock(folder / _LOCK, timeout=0):
            return False
    except Timeout:
        return True


class Watcher:
    """The fit's own side."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._state, self._control, self._started = folder, first_progress(), Control(), 0.0
        self._lock, self._ended = FileLock(folder / _LOCK), threading.Event()
        self._thread = threading.Thread(target=self._keep_up, daemon=True)
        self._curves: dict[str, list[Any]] = {}
        self._own = threading.local()

    def __enter__(self) -> Self:
        self._lock.acquire()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()
        self._write()
        self._lock.release()

    def follow(self, control: Control, task: str) -> None:
        control.progress, control.onlooker = lambda share, _: self._state.update(share=share), self
        control.interrupted |= was_asked_to_stop(self._folder)
        self._control, self._started = control, time.time()
        self._state.update(phase="designing", task=task)

    def epoch(self, network: str, number: int, training: float, validation: float | None) -> None:
        """A thread trains one network at a time. A new curve takes its namesake's place once it has a shape."""
        if number == 1:
            self._own.points = []
        self._own.points.append((number, training, validation))
        if number == 4 or network not in self._curves:
            self._curves[network] = self._own.points

    def trial(self, entry: dict[str, Any]) -> None:
        if self._state["phase"] == "designing":
            names = entry["candidate"], entry["architecture"]
            others = [own for own in self._state["board"] if (own["candidate"], own["architecture"]) != names]
            self._state["board"] = [*others, entry]

    def designed(self, leaderboard: list[dict[str, Any]]) -> None:
        self._state.update(phase="testing", board=leaderboard)

    def saved(self) -> None:
        """What follows is no longer stopped."""
        self._state.update(phase="reporting", stopped=self._control.interrupted)
        self._control.interrupted, self._control.onlooker = False, None

    def _keep_up(self) -> None:
        while not self._ended.wait(_PAUSE):
            if was_asked_to_stop(self._folder) and self._state["phase"] != "reporting":
                self._control.interrupted = True
            self._write()

    def _write(self) -> None:
        latest = list(self._curves.items())[-_MOST_CURVES:]
        curves = {name: points[:: -(-len(points) // _MOST_POINTS)] for name, points in latest}
        state = self._state | {"curves": curves, "seconds": self._started and time.time() - self._started}
        with suppress(OSError):  # on Windows, a reader may be in the way
            write_files({self._folder / _PROGRESS: [json.dumps(state).encode()]})

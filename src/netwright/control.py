"""What a running fit shares with whoever started it: progress one way, and a request to stop the other."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol

_CELLS_A_SECOND = 1.5e6


class Stop(StrEnum):
    """Why training ended."""

    MAX_EPOCHS = "ran all its epochs"
    VALIDATION = "the validation error stopped improving"
    CONVERGED = "no further step lowers the training error"
    ERROR_GOAL = "reached the error goal"
    MISCLASSIFICATION = "few enough training rows are misclassified"
    WEIGHT_CHANGE = "the weights have all but stopped changing"
    GRADIENT = "the gradient has all but vanished"
    PROGRESS = "the training error has all but stopped falling"
    ABOVE_BEST = "the validation error rose too far above its best"
    ABOVE_PREVIOUS = "the validation error rose too far above the one before"
    CALLBACK = "the callback asked for it"
    TIME_LIMIT = "reached the time limit"
    INTERRUPTED = "interrupted"


class Onlooker(Protocol):
    def epoch(self, network: str, number: int, training: float, validation: float | None) -> None: ...

    def trial(self, entry: dict[str, Any]) -> None: ...


@dataclass
class Control:
    """`progress` is called with the share of the work that is done, and a few words on it.

    The `onlooker` is told of each epoch and each trial, from any thread.
    """

    progress: Callable[[float, str], None] | None = None
    deadline: float | None = None  # on the clock of time.time, which other machines share
    interrupted: bool = False
    onlooker: Onlooker | None = None
    shipment: Any = None  # the rows that a cluster holds for this fit

    def close(self) -> None:
        if self.shipment:
            self.shipment.close()
            self.shipment = None

    def reason_to_stop(self) -> Stop | None:
        if self.interrupted:
            return Stop.INTERRUPTED
        if self.deadline is not None and time.time() > self.deadline:
            return Stop.TIME_LIMIT
        return None

    def time_left(self) -> float:
        return math.inf if self.deadline is None else self.deadline - time.time()

    def affordable_cells(self) -> float:
        """The size of table whose preparation takes a small part of the time that is left."""
        return self.time_left() * _CELLS_A_SECOND

    @contextmanager
    def within(self, share: float = 1.0, seconds: float | None = None) -> Iterator[None]:
        """Give the enclosed work a share of the time that is left, and at most so many seconds."""
        whole, allowed = self.deadline, min(share * self.time_left(), math.inf if seconds is None else seconds)
        self.deadline = time.time() + allowed if allowed < math.inf else None
        try:
            yield
        finally:
            self.deadline = whole

    def report(self, share: float, text: str) -> None:
        if self.progress:
            self.progress(share, text)

    @contextmanager
    def stage(self, start: float, end: float, name: str = "") -> Iterator[None]:
        """Report the enclosed work as the part from `start` to `end` of the whole."""
        whole = self.progress
        if whole:
            self.progress = lambda share, text: whole(
                start + share * (end - start), f"{name}: {text}" if name else text
            )
        try:
            yield
        finally:
            self.progress = whole

    @contextmanager
    def unwatched(self) -> Iterator[None]:
        """For networks that are no candidates for the model."""
        onlooker, self.onlooker = self.onlooker, None
        try:
            yield
        finally:
            self.onlooker = onlooker

    @contextmanager
    def catching_ctrl_c(self) -> Iterator[None]:
        """Let the first Ctrl-C end training in every thread and keep its result. A second one aborts."""
        in_main_thread = threading.current_thread() is threading.main_thread()
        if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return

        def request_stop(*_: object) -> None:
            if self.interrupted:
                raise KeyboardInterrupt
            self.interrupted = True

        signal.signal(signal.SIGINT, request_stop)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)

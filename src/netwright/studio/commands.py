"""Running the command line in a process of its own, so that no work holds up the pages and no fault ends them."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from netwright.errors import InputError

_FOR_A_TERMINAL = ("Wrote ", "Next: ", "Usage: ", "Compiling ")


@dataclass(frozen=True)
class Said:
    """A command's standard error. `error` is empty unless it failed."""

    notes: list[str]
    warnings: list[str]
    error: str

    @classmethod
    def of(cls, text: str, failed: bool, names: Mapping[str, str]) -> Said:
        """`names` has the user's own name for each stored file."""
        for stored, given in names.items():
            text = text.replace(stored, given)
        text = text.replace(" (read_table: missing=)", "")
        before, _, error = f"\n{text}".partition("\nError: ")
        before, _, fault = before.partition("\nTraceback (most recent call last):")
        if failed and not error:
            cause = fault.strip().rpartition("\n")[2] or "it was ended from outside, or the memory ran out"
            error = f"Netwright could not finish this: {cause}. Try again."
        lines = [line for line in before.splitlines() if line and not line.startswith(_FOR_A_TERMINAL)]
        warnings = [line.removeprefix("Warning: ") for line in lines if line.startswith("Warning: ")]
        return cls([line for line in lines if not line.startswith("Warning: ")], warnings, error.strip())


def started(
    arguments: Sequence[str], folder: Path, output: int | IO[Any], errors: int | IO[Any], **variables: str
) -> subprocess.Popen[bytes]:
    if any("\0" in own for own in arguments):
        raise InputError("A name or a value holds a NUL character. Remove it.")
    # With -P, no file in the folder can pass for a module.
    command = [sys.executable, "-P", "-m", "netwright", *arguments]
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8", **variables}
    return subprocess.Popen(
        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, env=environment
    )


def give_way(process: subprocess.Popen[bytes]) -> None:
    """Training takes every core, and the browser should still come first. Windows favours it unasked."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, 15)


def answer(arguments: Sequence[str], folder: Path, names: Mapping[str, str]) -> tuple[str, Said]:
    process = started(arguments, folder, subprocess.PIPE, subprocess.PIPE)
    output, errors = (own.decode(errors="replace") for own in process.communicate())
    return output, Said.of(errors, process.returncode != 0, names)

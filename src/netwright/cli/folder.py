"""The result folder: claimed before a fit starts, and written only once it has succeeded."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from netwright.atomic import is_draft, write_files
from netwright.cli.terminal import say, say_notes
from netwright.errors import InputError, listed
from netwright.model.file import MODEL_NAME
from netwright.notes import Note
from netwright.report.names import (
    FIGURES_NAME,
    PREDICTIONS_NAME,
    REPORT_NAME,
    SUMMARY_NAME,
    is_figure_name,
    is_our_figure,
)

_RESULT_NAMES = (MODEL_NAME, PREDICTIONS_NAME, SUMMARY_NAME)
_LOCK_NAME = ".netwright.lock"


@contextmanager
def claimed(folder: Path, overwrite: bool, tables: list[Path], with_report: bool) -> Iterator[None]:
    """Hold the folder against other fits. The system frees the lock if this one is killed."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder. Give --out another name.")
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK_NAME)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another fit is writing to {folder}. Wait for it to end, or give --out another folder."
        ) from None
    try:
        _refuse_to_destroy(folder, overwrite, tables, with_report)
        yield
    finally:
        with suppress(OSError):  # Windows removes it on release instead
            (folder / _LOCK_NAME).unlink()
        lock.release()
        with suppress(OSError):  # they are empty only if the fit failed
            for path in created:
                path.rmdir()


def _refuse_to_destroy(folder: Path, overwrite: bool, tables: list[Path], with_report: bool) -> None:
    present = {path.name for path in folder.iterdir() if path.name != _LOCK_NAME and not is_draft(path)}
    ours = _earlier_result(folder)
    if present and not overwrite:
        holds, effect = ("an earlier result", "replace it") if ours else ("other files", "write beside them")
        raise InputError(f"{folder} already holds {holds}. Give --out a new folder, or add --overwrite to {effect}.")
    in_the_way = [name for name in _RESULT_NAMES if (folder / name).exists()]
    if with_report:
        in_the_way += [name for name in _report_files(folder) if not is_our_figure(folder / name)]
        in_the_way += [FIGURES_NAME] * (folder / FIGURES_NAME).is_file()
    if foreign := [name for name in in_the_way if name not in ours or any(map((folder / name).samefile, tables))]:
        raise InputError(
            f"{folder} holds {listed(foreign)}, which this fit reads or no earlier fit wrote. "
            "Move that away, or give --out another folder."
        )


def sparing_earlier_result(folder: Path) -> Path:
    """Where an interrupted fit writes."""
    if not (folder / MODEL_NAME).exists():
        return folder
    say("Interrupted, so the earlier result stays as it was.")
    return Path(tempfile.mkdtemp(prefix="interrupted-", dir=folder))


def report_contents(page: bytes, figures: dict[str, bytes], notes: list[Note]) -> dict[str, Iterable[bytes]]:
    say_notes(notes)
    return {REPORT_NAME: [page]} | {f"{FIGURES_NAME}/{name}": [content] for name, content in figures.items()}


def write_summarised(folder: Path, files: dict[str, Iterable[bytes]], summary: dict[str, Any]) -> list[str]:
    """The files, and a summary that lists them. It returns that list."""
    names = [*files, SUMMARY_NAME]
    text = json.dumps(summary | {"files": names}, indent=2, ensure_ascii=False)
    write_result(folder, files | {SUMMARY_NAME: [text.encode(), b"\n"]})
    return names


def write_result(folder: Path, files: dict[str, Iterable[bytes]]) -> None:
    """All at once. Then what is left of an earlier report goes, since it describes another model."""
    stale = [name for name in _report_files(folder) if name in _earlier_result(folder) and name not in files]
    for parent in {(folder / name).parent for name in files}:
        parent.mkdir(exist_ok=True)
    try:
        write_files({folder / name: pieces for name, pieces in files.items()})
        for name in stale:
            (folder / name).unlink()
    finally:
        with suppress(OSError):  # only if it is empty
            (folder / FIGURES_NAME).rmdir()


def _report_files(folder: Path) -> list[str]:
    figures = [f"{FIGURES_NAME}/{path.name}" for path in (folder / FIGURES_NAME).glob("*") if is_figure_name(path.name)]
    return [REPORT_NAME] * (folder / REPORT_NAME).exists() + figures


def _earlier_result(folder: Path) -> list[str]:
    """The files that an earlier fit says it wrote."""
    try:
        summary = json.loads((folder / SUMMARY_NAME).read_bytes())
        return list(summary["files"]) if "netwright" in summary else []
    except OSError, ValueError, KeyError, TypeError:
        return []

"""The result folder: claimed before a fit starts, and written only once it has succeeded."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from netwright.atomic import is_draft
from netwright.errors import InputError, listed
from netwright.model.file import MODEL_NAME

SUMMARY_NAME, PREDICTIONS_NAME = "summary.json", "predictions.csv"
_RESULT_NAMES = (MODEL_NAME, PREDICTIONS_NAME, SUMMARY_NAME)
_LOCK_NAME = ".netwright.lock"


@contextmanager
def claimed(folder: Path, overwrite: bool, tables: list[Path]) -> Iterator[None]:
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
        _refuse_to_destroy(folder, overwrite, tables)
        yield
    finally:
        with suppress(OSError):  # Windows removes it on release instead
            (folder / _LOCK_NAME).unlink()
        lock.release()
        with suppress(OSError):  # they are empty only if the fit failed
            for path in created:
                path.rmdir()


def _refuse_to_destroy(folder: Path, overwrite: bool, tables: list[Path]) -> None:
    present = {path.name for path in folder.iterdir() if path.name != _LOCK_NAME and not is_draft(path)}
    ours = _earlier_result(folder)
    if present and not overwrite:
        holds, effect = ("an earlier result", "replace it") if ours else ("other files", "write beside them")
        raise InputError(f"{folder} already holds {holds}. Give --out a new folder, or add --overwrite to {effect}.")
    in_the_way = [name for name in _RESULT_NAMES if (folder / name).exists()]
    if foreign := [name for name in in_the_way if name not in ours or any(map((folder / name).samefile, tables))]:
        raise InputError(
            f"{folder} holds {listed(foreign)}, which this fit reads or no earlier fit wrote. "
            "Move that away, or give --out another folder."
        )


def _earlier_result(folder: Path) -> list[str]:
    """The files that an earlier fit says it wrote."""
    try:
        summary = json.loads((folder / SUMMARY_NAME).read_bytes())
        return list(summary["files"]) if "netwright" in summary else []
    except (OSError, ValueError, KeyError, TypeError):
        return []

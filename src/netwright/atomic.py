"""Writing files so that a reader sees the old ones or the new ones, never a part."""

import os
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path


def is_draft(path: Path) -> bool:
    """Whether this is what a killed writer left behind."""
    return path.match(".netwright-*.part")


def write_files(contents: Mapping[Path, Iterable[bytes]]) -> None:
    """Write every file in full, piece by piece, before any takes its place."""
    drafts: dict[Path, Path] = {}
    try:
        for path, pieces in contents.items():
            if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
                with path.open("wb") as file:
                    file.writelines(pieces)
                continue
            drafts[path] = path.resolve().with_name(f".netwright-{secrets.token_hex(6)}.part")
            with drafts[path].open("xb") as file:
                if path.exists():
                    drafts[path].chmod(path.stat().st_mode)
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path.resolve())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error  # the draft's name would puzzle
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)

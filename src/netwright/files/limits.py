"""The largest tables that are read. A larger one is refused before it fills the memory."""

from pathlib import Path

from netwright.errors import InputError

MAX_BYTES = 2_000_000_000  # of a file, and of what it unpacks to
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 50_000_000, 50_000, 400_000_000


def check_bytes(path: Path, count: int, unpacked: bool = False) -> None:
    if count > MAX_BYTES:
        raise InputError(
            f"{path} {'unpacks to' if unpacked else 'is'} more than {MAX_BYTES / 1e9:g} GB, which is the limit. "
            "Split it, or take a sample of its rows."
        )


def check_shape(path: Path, rows: int, columns: int) -> None:
    counts = (("columns", columns, MAX_COLUMNS), ("rows", rows, MAX_ROWS), ("cells", rows * columns, MAX_CELLS))
    for what, count, limit in counts:
        if count > limit:
            raise InputError(f"{path} has {count:,} {what}, and the limit is {limit:,}. Split it, or take a sample.")

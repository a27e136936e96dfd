"""Errors that a user can mend. Each message names the cause and the remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A mistake in the data or the options."""


class ModelFileError(InputError):
    """A model file that is missing, damaged, foreign or too new."""


class DivergedError(InputError):
    """Training blew up."""


class NetwrightWarning(UserWarning):
    """Something about the data or the run that a user should know."""


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Around the import of a package that only one of the optional extras installs."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f'This needs Netwright\'s {extra} extra ({error}). In the clone, run: pip install ".[{extra}]"'
        ) from None


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first few items, for a message."""
    every = list(items)
    shown = ", ".join(_quoted(item) if isinstance(item, str) else str(item) for item in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _quoted(text: str) -> str:
    return repr(str(text) if len(text) <= 80 else text[:77] + "...")

"""What the user can say about how to read a file. Whatever is left open is guessed."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from netwright.errors import InputError, listed
from netwright.tables.spelling import DATE_ORDERS, EVERY_COLUMN, Missing

SPACES = " "  # any run of spaces and tabs
_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Reading:
    """`header` is the line of the names, or 0 if there is none. `expected` names help to find the table."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: Any = None
    expected: tuple[str, ...] = ()
    turned: bool | None = None  # for a trained model: whether its matrices had the cases in columns
    as_spelled: bool = True  # otherwise numbers need not be kept as text

    def __post_init__(self) -> None:
        for name, choices in (("decimal", (".", ",")), ("date_order", DATE_ORDERS)):
            if (value := getattr(self, name)) is not None and value not in choices:
                raise InputError(f"{_flag(name)} must be one of {listed(choices)}, not {value!r}.")
        if self.header is not None and (type(self.header) is not int or self.header < 0):
            raise InputError(f"{_flag('header')} must be the line of the names, or 0 for none, not {self.header!r}.")
        if (mark := self.separator_mark) is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
            raise InputError(f"{_flag('separator')} must be one character, 'tab' or 'space', not {self.separator!r}.")
        try:
            if self.encoding is not None:
                "".encode(codecs.lookup(self.encoding).name)
        except LookupError:
            raise InputError(
                f"There is no encoding {self.encoding!r}. Give one such as utf-8, cp1252, gbk or utf-16."
            ) from None

    @property
    def separator_mark(self) -> str | None:
        return None if self.separator is None else _SEPARATOR_WORDS.get(self.separator, self.separator)

    @property
    def missing_codes(self) -> Missing:
        by_column = self.missing if isinstance(self.missing, Mapping) else {EVERY_COLUMN: self.missing}
        lists = {name: [codes] if isinstance(codes, str | Real) else codes for name, codes in by_column.items()}
        return {name: [str(code).strip() for code in codes] for name, codes in lists.items() if codes is not None}

    def refuse(self, path: Path, what: str, *names: str) -> None:
        if given := [name for name in names if getattr(self, name) is not None]:
            raise InputError(f"{_flag(given[0])} has no effect on {path}, which is {what}. Leave it out.")


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')} ({name}=)"

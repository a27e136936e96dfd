"""Options that several commands share, or that belong together. A command gets each group as one argument."""

import csv
import inspect
import re
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from netwright.errors import InputError
from netwright.files.options import Reading
from netwright.tables.spelling import EVERY_COLUMN

Command = Callable[..., None]


def option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


TableFile = Annotated[
    Path, typer.Argument(metavar="TABLE", help="A CSV or other text file, a workbook, Parquet or .mat.")
]
ModelFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder that fit wrote, or a saved model.")]
Ignore = Annotated[list[str] | None, option("COL", "A column to leave out. Repeat for several.")]
ResultFolder = Annotated[Path | None, option("DIR", "The result folder.  [default: TABLE's name + -model]")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="One seed gives one model.")]
Jobs = Annotated[int, option("N", "How many cores to use; -1 is all.")]
Weight = Annotated[str | None, option("COL", "The column that says how much each row counts.")]


class Task(StrEnum):
    REGRESSION = "regression"
    CLASSIFICATION = "classification"


TaskOption = Annotated[Task | None, typer.Option(help="Overrides the guess.")]


def folder_for(table: Path) -> Path:
    return Path(f"{Path(table.name.removesuffix('.gz')).stem}-model")


def with_groups(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Offer each group's parameters as options, and pass what the group makes of them under its name."""
    options = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            made = {name: groups[name](**{key: given.pop(key) for key in own}) for name, own in options.items()}
            command(**given, **made)

        own = [one for one in inspect.signature(command).parameters.values() if one.name not in groups]
        every = [*own, *(one for group in options.values() for one in group.values())]
        run.__signature__ = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in every])  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in every}
        return run

    return decorate


def reading_options(
    sheet: Annotated[str | None, option("NAME", "A workbook's sheet, or a MATLAB file's variables (X,y).")] = None,
    encoding: Annotated[str | None, option("NAME", "A text file's encoding, such as cp1252 or gbk.")] = None,
    separator: Annotated[str | None, option("CHAR", "What stands between cells; also 'tab' or 'space'.")] = None,
    header: Annotated[int | None, option("LINE", "The line that holds the names, or 0 if none does.")] = None,
    decimal: Annotated[str | None, option(".|,", "The decimal mark, where the cells leave a doubt.")] = None,
    date_order: Annotated[str | None, option("dmy|mdy|ymd", "The order in dates such as 03/04/05.")] = None,
    missing: Annotated[
        list[str] | None, option("[COL=]CODE", "Your own code for a gap, such as -200. Repeat it.")
    ] = None,
) -> Reading:
    codes: dict[str, list[str]] = {}
    for text in missing or ():
        name, _, code = text.rpartition("=")
        name, code = (name.strip(), code) if re.search(r"\w", name) else (EVERY_COLUMN, text)
        codes.setdefault(name, []).append(code)
    return Reading(sheet, encoding, separator, header, decimal, date_order, codes)


def role_options(
    role: Annotated[list[str] | None, option("COL=ROLE", "number, category, date, time or ignore. Repeat it.")] = None,
    order: Annotated[list[str] | None, option("COL=A,B,C", "An ordered category's levels, lowest first.")] = None,
    codes: Annotated[list[str] | None, option("COL=A:1,B:4", "Your own number for each level of a category.")] = None,
) -> dict[str, Any]:
    roles: list[tuple[str, Any]] = [_named("--role", text, "COL=category", last=True) for text in role or ()]
    roles += [(name, _items(levels)) for name, levels in (_named("--order", text, "COL=A,B,C") for text in order or ())]
    for text in codes or ():
        name, pairs = _named("--codes", text, "COL=A:1,B:4")
        try:
            roles.append(
                (name, {level: float(code) for level, code in (pair.rsplit(":", 1) for pair in _items(pairs))})
            )
        except ValueError:
            raise InputError(f"--codes {text} cannot be read. Write it as COL=A:1,B:4.") from None
    return _each_once(roles, "role")


def preparation_options(
    scale: Annotated[
        list[str] | None,
        option("[COL=]NAME", "zscore, robust, minmax, symmetric, sigmoid or none; with no COL, for every input."),
    ] = None,
    transform: Annotated[
        list[str] | None, option("[COL=]NAME", "log, sqrt, cbrt, auto or none; with no COL, for every input.")
    ] = None,
    output_coding: Annotated[str, option("CODES", "The outputs for the classes: 0/1, -1/1 or 0.1/0.9.")] = "0/1",
    drop_correlated: Annotated[float | None, option("R", "Keep one of two numbers that correlate this much.")] = None,
    components: Annotated[
        float | None, option("N|SHARE", "Use so many principal components, or those with this share of the variance.")
    ] = None,
    test_inputs: Annotated[
        bool, typer.Option("--test-inputs", help="Leave out the inputs without which a network does as well.")
    ] = False,
    balance: Annotated[str | None, option("HOW", "Even out the classes: weights, oversample or undersample.")] = None,
    splitting: Annotated[
        str, option("HOW", "random, or kennard_stone to train on rows that cover the inputs.")
    ] = "random",
    subsample: Annotated[int | None, option("N", "Learn from N rows that cover the inputs evenly.")] = None,
) -> dict[str, Any]:
    def by_column(flag: str, texts: list[str] | None) -> dict[str, str]:
        return _each_once([_named(flag, t, "COL=NAME", last=True) if "=" in t else ("*", t) for t in texts or ()], flag)

    return {
        "scaling": by_column("--scale", scale),
        "transform": by_column("--transform", transform),
        "output_coding": output_coding,
        "drop_correlated": drop_correlated,
        "components": int(components) if components and components.is_integer() else components,
        "test_inputs": test_inputs,
        "balance": balance,
        "splitting": splitting.replace("-", "_"),
        "subsample": subsample,
    }


def _named(flag: str, text: str, example: str, last: bool = False) -> tuple[str, str]:
    """The column's name may hold an equals sign if the value cannot, and otherwise the value may."""
    name, _, value = text.rpartition("=") if last else text.partition("=")
    if not name.strip() or not value.strip():
        raise InputError(f"{flag} {text} cannot be read. Write it as {example}.")
    return name.strip(), value.strip()


def _items(text: str) -> list[str]:
    return [item.strip() for item in next(csv.reader([text], skipinitialspace=True))]


def _each_once(pairs: list[tuple[str, Any]], what: str) -> dict[str, Any]:
    names = [name for name, _ in pairs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{twice[0]!r} is given more than one {what}. Give it one.")
    return dict(pairs)

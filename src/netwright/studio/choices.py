"""From the fields of a form to the options of a command. Only the command judges their values."""

import re
from collections.abc import Iterable

from starlette.datastructures import QueryParams

READING = ("sheet", "encoding", "separator", "header", "decimal", "date-order", "missing")
_DESIGN = ("target", "group", "time", "task", "weight", "split", "time-limit", "max-weights", "seed")
_NETWORK = ("hidden", "activation", "trainer", "max-epochs", "learning-rate")


def _plain(form: QueryParams, fields: Iterable[str]) -> list[str]:
    """Joined by an equals sign, a value can never pass for an option."""
    return [f"--{field}={value}" for field in fields for value in form.getlist(field) if value.strip()]


def _by_column(form: QueryParams, field: str) -> dict[str, str]:
    """Such fields are named FIELD:COLUMN."""
    given = ((*key.partition(":"), value.strip()) for key, value in form.items())
    return {name: value for own, _, name, value in given if own == field and value}


def reading_options(form: QueryParams) -> list[str]:
    """One box holds all the codes for a gap."""
    codes = (code.strip() for value in form.getlist("missing") for code in re.split(";|, ", value))
    return _plain(form, (own for own in READING if own != "missing")) + [f"--missing={own}" for own in codes if own]


def table_options(form: QueryParams) -> list[str]:
    return [*reading_options(form), *(f"--role={name}={role}" for name, role in _by_column(form, "role").items())]


def fit_options(form: QueryParams) -> list[str]:
    """The form always has a goal, which means nothing for a network of the user's own design."""
    design = _plain(form, _NETWORK) or ["--goal=compact"] * (form.get("goal") == "compact")
    return [*_plain(form, _DESIGN), *design, *table_options(form)]


def optimise_options(form: QueryParams) -> list[str]:
    aim, output = form.get("aim"), form.get("output", "")
    options = [f"--{aim}={output}" if aim in ("maximise", "minimise") else f"--hit={output}={form.get('value', '')}"]
    options += [f"--fix={name}={value}" for name, value in _by_column(form, "fix").items()]
    lows, highs = _by_column(form, "low"), _by_column(form, "high")
    options += [f"--bound={name}={lows.get(name, '')}:{highs.get(name, '')}" for name in lows | highs]
    return options + ["--extrapolate"] * ("extrapolate" in form)

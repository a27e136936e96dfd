"""What the user asks of `optimise`, checked against the model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from netwright.arrays import Doubles, whole_columns
from netwright.errors import InputError, listed
from netwright.explain.evolution import Space
from netwright.model.ground import Ground
from netwright.model.model import Model
from netwright.tables.schema import Column
from netwright.tables.table import Table

_DIGITS = 4  # of an input's range


@dataclass(frozen=True)
class Wishes:
    """Targets, or for a classifier classes, are named in `maximise`, `minimise`, `hit` and `limits`."""

    maximise: Any = None
    minimise: Any = None
    hit: Mapping[Any, Any] = field(default_factory=dict)
    limits: Mapping[Any, Any] = field(default_factory=dict)
    fixed: Mapping[str, Any] = field(default_factory=dict)
    bounds: Mapping[str, Any] = field(default_factory=dict)
    answers: int = 3
    extrapolate: bool = False

    def __post_init__(self) -> None:
        for option in ("hit", "limits", "fixed", "bounds"):
            if not isinstance(getattr(self, option), Mapping):
                raise InputError(f"{option} must be a dict by name, not {getattr(self, option)!r}.")
        if (self.maximise is not None) + (self.minimise is not None) + bool(self.hit) != 1:
            raise InputError("Give one aim: maximise, minimise or hit. To hold other targets in place, add limits.")
        if both := [name for name in self.fixed if name in self.bounds]:
            raise InputError(f"{listed(both)} cannot be both fixed and bounded. Keep one of the two.")
        if not isinstance(self.answers, int | np.integer) or not 1 <= self.answers <= 50:
            raise InputError(f"answers must be a whole number from 1 to 50, not {self.answers!r}.")


def output_place(model: Model, name: Any) -> int:
    names = [str(own) for own in model.target.classes or model.target.names]
    if str(name) not in names:
        kind = "class" if model.target.classes else "target"
        other = " For an input, use a bound or fix it." * (name in model.schema.names)
        raise InputError(f"The model has no {kind} {name!r}. Name one of {listed(names)}.{other}")
    return names.index(str(name))


def number_for(name: Any, value: Any) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except TypeError, ValueError:
        pass
    raise InputError(f"{value!r} for {name!r} is not a number. Give one, with a point as its decimal mark.")


def sides(name: Any, pair: Any) -> tuple[Any, Any]:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(f"The bounds of {name!r} must be (low, high), with None for an open side; not {pair!r}.")
    low, high = (None if isinstance(side, float) and math.isinf(side) else side for side in pair)
    return low, high


def output_limits(model: Model, wishes: Wishes) -> Doubles:
    limits = np.tile([[-np.inf], [np.inf]], len(model.target.classes or model.target.names))
    for name, pair in wishes.limits.items():
        for side, value in enumerate(sides(name, pair)):
            if value is not None:
                limits[side, output_place(model, name)] = number_for(name, value)
    if (limits[0] > limits[1]).any():
        raise InputError("A limit's low side is above its high side. Swap them.")
    return limits


def space_for(model: Model, wishes: Wishes, raw: Doubles | None) -> Space:
    """The training ranges, narrowed by the user's bounds; or, to extrapolate, replaced by them."""
    ground, columns = Ground.of(model), model.schema.columns
    low, high, places = ground.low.copy(), ground.high.copy(), {own.name: at for at, own in enumerate(columns)}
    if unknown := [name for name in (*wishes.fixed, *wishes.bounds) if name not in model.schema.names]:
        other = " For a target, use a limit or hit it." * (unknown[0] in model.target.names)
        raise InputError(f"The model has no input {listed(unknown)}. Its inputs are {listed(places, 30)}.{other}")
    for name, place in places.items():
        if name in wishes.fixed:
            low[place] = high[place] = _raw_value(model, place, wishes.fixed[name])
        elif name in wishes.bounds:
            if columns[place].levels:
                raise InputError(f"{name!r} is a category, and has no bounds. Fix it at one of its levels.")
            for ends, value in zip((low, high), sides(name, wishes.bounds[name]), strict=True):
                ends[place] = ends[place] if value is None else _raw_value(model, place, value)
    whole = ground.is_category | (False if raw is None else whole_columns(raw))
    rounded = whole & [own.name in wishes.bounds for own in columns]
    low, high = np.where(rounded, np.ceil(low), low), np.where(rounded, np.floor(high), high)
    for place, own in enumerate(columns):
        _check_room(own, low[place], high[place], ground.low[place], ground.high[place], wishes.extrapolate)
    if not wishes.extrapolate:
        low, high = np.maximum(low, ground.low), np.minimum(high, ground.high)
    decimals = _DIGITS - 1 - np.floor(np.log10(np.where(high > low, high - low, 1))).astype(np.int64)
    return Space(low, high, np.where(whole, 0, decimals), ground.is_category)


def _check_room(column: Column, low: float, high: float, least: float, most: float, extrapolate: bool) -> None:
    leave = "or allow that with --extrapolate (extrapolate=True)"
    if low > high:
        raise InputError(
            f"No value of {column.name!r} is within its bounds. Give both sides, the low one first, "
            "and leave room for a whole number if it always was one."
        )
    if not extrapolate and np.isnan(low) and not column.has_gaps:
        raise InputError(f"{column.name!r} never had a gap in training. Give it a value, {leave}.")
    if not extrapolate and (low > most or high < least):
        seen = f" ({least:.10g} to {most:.10g})" * (column.kind == "number")
        raise InputError(
            f"{column.name!r} would not be within the training range{seen}. Ask for a value there, {leave}."
        )


def _raw_value(model: Model, place: int, value: Any) -> float:
    """Read as `predict` would read that cell."""
    column = model.schema.columns[place]
    table = Table(
        [column.name], [pl.Series([None if value is None else str(value)], dtype=pl.String)], np.ones(1, np.int64)
    )
    try:
        raw = float(replace(model.schema, named=True, columns=(column,)).encode(table)[0, 0])
    except InputError:
        raise InputError(
            f"{value!r} cannot be read as a {column.kind} for {column.name!r}. Write it as the table does."
        ) from None
    if column.levels and raw < 0:
        raise InputError(f"{column.name!r} has no level {value!r}. Give one of {listed(column.levels, 20)}.")
    return raw

"""The user's choices of how a table is prepared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from netwright.errors import InputError, listed
from netwright.estimators.groups import Group
from netwright.estimators.options import number, one_of, whole
from netwright.notes import Note
from netwright.prepare.recipe import BALANCES, OUTPUT_CODINGS, SCALINGS, TRANSFORMS, Recipe
from netwright.tables.dataset import Dataset, without_strays
from netwright.tables.kinds import declared_roles, settled
from netwright.tables.table import Kind, Table

OTHERS = "*"
SPLITTINGS = ("random", "kennard_stone")

Choice = str | Mapping[Any, str] | None


@dataclass(repr=False)
class Preparation(Group):
    """How the table is prepared, for any estimator's `preparation`. What is left at None is the estimator's choice.

    A choice for columns is one name for all the numbers, or a dict by column, in which "*" stands for the others.

    Parameters
    ----------
    roles : by column, "number", "category", "date", "time" or "ignore"; or an ordered category's levels as a list, or
        as a dict of their numbers.
    scaling, target_scaling : "zscore", "robust", "minmax" (0 to 1), "symmetric" (-1 to 1), "sigmoid" or "none".
    transform, target_transform : "log", "sqrt", "cbrt", "none", or "auto" for whichever leaves least skew.
    output_coding : the outputs that stand for "not this class" and "this class": "0/1", "-1/1" or "0.1/0.9".
    drop_correlated : leave out the later of two numbers whose correlation is at least this large, such as 0.95.
    components : replace the numbers by so many principal components, or by those that hold this share of the variance.
    test_inputs : leave out each input without which a network validates as well. `input_tests_` has the figures.
    balance : give each class the same say, by "weights", "oversample" or "undersample".
    splitting : "random" (stratified), or "kennard_stone": training rows that cover the inputs evenly.
    subsample : learn from only so many rows, which cover each class's inputs evenly.
    """

    roles: Mapping[Any, Any] | None = None
    scaling: Choice = None
    transform: Choice = None
    target_scaling: Choice = None
    target_transform: Choice = None
    output_coding: str = "0/1"
    drop_correlated: float | None = None
    components: float | None = None
    test_inputs: bool = False
    balance: str | None = None
    splitting: str = "random"
    subsample: int | None = None


def settled_data(data: Dataset, preparation: Preparation) -> Dataset:
    """The data with each column's kind and each class's spelling settled, once for all the splits to come."""
    evenly = one_of("splitting", preparation.splitting, SPLITTINGS) != "random"
    if evenly and (data.groups is not None or data.times is not None):
        raise InputError("A Kennard-Stone split cannot keep groups whole or time in order. Leave out one of the two.")
    target, y, notes = without_strays(data.target, data.y)
    table, guesses = settled(data.table, declared_roles(preparation.roles, data.table, notes))
    data = replace(data, table=table, target=target, y=y, split_evenly=evenly, notes=(*data.notes, *notes, *guesses))
    recipe_for(data, preparation)  # a mistake in it should cost no training
    return data


def recipe_for(data: Dataset, preparation: Preparation) -> Recipe:
    given, table = preparation, data.table
    for_classes, for_numbers = ("balance", "output_coding"), ("target_scaling", "target_transform")
    for name in for_classes if data.target.classes is None else for_numbers:
        if getattr(given, name) != getattr(Preparation, name):
            raise InputError(f"{name} has no effect in {data.target.task}. Leave it out.")
    numbers = [name for name in table.names if table.kinds.get(name, Kind.NUMBER) is Kind.NUMBER]
    targets = Table(list(data.target.names), [], table.row_numbers)
    return Recipe(
        scalings=_by_column("scaling", given.scaling, SCALINGS, table, numbers),
        transforms=_by_column("transform", given.transform, TRANSFORMS, table, numbers),
        target_scalings=_by_column("target_scaling", given.target_scaling, SCALINGS, targets, targets.names),
        target_transforms=_by_column("target_transform", given.target_transform, TRANSFORMS, targets, targets.names),
        output_coding=one_of("output_coding", given.output_coding, list(OUTPUT_CODINGS)),
        drop_correlated=None if given.drop_correlated is None else _share("drop_correlated", given.drop_correlated),
        components=None if given.components is None else _components(given.components),
        test_inputs=one_of("test_inputs", given.test_inputs, (False, True)),
        balance=None if given.balance is None else one_of("balance", given.balance, BALANCES),
        subsample=None if given.subsample is None else whole("subsample", given.subsample, 2),
    )


def _by_column(option: str, choice: Choice, names: Sequence[str], table: Table, numbers: list[str]) -> dict[str, str]:
    if choice is None:
        return {}
    choices = dict(choice) if isinstance(choice, Mapping) else {OTHERS: choice}
    for name in choices.values():
        one_of(option, name, names)
    usual = dict.fromkeys(numbers, choices.pop(OTHERS)) if OTHERS in choices else {}
    named = table.by_name(choices, list[Note]())
    if others := [column for column in named if column not in numbers]:
        raise InputError(
            f"{option} is for numbers, which {listed(others)} does not hold. Leave it out, or set its role."
        )
    return usual | named


def _share(name: str, value: Any) -> float:
    if (share := number(name, value, positive=True)) > 1:
        raise InputError(f"{name} must be above 0 and at most 1, such as 0.95, not {value!r}.")
    return share


def _components(value: Any) -> float:
    if isinstance(value, Integral):
        return whole("components", value)
    if number("components", value, positive=True) >= 1:
        raise InputError(f"components must be a whole number, or a share of the variance below 1, not {value!r}.")
    return float(value)

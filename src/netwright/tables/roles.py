"""From one table that holds everything to a dataset, by the roles that the user gives its columns."""

from dataclasses import dataclass, replace

import numpy as np

from netwright.arrays import Doubles
from netwright.errors import InputError, listed
from netwright.notes import Note
from netwright.tables.cells import UNKNOWN, category_codes, holds_numbers, numbers_if_numeric, read_numbers, read_text
from netwright.tables.dataset import Dataset, Target, class_target, make_dataset, numeric_targets
from netwright.tables.files import with_numbers
from netwright.tables.table import Table


@dataclass(frozen=True)
class Roles:
    """Column names. Those not named are inputs."""

    targets: tuple[str, ...]
    task: str | None = None
    ignored: tuple[str, ...] = ()
    group: str | None = None
    weight: str | None = None
    time: str | None = None
    split: str | None = None


def dataset_to_learn(table: Table, roles: Roles) -> Dataset:
    special = [
        *roles.targets,
        *(name for name in (roles.group, roles.weight, roles.time, roles.split) if name is not None),
    ]
    if twice := {name for name in special if special.count(name) > 1}:
        raise InputError(f"{listed(sorted(twice))} is named twice. Give each column one role.")
    inputs = with_numbers(table.without([*special, *roles.ignored]))
    if not inputs.names:
        raise InputError("No input columns are left. Give a table with at least one column beside the target.")
    task, notes = (roles.task, ()) if roles.task else _guess_task(table, roles.targets)
    if task == "regression":
        target, y = numeric_targets(table.only(roles.targets))
    elif len(roles.targets) > 1:
        raise InputError("Several targets must all be numbers. Fit one model for each column of classes.")
    else:
        target, y = class_target(roles.targets[0], _labels(table, roles.targets[0]))
    groups, times, subsets = (
        None if name is None else read_text(table[name]).to_numpy() for name in (roles.group, roles.time, roles.split)
    )
    data = make_dataset(inputs, target, y, _weights(table, roles.weight), groups, times, subsets)
    return replace(data, notes=(*notes, *data.notes))


def dataset_to_score(table: Table, target: Target, weight: str | None = None) -> Dataset:
    """The rows that have a trained model's targets."""
    if target.classes is None:
        return make_dataset(table, *numeric_targets(table.only(target.names)), _weights(table, weight))
    cells = table[target.names[0]]
    codes = category_codes(cells, [str(label).strip() for label in target.classes])
    if isinstance(numbers := numbers_if_numeric(cells), np.ndarray):
        codes = np.where(np.isnan(numbers), np.nan, codes)
    if (rows := np.flatnonzero(codes == UNKNOWN)).size:
        raise InputError(
            f"{target.names[0]!r} has {listed(read_text(cells[rows]).unique(maintain_order=True))} "
            f"in {table.where(rows)}, but the model's classes are {listed(target.classes)}. "
            "Correct or remove those rows."
        )
    return make_dataset(table, target, codes, _weights(table, weight))


def _weights(table: Table, name: str | None) -> Doubles | None:
    return None if name is None else read_numbers(table, name)


def _guess_task(table: Table, targets: tuple[str, ...]) -> tuple[str, tuple[Note]]:
    task, reason = "regression", "numbers"
    if not all(holds_numbers(table[name]) for name in targets):
        task, reason = "classification", f"the text {listed(read_text(table[targets[0]]).drop_nulls().unique().sort())}"
    elif len(targets) == 1:
        values = np.unique(read_numbers(table, targets[0]))
        values = values[~np.isnan(values)]
        if values.size == 2:
            task, reason = "classification", "only two values"
        elif 2 < values.size <= 10 and values[0] in (0, 1) and (np.diff(values) == 1).all():
            task, reason = "classification", f"the codes {values[0]:g} to {values[-1]:g}"
    other = "classification" if task == "regression" else "regression"
    return task, (Note(f"Chose {task}", f"{listed(targets)} holds {reason} (--task {other} overrides that)"),)


def _labels(table: Table, name: str) -> np.ndarray:
    """Classes as the file spells them; as numbers if it spells numbers, so that 1 and 1.0 are one class."""
    text = read_text(table[name])
    if not isinstance(numbers_if_numeric(text), np.ndarray) or text.str.contains(r"^0\d").any():
        return text.to_numpy()
    numbers = read_numbers(table, name)
    whole = (np.nan_to_num(numbers) % 1 == 0).all()
    return np.array([None if np.isnan(n) else int(n) if whole else n for n in numbers.tolist()], object)

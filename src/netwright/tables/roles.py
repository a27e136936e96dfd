"""From one table that holds everything to a dataset, by the roles that the user gives its columns."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from netwright.arrays import Doubles
from netwright.errors import InputError, listed
from netwright.notes import Note
from netwright.tables.categories import UNKNOWN, category_codes, read_categories, read_text
from netwright.tables.cells import checked, manner_notes, parse, read_numbers, spelled
from netwright.tables.dataset import Dataset, Target, class_target, make_dataset, numeric_targets
from netwright.tables.kinds import Role, guessed_kind, holds_numbers, respelling_notes
from netwright.tables.numbers import is_gap_word
from netwright.tables.table import Kind, Table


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

    @property
    def special(self) -> list[str]:
        return [*self.targets, *(name for name in (self.group, self.weight, self.time, self.split) if name is not None)]

    def check_distinct(self) -> None:
        if twice := {name for name in self.special if self.special.count(name) > 1}:
            raise InputError(f"{listed(sorted(twice))} is named twice. Give each column one role.")

    def renamed(self, names: dict[str, str]) -> Roles:
        targets, ignored = (tuple(names.get(name, name) for name in some) for some in (self.targets, self.ignored))
        others = (name and names.get(name, name) for name in (self.group, self.weight, self.time, self.split))
        return Roles(targets, self.task, ignored, *others)


def dataset_to_learn(table: Table, roles: Roles, kinds: dict[str, Role]) -> Dataset:
    """`kinds` are the roles that the user gives to targets."""
    roles.check_distinct()
    inputs = replace(table.without([*roles.special, *roles.ignored]), whole=tuple(table.names))
    if not inputs.names:
        raise InputError("No input columns are left. Give a table with at least one column beside the target.")
    as_text = Kind.CATEGORY in kinds.values()
    if odd := [name for name, kind in kinds.items() if kind not in (Kind.NUMBER, Kind.CATEGORY)]:
        raise InputError(f"The target {listed(odd)} can be a number or a category. Orders and codes are for inputs.")
    given = roles.task or (("classification" if as_text else "regression") if kinds else None)
    task, notes = (given, []) if given else guess_task(table, roles.targets)
    if task == "regression":
        target, y = numeric_targets(table.only(roles.targets))
        notes += manner_notes({name: parse(table, name, Kind.NUMBER).manners for name in roles.targets})
    elif len(roles.targets) > 1:
        raise InputError("Several targets must all be numbers. Fit one model for each column of classes.")
    else:
        target, y = class_target(roles.targets[0], _labels(table, roles.targets[0], as_text, notes))
    groups, subsets = (
        None if name is None else read_text(table[name]).to_numpy() for name in (roles.group, roles.split)
    )
    times = None if roles.time is None else table.only([roles.time])
    data = make_dataset(inputs, target, y, _weights(table, roles.weight), groups, times, subsets)
    return replace(data, notes=(*notes, *data.notes))


def dataset_to_score(table: Table, target: Target, weight: str | None = None) -> Dataset:
    """The rows that have a trained model's targets."""
    found, notes = table.matches([*target.names, *([weight] if weight else [])])
    table = table.renamed({theirs: ours for ours, theirs in found.items()})
    if target.classes is None:
        y = numeric_targets(table.only(target.names))[1]
    else:
        y = class_places(table, target, notes)
        if (rows := np.flatnonzero(y == UNKNOWN)).size:
            raise InputError(
                f"{target.names[0]!r} has {listed(read_text(table[target.names[0]][rows]).unique(maintain_order=True))}"
                f" in {table.where(rows)}, but the model's classes are {listed(target.classes)}. "
                "Correct or remove those rows."
            )
    data = make_dataset(table, target, y, _weights(table, weight))
    return replace(data, notes=(*notes, *data.notes))


def for_target(data: Dataset, target: Target) -> Dataset:
    """Rows from Python, with their classes numbered or their targets ordered as a trained model has them."""
    if target.classes is None:
        if len(data.target.names) != len(target.names):
            raise InputError(f"The model predicts {listed(target.names)}. Give a column for each, and no other.")
        by_name = set(data.target.names) == set(target.names)
        order = [data.target.names.index(name) for name in target.names] if by_name else slice(None)
        return replace(data, target=target, y=data.y[:, order])
    places = places_among(target, data.target)
    if new := [str(label) for label, place in zip(data.target.classes or (), places, strict=True) if not place >= 0]:
        raise InputError(
            f"The model's classes are {listed(target.classes)}, which lack {listed(new)}. Name them all at first."
        )
    return replace(data, target=target, y=places.astype(np.int64)[data.y])


def places_among(trained: Target, given: Target) -> Doubles:
    """Each given class's place among a trained model's; negative or NaN if it has none."""
    labels = [str(label) for label in given.classes or ()]
    return category_codes(pl.Series(labels), [str(label).strip() for label in trained.classes or ()])


def class_places(table: Table, target: Target, notes: list[Note]) -> Doubles:
    """Each row's place among a trained model's classes, NaN for a gap, or UNKNOWN."""
    name, classes, respelled = target.names[0], target.classes or (), dict[str, str]()
    cells = spelled(table, name)
    places = category_codes(cells, [str(label).strip() for label in classes], respelled)
    notes += respelling_notes(name, respelled)
    if isinstance(cells, np.ndarray) or any(isinstance(label, str) for label in classes):
        return places
    return np.where(is_gap_word(cells).to_numpy(), np.nan, places)


def _weights(table: Table, name: str | None) -> Doubles | None:
    return None if name is None else read_numbers(table, name)


def guess_task(table: Table, targets: tuple[str, ...]) -> tuple[str, list[Note]]:
    task, reason = "regression", "numbers"
    if texts := [name for name in targets if not holds_numbers(table, name)]:
        task, reason = "classification", f"the text {listed(read_text(table[texts[0]]).drop_nulls().unique().sort())}"
    elif len(targets) == 1:
        values = np.unique(read_numbers(table, targets[0]))
        values = values[~np.isnan(values)]
        if values.size == 2:
            task, reason = "classification", "only two values"
        elif 2 < values.size <= 10 and values[0] in (0, 1) and (np.diff(values) == 1).all():
            task, reason = "classification", f"the codes {values[0]:g} to {values[-1]:g}"
    other = "classification" if task == "regression" else "regression"
    return task, [Note(f"Chose {task}", f"{listed(texts or targets)} holds {reason} (--task {other} overrides that)")]


def _labels(table: Table, name: str, as_text: bool, notes: list[Note]) -> np.ndarray:
    """Classes as the file spells them; as numbers if it spells numbers, so that 1 and 1.0 are one class."""
    kind, parsed = guessed_kind(table, name)
    text, merged = read_categories(spelled(table, name), name)
    if (
        as_text
        or kind is not Kind.NUMBER
        or not parsed
        or parsed.unreadable.any()
        or text.str.contains(r"^0\d|[%$€£(]").any()
    ):
        notes += merged
        return text.to_numpy()
    numbers = checked(table, name, kind, parsed)
    whole = (np.nan_to_num(numbers) % 1 == 0).all()
    return np.array([None if np.isnan(n) else int(n) if whole else n for n in numbers.tolist()], object)

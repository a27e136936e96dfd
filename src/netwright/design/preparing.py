"""What comes before any network is sized: which rows count and how much, and which columns are read."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from netwright.arrays import Doubles
from netwright.control import Control
from netwright.design.input_tests import tested_inputs
from netwright.design.splits import search_splits
from netwright.design.workbench import Workbench
from netwright.errors import counted, listed
from netwright.notes import Note
from netwright.prepare.balance import with_balanced_weights
from netwright.prepare.even import even_rows
from netwright.prepare.gap_codes import gap_code_notes
from netwright.prepare.inputs import InputCoder
from netwright.prepare.recipe import Recipe
from netwright.prepare.redundancy import redundant_columns
from netwright.tables.dataset import Dataset, rare_class_notes
from netwright.tables.schema import Schema, learn_schema

_BALANCED_BY = {
    "weights": "weighting their rows",
    "oversample": "repeating the rows of the smaller ones",
    "undersample": "drawing from each as many rows as the smallest has",
}


@dataclass(frozen=True)
class Prepared:
    data: Dataset
    schema: Schema
    raw: Doubles
    notes: list[Note]
    record: dict[str, Any]


def prepared(data: Dataset, recipe: Recipe, n_jobs: int, rng: np.random.Generator, control: Control) -> Prepared:
    notes, record = rare_class_notes(data), {}
    data = rows_that_count(data, recipe, notes)
    schema, schema_notes = learn_schema(data.table, recipe.keep_constant)
    raw = schema.encode(data.table)
    numbers = [(column.name, values) for column, values in zip(schema.columns, raw.T, strict=True) if not column.levels]
    targets = zip(data.target.names, data.y.T, strict=True) if data.target.classes is None else ()
    notes += [*schema_notes, *gap_code_notes([*numbers, *targets])]
    if recipe.drop_correlated:
        schema, raw = _without_correlated(schema, raw, recipe, notes)
    if recipe.test_inputs:
        bench = Workbench(data, schema, raw, search_splits(data, rng), n_jobs, rng, control, recipe)
        with control.stage(0, 0, "testing the inputs"), control.within(0.4):
            bench, record["input_tests"] = tested_inputs(bench)
        if dropped := [test["column"] for test in record["input_tests"] if not test["kept"]]:
            notes.append(Note(f"Left out {listed(dropped)}", "a network validated as well without them"))
        schema, raw = bench.schema, bench.raw
    return Prepared(data, schema, raw, notes, record)


def rows_that_count(data: Dataset, recipe: Recipe, notes: list[Note]) -> Dataset:
    if recipe.subsample and recipe.subsample < len(data):
        rows = even_rows(data, recipe.subsample)
        notes.append(Note(f"Learned from {rows.size:,} of {counted(len(data), 'row')}", "they cover the inputs evenly"))
        data = data.take(rows)
    if recipe.balance:
        data, reason = with_balanced_weights(data), "you asked for that; probabilities are for equally common classes"
        notes.append(Note(f"Balanced the classes by {_BALANCED_BY[recipe.balance]}", reason))
    return data


def _without_correlated(schema: Schema, raw: Doubles, recipe: Recipe, notes: list[Note]) -> tuple[Schema, Doubles]:
    coder = InputCoder(schema, raw, replace(recipe, components=None))
    names = [schema.columns[place].name for place in coder.numbers]
    pairs = list(redundant_columns(coder.sample_of(coder.z_scores.node), recipe.drop_correlated or 1))
    if not pairs:
        return schema, raw
    reason = f"each has a correlation of at least ±{recipe.drop_correlated:g} with "
    reason += listed(dict.fromkeys(names[partner] for _, partner, _ in pairs)) + ", which stayed"
    notes.append(Note(f"Left out {listed(names[place] for place, _, _ in pairs)}", reason))
    kept = np.delete(np.arange(len(schema.columns)), [coder.numbers[place] for place, _, _ in pairs])
    return schema.only(kept), raw[:, kept]

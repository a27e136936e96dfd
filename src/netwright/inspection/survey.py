"""The figures of an inspection."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from netwright.arrays import Doubles
from netwright.errors import InputError
from netwright.notes import Note
from netwright.prepare.gap_codes import gap_code_notes
from netwright.prepare.inputs import InputCoder
from netwright.prepare.redundancy import redundant_columns
from netwright.prepare.scaling import mean_and_deviation, quantile, skewness
from netwright.prepare.sizing import size_rules, units_within, weights_of
from netwright.prepare.transforms import chosen_transform
from netwright.tables.categories import read_text
from netwright.tables.cells import as_series, checked, spelled, with_usual_spelling
from netwright.tables.kinds import Role, guessed_kind, settled
from netwright.tables.roles import guess_task
from netwright.tables.schema import learn_schema
from netwright.tables.table import Kind, Table, for_each_column

Figures = dict[str, Any]

REDUNDANT = 0.95  # a correlation
_FENCE = 3.0  # interquartile ranges beyond the quartiles: Tukey's "far out"


def survey(
    table: Table, targets: tuple[str, ...], task: str | None, roles: dict[str, Role], error: float, notes: list[Note]
) -> Figures:
    """Plain JSON values. `error` is the share of errors that the user would tolerate."""
    if not 0 < error < 1:
        raise InputError(f"The tolerated error must be a share between 0 and 1, such as 0.1, not {error!r}.")
    table, guesses = settled(_without_faults(with_usual_spelling(table), roles, notes), roles)
    notes += guesses
    notes += gap_code_notes((name, np.asarray(table[name])) for name in table.names if table.kinds[name] is Kind.NUMBER)
    if targets and not task:
        task, chosen = guess_task(table, targets)
        notes += chosen
    classes = _counts(table, targets[0]) if targets and task == "classification" else None
    schema, _ = learn_schema(table.without(targets))
    coder = InputCoder(schema, schema.encode(table.without(targets)))
    names = [schema.columns[place].name for place in coder.numbers]
    pairs = redundant_columns(coder.sample_of(coder.z_scores.node), REDUNDANT)
    outputs = max(len(targets), 1) if classes is None else len(classes) if len(classes) > 2 else 1
    rows = len(table) - (0 if not targets else _series(table, targets[0]).null_count())
    return {
        "rows": len(table),
        "columns": for_each_column(table, _column),
        "duplicate_rows": _duplicates(table),
        "redundant_pairs": [{"columns": [names[kept], names[copy]], "correlation": r} for copy, kept, r in pairs],
        "targets": list(targets),
        "task": task if targets else None,
        "classes": classes,
        "sample_size": _sample_size(rows, coder.standard.width, outputs, error),
    }


def _without_faults(table: Table, roles: dict[str, Role], notes: list[Note]) -> Table:
    """What would stop a fit is only reported here, and counts as a gap."""
    columns, kinds = list(table.columns), dict(table.kinds)
    for place, name in enumerate(table.names):
        kind, parsed = (None, None) if name in roles else guessed_kind(table, name)
        try:
            if kind and parsed:
                checked(table, name, kind, parsed)
        except InputError as fault:
            assert kind and parsed
            notes.append(Note("A fit would stop here", str(fault).removesuffix("."), True))
            columns[place], kinds[name] = np.where(np.isinf(parsed.values), np.nan, parsed.values), kind
    return replace(table, columns=columns, kinds=kinds)


def _series(table: Table, name: str) -> pl.Series:
    cells = table[name]
    return (as_series(cells, table.kinds[name]) if isinstance(cells, np.ndarray) else read_text(cells)).rename("level")


def _counts(table: Table, name: str) -> dict[str, int]:
    counts = read_text(spelled(table, name)).rename("level").drop_nulls().value_counts()
    return dict(counts.sort(["count", "level"], descending=[True, False]).iter_rows())


def _column(table: Table, name: str) -> Figures:
    kind, series = table.kinds[name], _series(table, name)
    known = series.drop_nulls()
    figures: Figures = {"name": name, "kind": kind.value, "missing": series.null_count(), "distinct": known.n_unique()}
    if not len(known):
        return figures
    if kind is Kind.NUMBER:
        return figures | _shape(table, name, np.asarray(table[name]))
    if kind in (Kind.DATE, Kind.TIME):
        return figures | {"min": str(known.min()), "max": str(known.max())}
    if kind in (Kind.CATEGORY, Kind.ORDERED):
        figures["levels"] = dict(list(_counts(table, name).items())[:20])
    return figures


def _shape(table: Table, name: str, values: Doubles) -> Figures:
    ordered = np.sort(values[~np.isnan(values)])
    (mean, deviation), low, high = mean_and_deviation(ordered), quantile(ordered, 0.25), quantile(ordered, 0.75)
    reach = _FENCE * (high - low or 2 * deviation)  # most values may be the same
    outliers = table.row_numbers[(values < low - reach) | (values > high + reach)]
    transform = chosen_transform("auto", name, ordered).name
    return {
        "min": float(ordered[0]),
        "median": quantile(ordered, 0.5),
        "max": float(ordered[-1]),
        "mean": mean,
        "deviation": deviation,
        "skew": skewness(ordered),
        "transform": None if transform == "none" else transform,
        "outliers": outliers.size,
        "outlier_rows": outliers[:10].tolist(),
    }


def _duplicates(table: Table) -> int:
    """Rows that repeat an earlier one in all but their identifiers."""
    names = [name for name in table.names if table.kinds[name] is not Kind.IDENTIFIER] or table.names
    frame = pl.DataFrame([_series(table, name).rename(name) for name in names])
    return len(frame) - frame.hash_rows().n_unique()


def _sample_size(rows: int, inputs: int, outputs: int, error: float) -> Figures:
    rows_a_weight = {f"N ≈ W/ε, ε = {error:g}": 1 / error, "10 rows a weight": 10, "5 rows a weight": 5}
    supported = {rule: int(rows / count + 1e-9) for rule, count in rows_a_weight.items()}
    sizes = {rule: (units, weights_of(inputs, units, outputs)) for rule, units in size_rules(inputs, outputs).items()}
    return {
        "rows": rows,
        "inputs": inputs,
        "outputs": outputs,
        "error": error,
        "supported": [
            {"rule": rule, "weights": weights, "hidden_units": units_within(inputs, weights, outputs)}
            for rule, weights in supported.items()
        ],
        "size_rules": [
            {"rule": rule, "hidden_units": units, "weights": weights, "rows_needed": math.ceil(weights / error - 1e-9)}
            for rule, (units, weights) in sizes.items()
        ],
    }

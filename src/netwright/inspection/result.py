"""An inspection, for programs and for people."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from netwright.errors import InputError, counted, listed
from netwright.inspection.survey import REDUNDANT, Figures, survey
from netwright.notes import Note
from netwright.plain_text import aligned
from netwright.tables.frames import as_table
from netwright.tables.kinds import declared_roles

_MOST_COLUMNS, _MOST_PAIRS, _MOST_CLASSES = 60, 10, 20


@dataclass(frozen=True)
class Inspection:
    """Print it, or read its `figures`."""

    figures: Figures
    notes: list[Note]

    def as_dict(self) -> Figures:
        return self.figures | {"notes": [asdict(note) for note in self.notes]}

    def text(self) -> str:
        """Without the notes."""
        figures = self.figures
        counts = counted(figures["rows"], "row"), counted(len(figures["columns"]), "column")
        heading = f"{counts[0]} and {counts[1]}, with {counted(figures['duplicate_rows'], 'duplicate row')}."
        parts = [heading], _columns(figures["columns"]), _pairs(figures), _balance(figures), _advice(figures)
        return "\n\n".join("\n".join(part) for part in parts if part)

    def __repr__(self) -> str:
        return "\n".join([self.text(), *[""] * bool(self.notes), *map(str, self.notes)])


def inspect_table(
    table: Any,
    target: str | Sequence[str] = (),
    *,
    task: str | None = None,
    roles: Mapping[Any, Any] | None = None,
    error: float = 0.1,
) -> Inspection:
    """Each column's role, gaps, skew and outliers; duplicates; redundant pairs; class balance; sample-size advice.

    `table` is a data frame or an array that includes the `target`. `error` is ε in the rule N ≈ W/ε.
    """
    if task not in (None, "regression", "classification"):
        raise InputError(f"task must be 'regression', 'classification' or None, not {task!r}.")
    cells, notes = as_table(table), list[Note]()
    if not len(cells) or not cells.names:
        raise InputError("The table has no rows. Give a row for each case.")
    targets = tuple(cells.resolved([target] if isinstance(target, str) else target, notes).values())
    return Inspection(survey(cells, targets, task, declared_roles(roles, cells, notes), error, notes), notes)


def _columns(columns: list[Figures]) -> list[str]:
    rows = [["column", "role", "gaps", "distinct", "skew", "outliers", "values"]]
    for column in columns if len(columns) <= _MOST_COLUMNS else [*columns[:15], *columns[-15:]]:
        numbers = (f"{column['skew']:.2f}", f"{column['outliers']:,}") if "skew" in column else ("", "")
        name = column["name"] if len(column["name"]) <= 40 else column["name"][:37] + "..."
        rows.append(
            [name, column["kind"], f"{column['missing']:,}", f"{column['distinct']:,}", *numbers, _values(column)]
        )
    lines = aligned(rows, "<<>>>><")
    if len(columns) > _MOST_COLUMNS:
        lines.insert(16, f"... {len(columns) - 30:,} more, which --json lists")
    return lines


def _values(column: Figures) -> str:
    if "levels" in column:
        shown = ", ".join(f"{level[:20]} ({count:,})" for level, count in list(column["levels"].items())[:3])
        return shown + ", ..." * (column["distinct"] > 3)
    if "min" not in column:
        return ""
    low, high = (f"{end:.6g}" if isinstance(end, float) else end for end in (column["min"], column["max"]))
    return f"{low} to {high}" + (f"; {column['transform']} would even it" if column.get("transform") else "")


def _pairs(figures: Figures) -> list[str]:
    if not (pairs := figures["redundant_pairs"]):
        return []
    lines = [f"  {pair['correlation']:+.3f}  {listed(pair['columns'])}" for pair in pairs[:_MOST_PAIRS]]
    more = [f"  and {len(pairs) - _MOST_PAIRS:,} more"] * (len(pairs) > _MOST_PAIRS)
    return [f"Redundant pairs (--drop-correlated {REDUNDANT} leaves out the second of each):", *lines, *more]


def _balance(figures: Figures) -> list[str]:
    if not (classes := figures["classes"]):
        return []
    total, counts = sum(classes.values()), list(classes.values())
    rows = [["", label, f"{count:,}", f"{count / total:.1%}"] for label, count in list(classes.items())[:_MOST_CLASSES]]
    more = [f"  and {len(classes) - _MOST_CLASSES:,} more"] * (len(classes) > _MOST_CLASSES)
    heading = (
        f"Classes of {listed(figures['targets'])}; the largest is {counts[0] / counts[-1]:,.1f} times the smallest:"
    )
    return [heading, *aligned(rows, "<<>>"), *more]


def _advice(figures: Figures) -> list[str]:
    size = figures["sample_size"]
    assumed = "" if figures["targets"] else " (--target says which column is to be predicted)"
    supported = [["", f"{counted(size['rows'], 'row')} support, by", "weights", "hidden units"]]
    supported += [["", one["rule"], f"{one['weights']:,}", f"{one['hidden_units']:,}"] for one in size["supported"]]
    rules = [["", "Size rule", "hidden units", "weights", f"rows for ε = {size['error']:g}"]]
    for one in size["size_rules"]:
        rules.append(["", one["rule"], *(f"{one[name]:,}" for name in ("hidden_units", "weights", "rows_needed"))])
    return [
        f"For one hidden layer, with d = {counted(size['inputs'], 'input')} after coding and "
        f"K = {counted(size['outputs'], 'output')}{assumed}:",
        *aligned(supported, "<<>>"),
        "",
        *aligned(rules, "<<>>>"),
        "These rules are for networks with no regularisation. With it, and with validation, far fewer rows can do.",
    ]

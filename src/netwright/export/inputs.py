"""What an export must know to turn a cell into a raw input as the schema would."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from netwright.export.source_text import quoted
from netwright.model.ground import Ground
from netwright.model.model import Model
from netwright.tables.categories import codes_by_meaning
from netwright.tables.numbers import parse_numbers
from netwright.tables.schema import Column
from netwright.tables.spelling import EVERY_COLUMN, GAP_MARKS, Spelling
from netwright.tables.table import Kind

GAP_CODE = -2  # a category's, where a table of whole numbers has no room for NaN


@dataclass(frozen=True)
class Input:
    """`gap_texts` and `gap_numbers` are the user's own codes for a gap."""

    name: str
    kind: str
    levels: tuple[str, ...]
    low: float
    high: float
    typical: float
    has_gaps: bool
    gap_texts: tuple[str, ...]
    gap_numbers: tuple[float, ...]
    unit: str

    @property
    def exact_codes(self) -> dict[str, int]:
        """A category's code for each spelling that settles it."""
        codes = dict.fromkeys(("", *GAP_MARKS), GAP_CODE) | {level: place for place, level in enumerate(self.levels)}
        return codes | dict.fromkeys(self.gap_texts, GAP_CODE)

    @property
    def loose_codes(self) -> dict[float | str, int]:
        """Failing that: for a number, or for a word in lower case."""
        codes = {meaning: int(code) for meaning, code in codes_by_meaning(self.levels).items()}
        return codes | dict.fromkeys(self.gap_numbers, GAP_CODE)

    def shown(self, raw: float) -> str:
        """A raw value as a person would write it. A number keeps the digits that its range needs."""
        if self.levels:
            return self.levels[int(raw)]
        if self.kind == "number":
            offset = abs(raw) / (self.high - self.low or np.inf)
            return f"{float(f'{raw:.{6 + int(np.log10(max(offset, 1)))}g}'):.15g}"
        moment = str(np.datetime64(round(raw * 86_400), "s")).replace("T", " ")
        return moment.removesuffix(" 00:00:00") if self.kind == "date" else moment[11:]

    @property
    def range(self) -> str:
        return f"{self.shown(self.low)} to {self.shown(self.high)}"

    @property
    def example(self) -> float:
        """The typical raw value, in round numbers."""
        return min(max(float(self.shown(self.typical)), self.low), self.high) if self.kind == "number" else self.typical

    @property
    def description(self) -> str:
        """Of a number, a date or a time: what to give, and the training range."""
        if self.unit:
            return f"{self.range} ({quoted(self.unit)[1:-1]})"
        return {"date": "days since 1970-01-01, ", "time": "a fraction of a day, "}.get(self.kind, "") + self.range


def inputs_of(model: Model, ground: Ground) -> tuple[Input, ...]:
    schema, units = model.schema, model.units

    def described(column: Column, low: float, high: float, typical: float) -> Input:
        texts = tuple(schema.missing.get(EVERY_COLUMN, []) + schema.missing.get(column.name, []))
        numbers = parse_numbers(pl.Series(texts), Spelling()).values if texts else np.empty(0)
        kind = (Kind.CATEGORY if column.levels else column.kind).value
        gaps = texts, tuple(numbers[np.isfinite(numbers)].tolist())
        return Input(
            column.name,
            kind,
            column.levels or (),
            low,
            high,
            typical,
            column.has_gaps,
            *gaps,
            units.get(column.name, ""),
        )

    return tuple(
        map(described, schema.columns, ground.low.tolist(), ground.high.tolist(), ground.typical.tolist(), strict=True)
    )


def inputs_and_ground(model: Model) -> tuple[tuple[Input, ...], Ground]:
    """For a series, the targets as measured one step before follow the columns, and then the state."""
    if model.state:
        measured = (Column(f"previous_{name}", True) for name in model.target.names)
        model = replace(model, schema=replace(model.schema, columns=(*model.schema.columns, *measured)))
    ground, zeros = Ground.of(model), np.zeros(model.state)
    state = Input("", "state", (), 0, 1, 0, False, (), (), "")
    ends = np.r_[ground.low, zeros], np.r_[ground.high, zeros + 1], np.r_[ground.typical, zeros]
    return (*inputs_of(model, ground), *[state] * model.state), Ground(*ends, np.r_[ground.levels, zeros])

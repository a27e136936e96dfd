"""A series' errors on later rows: one step ahead, in free run and at its horizon, beside two baselines."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from netwright.arrays import Doubles, Flags
from netwright.errors import InputError, counted
from netwright.model.model import Model
from netwright.notes import DO_NOT_RELY, Note
from netwright.plain_text import aligned
from netwright.series.records import Record
from netwright.series.running import forecasts

NAMES = {"netwright": "netwright", "last_value": "last value", "arx": "linear ARX"}

_WARM_UP = 300
_BLOCKS, _CLEAR, _WORTHWHILE = 10, 2, 0.95


@dataclass(frozen=True, eq=False)
class SeriesScores:
    """`runs` are the predictions for every row of the record, by rival and by way of use. Only `scored` rows count."""

    model: Model
    record: Record
    scored: Flags
    runs: dict[str, dict[str, Doubles]]
    method: str

    @property
    def use(self) -> str:
        return "horizon" if self.model.record["series"]["horizon"] else "free_run"

    def words(self, way: str) -> str:
        return (
            f"{counted(self.model.record['series']['horizon'], 'step')} ahead"
            if way == "horizon"
            else way.replace("_", " ")
        )

    def errors(self, rival: str, way: str) -> Doubles:
        return (self.record.y - self.runs[rival][way])[self.scored]

    def _scores(self, rival: str) -> dict[str, Any]:
        each = {}
        for place, name in enumerate(self.model.target.names):
            found: dict[str, Any] = {
                f"{way}_rmse": _rmse(self.errors(rival, way)[:, place]) for way in self.runs[rival]
            }
            spread, error = float(np.nanstd(self.record.y[self.scored, place])), found[f"{self.use}_rmse"]
            each[name] = found | {"rmse": error, "r2": 1 - (error / spread) ** 2 if spread else None}
        fits = [own["r2"] for own in each.values() if own["r2"] is not None]
        return each[name] if len(each) == 1 else {"r2": float(np.mean(fits)) if fits else None, "targets": each}

    @cached_property
    def test(self) -> dict[str, Any]:
        return self._scores("netwright")

    @cached_property
    def baseline_scores(self) -> dict[str, dict[str, Any]]:
        return {rival: self._scores(rival) for rival in self.runs if rival != "netwright"}

    def _beats(self, place: int, first: str, second: str, way: str) -> bool:
        """Errors that are near in time are alike, so blocks of them are compared."""
        ours, theirs = (self.errors(rival, way)[:, place] ** 2 for rival in (first, second))
        ours, theirs = ours[~np.isnan(ours)], theirs[~np.isnan(theirs)]
        blocks = min(_BLOCKS, ours.size)
        ratios = [
            np.log((b.sum() + 1e-300) / (a.sum() + 1e-300))
            for a, b in zip(*(np.array_split(own, blocks) for own in (ours, theirs)), strict=True)
        ]
        return bool(
            ours.sum() < _WORTHWHILE**2 * theirs.sum() and np.mean(ratios) > _CLEAR * np.std(ratios) / np.sqrt(blocks)
        )

    @cached_property
    def findings(self) -> list[Note]:
        notes, names = [], self.model.target.names
        is_driven = any(self.model.record["lags"]["inputs"].values())
        for place, name in enumerate(names):
            of = f" for {name!r}" * (len(names) > 1)
            # With nothing to drive it, one long run can come near a random walk by luck.
            learned = (
                is_driven
                or self.use == "horizon"
                or any(self._beats(place, own, "last_value", "one_step") for own in self.runs)
            )
            if not learned or not self._beats(place, "netwright", "last_value", self.use):
                notes.append(Note(DO_NOT_RELY + of, "on unseen rows it is no better than the last value", True))
            elif "arx" in self.runs and self._beats(place, "arx", "netwright", self.use):
                notes.append(
                    Note(f"The linear ARX model did better{of}", "the gap is clear, so consider that instead", True)
                )
        if not self.model.schema.columns and self.use == "free_run":
            notes.append(
                Note(
                    "With no inputs, a free run soon loses track",
                    "give the number of steps that you need as the horizon",
                )
            )
        return notes

    def rows_for(self, name: str) -> list[list[str]]:
        """The errors as a table, with its headings."""
        each, ways = {"netwright": self.test, **self.baseline_scores}, list(self.runs["netwright"])
        own = {rival: found["targets"][name] if "targets" in found else found for rival, found in each.items()}
        rows = [[NAMES[rival], *(f"{found[f'{way}_rmse']:.4g}" for way in ways)] for rival, found in own.items()]
        return [[f"RMSE of {name}", *map(self.words, ways)], *rows]

    def __str__(self) -> str:
        tables = (
            aligned(rows := self.rows_for(name), "<" + ">" * (len(rows[0]) - 1)) for name in self.model.target.names
        )
        heading = f"Errors on {counted(int(self.scored.sum()), 'unseen row')}, {self.method}:"
        return "\n".join([heading, *(f"  {line}" for table in tables for line in table), *map(str, self.findings)])


def score_series(model: Model, arx: Model | None, record: Record, since: float = 0.0) -> SeriesScores:
    """On the rows from that share of the record on. Free run sees the targets before them, or a stretch's first few."""
    facts = model.record["series"]
    later = record.progress >= since
    # A network's memory has faded after some hundred steps, so earlier rows need not be run.
    kept = later[np.minimum(np.arange(len(record)) + _WARM_UP, record.ends - 1)]
    record = record.only(kept)
    visible = ~later[kept] | (record.ages < facts["history"])
    scored = ~visible & ~np.isnan(record.y).all(axis=1)
    if np.isnan(record.y[scored]).all(axis=0).any():
        raise InputError(
            f"No measured target is left to test on after the first {facts['history']} rows. Give more rows."
        )
    ways: dict[str, tuple[Flags | None, int]] = {"one_step": (None, 1), "free_run": (visible, 1)}
    ways |= {"horizon": (None, facts["horizon"])} if facts["horizon"] else {}
    runs = {"netwright": {way: forecasts(model, record, *how).values for way, how in ways.items()}}
    runs["last_value"] = {way: _last_values(record, facts["means"], *how) for way, how in ways.items()}
    if arx:
        runs["arx"] = {way: forecasts(arx, record, *how).values for way, how in ways.items()}
    method = (
        f"the last {1 - since:.0%} of {'each group' if record.groups.any() else 'the series'}, by a model of the rest"
        if since
        else "your own test series"
    )
    return SeriesScores(model, record, scored, runs, method)


def _last_values(record: Record, means: list[float], visible: Flags | None, horizon: int) -> Doubles:
    """The latest measurement so many rows before; or the training mean, while there is none."""
    rows, values = np.arange(len(record)), np.empty(record.y.shape)
    for place, y in enumerate(record.y.T):
        known = ~np.isnan(y) & (True if visible is None else visible)
        latest = np.maximum.accumulate(np.where(known, rows, -1))[np.maximum(rows - horizon, record.starts)]
        values[:, place] = np.where(latest >= record.starts, y[latest], means[place])
    return values


def _rmse(errors: Doubles) -> float:
    size = float(np.nanmax(np.abs(errors))) or 1.0
    return size * float(np.sqrt(np.nanmean((errors / size) ** 2)))

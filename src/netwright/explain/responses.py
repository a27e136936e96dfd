"""Response curves: the prediction as one input moves and the others stay as they are in real rows."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from netwright.arrays import Doubles
from netwright.model.ground import Ground
from netwright.model.model import Model

_ROWS, _POINTS, _MOST_LEVELS = 40, 29, 15
_BEYOND = 0.08  # of the range, on each side


def response_curves(model: Model, raw: Doubles, names: Sequence[str]) -> pl.DataFrame:
    """A row for each column, output and `value` (or `level`), with the `share` of the rows that lie nearest to it.

    `mean` is the partial dependence. Between `low` and `high` lie 80% of the rows' own curves, once each is
    moved to the same mean level. So a wide band means that the effect depends on the other inputs.
    """
    ground, program = Ground.of(model), model.program.only("prediction")
    places = {column.name: place for place, column in enumerate(model.schema.columns)}
    rows = raw[np.random.default_rng(0).permutation(len(raw))[:_ROWS]]
    outputs, frames = [str(name) for name in model.target.classes or model.target.names], []
    for name in names:
        place = places[name]
        column, known = model.schema.columns[place], raw[np.isfinite(raw[:, place]), place]
        values, shares = (
            _levels(known, ground.levels[place])
            if column.levels
            else _grid(known, ground.low[place], ground.high[place])
        )
        varied = np.repeat(rows[None], values.size, axis=0)
        varied[:, :, place] = values[:, None]
        curves = program.run(varied.reshape(-1, raw.shape[1]))["prediction"].reshape(values.size, len(rows), -1)
        shapes = curves - curves.mean(axis=0) + curves.mean(axis=(0, 1))
        low, high = np.clip(np.quantile(shapes, [0.1, 0.9], axis=1), curves.min(axis=(0, 1)), curves.max(axis=(0, 1)))
        common = {
            "value": values,
            "level": pl.Series([column.levels and column.levels[int(own)] for own in values], dtype=pl.String),
            "within_training_range": (values >= ground.low[place]) & (values <= ground.high[place]),
            "share": shares,
        }
        frames += [
            pl.DataFrame({"column": name, "output": output, **common, "mean": mean, "low": least, "high": most})
            for output, mean, least, most in zip(outputs, curves.mean(axis=1).T, low.T, high.T, strict=True)
        ]
    return pl.concat(frames)


def _levels(codes: Doubles, count: int) -> tuple[Doubles, Doubles]:
    shares = np.bincount(codes[codes >= 0].astype(np.int64), minlength=count) / max(codes.size, 1)
    commonest = np.sort(np.argsort(-shares, kind="stable")[:_MOST_LEVELS])
    return commonest.astype(np.float64), shares[commonest]


def _grid(known: Doubles, low: float, high: float) -> tuple[Doubles, Doubles]:
    """Even steps, and a little beyond the ends; but not below zero for a quantity that never was."""
    within, margin = np.linspace(low, high, _POINTS), _BEYOND * (high - low)
    values = np.unique(np.r_[max(low - margin, 0) if low >= 0 else low - margin, within, high + margin])
    nearest = np.searchsorted((values[1:] + values[:-1]) / 2, known)
    return values, np.bincount(nearest, minlength=values.size) / max(known.size, 1)

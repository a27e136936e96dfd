"""The fit of numeric targets."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from netwright.report.figures.style import BLUE, GREEN, GREY, INK, VERMILION, Plot, label, legend
from netwright.report.study import UNSEEN, Study

_MOST_POINTS, _MOST_AS_SHAPES = 5_000, 1_500
_COLOURS = {UNSEEN: BLUE, "validation": GREEN, "training": VERMILION}


def number_plots(study: Study, target: str, suffix: str) -> Iterator[Plot]:
    rows, name = study.tables["predictions"].filter(pl.col("target") == target), study.label(target)
    of, most = f" of {target}" * bool(suffix), _MOST_AS_SHAPES // len(study.model.target.names)
    ends = rows.select("measured", "predicted").to_numpy()
    splits = rows.partition_by("split", maintain_order=True)
    for own in splits:
        split = own["split"][0]
        caption = (
            "On the line, a prediction is exact."
            if split == UNSEEN
            else "These rows helped to make the model, so this flatters it."
        )
        paint = partial(_against_measured, _sample(own), name, (ends.min(), ends.max()), most)
        yield Plot(f"predicted-{split}{suffix}", "fit", f"Predictions{of} on {split} rows", caption, paint)
    judged = splits[0]
    caption = "A band around zero is good. A curve means a missed trend, and a funnel that errors grow."
    yield Plot(
        f"residuals{suffix}",
        "fit",
        f"Residuals{of}",
        caption,
        partial(_residuals, _sample(judged), name, study.units.get(target), most),
    )
    caption = f"Measured minus predicted, on {judged['split'][0]} rows."
    yield Plot(f"errors{suffix}", "fit", f"The size of errors{of}", caption, partial(_histogram, judged, name))
    if "coverage" in study.tables:
        held = study.tables["coverage"].filter(pl.col("target") == target)
        caption = "On the line, the intervals hold as many unseen rows as they should; below it they are too narrow."
        yield Plot(f"coverage{suffix}", "fit", f"Interval coverage{of}", caption, partial(_coverage, held))


def _sample(rows: pl.DataFrame) -> pl.DataFrame:
    """With the worst rows, which a reader looks for."""
    if len(rows) <= _MOST_POINTS:
        return rows
    return pl.concat([rows.sample(_MOST_POINTS, seed=0), rows.top_k(10, by=pl.col("residual").abs())])


def _points(ax: Axes, rows: pl.DataFrame, x: str, y: str, most_as_shapes: int) -> None:
    size, alpha = (4.5, 0.8) if len(rows) < 200 else (3.2, 0.5) if len(rows) < 2_000 else (2.2, 0.35)
    colour = _COLOURS[rows["split"][0]]
    ax.plot(rows[x], rows[y], "o", color=colour, ms=size, alpha=alpha, mew=0, rasterized=len(rows) > most_as_shapes)


def _against_measured(rows: pl.DataFrame, name: str, ends: tuple[float, float], most: int, ax: Axes) -> None:
    _points(ax, rows, "measured", "predicted", most)
    ax.plot(ends, ends, color=INK, lw=0.8)
    label(ax, f"Measured {name}", f"Predicted {name}")


def _residuals(rows: pl.DataFrame, name: str, unit: str | None, most: int, ax: Axes) -> None:
    _points(ax, rows, "predicted", "residual", most)
    ax.axhline(0, color=INK, lw=0.8)
    label(ax, f"Predicted {name}", "Measured − predicted" + f" ({unit})" * bool(unit))


def _histogram(rows: pl.DataFrame, name: str, ax: Axes) -> None:
    errors = rows["residual"].to_numpy()
    reach = float(np.abs(errors).max()) or 1.0
    counts, edges = np.histogram(errors / reach, int(np.clip(2 * errors.size**0.5, 8, 60)) | 1, (-1, 1))
    ax.stairs(counts, edges * reach, fill=True, color=_COLOURS[rows["split"][0]])
    ax.axvline(0, color=INK, lw=0.8)
    label(ax, f"Error in {name}", "Rows")


def against_the_ideal(ax: Axes, x: pl.Series, y: pl.Series) -> None:
    """Shares that should be equal."""
    (ideal,), (found,) = ax.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls="--"), ax.plot(x, y, "o-", color=BLUE, ms=4)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))
    legend(ax, [found, ideal], ["found", "ideal"])


def _coverage(held: pl.DataFrame, ax: Axes) -> None:
    against_the_ideal(ax, held["meant"], held["held"])
    label(ax, "Share that the interval should hold", "Share of unseen rows that it held")

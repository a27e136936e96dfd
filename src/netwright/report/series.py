"""The report of a series' model."""

import base64
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from netwright import __version__
from netwright.arrays import Doubles
from netwright.export.source_text import identifiers
from netwright.model.model import Model
from netwright.notes import Note
from netwright.report.figures.rendering import figure_files, picture_of
from netwright.report.figures.style import BLUE, INK, PALE, VERMILION, Plot, label, legend
from netwright.report.layout import Listing, figure, listing, templates
from netwright.report.study import MOST_TARGETS
from netwright.series.scoring import NAMES, SeriesScores

_MOST_STEPS, _MOST_LAGS = 1_100, 40


def series_files(
    model: Model, scores: SeriesScores, units: Mapping[str, str], command: str
) -> tuple[bytes, dict[str, bytes], list[Note]]:
    """The page, the figures by file name, and anything that went amiss."""
    with ThreadPoolExecutor(1) as helper:
        pictures = [picture_of(plot, helper) for plot in _plots(scores, units)]
    board, headlines, tables = pl.DataFrame(model.record["leaderboard"], infer_schema_length=None), [], []
    for name in model.target.names:
        error = scores.test["targets"][name]["rmse"] if "targets" in scores.test else scores.test["rmse"]
        use = "In free run" if scores.use == "free_run" else scores.words(scores.use).capitalize()
        amount = f"{figure(error)} {units.get(name, '')}".strip()
        headlines.append(f"{use}, predictions of {name} were typically off by {amount}.")
        headings, *rows = scores.rows_for(name)
        tables.append(Listing(headings, [False, *[True] * (len(headings) - 1)], rows, [True, False, False], 0))
    notes = [*scores.findings, *model.notes]
    page = (
        templates()
        .get_template("series.html")
        .render(
            title=f"A model of the series {', '.join(model.target.names)}",
            model=model,
            scores=scores,
            headlines=headlines,
            tables=tables,
            worries=[note for note in notes if note.warning],
            decisions=[note for note in notes if not note.warning],
            board=listing(board, board["share"].to_numpy() > 0) if len(board) else None,
            figures=[(own.plot, base64.b64encode(own.svg).decode()) for own in pictures],
            command=command,
            version=__version__,
        )
    )
    return page.encode(), *figure_files(pictures)


def _plots(scores: SeriesScores, units: Mapping[str, str]) -> Iterator[Plot]:
    names = scores.model.target.names[:MOST_TARGETS]
    for place, (name, word) in enumerate(zip(names, identifiers(names, "target"), strict=True)):
        suffix, shown = f"-{word}" * (len(names) > 1), f"{name} ({units[name]})" if name in units else name
        for way in dict.fromkeys((scores.use, "one_step")):
            caption = f"The first {_MOST_STEPS:,} unseen steps." * bool(scores.scored.sum() > _MOST_STEPS)
            paint = partial(_trajectory, scores, way, place, shown)
            yield Plot(f"trajectory-{way}{suffix}", "fit", f"{name}, {scores.words(way)}", caption, paint)
        caption = "Of the one-step errors. Bars beyond the band are structure that the model has left."
        caption += " A model for free run often leaves some, since it does not chase noise." * (
            scores.use == "free_run"
        )
        errors = np.where(scores.scored, (scores.record.y - scores.runs["netwright"]["one_step"])[:, place], np.nan)
        paint = partial(_autocorrelation, errors, scores.record.ages)
        yield Plot(f"autocorrelation{suffix}", "fit", f"{name}, residual autocorrelation", caption, paint)


def _trajectory(scores: SeriesScores, way: str, place: int, name: str, ax: Axes) -> None:
    rows = np.arange(len(scores.record))[np.flatnonzero(scores.scored)[0] :][:_MOST_STEPS]
    breaks, measured = np.flatnonzero(scores.record.begins[rows[1:]]) + 1, scores.record.y[rows, place]

    def line(values: Doubles, **look: object) -> object:
        return ax.plot(np.insert(rows - rows[0], breaks, 0), np.insert(values, breaks, np.nan), **look)[0]  # type: ignore[arg-type]

    drawn = {"measured": line(measured, color=INK, lw=0.7, marker="o" if np.isnan(measured).any() else "", ms=2.5)}
    for rival, look in (("arx", {"color": VERMILION, "ls": ":", "lw": 0.9}), ("netwright", {"color": BLUE, "lw": 1.1})):
        if rival in scores.runs:
            drawn[NAMES[rival]] = line(scores.runs[rival][way][rows, place], **look)
    legend(ax, list(drawn.values()), list(drawn))
    label(ax, "Steps into the unseen rows", name)


def _autocorrelation(errors: Doubles, ages: np.ndarray, ax: Axes) -> None:
    count = int(np.isfinite(errors).sum())
    centred = np.nan_to_num(errors - np.nanmean(errors))
    centred /= np.abs(centred).max() or 1
    lags = np.arange(1, int(np.clip(len(errors) // 4, 2, _MOST_LAGS)) + 1)
    found = [(centred[lag:] * (ages[lag:] >= lag)) @ centred[:-lag] / (centred @ centred or 1) for lag in lags]
    ax.axhspan(-1.96 / np.sqrt(count), 1.96 / np.sqrt(count), color=PALE, lw=0)
    ax.vlines(lags, 0, found, color=BLUE, lw=2.5)
    ax.axhline(0, color=INK, lw=0.8)
    label(ax, "Lag, in steps", "Correlation")

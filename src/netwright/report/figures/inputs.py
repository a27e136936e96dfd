"""Which inputs matter, and how the prediction follows them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from netwright.export.source_text import identifiers
from netwright.report.figures.style import BLUE, COLOURS, DASHES, GREY, INK, PALE, VERMILION, Plot, label, legend, short
from netwright.report.study import Study

_MOST_BARS = 16


def group_mark(number: int | None) -> str:
    return f" [{chr(ord('a') + (number - 1) % 26)}]" if number else ""


def _height(bars: int) -> float:
    return max(1.0 + 0.21 * bars, 2.2)


def importance_plots(study: Study, target: str, suffix: str) -> Iterator[Plot]:
    if "importance" not in study.tables:
        return
    every = study.tables["importance"].filter(pl.col("target") == target)
    table, assessment = every.head(_MOST_BARS), study.assessment
    parts = "fold" if assessment and len(assessment.models) > 1 else "part of the test rows"
    caption = f"How much the error on unseen rows rises when a column is shuffled. Each dot is one {parts}."
    if table["interchangeable"].count():
        caption += " Columns with the same letter are interchangeable: the model may lean on either, so judge them by"
        caption += " the hatched bar, where they are shuffled together."
    caption += f" These are the {_MOST_BARS} largest." * (len(every) > _MOST_BARS)
    measure = "log loss" if study.model.target.classes else f"RMSE of {study.label(target)}"
    title = "Importance" + f" for {target}" * bool(suffix)
    yield Plot(
        f"importance{suffix}", "inputs", title, caption, partial(_importance, table, measure), _height(len(table))
    )


def _bars(ax: Axes, names: list[str], values: pl.Series, **look: object) -> None:
    ax.barh(range(len(names)), values, 0.68, **look)  # type: ignore[arg-type]
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.axvline(0, color=INK, lw=0.8)


def _importance(table: pl.DataFrame, measure: str, ax: Axes) -> None:
    names = [short(name, 24) + group_mark(number) for name, number in table.select("column", "interchangeable").rows()]
    hatches = ["////" if together else "" for together in table["together"]]
    _bars(ax, names, table["rise"], color="#8FC1E3", hatch=hatches, edgecolor="white")
    folds = np.array(table["folds"].to_list())
    ax.plot(folds.ravel(), np.repeat(np.arange(len(table)), folds.shape[1]), "o", color=INK, ms=2.5, mew=0)
    label(ax, f"Rise in {short(measure, 32)}")


def connection_plots(study: Study) -> Iterator[Plot]:
    if "connection_weights" not in study.tables:
        return
    table = study.tables["connection_weights"]
    shares = table.group_by("column", maintain_order=True).agg(pl.col("garson").mean())
    shares = shares.sort("garson", descending=True).head(_MOST_BARS)
    caption = (
        "Each input's share of the weights' sizes, unit by unit. It ignores saturation: trust the importance more."
    )
    paint = partial(_connections, shares, "garson", "Share of the weights")
    yield Plot("garson", "inputs", "Garson's shares", caption, paint, _height(len(shares)))
    output = table["output"][0]
    signed = table.filter(pl.col("output") == output).drop_nulls("olden").sort(pl.col("olden").abs(), descending=True)
    if len(signed := signed.head(_MOST_BARS)):
        output = "the class " * bool(study.model.target.classes) + output
        caption = f"The product of the weights from each number to {output}. Its sign suggests a direction."
        paint = partial(_connections, signed, "olden", "Product of the weights")
        yield Plot("olden", "inputs", "Olden's connection weights", caption, paint, _height(len(signed)))


def _connections(table: pl.DataFrame, measure: str, name: str, ax: Axes) -> None:
    colours = np.where(table[measure].to_numpy() < 0, VERMILION, BLUE).tolist()
    _bars(ax, [short(own, 24) for own in table["column"]], table[measure], color=colours)
    label(ax, name)


def response_plots(study: Study, target: str, suffix: str) -> Iterator[Plot]:
    names, classes = study.responding[target], study.model.target.classes
    if not names:
        return
    table, kinds = study.tables["responses"], {own.name: own.kind for own in study.model.schema.columns}
    outputs = [target] if classes is None else [str(own) for own in classes[len(classes) == 2 :]]
    table = table.filter(pl.col("column").is_in(names), pl.col("output").is_in(outputs))
    ends = table.filter("within_training_range").select(*(["mean"] if outputs[1:] else ["low", "high"])).to_numpy()
    answer = study.label(target) if classes is None else "Probability" + f" of {outputs[0]}" * (not outputs[1:])
    for name, word in zip(names, identifiers(names, "input"), strict=True):
        own = table.filter(pl.col("column") == name)
        moves = own.group_by("output", maintain_order=True).agg(move=pl.col("mean").max() - pl.col("mean").min())
        lines = [
            own.filter(pl.col("output") == output)
            for output in moves.sort("move", descending=True, maintain_order=True)["output"][:4]
        ]
        paint = partial(_response, lines, kinds[name], study.label(name), answer, (ends.min(), ends.max()))
        yield Plot(f"response-{word}{suffix}", "responses", f"{target} by {name}" if suffix else name, "", paint, 2.8)


def _response(
    lines: list[pl.DataFrame], kind: str, name: str, answer: str, ends: tuple[float, float], ax: Axes
) -> None:
    """All of a target's curves share one scale, so that they can be compared."""
    first, span = lines[0], ends[1] - ends[0] or 1.0
    if first["level"].count():
        drawn, places = [], np.arange(len(first))
        for number, (own, colour) in enumerate(zip(lines, COLOURS, strict=False)):
            drawn += ax.plot(own["mean"], places, "osD^"[number], color=colour, ms=5)
        if not lines[1:]:
            ax.hlines(places, first["low"], first["high"], color=BLUE, alpha=0.25, lw=5)
        ax.set_yticks(
            places,
            [f"{short(level, 20)} ({share:.0%})" for level, share in first.select("level", "share").rows()],
            size="small",
        )
        ax.set(xlim=(ends[0] - 0.05 * span, ends[1] + 0.05 * span), ylim=(len(first) - 0.5, -0.5))
        label(ax, answer, short(name, 34))
    else:
        x, known = first["value"].to_numpy(), first.filter("within_training_range")["value"].to_numpy()
        drawn = [
            ax.plot(x, own["mean"], color=colour, ls=dashes)[0]
            for own, colour, dashes in zip(lines, COLOURS, DASHES, strict=False)
        ]
        if not lines[1:]:
            ax.fill_between(x, first["low"], first["high"], color=BLUE, alpha=0.15, lw=0)
        for beyond in ((x[0], known[0]), (known[-1], x[-1])):
            ax.axvspan(*beyond, color=PALE, alpha=0.6, lw=0)
        floor, shares = ends[0] - 0.2 * span, first["share"].to_numpy()
        ax.vlines(x, floor, floor + 0.15 * span * shares / (shares.max() or 1), color=GREY, lw=3)
        ax.set_ylim(floor, ends[1] + 0.05 * span)
        ax.set_yticks([tick for tick in ax.get_yticks() if ends[0] - 0.05 * span <= tick <= ends[1] + 0.05 * span])
        ax.margins(x=0)
        if kind == "date":
            ax.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=2, maxticks=5))
            ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
        elif kind == "time":
            ax.xaxis.set_major_formatter(
                FuncFormatter(lambda day, _: "{:02}:{:02}".format(*divmod(round(day * 1440), 60)))
            )
        label(ax, name, short(answer, 34))
    if lines[1:]:
        legend(ax, drawn, [own["output"][0] for own in lines])

"""The fit of classes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from netwright.report.figures.numbers import against_the_ideal
from netwright.report.figures.style import COLOURS, DASHES, GREY, INK, PALE, Plot, label, legend, short
from netwright.report.study import Study

_MOST_CLASSES, _NAMED_CURVES, _MOST_CURVES = 30, 3, 60


def class_plots(study: Study) -> Iterator[Plot]:
    tables, target, classes = study.tables, study.model.target.names[0], study.tables["classes"]
    shown = set(classes.top_k(_MOST_CLASSES, by="rows")["class"])
    labels = [own for own in classes["class"] if own in shown]
    caption = "Rows by their true class and the answer. Darker is a larger share of the true class."
    caption += f" These are the {_MOST_CLASSES} commonest classes." * (len(classes) > _MOST_CLASSES)
    paint = partial(_confusion, tables["confusion"], labels, {*classes["class"]}, target)
    yield Plot("confusion", "fit", "Confusion matrix", caption, paint, 3.3 if len(labels) < 8 else 4.5)
    two = len(classes) == 2
    named = f"For {classes['class'][1]}." if two else "Each class against the rest."
    named += f" The {_NAMED_CURVES} hardest are named." * (len(classes) > len(COLOURS))
    curves = {
        "roc": ("ROC curve", "roc_auc", "False positive rate", "True positive rate", "The top left corner is perfect."),
        "precision_recall": (
            "Precision and recall",
            "average_precision",
            "Recall",
            "Precision",
            "The top right is perfect.",
        ),
    }
    for name, (title, score, x, y, best) in curves.items():
        if name in tables:
            ranked = (classes[1:] if two else classes).drop_nulls(score).sort(score)
            paint = partial(_curves, tables[name], dict(ranked.select("class", score).rows()), x, y)
            yield Plot(name.replace("_", "-"), "fit", title, f"{named} {best} In brackets is the area beneath.", paint)
    of = f"{classes['class'][1]}" if two else "the likeliest class"
    caption = "On the line, a stated probability can be taken at its word. Beside each point are its rows."
    yield Plot("calibration", "fit", "Calibration", caption, partial(_calibration, tables["calibration"], of))


def _confusion(table: pl.DataFrame, labels: list[str], classes: set[str], target: str, ax: Axes) -> None:
    answers = [*labels, *(set(table["predicted"]) - classes)]
    counts = np.zeros((len(labels), len(answers)), np.int64)
    for true, said, rows in table.rows():
        if true in labels and said in answers:
            counts[labels.index(true), answers.index(said)] = rows
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    size = float(np.clip(380 / len(answers) / max(len(str(counts.max())), 2), 4, 10))
    for (row, column), count in np.ndenumerate(counts):
        if count or len(labels) < 8:
            colour = "white" if shares[row, column] > 0.35 else INK
            ax.text(column, row, str(count), ha="center", va="center", color=colour, size=size, in_layout=False)
    names, small = [short(own, 14) for own in answers], "x-small" if len(answers) > 15 else "medium"
    slanted: dict[str, Any] = (
        {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        if max(map(len, names)) * len(names) > 60 - 8 * (len(names) < 15)
        else {}
    )
    ax.set_xticks(range(len(answers)), names, size=small, **slanted)
    ax.set_yticks(range(len(labels)), names[: len(labels)], size=small)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    label(ax, f"Predicted {target}", f"True {target}")


def _curves(table: pl.DataFrame, areas: dict[str, float], x: str, y: str, ax: Axes) -> None:
    lines = {key[0]: own.drop("class").to_numpy() for key, own in table.partition_by("class", as_dict=True).items()}
    hardest = list(areas)[:_MOST_CURVES]
    named = hardest if len(hardest) <= len(COLOURS) else hardest[:_NAMED_CURVES]
    ax.add_collection(LineCollection([lines[own] for own in hardest[len(named) :]], colors=PALE, linewidths=0.8))
    if "false_positive_rate" in table.columns:
        ax.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls=":")
    drawn = [
        ax.plot(*lines[own].T, color=colour, ls=dashes)[0]
        for own, colour, dashes in zip(named, COLOURS, DASHES, strict=False)
    ]
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    legend(ax, drawn, [f"{short(own, 16)} ({areas[own]:.3f})" for own in named] or [""])
    label(ax, x, y)


def _calibration(table: pl.DataFrame, of: str, ax: Axes) -> None:
    against_the_ideal(ax, table["stated"], table["observed"])
    for stated, observed, rows in table.rows():
        ax.annotate(f"{rows:,}", (stated, observed), (4, -9), textcoords="offset points", size="x-small", color=GREY)
    label(ax, f"Stated probability of {of}", "Share of those rows where it was true")

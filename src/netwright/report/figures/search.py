"""How the model was found: rows, sizes, the network and its training."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise, product

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from netwright.arrays import Doubles
from netwright.explain.connections import input_columns, networks_in
from netwright.model.layers import layers_of
from netwright.report.figures.style import BLUE, GREY, INK, PALE, VERMILION, Plot, label, legend, logarithmic, short
from netwright.report.study import Study

_MOST_UNITS, _MOST_EPOCHS = 14, 400


def search_plots(study: Study) -> Iterator[Plot]:
    board = study.tables.get("leaderboard")
    if board is not None and board["validation_error"].count() > 1:
        caption = "Each point is a network that was tried. Where the two errors part, it fits noise."
        yield Plot("search", "search", "Error against size", caption, partial(_sizes, board, error_name(study)))
    yield _network_plot(study, board)
    if curves := study.curves:
        caption = f"The {curves['candidate']} network, as a mean over the folds. " * bool(curves["candidate"])
        if study.model.target.classes is None:
            caption += "The loss is that of the scaled targets."
        elif curves["candidate"]:
            caption += (
                "It stops where the Brier score is best, which a few confident mistakes sway less than this loss."
            )
        paint = partial(_training, study.tables["training_curves"], curves.get("step", "Epoch"))
        yield Plot("training", "search", "Training and validation", caption, paint)


def error_name(study: Study) -> str:
    target = study.model.target
    if target.classes is not None:
        return "Log loss"
    return f"RMSE in {study.label(target.names[0])}" if len(target.names) == 1 else "RMSE over the standard deviation"


def learning_plot(study: Study, table: pl.DataFrame) -> Plot:
    def paint(ax: Axes) -> None:
        ax.plot(table["rows"], table["error"], "o-", color=BLUE)
        logarithmic(ax.xaxis, 1, 10)
        ax.set_xticks(table["rows"].to_list(), [f"{rows:,}" for rows in table["rows"]])
        ax.set_ylim(0, 1.1 * float(table["error"].to_numpy().max()) or 1)
        label(ax, "Training rows", "Root Brier score" if study.model.target.classes else error_name(study))

    caption = "A quick network's error on the same held-out rows. If it still falls at the right, more rows would help."
    return Plot("learning", "data", "Learning curve", caption, paint)


def _sizes(board: pl.DataFrame, name: str, ax: Axes) -> None:
    board = board.drop_nulls("validation_error")
    chosen, weights = board.filter(pl.col("share") > 0), board["weights"].to_numpy()
    ax.vlines(weights, board["training_error"], board["validation_error"], color=PALE, lw=1)
    drawn = [
        *ax.plot(weights, board["validation_error"], "o", color=BLUE, ms=5),
        *ax.plot(weights, board["training_error"], "^", color=VERMILION, ms=4),
        *ax.plot(chosen["weights"], chosen["validation_error"], "o", mfc="none", mec=INK, ms=11),
    ]
    if weights.max() > 8 * weights.min():
        logarithmic(ax.xaxis, weights.min(), weights.max())
    errors = board.select("training_error", "validation_error").to_numpy()
    _scale_for(ax, errors)
    legend(ax, drawn, ["validation", "training", "in the model"])
    label(ax, "Weights", name)


def _scale_for(ax: Axes, errors: Doubles) -> None:
    low, high = np.nanmin(errors), np.nanmax(errors)
    if high > 8 * low > 0:
        logarithmic(ax.yaxis, low, high)
    else:
        ax.set_ylim(0, 1.08 * high or 1)


def _training(table: pl.DataFrame, step: str, ax: Axes) -> None:
    kept, table = table.filter("kept")["epoch"], table.gather_every(-(-len(table) // _MOST_EPOCHS))
    drawn = {"training": ax.plot(table["epoch"], table["training"], color=VERMILION, ls="--")[0]}
    if table["validation"].count():
        drawn["validation"] = ax.plot(table["epoch"], table["validation"], color=BLUE)[0]
    for epoch in kept:
        drawn[f"stopping point: {epoch:,}"] = ax.axvline(epoch, color=INK, lw=0.8, ls=":")
    _scale_for(ax, table.select("training", "validation").to_numpy())
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    legend(ax, list(drawn.values()), list(drawn))
    label(ax, step, "Loss")


def _network_plot(study: Study, board: pl.DataFrame | None) -> Plot:
    model, outputs = study.model, [str(own) for own in study.model.target.classes or study.model.target.names]
    if networks_in(model) == 1:
        matrices = [layer.weights for layer in layers_of(model)]
        sizes, inputs = [len(matrices[0]), *(own.shape[1] for own in matrices)], input_columns(model)
        caption = "A thicker line is a larger weight. A category, a date or a column with gaps gives several inputs."
    else:
        assert board is not None
        leader = board.sort("share", descending=True).row(0, named=True)
        sizes, matrices, inputs = [int(size) for size in leader["architecture"].split("-")], [], None
        caption = "The model averages several networks. "
        caption += f"This is the kind with most say: {leader['candidate']} ({leader['share']:.0%})."
    return Plot(
        "network", "search", "The network", caption, partial(_network, sizes, matrices, inputs, outputs[-sizes[-1] :])
    )


def _network(sizes: list[int], matrices: list[Doubles], inputs: list[str] | None, outputs: list[str], ax: Axes) -> None:
    shown = [min(size, _MOST_UNITS) for size in sizes]
    heights = [(count - 1) / 2 - np.arange(count) for count in shown]
    for layer, (before, after) in enumerate(pairwise(heights)):
        lines = [((layer, start), (layer + 1, end)) for start, end in product(before, after)]
        if matrices and lines:
            weights = matrices[layer][: before.size, : after.size].ravel()
            strength = np.abs(weights) / (np.abs(weights).max() or 1)
            colours = np.where(weights > 0, BLUE, VERMILION).tolist()
            ax.add_collection(LineCollection(lines, colors=colours, linewidths=0.15 + 1.8 * strength, alpha=0.7))
        else:
            ax.add_collection(LineCollection(lines, colors=PALE, linewidths=0.4))
    for layer, (own, size) in enumerate(zip(heights, sizes, strict=True)):
        ax.plot(np.full(own.size, layer), own, "o", mfc="white", mec=INK, ms=7, clip_on=False)
        if size > own.size:
            ax.text(layer, own[-1] - 0.85, "⋮", ha="center", va="center")
    for names, layer, side in ((inputs or [], 0, -1), (outputs, len(sizes) - 1, 1)):
        for name, height in zip(names, heights[layer], strict=False):
            place = {"textcoords": "offset points", "ha": "left" if side > 0 else "right", "va": "center"}
            ax.annotate(short(name, 18), (layer, height), (7 * side, 0), size="x-small", annotation_clip=False, **place)  # type: ignore[arg-type]
    words = ["input", *["unit"] * (len(sizes) - 2), "output"]
    ax.set_xticks(
        range(len(sizes)), [f"{size:,}\n{word}{'s' * (size != 1)}" for size, word in zip(sizes, words, strict=True)]
    )
    reach = max(max(shown) / 2, 3)
    ax.set(xlim=(-0.1, len(sizes) - 0.9), ylim=(-reach - 0.8, reach), yticks=[])
    ax.tick_params(length=0, labelcolor=GREY)
    ax.spines[:].set_visible(False)
    if matrices:
        legend(ax, [Line2D([], [], color=colour) for colour in (BLUE, VERMILION)], ["positive", "negative"])

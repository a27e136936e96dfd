"""What all figures share: colours that colour-blind readers can tell apart, and names that stay text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from rich.cells import cell_len, set_cell_size

from netwright.report.figures.fonts import fonts_for

# Okabe and Ito's
BLUE, VERMILION, GREEN, PURPLE, ORANGE = COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00")
INK, GREY, PALE = "#222222", "#808080", "#D9D9D9"
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
WIDTH, HEIGHT = 4.6, 3.3  # inches: legible on a phone, and two across a page


@dataclass(frozen=True)
class Plot:
    """`name` is that of its files. The `caption` says how to read it."""

    name: str
    section: str
    title: str
    caption: str
    paint: Callable[[Axes], None]
    height: float = HEIGHT

    def draw(self, ax: Axes) -> Axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.set_axisbelow(True)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        self.paint(ax)
        for text in ax.findobj(Text):
            text.set_parse_math(False)
            if not text.get_text().isascii() and (others := fonts_for(text.get_text())):
                text.set_fontfamily([*text.get_fontfamily(), *others])
        return ax


def short(name: object, most: int = 26) -> str:
    """On one line, and shortened in the middle, since units and suffixes tell names apart."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    if cell_len(text) <= most:
        return text
    return set_cell_size(text, most // 2).rstrip() + "…" + set_cell_size(text[::-1], (most - 1) // 2)[::-1].lstrip()


def label(ax: Axes, x: str, y: str = "") -> None:
    ax.set_xlabel(short(x, 60))
    ax.set_ylabel(short(y, 44))


def legend(ax: Axes, handles: Sequence[object], names: Sequence[object]) -> None:
    """Above the axes, where it hides no data."""
    texts = [short(name) for name in names]
    widths = [cell_len(text) + 6 for text in texts]
    across = len(texts) if sum(widths) <= 60 else max(58 // max(widths), 1)
    options = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.1, "columnspacing": 1.2}
    box = ax.legend(handles, [" "] * len(texts), frameon=False, ncols=across, fontsize="small", **options)  # type: ignore[call-overload]
    for text, name in zip(box.get_texts(), texts, strict=True):  # Matplotlib would drop one that starts with _
        text.set_text(name)


def logarithmic(axis: Axis, low: float, high: float) -> None:
    """With plain numbers at the ticks."""
    assert axis.axes
    (axis.axes.set_xscale if axis is axis.axes.xaxis else axis.axes.set_yscale)("log")
    axis.set_major_locator(
        LogLocator(
            subs=(1,)
            if high > (60 if axis is axis.axes.xaxis else 300) * low
            else (1, 2, 5)
            if high > 6 * low
            else (1, 1.5, 2, 3, 5, 7),
            numticks=8,
        )
    )
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}" if 1e3 <= value < 1e9 else f"{value:g}"))
    axis.set_minor_locator(NullLocator())

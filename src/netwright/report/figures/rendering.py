"""Every figure of a study, as SVG and as PNG."""

import io
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from netwright.export.source_text import identifiers
from netwright.notes import Note
from netwright.report.figures.classes import class_plots
from netwright.report.figures.fonts import font_for
from netwright.report.figures.inputs import connection_plots, importance_plots, response_plots
from netwright.report.figures.numbers import number_plots
from netwright.report.figures.search import search_plots
from netwright.report.figures.style import INK, WIDTH, Plot
from netwright.report.names import CREATOR
from netwright.report.study import MOST_TARGETS, Study

DPI = 300

_SETTINGS = {"font.size": 9.0, "svg.fonttype": "none", "svg.hashsalt": CREATOR, "axes.linewidth": 0.7}
_SETTINGS |= dict.fromkeys(("axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color", "text.color"), INK)


@dataclass(frozen=True)
class Picture:
    """`undrawn` are the letters that no installed font has. The SVG holds them as text."""

    plot: Plot
    svg: bytes
    png: Future[bytes]
    undrawn: set[str]


def plots_of(study: Study) -> Iterator[Plot]:
    """All but the learning curve."""
    target = study.model.target
    names = target.names[:MOST_TARGETS]
    yield from search_plots(study)
    for name, word in zip(names, identifiers(names, "target"), strict=True):
        suffix = f"-{word}" * (len(names) > 1)
        yield from number_plots(study, name, suffix) if target.classes is None else class_plots(study)
        yield from importance_plots(study, name, suffix)
        yield from response_plots(study, name, suffix)
    yield from connection_plots(study)


def picture_of(plot: Plot, helper: Executor) -> Picture:
    """In Matplotlib's own defaults, whatever the user has set. The helper compresses the PNG meanwhile."""
    defaults = {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"}
    with matplotlib.rc_context(defaults | _SETTINGS), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|Tight layout")
        figure = Figure((WIDTH, plot.height), DPI)
        canvas = FigureCanvasAgg(figure)
        plot.draw(figure.add_subplot())
        figure.tight_layout(pad=0.5)
        figure.set_layout_engine(None)  # or saving would draw it twice
        canvas.draw()
        png, svg = helper.submit(_png, np.array(canvas.buffer_rgba())), io.BytesIO()
        figure.savefig(svg, format="svg", dpi=160, metadata={"Creator": CREATOR, "Date": None})
    letters = {letter for text in figure.findobj(Text) for letter in text.get_text() if not letter.isascii()}
    return Picture(plot, svg.getvalue(), png, {letter for letter in letters if font_for(letter) is None})


def _png(pixels: np.ndarray) -> bytes:
    file, about = io.BytesIO(), PngInfo()
    about.add_text("Software", CREATOR)
    Image.fromarray(pixels).convert("RGB").save(file, "png", compress_level=3, dpi=(DPI, DPI), pnginfo=about)
    return file.getvalue()


def figure_files(pictures: Sequence[Picture]) -> tuple[dict[str, bytes], list[Note]]:
    """By name; and a warning if the PNG files lack some letters."""
    files = {f"{own.plot.name}.svg": own.svg for own in pictures}
    files |= {f"{own.plot.name}.png": own.png.result() for own in pictures}
    undrawn = "".join(sorted(set().union(*(own.undrawn for own in pictures))))[:10]
    reason = "no installed font has them. Install one, such as Noto, or use the SVG files"
    return files, [Note(f"The PNG figures show boxes for {undrawn!r}", reason, True)] * bool(undrawn)

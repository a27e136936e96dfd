"""A report as Python users hold it, and its files."""

import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import polars as pl
from matplotlib.axes import Axes

from netwright.atomic import write_files
from netwright.errors import InputError, listed
from netwright.notes import Note, warn_of
from netwright.report import listings, prose
from netwright.report.figures.rendering import Picture, figure_files, picture_of, plots_of
from netwright.report.figures.search import learning_plot
from netwright.report.figures.style import WIDTH, Plot
from netwright.report.layout import templates
from netwright.report.methods import methods_paragraph
from netwright.report.names import FIGURES_NAME, REPORT_NAME, is_our_figure
from netwright.report.page import page_of
from netwright.report.study import Study


def report_files(study: Study) -> tuple[bytes, dict[str, bytes], list[Note]]:
    """The page, the figures by file name, and anything that went amiss."""
    plots = list(plots_of(study))
    with ThreadPoolExecutor(1 if study.n_jobs == 1 else 2) as helper:  # drawing is Python's work; training is not
        learning = helper.submit(lambda: study.learning)
        pictures: list[Picture] = []
        for plot in plots:
            study.control.report(len(pictures) / len(plots), "drawing")
            pictures.append(picture_of(plot, helper))
        if (table := learning.result()) is not None:
            pictures.append(picture_of(learning_plot(study, table), helper))
        page = page_of(study, pictures).encode()
    return page, *figure_files(pictures)


class Report:
    """What `report` returns. Print it for the verdict; `tables` has the numbers, and `plot` draws them."""

    def __init__(self, study: Study) -> None:
        self._study = study

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        learning = self._study.learning
        return self._study.tables | ({} if learning is None else {"learning_curve": learning})

    @cached_property
    def _plots(self) -> dict[str, Plot]:
        learning = self._study.learning
        plots = [*plots_of(self._study), *([] if learning is None else [learning_plot(self._study, learning)])]
        return {plot.name: plot for plot in plots}

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes."""
        return list(self._plots)

    @property
    def methods(self) -> str:
        """A paragraph for a paper."""
        return methods_paragraph(self._study)

    def plot(self, name: str, ax: Axes | None = None) -> Axes:
        """Draw a figure on a Matplotlib axis, by default a new one."""
        if name not in self._plots:
            raise InputError(f"There is no figure {name!r}. Choose one of {listed(self.figures, 40)}.")
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(figsize=(1.2 * WIDTH, 1.2 * self._plots[name].height), layout="constrained")[1]
        return self._plots[name].draw(ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, and the figures beside it: in `figures` for report.html, and otherwise in NAME-figures."""
        save_report(path, lambda: report_files(self._study))

    def __str__(self) -> str:
        paragraphs = [" ".join(sentences) for sentences in prose.verdict(self._study)]
        return "\n".join([*paragraphs, *(f"Warning: {note}" for note in prose.worries(self._study))])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        study, template = self._study, templates().get_template("notebook.html")
        verdict = [" ".join(own) for own in prose.verdict(study)]
        return template.render(
            title=None, paragraphs=verdict, notes=prose.worries(study), listings=listings.score_listings(study)
        )


def save_report(path: str | os.PathLike[str], make: Callable[[], tuple[bytes, dict[str, bytes], list[Note]]]) -> None:
    """Figures that the earlier page showed, and this one does not, go."""
    page_path = page_path_for(path)
    folder = page_path.with_name(FIGURES_NAME if page_path.name == REPORT_NAME else f"{page_path.stem}-{FIGURES_NAME}")
    page, figures, notes = make()
    if foreign := [name for name in figures if (folder / name).exists() and not is_our_figure(folder / name)]:
        raise InputError(f"{folder} holds {listed(foreign)}, which no report wrote. Move that, or choose another path.")
    folder.mkdir(parents=True, exist_ok=True)
    earlier = re.findall(rb'<figure id="([\w-]+)">', page_path.read_bytes()) if page_path.is_file() else []
    stale = [own for own in folder.iterdir() if own.stem.encode() in earlier and own.name not in figures]
    write_files({folder / name: [content] for name, content in figures.items()} | {page_path: [page]})
    for own in filter(is_our_figure, stale):
        own.unlink()
    warn_of(notes)


def page_path_for(path: str | os.PathLike[str]) -> Path:
    """A folder, or a name with no suffix, gets report.html inside it."""
    path = Path(path)
    if path.is_dir() or not path.suffix:
        return path / REPORT_NAME
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"A report is a web page, so {path.name} cannot hold it. End the name with .html, and print it for a PDF."
        )
    return path

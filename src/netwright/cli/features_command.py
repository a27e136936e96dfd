"""The options of `netwright features`. As in `app`, the work is imported only when called."""

from pathlib import Path
from typing import Annotated

import typer

from netwright.cli.option_groups import option, reading_options, with_groups
from netwright.files.options import Reading


@with_groups(reading=reading_options)
def features(
    reading: Reading,
    source: Annotated[
        Path,
        typer.Argument(
            metavar="TABLE|FOLDER", help="A table with a curve in each row, or images in a sub-folder for each class."
        ),
    ],
    out: Annotated[Path | None, option("FILE", "Write to this file, and the settings beside it.")] = None,
    settings: Annotated[Path | None, option("FILE", "Treat new data by the settings of an earlier run.")] = None,
    use: Annotated[
        list[str] | None,
        option(
            "NAME",
            "Repeat it. For curves: even and wavelets (the default), smooth (the default for spectra), uneven, "
            "fourier, derivative, second-derivative or spectrum. For images: gradients, zones, texture and colour "
            "(the default), moments or projections.",
        ),
    ] = None,
    columns: Annotated[
        list[str] | None, option("FIRST:LAST", "A curve's columns. Repeat for several.  [default: numbered ones]")
    ] = None,
    target: Annotated[list[str] | None, option("COL", "A column to keep out of the curves. Repeat it.")] = None,
    points: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="For even and uneven: the samples.  [default: 32]")
    ] = None,
    size: Annotated[
        int | None, option("N", "The side that images are resized to.  [default: their own, up to 64]")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE and its settings.")] = False,
) -> None:
    """Turn curves or images into a table for fit, as CSV."""
    from netwright.cli.features import Choices, run_features

    run_features(
        source, reading, Choices(use or [], columns or [], target or [], points, size), settings, out, overwrite
    )

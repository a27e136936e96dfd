"""The options of `netwright series`. As in `app`, the work is imported only when called."""

from pathlib import Path
from typing import Annotated

import typer

from netwright.cli.option_groups import (
    Ignore,
    Jobs,
    ResultFolder,
    Seed,
    TableFile,
    folder_for,
    option,
    reading_options,
    with_groups,
)
from netwright.files.options import Reading


@with_groups(reading=reading_options)
def series(
    reading: Reading,
    table: TableFile,
    target: Annotated[list[str], option("COL", "The column to predict. Repeat for several. Cells may be empty.")],
    out: ResultFolder = None,
    time: Annotated[str | None, option("COL", "Numbers or dates, to order the rows and to find gaps.")] = None,
    group: Annotated[str | None, option("COL", "Tells separate series apart.")] = None,
    horizon: Annotated[int | None, option("N", "Forecast so many steps ahead.  [default: free run]")] = None,
    test: Annotated[Path | None, option("TABLE", "Score on this series.  [default: the last 30%]")] = None,
    ignore: Ignore = None,
    unit: Annotated[list[str] | None, option("COL=TEXT", "A column's unit, for figures and exports.")] = None,
    time_limit: Annotated[float | None, option("S", "Seconds for the training.")] = None,
    seed: Seed = 0,
    jobs: Jobs = -1,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result.")] = False,
    no_report: Annotated[bool, typer.Option("--no-report", help="Skip report.html and the figures.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show progress even off a terminal.")] = False,
) -> None:
    """Design a model with feedback for a series, and score it on later rows."""
    from netwright.cli.fit import Output, Sources
    from netwright.cli.series import run_series
    from netwright.tables.roles import Roles

    roles = Roles(tuple(target), "regression", tuple(ignore or ()), group, None, time)
    output = Output(out or folder_for(table), overwrite, not no_report, verbose, tuple(unit or ()))
    options = {"horizon": horizon, "time_limit": time_limit, "random_state": seed, "n_jobs": jobs}
    run_series(Sources(table, reading, test, None, None), roles, output, options)

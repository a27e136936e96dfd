"""The options of `netwright fit`. As in `app`, the work is imported only when called."""

from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from time import time as clock
from typing import Annotated, Any

import typer

from netwright.cli.network_options import network_options
from netwright.cli.option_groups import (
    Ignore,
    Jobs,
    ResultFolder,
    Seed,
    TableFile,
    TaskOption,
    Weight,
    folder_for,
    option,
    preparation_options,
    reading_options,
    role_options,
    with_groups,
)
from netwright.errors import InputError
from netwright.files.options import Reading
from netwright.watching import WATCH_VARIABLE, Watcher


class Goal(StrEnum):
    ACCURACY = "accuracy"
    COMPACT = "compact"


@with_groups(reading=reading_options, kinds=role_options, preparation=preparation_options, network=network_options)
def fit(
    reading: Reading,
    kinds: dict[str, Any],
    preparation: dict[str, Any],
    network: dict[str, Any],
    table: TableFile,
    target: Annotated[list[str], option("COL", "The column to predict. Repeat for several numbers.")],
    out: ResultFolder = None,
    task: TaskOption = None,
    ignore: Ignore = None,
    group: Annotated[str | None, option("COL", "Rows with one value here stay together in every split.")] = None,
    time: Annotated[str | None, option("COL", "Numbers or dates. Every split then tests on later rows.")] = None,
    split: Annotated[str | None, option("COL", "Your own split: train, validation or test in each row.")] = None,
    test: Annotated[Path | None, option("TABLE", "Score the model on this table.")] = None,
    test_sheet: Annotated[str | None, option("NAME", "The sheet of the --test workbook.")] = None,
    weight: Weight = None,
    goal: Annotated[Goal, typer.Option(help="A committee, or one network small enough to print.")] = Goal.ACCURACY,
    max_weights: Annotated[int | None, typer.Option(min=1, metavar="N", help="A hard limit on the model.")] = None,
    sizes: Annotated[list[str] | None, option("N[,N]", "With --goal compact: hidden layers to try. Repeat it.")] = None,
    criterion: Annotated[
        str,
        option(
            "NAME", "What selects: cv, aic, aicc, bic, fpe, gcv, expected_test_error, misclassification or fastest."
        ),
    ] = "cv",
    tolerance: Annotated[float | None, option("SHARE", "How much worse the fastest may be.  [default: 0.05]")] = None,
    limit: Annotated[list[str] | None, option("COL=LOW:HIGH", "Bounds on a target. One side may be empty.")] = None,
    threshold: Annotated[
        float | None, option("P", "Answer the later of two sorted classes above this probability.")
    ] = None,
    cost: Annotated[list[str] | None, option("TRUE:ANSWER=COST", "What a mistake costs, if not 1. Repeat it.")] = None,
    time_limit: Annotated[float | None, option("S", "Seconds for the whole command.")] = None,
    seed: Seed = 0,
    jobs: Jobs = -1,
    cluster: Annotated[str | None, option("ADDRESS", "Train on the Dask cluster with this scheduler.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier result. Other files stay.")
    ] = False,
    unit: Annotated[
        list[str] | None, option("COL=TEXT", "A column's unit, for figures and exports. Repeat it.")
    ] = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Skip report.html and the figures.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Also print every network tried, and progress.")] = False,
    watch: Annotated[Path | None, typer.Option(hidden=True, envvar=WATCH_VARIABLE)] = None,
) -> None:
    """Design a model for a table, and score it on unseen rows."""
    started = clock()
    from netwright.cli.cluster import on_cluster
    from netwright.cli.fit import Output, Sources, run_fit
    from netwright.tables.roles import Roles

    roles = Roles(tuple(target), task and task.value, tuple(ignore or ()), group, weight, time, split)
    folder = out or folder_for(table)
    if cluster and network:
        raise InputError("--cluster has no effect on one network of your own design. Leave it out.")
    options: dict[str, Any] = {"goal": goal.value, "max_weights": max_weights, "time_limit": time_limit, "n_jobs": jobs}
    options |= {"random_state": seed, "criterion": criterion, "tolerance": tolerance, "threshold": threshold}
    options |= {"sizes": sizes, "limits": limit, "costs": cost, "preparation": preparation | {"roles": kinds or None}}
    sources = Sources(table, reading, test, test_sheet, network.pop("unlabelled", None))
    with Watcher(watch) if watch else nullcontext() as watcher, on_cluster(cluster, jobs):
        output = Output(folder, overwrite, not no_report, verbose, tuple(unit or ()), watcher)
        run_fit(sources, roles, output, options | {"network": network}, started)

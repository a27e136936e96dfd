"""The commands and their options. Each imports its work when called, so that --help answers at once."""

import sys
from enum import StrEnum
from pathlib import Path
from time import time as clock
from typing import Annotated, Any

import typer

from netwright import __version__
from netwright.cli.features_command import features
from netwright.cli.network_options import network_options
from netwright.cli.optimise_command import optimise
from netwright.cli.option_groups import (
    Ignore,
    ModelFolder,
    TableFile,
    folder_for,
    option,
    preparation_options,
    reading_options,
    role_options,
    with_groups,
)
from netwright.cli.series_command import series
from netwright.errors import InputError
from netwright.files.options import Reading

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

Weight = Annotated[str | None, option("COL", "The column that says how much each row counts.")]


class Task(StrEnum):
    REGRESSION = "regression"
    CLASSIFICATION = "classification"


TaskOption = Annotated[Task | None, typer.Option(help="Overrides the guess.")]


class Goal(StrEnum):
    ACCURACY = "accuracy"
    COMPACT = "compact"


def _show_version(asked: bool) -> None:
    if asked:
        print(f"netwright {__version__}")
        raise typer.Exit


@app.callback()
def netwright(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Design, train and score a back-propagation network for a table."""


@app.command()
@with_groups(reading=reading_options, kinds=role_options, preparation=preparation_options, network=network_options)
def fit(
    reading: Reading,
    kinds: dict[str, Any],
    preparation: dict[str, Any],
    network: dict[str, Any],
    table: TableFile,
    target: Annotated[list[str], option("COL", "The column to predict. Repeat for several numbers.")],
    out: Annotated[Path | None, option("DIR", "The result folder.  [default: TABLE's name + -model]")] = None,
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
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="One seed gives one model.")] = 0,
    jobs: Annotated[int, option("N", "How many cores to use; -1 is all.")] = -1,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier result. Other files stay.")
    ] = False,
    unit: Annotated[
        list[str] | None, option("COL=TEXT", "A column's unit, for figures and exports. Repeat it.")
    ] = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Skip report.html and the figures.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Also print every network tried, and progress.")] = False,
) -> None:
    """Design a model for a table, and score it on unseen rows."""
    started = clock()
    from netwright.cli.fit import Output, Sources, run_fit
    from netwright.tables.roles import Roles

    roles = Roles(tuple(target), task and task.value, tuple(ignore or ()), group, weight, time, split)
    folder = out or folder_for(table)
    options: dict[str, Any] = {"goal": goal.value, "max_weights": max_weights, "time_limit": time_limit, "n_jobs": jobs}
    options |= {"random_state": seed, "criterion": criterion, "tolerance": tolerance, "threshold": threshold}
    options |= {"sizes": sizes, "limits": limit, "costs": cost, "preparation": preparation | {"roles": kinds or None}}
    sources = Sources(table, reading, test, test_sheet, network.pop("unlabelled", None))
    run_fit(
        sources,
        roles,
        Output(folder, overwrite, not no_report, verbose, tuple(unit or ())),
        options | {"network": network},
        started,
    )


app.command()(series)


@app.command()
@with_groups(reading=reading_options)
def predict(
    reading: Reading,
    model: ModelFolder,
    table: TableFile,
    out: Annotated[Path | None, option("FILE", "Write to this file instead of printing.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace FILE even if predict did not write it.")
    ] = False,
    history: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="For a series: see only the first N measured targets.")
    ] = None,
) -> None:
    """Print a table as CSV, with the model's predictions added."""
    from netwright.cli.apply import run_predict

    run_predict(model, table, reading, out, overwrite, history)


@app.command()
@with_groups(reading=reading_options)
def evaluate(reading: Reading, model: ModelFolder, table: TableFile, weight: Weight = None) -> None:
    """Print the model's scores on a table, as JSON."""
    from netwright.cli.apply import run_evaluate

    run_evaluate(model, table, reading, weight)


@app.command()
def export(
    model: ModelFolder,
    out: Annotated[Path, option("FILE", "Where to write. C adds a header beside it, and an equation its LaTeX.")],
    to: Annotated[
        str | None,
        option("FORMAT", "c, onnx, xlsx, python, matlab, javascript or equation.  [default: by FILE's ending]"),
    ] = None,
    prefix: Annotated[str | None, option("NAME", "For C: the start of every name.  [default: FILE's name]")] = None,
    fixed: Annotated[bool, typer.Option("--fixed", help="For C: 16-bit fixed point, with no floating point.")] = False,
    test: Annotated[Path | None, option("TABLE", "With --fixed: measure the loss of accuracy on these rows.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files even if they are not earlier exports.")
    ] = False,
) -> None:
    """Write the model for another program, with all its preparation."""
    from netwright.cli.export import run_export
    from netwright.export.formats import Request

    run_export(model, Request(out, to, prefix, fixed), test, overwrite)


app.command()(optimise)
app.command("optimize", hidden=True)(optimise)


@app.command()
@with_groups(reading=reading_options, kinds=role_options)
def inspect(
    reading: Reading,
    kinds: dict[str, Any],
    table: TableFile,
    target: Annotated[list[str] | None, option("COL", "The column to predict, for the classes and the advice.")] = None,
    task: TaskOption = None,
    ignore: Ignore = None,
    error: Annotated[float, option("SHARE", "The tolerated error ε, in the rule N ≈ W/ε.")] = 0.1,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show how a table is read, what is wrong with it, and what its rows support."""
    from netwright.cli.inspect import run_inspect
    from netwright.tables.roles import Roles

    run_inspect(
        table, reading, Roles(tuple(target or ()), task and task.value, tuple(ignore or ())), kinds, error, as_json
    )


app.command()(features)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):  # a legacy console must not fail on a name that it cannot show
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="netwright")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        trouble = f"{error.filename or 'Output'}: {error.strerror or error}"
        _fail(f"{trouble}. Check the path, its permissions and the free space.")


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)

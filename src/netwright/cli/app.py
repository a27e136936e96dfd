"""The commands and their options. Each imports its work when called, so that --help answers at once."""

import sys
from enum import StrEnum
from pathlib import Path
from time import time as clock
from typing import Annotated, Any

import typer

from netwright import __version__
from netwright.errors import InputError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

TableFile = Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV file with a header.")]
ModelFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder that fit wrote, or a saved model.")]
Weight = Annotated[str | None, typer.Option(metavar="COL", help="The column that says how much each row counts.")]


class Task(StrEnum):
    REGRESSION = "regression"
    CLASSIFICATION = "classification"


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
def fit(
    table: TableFile,
    target: Annotated[
        list[str], typer.Option(metavar="COL", help="The column to predict. Repeat for several numbers.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The result folder.  [default: TABLE's name + -model]")
    ] = None,
    task: Annotated[Task | None, typer.Option(help="Overrides the guess.")] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A column to leave out. Repeat for several.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COL", help="Rows with one value here stay together in every split.")
    ] = None,
    time: Annotated[
        str | None, typer.Option(metavar="COL", help="Numbers or dates. Every split then tests on later rows.")
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="COL", help="Your own split: train, validation or test in each row.")
    ] = None,
    test: Annotated[Path | None, typer.Option(metavar="TABLE", help="Score the model on this table.")] = None,
    weight: Weight = None,
    goal: Annotated[Goal, typer.Option(help="A committee, or one network small enough to print.")] = Goal.ACCURACY,
    max_weights: Annotated[int | None, typer.Option(min=1, metavar="N", help="A hard limit on the model.")] = None,
    sizes: Annotated[
        list[str] | None, typer.Option(metavar="N[,N]", help="With --goal compact: hidden layers to try. Repeat it.")
    ] = None,
    criterion: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="What selects: cv, aic, aicc, bic, fpe, gcv, expected_test_error, misclassification or fastest.",
        ),
    ] = "cv",
    tolerance: Annotated[
        float | None, typer.Option(metavar="SHARE", help="How much worse the fastest may be.  [default: 0.05]")
    ] = None,
    limit: Annotated[
        list[str] | None, typer.Option(metavar="COL=LOW:HIGH", help="Bounds on a target. One side may be empty.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="P", help="Answer the later of two sorted classes above this probability.")
    ] = None,
    cost: Annotated[
        list[str] | None, typer.Option(metavar="TRUE:ANSWER=COST", help="What a mistake costs, if not 1. Repeat it.")
    ] = None,
    time_limit: Annotated[float | None, typer.Option(metavar="S", help="Seconds for the whole command.")] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="One seed gives one model.")] = 0,
    jobs: Annotated[int, typer.Option(metavar="N", help="How many cores to use; -1 is all.")] = -1,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier result. Other files stay.")
    ] = False,
    no_report: Annotated[bool, typer.Option("--no-report", hidden=True)] = False,
) -> None:
    """Design a model for a table, and score it on unseen rows."""
    started = clock()
    from netwright.cli.fit import run_fit
    from netwright.tables.roles import Roles

    roles = Roles(tuple(target), task and task.value, tuple(ignore or ()), group, weight, time, split)
    folder = out or Path(f"{Path(table.name.removesuffix('.gz')).stem}-model")
    options: dict[str, Any] = {"goal": goal.value, "max_weights": max_weights, "time_limit": time_limit, "n_jobs": jobs}
    options |= {"random_state": seed, "criterion": criterion, "tolerance": tolerance, "threshold": threshold}
    run_fit(table, test, roles, folder, overwrite, options | {"sizes": sizes, "limits": limit, "costs": cost}, started)


@app.command()
def predict(
    model: ModelFolder,
    table: TableFile,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write to this file instead of printing.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace FILE even if predict did not write it.")
    ] = False,
) -> None:
    """Print a table as CSV, with the model's predictions added."""
    from netwright.cli.apply import run_predict

    run_predict(model, table, out, overwrite)


@app.command()
def evaluate(model: ModelFolder, table: TableFile, weight: Weight = None) -> None:
    """Print the model's scores on a table, as JSON."""
    from netwright.cli.apply import run_evaluate

    run_evaluate(model, table, weight)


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

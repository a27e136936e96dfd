"""The commands and their options. Each imports its work when called, so that --help answers at once."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from netwright import __version__
from netwright.cli.features_command import features
from netwright.cli.fit_command import fit
from netwright.cli.optimise_command import optimise
from netwright.cli.option_groups import (
    Ignore,
    ModelFolder,
    TableFile,
    TaskOption,
    Weight,
    option,
    reading_options,
    role_options,
    with_groups,
)
from netwright.cli.series_command import series
from netwright.errors import InputError, needing_extra
from netwright.files.options import Reading

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"netwright {__version__}")
        raise typer.Exit


@app.callback()
def netwright(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Design, train and score a back-propagation network for a table."""


app.command()(fit)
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


@app.command()
def studio(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="0 is any.  [default: 8642, or any that is free]")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    folder: Annotated[
        Path | None, option("DIR", "Where tables and runs are kept.  [default: Netwright, in your documents]")
    ] = None,
) -> None:
    """Do the same in a web browser, on this computer alone."""
    with needing_extra("studio"):
        from netwright.studio.server import serve

    serve(folder, port, not no_browser)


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

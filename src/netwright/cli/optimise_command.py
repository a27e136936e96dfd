"""The options of `netwright optimise`. As in `app`, the work is imported only when called."""

from pathlib import Path
from typing import Annotated

import typer

from netwright.cli.option_groups import ModelFolder, option
from netwright.errors import InputError


def optimise(
    model: ModelFolder,
    maximise: Annotated[
        list[str] | None,
        typer.Option("--maximise", "--maximize", metavar="NAME", help="A target, or a class's probability."),
    ] = None,
    minimise: Annotated[
        list[str] | None, typer.Option("--minimise", "--minimize", metavar="NAME", help="Likewise.")
    ] = None,
    hit: Annotated[list[str] | None, option("NAME=VALUE", "Reach this value instead. Repeat it for several.")] = None,
    limit: Annotated[
        list[str] | None, option("NAME=LOW:HIGH", "Bounds on a prediction. One side may be empty.")
    ] = None,
    fix: Annotated[list[str] | None, option("COL=VALUE", "Hold an input there. Repeat it.")] = None,
    bound: Annotated[list[str] | None, option("COL=LOW:HIGH", "Keep an input within these. Repeat it.")] = None,
    answers: Annotated[int, option("N", "How many distinct answers to look for.")] = 3,
    extrapolate: Annotated[
        bool, typer.Option("--extrapolate", help="Also look where the training data does not support the model.")
    ] = False,
    rows: Annotated[Path | None, option("TABLE", "The training rows, to stay near.  [default: those in DIR]")] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="One seed gives one result.")] = 0,
) -> None:
    """Print the inputs that maximise, minimise or hit a target, as CSV."""
    from netwright.cli.optimise import run_optimise

    spelled = {"hit": hit or [], "limit": limit or [], "fix": fix or [], "bound": bound or []}
    aims = {"maximise": maximise or [], "minimise": minimise or []}
    if any(names[1:] for names in aims.values()):
        raise InputError("Give one aim. To hold other targets in place, add --limit.")
    options = {aim: names[0] for aim, names in aims.items() if names} | {"answers": answers, "extrapolate": extrapolate}
    run_optimise(model, rows, spelled, options, seed)

"""Shows a fit's progress on standard error."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from netwright.control import Control


@contextmanager
def controlled(deadline: float | None, verbose: bool) -> Iterator[Control]:
    """The control of one fit, which also hears Ctrl-C."""
    with _display() if verbose else nullcontext() as progress:
        control = Control(progress, deadline)
        with closing(control), control.catching_ctrl_c():
            yield control


@contextmanager
def _display() -> Iterator[Callable[[float, str], None]]:
    """A bar on a terminal; elsewhere, a line for each tenth of the work."""
    console = Console(stderr=True)
    if console.is_terminal:
        columns = (
            BarColumn(20),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}", markup=False),
        )
        with Progress(*columns, console=console, transient=True) as bar:
            task = bar.add_task("", total=1)
            yield lambda share, text: bar.update(task, completed=share, description=text)
        return
    shown = -1

    def show(share: float, text: str) -> None:
        nonlocal shown
        if int(share * 10) > shown:
            shown = int(share * 10)
            console.out(f"{share:4.0%} {text}", highlight=False)

    yield show

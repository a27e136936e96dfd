"""A learning curve as the coordinates of a small drawing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

LEFT, RIGHT, TOP, BOTTOM = 46, 274, 8, 108


@dataclass(frozen=True)
class Chart:
    """The losses are on a logarithmic scale, from `low` to `high`."""

    name: str
    lines: dict[str, str]
    low: float
    high: float
    epochs: int


def chart_of(name: str, points: Sequence[Sequence[float]]) -> Chart | None:
    """Each point is an epoch with its training and its validation loss."""
    series = {
        line: [(point[0], point[place]) for point in points if point[place] and 0 < point[place] < math.inf]
        for place, line in ((1, "training"), (2, "validation"))
    }
    losses, epochs = [loss for own in series.values() for _, loss in own], int(points[-1][0])
    if not losses or epochs < 2:
        return None
    low, high = min(losses), max(*losses, 1.05 * min(losses))

    def place(epoch: float, loss: float) -> str:
        across, up = (epoch - 1) / (epochs - 1), math.log(loss / low) / math.log(high / low)
        return f"{LEFT + across * (RIGHT - LEFT):.1f},{BOTTOM - up * (BOTTOM - TOP):.1f}"

    lines = {line: " ".join(place(*point) for point in own) for line, own in series.items()}
    return Chart(name, lines, low, high, epochs)

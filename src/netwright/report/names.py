"""The names of a report's files, which can be known without drawing anything."""

import re
from pathlib import Path

REPORT_NAME, FIGURES_NAME = "report.html", "figures"
SUMMARY_NAME, PREDICTIONS_NAME = "summary.json", "predictions.csv"
CREATOR = "Netwright"  # in each figure's metadata

_FIGURE = re.compile(
    r"((predicted|response)-\w+|residuals|errors|coverage|importance|confusion|roc|precision-recall|calibration"
    r"|search|network|training|learning|garson|olden|trajectory|autocorrelation)(-\w+)?\.(svg|png)"
)


def is_figure_name(name: str) -> bool:
    return bool(_FIGURE.fullmatch(name))


def is_our_figure(path: Path) -> bool:
    if not is_figure_name(path.name) or not path.is_file():
        return False
    with path.open("rb") as file:
        return CREATOR.encode() in file.read(2_000)

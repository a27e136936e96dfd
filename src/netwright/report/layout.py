"""Numbers and tables as text for a page."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2
import numpy as np
import polars as pl

_MOST_ROWS = 500
_HEADINGS = {
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "interval_coverage": "in interval",
    "roc_auc": "ROC area",
    "f1": "F1",
    "aic": "AIC",
    "aicc": "AICc",
    "bic": "BIC",
    "fpe": "FPE",
    "gcv": "GCV",
    "architecture": "layers",
    "training_error": "training",
    "validation_error": "validation",
    "share": "say",
}
_SHARES = {"accuracy", "interval_coverage", "undecided", "precision", "recall", "share", "misclassification"}
_NEAR_ONE = {"r2", "f1", "roc_auc", "average_precision"}
_BOARD = ("candidate", "architecture", "validation_error", "training_error", "weights", "share", "remark")


@cache
def templates() -> jinja2.Environment:
    options: dict[str, Any] = {"undefined": jinja2.StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    return jinja2.Environment(loader=jinja2.PackageLoader("netwright.report"), autoescape=True, **options)


def figure(value: float, digits: int = 3) -> str:
    """To so many digits, without an exponent where that is readable."""
    if value and not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(digits - 1 - math.floor(math.log10(abs(value) or 1)), 0)}f}"


@dataclass(frozen=True)
class Listing:
    """`marked` are the rows in bold, and `more` counts those left out."""

    headings: list[str]
    is_number: list[bool]
    rows: list[list[str]]
    marked: list[bool]
    more: int


def listing(table: pl.DataFrame, marked: Any = False, headings: dict[str, str] | None = None) -> Listing:
    """Without the columns that are empty. With `headings`, the other names are the user's, and stay as they are."""
    flags = np.broadcast_to(marked, len(table)).tolist()
    table = table[[own.name for own in table if own.count() and (own.dtype != pl.String or (own != "").any())]]
    names = [_HEADINGS.get(n, n.replace("_", " ")) if headings is None else headings.get(n, n) for n in table.columns]
    rows = [[_cell(name, value) for name, value in row.items()] for row in table.head(_MOST_ROWS).iter_rows(named=True)]
    return Listing(
        names,
        [own.cast(pl.Float64, strict=False).count() == own.count() for own in table],
        rows,
        flags,
        max(len(table) - _MOST_ROWS, 0),
    )


def _cell(name: str, value: Any) -> str:
    if not isinstance(value, float):
        return (
            ""
            if value is None
            else f"{value:,}"
            if name in ("weights", "rows") and isinstance(value, int)
            else str(value)
        )
    if name in _SHARES:
        return f"{value:.1%}" if value or name != "share" else ""
    return f"{value:z.4f}" if name in _NEAR_ONE else figure(value, 4)


def board_listing(board: pl.DataFrame, columns: tuple[str, ...] = _BOARD) -> Listing:
    return listing(board.select(columns), board["share"].to_numpy() > 0)

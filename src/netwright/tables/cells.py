"""Reading a column's cells as numbers or as categories."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from netwright.arrays import Doubles
from netwright.errors import InputError, listed
from netwright.tables.table import Cells, Table

# Among numbers these mean a gap. Among categories only an empty cell does, since "None" may be a real answer.
_GAP_WORDS = ["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"]
_LIMIT_OR_ERROR = r"^\s*([<>≤≥]|#[A-Z])"  # <0.01, #DIV/0!

UNKNOWN = -1.0  # the code of a category that training did not see


def parse_numbers(text: pl.Series) -> tuple[Doubles, pl.Series]:
    """The numbers that the text spells, with NaN elsewhere, and which cells are neither a number nor a gap."""
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers.to_numpy(), pl.repeat(False, len(text), eager=True)
    text = text.str.strip_chars()
    numbers = text.cast(pl.Float64, strict=False)
    return numbers.to_numpy(), numbers.is_null() & ~text.fill_null("").str.to_lowercase().is_in(_GAP_WORDS)


def numbers_if_numeric(cells: Cells) -> Cells:
    """Text that holds only numbers and gaps, as numbers; any other column as it is."""
    if isinstance(cells, np.ndarray) or parse_numbers(cells.head(20))[1].any():
        return cells
    numbers, unreadable = parse_numbers(cells)
    only_gap_words = np.isnan(numbers).all() and cells.null_count() < len(cells)
    return cells if unreadable.any() or only_gap_words else numbers


def holds_numbers(cells: Cells) -> bool:
    """Whether a column is meant as numbers, stray text or not. A few grades such as 2, 4 and 'more' are not."""
    cells = numbers_if_numeric(cells)
    if isinstance(cells, np.ndarray):
        return True
    numbers, unreadable = parse_numbers(cells)
    read = numbers[np.isfinite(numbers)]
    distinct, strays = np.unique(read), cells.filter(unreadable)
    if distinct.size > max(10, strays.n_unique()) and read.size > 0.2 * len(strays):
        return True
    measured = bool((distinct % 1 > 0).any()) or strays.str.contains(_LIMIT_OR_ERROR).all()
    return distinct.size > 2 and measured and len(strays) <= max(1, 0.02 * read.size)


def read_numbers(table: Table, name: str) -> Doubles:
    """A column as finite numbers and gaps. Anything else is refused by name."""
    cells = table[name]
    if isinstance(cells, np.ndarray):
        numbers = cells
    else:
        numbers, unreadable = parse_numbers(cells)
        if unreadable.any():
            rows = np.flatnonzero(unreadable.to_numpy())
            raise InputError(
                f"Column {name!r} should hold numbers, but has {listed(cells[rows].unique(maintain_order=True), 5)} "
                f"in {table.where(rows)}. Write a plain number there, or leave the cell empty if it is unknown."
            )
    if (infinite := np.isinf(numbers)).any():
        raise InputError(
            f"Column {name!r} has an infinite value (inf) in {table.where(np.flatnonzero(infinite))}. "
            "Write a finite number there, or leave the cell empty if it is unknown."
        )
    return numbers


def read_text(cells: Cells) -> pl.Series:
    """A column as text without padding, with null for a gap."""
    if isinstance(cells, np.ndarray):
        return pl.Series(cells, nan_to_null=True).cast(pl.String).str.strip_suffix(".0")
    return cells.str.strip_chars().replace("", None)


def category_codes(cells: Cells, levels: Sequence[str]) -> Doubles:
    """Each cell's place among the levels, NaN for a gap, or UNKNOWN.

    An exact match wins. Failing that, a cell goes to the only level that is the same number or differs only in case.
    """
    text = read_text(cells)
    spellings = text.drop_nulls().unique().to_list()
    places: dict[str, float] = {level: float(place) for place, level in enumerate(levels)}
    if strays := [spelling for spelling in spellings if spelling not in places]:
        alike: dict[float | str, float] = {}
        for place, level in enumerate(levels):
            alike[_loosely(level)] = UNKNOWN if _loosely(level) in alike else float(place)
        places |= {stray: alike.get(_loosely(stray), UNKNOWN) for stray in strays}
    codes = [places[spelling] for spelling in spellings]
    return text.replace_strict(spellings, codes, default=None, return_dtype=pl.Float64).to_numpy()


def _loosely(spelling: str) -> float | str:
    word = spelling.removeprefix("'").casefold()  # the apostrophe marks text in the files that we write
    try:
        return float(word) if word.isascii() and "_" not in word else word
    except ValueError:
        return {"false": 0.0, "true": 1.0}.get(word, word)

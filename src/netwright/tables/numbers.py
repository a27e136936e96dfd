"""Numbers as people write them: 1.234,5 and 1,234.5, 12%, $5, (7.50)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from netwright.arrays import Doubles, Flags
from netwright.tables.spelling import DOUBTFUL, GAP_WORDS, Spelling
from netwright.tables.table import Cells, unpadded


def _grammar(mark: str, group: str) -> str:
    grouped = (rf"[1-9][0-9]{{0,2}}(?:{each}[0-9]{{3}})+" for each in (group, "[ '’\u00a0\u2009\u202f]"))
    whole = "|".join(["[0-9]+", *grouped, rf"[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"])  # the last is Indian
    return rf"^[+-]?(?:(?:{whole})(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eEdD][+-][0-9]+|[eE][0-9]+)?$"


GRAMMARS = {".": _grammar(r"\.", ","), ",": _grammar(",", r"\.")}

COMMAS, THOUSANDS, PERCENT = "decimal commas", "thousands marks", "percent signs, as fractions"

_UNIT = "[%$€£¥₹]"
_WIDE, _NARROW = "０１２３４５６７８９．，－＋％−–", "0123456789.,-+%--"
_SAMPLE = 200


@dataclass(frozen=True)
class Parsed:
    """A column's values, with NaN for a gap and for each `unreadable` cell.

    `doubt` is a row that can be read in two ways, if nothing settles which. `manners` say what was not plain.
    """

    values: Doubles
    unreadable: Flags
    doubt: int | None = None
    manners: tuple[str, ...] = ()


def is_gap_word(text: pl.Series) -> pl.Series:
    return unpadded(text).fill_null("").str.to_lowercase().is_in(GAP_WORDS)


def parse_numbers(text: pl.Series, spelling: Spelling) -> Parsed:
    """The column itself settles its decimal mark where it can, and otherwise the rest of its table does."""
    mark = spelling.decimal or spelling.usual_decimal
    if mark in (None, ".") or not text.cast(pl.Binary).bin.contains(b".").any():
        numbers = (text.str.replace(",", ".", literal=True) if mark == "," else text).cast(pl.Float64, strict=False)
        if numbers.null_count() == text.null_count() or is_gap_word(text.filter(numbers.is_null())).all():
            commas = mark == "," and text.head(_SAMPLE).str.contains(",", literal=True).any()
            return Parsed(numbers.to_numpy(), np.zeros(len(text), bool), None, (COMMAS,) * commas)
    return _parse_with_care(text, spelling)


def _parse_with_care(text: pl.Series, spelling: Spelling) -> Parsed:
    gaps = is_gap_word(text).to_numpy()
    bare, units, manners = _bare(unpadded(text).fill_null(""))
    fits = {mark: bare.str.contains(grammar).to_numpy() for mark, grammar in GRAMMARS.items()}
    mark, doubt = spelling.decimal or _evident_mark(fits, 0.5), None
    if mark is None:
        mark = "," if spelling.usual_decimal == "," else "."
        suspect = {None: ",", DOUBTFUL: "[.,]"}.get(spelling.usual_decimal)
        if suspect and (rows := np.flatnonzero(fits[mark] & bare.str.contains(suspect).to_numpy())).size:
            doubt = int(rows[0])
    read = bare.set(pl.Series(~fits[mark]), "")
    groups = f"[^0-9eEdD+\\-{mark}]"
    manners += [COMMAS] * (mark == "," and read.str.contains(",", literal=True).any())
    manners += [THOUSANDS] * read.str.contains(groups).any()
    digits = read.str.replace_all(groups, "").str.replace_many([",", "d", "D"], [".", "e", "e"])
    values = digits.cast(pl.Float64, strict=False).to_numpy(writable=True)
    if (marked := fits[mark] & (units != "").to_numpy()).any():
        unit = units.filter(marked).mode().min()
        odd = fits[mark] & (units != unit).to_numpy()
        if unit == "%":  # as in a workbook, 12% is 0.12; so a bare 12 beside it could mean either
            odd &= values != 0
            exact = (digits + "e-2").cast(pl.Float64, strict=False).to_numpy()
            values = np.where(np.isnan(exact), values / 100, exact)
        values[marked if unit == "%" and odd.sum() > marked.sum() else odd & (marked | (unit == "%"))] = np.nan
        manners.append(PERCENT if unit == "%" else "currency signs")
    values[bare.str.contains(r"(?i)^[+-]?inf(inity)?$").to_numpy()] = np.inf
    return Parsed(values, np.isnan(values) & ~gaps, doubt, tuple(manners))


def _bare(text: pl.Series) -> tuple[pl.Series, pl.Series, list[str]]:
    """The cells with plain digits and any sign in front; and the percent or currency sign that each had."""
    text = text.str.replace_many(list(_WIDE), list(_NARROW))
    units = text.str.extract(f"({_UNIT})").fill_null("")
    text = text.str.replace(rf"^([+\-(]?)\s*{_UNIT}\s*|\s*{_UNIT}(\)?)$", "${1}${2}")
    signed = text.str.replace(r"^\(([0-9.,][^()]*)\)$|^([0-9.,].*[0-9])-$|^([0-9])-$", "-${1}${2}${3}")
    return signed, units, [] if signed.equals(text) else ["brackets or a final minus for negative numbers"]


def _evident_mark(fits: dict[str, Flags], share: float) -> str | None:
    """The mark that more than a share of the cells ask for, of those that can be read in one way only."""
    points, commas = int((fits["."] & ~fits[","]).sum()), int((fits[","] & ~fits["."]).sum())
    if not points + commas:
        return None
    return "," if commas > share * (points + commas) else "." if points >= share * (points + commas) else None


def evident_decimal(columns: Sequence[Cells]) -> str | None:
    """The decimal mark that a table's first rows leave no doubt of."""
    heads = [cells.head(_SAMPLE).rename("") for cells in columns if isinstance(cells, pl.Series)]
    if not heads:
        return None
    text = pl.concat(heads).drop_nulls().str.strip_chars(" %$€£")
    return _evident_mark({mark: text.str.contains(grammar).to_numpy() for mark, grammar in GRAMMARS.items()}, 0.9)

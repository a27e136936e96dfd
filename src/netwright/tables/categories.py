"""Which spellings are one category. Padding never matters; letter case can."""

import re
from collections import defaultdict
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import polars as pl

from netwright.arrays import Doubles
from netwright.errors import listed
from netwright.notes import Note
from netwright.tables.spelling import GAP_MARKS
from netwright.tables.table import Cells, loosely, unpadded

UNKNOWN = -1.0  # the code of a category that training did not see

# Too short to be told from symbols such as Co and CO, except by their company.
_ANSWERS = ({"yes", "no"}, {"y", "n"}, {"m", "f"}, {"t", "f"}, {"on", "off"}, {"ok", "ng"}, {"ok", "nok"})


def read_text(cells: Cells) -> pl.Series:
    """A column as text without padding, with null for a gap."""
    if isinstance(cells, np.ndarray):
        return pl.Series(cells, nan_to_null=True).cast(pl.String).str.strip_suffix(".0")
    return unpadded(cells).replace("", None)


def read_categories(cells: Cells, name: str) -> tuple[pl.Series, list[Note]]:
    """A training column, with its marks for a gap taken out and the stray spellings of each word merged."""
    text = read_text(cells)
    counts = dict(text.rename("level").drop_nulls().value_counts().iter_rows())
    merged, notes = merged_spellings({level: n for level, n in counts.items() if level not in GAP_MARKS}, name)
    changes = merged | dict.fromkeys(mark for mark in GAP_MARKS if mark in counts)
    return text.replace(changes) if changes else text, notes


def merged_spellings(counts: dict[str, int], name: str) -> tuple[dict[str, str], list[Note]]:
    """The spelling that each stray one becomes: the commonest of its word."""
    composed = {spelling: normalize("NFC", spelling) for spelling in counts}
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for spelling, whole in composed.items():
        group = groups[loosely(whole).rstrip(".")]
        group[whole] = group.get(whole, 0) + counts[spelling]
    alike = {word: sorted(group, key=lambda s: (-group[s], s)) for word, group in groups.items() if len(group) > 1}
    answers = {word for pair in _ANSWERS if pair <= groups.keys() for word in pair}
    case_matters = any(not _is_usual_case(spelling) for spellings in alike.values() for spelling in spellings)
    usual: dict[str, str] = {}
    apart: list[str] = []
    for word, spellings in sorted(alike.items()):
        if not case_matters and (word in answers or len({letter for letter in word if letter.isalpha()}) >= 3):
            usual |= dict.fromkeys(spellings[1:], spellings[0])
        else:
            apart += spellings
    notes = []
    if usual:
        strays = f"{listed(usual, 5)} in {name!r} as {listed(dict.fromkeys(usual.values()), 5)}"
        notes.append(Note(f"Read {strays}", "they are spellings of one word", True))
    if apart:
        notes.append(Note(f"Kept {listed(apart)} apart in {name!r}", "their spelling may matter"))
    changes = {spelling: usual.get(whole, whole) for spelling, whole in composed.items()}
    return {spelling: level for spelling, level in changes.items() if spelling != level}, notes


def _is_usual_case(spelling: str) -> bool:
    """Each word in lower case, in capitals or with an initial one; unlike mPa or AaBb."""
    return all(
        word[1:].islower() or word in (word.lower(), word.upper()) for word in re.findall(r"[^\W\d_]+", spelling)
    )


def category_codes(cells: Cells, levels: Sequence[str], respelled: dict[str, str] | None = None) -> Doubles:
    """Each cell's place among the levels, NaN for a gap, or UNKNOWN.

    An exact match wins. Failing that, a cell goes to the only level that is the same number or differs only in case;
    the latter are added to `respelled`.
    """
    text = read_text(cells)
    spellings = text.drop_nulls().unique().sort().to_list()
    places: dict[str, float] = {level: float(place) for place, level in enumerate(levels)}
    if strays := [spelling for spelling in spellings if spelling not in places]:
        composed = {normalize("NFC", level): place for level, place in places.items()}
        alike = codes_by_meaning(levels)
        for stray in strays:
            place_found = np.nan if stray in GAP_MARKS else composed.get(normalize("NFC", stray.removeprefix("'")))
            if place_found is None:
                place_found = alike.get(meaning := _meaning(stray), UNKNOWN)
                if respelled is not None and place_found != UNKNOWN and isinstance(meaning, str):
                    respelled[stray] = levels[int(place_found)]
            places[stray] = place_found
    codes = [places[spelling] for spelling in spellings]
    return text.replace_strict(spellings, codes, default=None, return_dtype=pl.Float64).to_numpy()


def codes_by_meaning(levels: Sequence[str]) -> dict[float | str, float]:
    """Each level's code, by its number or its loose spelling. One that two levels share is UNKNOWN."""
    alike: dict[float | str, float] = {}
    for place, level in enumerate(levels):
        alike[_meaning(level)] = UNKNOWN if _meaning(level) in alike else float(place)
    return alike


def _meaning(spelling: str) -> float | str:
    word = loosely(spelling.removeprefix("'"))  # the apostrophe marks text in the files that we write
    if re.fullmatch(r"[+-]?([0-9]{1,15}(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?", word):
        return float(word)
    return {"false": 0.0, "true": 1.0}.get(word, word.rstrip("."))

"""Which columns of a table are the samples of a curve."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from netwright.errors import InputError, listed
from netwright.notes import Note
from netwright.tables.table import Table

FEWEST_GUESSED = 8

_UNEVEN = 2.5  # the widest step over the narrowest; rounded names can give 2
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][+-]\d+)?")


def guessed_curves(table: Table, kept: Sequence[str]) -> list[list[str]]:
    """Runs of columns whose names differ only in a number, such as t1, t2, ... or 900 nm, 902 nm, ..."""
    if not table.named and not kept:
        raise InputError(
            "The table has no header, so its target cannot be told from the samples. Name it, as in --target 1; "
            "or give the curve, as in --columns 2:151; or, if the first line holds the names, add --header 1."
        )
    neighbours = pairwise(name for name in table.names if name not in kept)
    links = (list(pairs) for place, pairs in groupby(neighbours, _changing_number) if place is not None)
    runs = ([pairs[0][0], *(name for _, name in pairs)] for pairs in links)
    if not (curves := [run for run in runs if len(run) >= FEWEST_GUESSED]):
        raise InputError(
            f"Found no curve: no {FEWEST_GUESSED} columns in a row are named like t1, t2, t3. "
            f"Give it as --columns FIRST:LAST. The columns are {listed(table.names)}."
        )
    return curves


def given_curve(table: Table, span: str, kept: Sequence[str], notes: list[Note]) -> list[str]:
    """From FIRST:LAST, where the names may hold colons themselves."""
    cuts = [[span[: colon.start()].strip(), span[colon.end() :].strip()] for colon in re.finditer(":", span)]
    if not cuts:
        raise InputError(f"--columns {span} cannot be read. Write it as FIRST:LAST, with the names of two columns.")
    ends = next((cut for cut in cuts if set(cut) <= set(table.names)), cuts[len(cuts) // 2])
    first, last = sorted(table.positions[table.resolved(ends, notes)[end]] for end in ends)
    return [name for name in table.names[first : last + 1] if name not in kept]


def order_notes(columns: Sequence[str]) -> list[Note]:
    """Samples that were sorted as text (t1, t10, t11, t2) make a scrambled curve."""
    places = set(map(_changing_number, pairwise(columns)))
    if len(places) != 1 or (place := places.pop()) is None:
        return []
    steps = np.diff([float(_NUMBER.findall(name)[place].replace(",", ".")) for name in columns])
    decision = f"Took {columns[0]!r} to {columns[-1]!r} in the table's order"
    if (steps > 0).any() and (steps < 0).any():
        return [Note(decision, "but the numbers in their names go up and down. Check that order", True)]
    if np.abs(steps).max() > _UNEVEN * np.abs(steps).min():
        return [
            Note(f"{decision}, as evenly spaced", "but the numbers in their names are not. Check that spacing", True)
        ]
    return []


def _changing_number(names: tuple[str, str]) -> int | None:
    """Which of their numbers two names differ in, if they differ in nothing else."""
    if _NUMBER.split(names[0]) != _NUMBER.split(names[1]):
        return None
    pairs = zip(*map(_NUMBER.findall, names), strict=True)
    places = [place for place, (one, other) in enumerate(pairs) if one != other]
    return places[0] if len(places) == 1 else None

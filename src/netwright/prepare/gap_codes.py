"""Numbers such as -999, which instruments write where they have no reading."""

from collections.abc import Iterable

import numpy as np

from netwright.arrays import Doubles
from netwright.errors import listed
from netwright.notes import Note

_USUAL = frozenset(
    {-200, -32768, *(sign * nines for sign in (1, -1) for nines in (999, 999.9, 9999, 99999, 999999)), -99}
)


def gap_code_notes(columns: Iterable[tuple[str, Doubles]]) -> list[Note]:
    """Only a warning, since such a number may be real."""
    found: dict[float, list[str]] = {}
    for name, values in columns:
        for code in _USUAL.intersection((np.fmin.reduce(values), np.fmax.reduce(values))):
            others = values[np.isfinite(values) & (values != code)]
            if others.size > 1 and _stands_apart(code, others):
                found.setdefault(code, []).append(name)
    return [
        Note(
            f"{code:g} in {listed(names, 5)} looks like a code for a gap",
            f"it lies far from the other values. If it is one, say so with --missing {code:g} (read_table: missing=)",
            True,
        )
        for code, names in found.items()
    ]


def _stands_apart(code: float, others: Doubles) -> bool:
    return bool((code < 0 <= others.min()) or np.abs(others - code).min() > np.ptp(others))

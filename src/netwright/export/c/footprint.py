"""Bytes of flash on a Cortex-M0, fitted to what GCC 12 and newlib link at -Os with unused sections dropped."""

from collections.abc import Collection

_LIBRARY = ("soft_clip", "standardise", "softmax", "exp", "log", "logistic", "silu", "tanh", "power", "sin", "locate")

# A group of routines is linked once if any of these is used.
_ROUTINES = {
    ("copy",): 2_400,  # every floating-point export multiplies and compares
    ("add", "combine", "affine", "affine_single", *_LIBRARY): 1_720,
    ("subtract", "combine", *_LIBRARY): 1_800,
    _LIBRARY: 2_200,
    ("layer",): 2_500,
    ("single_tanh", "single_logistic", "single_silu"): 600,
    ("soft_clip", "standardise", "power"): 500,
    ("exp", "softmax", "logistic", "silu"): 1_100,
    ("log",): 1_200,
    ("tanh",): 1_800,
    ("power",): 3_100,
    ("sin",): 4_200,
    ("fixed_add",): 160,
    ("fixed_shares",): 700,
}


def routines_for(used: Collection[str]) -> int:
    return sum(size for kinds, size in _ROUTINES.items() if any(kind in used for kind in kinds))


def floating_code(statements: int, used: Collection[str]) -> int:
    return 37 * statements + 26 * len(used)


def fixed_code(statements: int, used: Collection[str]) -> int:
    return 380 + 27 * statements + 34 * len(used)


def field_code(inputs: int, results: int, fixed: bool) -> int:
    """For copying the structs' fields. The far ones are beyond an instruction's reach, and cost more."""
    near, far = (6, 11) if fixed else (6, 18)
    return near * (min(inputs, 16) + results) + far * max(inputs - 16, 0)

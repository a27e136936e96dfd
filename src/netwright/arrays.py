"""The array types used throughout: float32 inside the engine, float64 everywhere else."""

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

_CACHE_LINE = 64


def aligned_zeros(size: int) -> Singles:
    """A float32 vector that starts on a cache line, so that no vector load straddles two."""
    spare = np.zeros(size + _CACHE_LINE // 4, np.float32)
    start = -spare.ctypes.data % _CACHE_LINE // 4
    return spare[start : start + size]


def whole_columns(values: Doubles) -> Flags:
    """Which columns hold only whole numbers and gaps."""
    return np.array([not np.nan_to_num(column % 1).any() for column in values.T], bool)

"""Checks of the options that users pass, each with a message that says what is allowed."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from netwright.errors import InputError, listed


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def whole(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= 10**9:
        raise InputError(f"{name} must be a whole number from {least} to 10⁹, not {value!r}.")
    return int(value)


def number(name: str, value: Any, *, positive: bool = False, below: float = math.inf) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not 0 <= float(value) < below
        or (positive and not value)
    ):
        upper = f" and below {below:g}" if below < math.inf else ""
        raise InputError(f"{name} must be a number {'above 0' if positive else 'of at least 0'}{upper}, not {value!r}.")
    return float(value)


def one_of(name: str, value: Any, choices: Sequence[Any]) -> Any:
    if not isinstance(value, str | bool | np.bool_) or value not in choices:
        raise InputError(f"{name} must be one of {listed(choices, 20)}, not {value!r}.")
    return value


def layer_sizes(name: str, value: Any) -> tuple[int, ...]:
    sizes = value if isinstance(value, list | tuple | np.ndarray) else [value]
    return tuple(whole(f"Each size in {name}", size) for size in sizes)


def workers(value: Any) -> int:
    if value is not None and (not isinstance(value, Integral) or value == 0):
        raise InputError(f"n_jobs (--jobs) must be a number of workers, or -1 for one on each core, not {value!r}.")
    return 1 if value is None else int(value)


def generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31 - 1))
    seed = isinstance(random_state, Integral) and int(random_state) >= 0
    if not (seed or random_state is None or isinstance(random_state, np.random.Generator)):
        raise InputError(
            f"random_state must be a whole number of at least 0, a NumPy generator or None, not {random_state!r}."
        )
    return np.random.default_rng(random_state)

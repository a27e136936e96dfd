"""Hopfield's associative memory."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.linalg import orth
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from netwright.arrays import Doubles, Flags
from netwright.errors import InputError, NetwrightWarning, listed
from netwright.estimators.options import generator, one_of, whole
from netwright.tables.frames import as_array, is_gap

_TIE = 1e-9  # a field this small is rounding


class Hopfield(BaseEstimator):
    """Stores patterns of ±1, 0/1 or booleans, of any one shape, and recalls them from damaged copies.

    Parameters
    ----------
    rule : "pseudo_inverse", which also holds patterns that resemble each other, or "hebb".
    max_sweeps : the most passes over the units in a recall.
    random_state : the seed for the order of the units. One seed gives one result, alone or in a batch.

    Attributes
    ----------
    weights_, shape_ (of one pattern), and stable_: for each stored pattern, whether recall leaves it as it is.
    """

    def __init__(self, rule: str = "pseudo_inverse", max_sweeps: int = 200, random_state: Any = 0) -> None:
        self.rule = rule
        self.max_sweeps = max_sweeps
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Store the patterns that lie along the first axis."""
        rule, given, cells = one_of("rule", self.rule, ("pseudo_inverse", "hebb")), as_array(X), _numbers(X)
        if cells.ndim < 2 or not len(cells) or cells[0].size < 2:
            raise InputError("Give a list of patterns with at least two cells each; for a single one, [pattern].")
        off = 0 if (cells == 0).any() or given.dtype.kind in "bu" else -1
        if not np.isin(cells, (off, 1)).all():
            raise InputError(
                f"Patterns to store must be wholly of ±1, 0/1 or booleans, but these hold {listed(np.unique(cells))}. "
                "Fill any gaps, and turn grey levels into two, as by image > 127."
            )
        states = np.where(cells == 1, 1.0, -1.0).reshape(len(cells), -1)
        self.shape_ = cells.shape[1:]
        self._off_and_on = np.array([off, 1], bool if given.dtype == bool else np.int64)
        # The weights are F Fᵀ less its diagonal. F has a column for each pattern, so large images need little memory.
        self._factor = states.T / np.sqrt(states.shape[1]) if rule == "hebb" else orth(states.T)
        self._diagonal = (self._factor**2).sum(axis=1)
        self.stable_ = (states * self._fields(states) > -_TIE).all(axis=1)
        self._warn_if_overloaded()
        return self

    @property
    def weights_(self) -> Doubles:
        weights = self._factor @ self._factor.T
        np.fill_diagonal(weights, 0)
        return weights

    def recall(self, X: Any, hold_known: bool = False) -> np.ndarray:
        """The state in which one probe, or each of several, comes to rest; coded as the stored patterns were.

        NaN, None and masked cells are unknown, and so is 0 among ±1. They settle first, while the known cells are held.
        With `hold_known`, those are never released.
        """
        states, shape = self._states(X)
        seed = int(generator(self.random_state).integers(2**31))
        self._settle(states, states == 0, seed)
        if not hold_known:
            self._settle(states, np.ones(states.shape, bool), seed)
        return self._off_and_on[(states > 0).astype(np.int64)].reshape(shape)

    def energy(self, X: Any) -> Doubles | float:
        """−½ sᵀWs for one state or each of several, with unknown cells as 0. Recall never raises it."""
        states, shape = self._states(X)
        energies = -0.5 * (states * self._fields(states)).sum(axis=1)
        return float(energies[0]) if shape == self.shape_ else energies

    def _fields(self, states: Doubles) -> Doubles:
        return states @ self._factor @ self._factor.T - states * self._diagonal

    def _settle(self, states: Doubles, free: Flags, seed: int) -> None:
        """Update the free units in place, one at a time, in orders that every probe shares."""
        rng, overlaps, wanted = np.random.default_rng(seed), states @ self._factor, free.sum(axis=0) > 0
        for _ in range(whole("max_sweeps", self.max_sweeps)):
            order, moved = rng.permutation(wanted.size), False
            for unit in order[wanted[order]]:
                state = states[:, unit]
                field = overlaps @ self._factor[unit] - self._diagonal[unit] * state
                on_a_tie = np.where(state == 0, -1, state)
                change = (np.where(np.abs(field) > _TIE, np.sign(field), on_a_tie) - state) * free[:, unit]
                if change.any():
                    state += change
                    overlaps += np.outer(change, self._factor[unit])
                    moved = True
            if not moved:
                return
        warnings.warn("Recall had not come to rest at its last sweep. Raise max_sweeps.", NetwrightWarning, 3)

    def _states(self, X: Any) -> tuple[Doubles, tuple[int, ...]]:
        """A row of ±1 for each probe, with 0 where it is unknown; and the shape in which they came."""
        check_is_fitted(self, "shape_")
        cells, off = _numbers(X), int(self._off_and_on[0])
        if self.shape_ not in (cells.shape, cells.shape[1:]):
            raise InputError(
                f"The stored patterns have the shape {self.shape_}, and this has {cells.shape}. "
                "Give one such pattern, or a list of them."
            )
        off = 0 if as_array(X).dtype == bool else off
        if (strays := cells[~np.isin(cells, (off, 0, 1)) & ~np.isnan(cells)]).size:
            raise InputError(
                f"The probes hold {listed(np.unique(strays))}. Use {off} and 1, as the stored patterns do, "
                "and NaN for an unknown cell."
            )
        return ((cells == 1).astype(np.float64) - (cells == off)).reshape(-1, self._diagonal.size), cells.shape

    def _warn_if_overloaded(self) -> None:
        if not self.stable_.all():
            trouble = f"Recall will change {(~self.stable_).sum():,} of the {self.stable_.size:,} stored patterns"
            remedy = "Store fewer, or use rule='pseudo_inverse'"
        elif self.rule == "pseudo_inverse" and self._factor.shape[1] > self._diagonal.size / 2:
            trouble = "With more patterns than half the units, recall will mend little damage"
            remedy = "Store fewer, or use larger patterns"
        else:
            return
        warnings.warn(f"{trouble}. {remedy}.", NetwrightWarning, 3)


def _numbers(patterns: Any) -> Doubles:
    cells = as_array(patterns)
    try:
        if cells.dtype == object:
            return np.array([np.nan if is_gap(cell) else cell for cell in cells.flat], np.float64).reshape(cells.shape)
        return cells.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"A pattern's cells must be numbers or booleans ({error}). Code them as ±1.") from error

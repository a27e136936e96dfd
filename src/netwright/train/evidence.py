"""MacKay's evidence updates, which let the data choose the weight decay."""

from collections.abc import Callable

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.engine.network import Architecture, Rows

_FIRST_DECAY = 0.05
_SETTLING_STEPS = 6  # the evidence means nothing far from a minimum, where it would shrink every weight to zero
_INTERVAL = 2
_LARGEST_CHANGE = 4.0
_DECAY_RANGE = (1e-12, 1e6)
_FEWEST_ROWS, _FOR_TINY_TABLES = 10, 0.005


class Evidence:
    """One decay α/β for each group of weights: a layer's weights, its biases, or the weights leaving one input.

    With γ = Σ (1 − decay·(JᵀJ + decay)⁻¹ᵢᵢ) over a group: α = γ/Σw², and β = (n − Σγ)/Σe², or 1 for classes.
    """

    def __init__(self, architecture: Architecture, rows: Rows, input_groups: Indices | None) -> None:
        labels = np.empty(architecture.n_weights, np.int64)
        matrices = architecture.matrices(labels)
        for layer, matrix in enumerate(matrices):
            matrix[:-1], matrix[-1] = 2 * layer, 2 * layer + 1
        if input_groups is not None:
            matrices[0][:-1] = 2 * len(matrices) + input_groups[:, None]
        self._groups = np.unique(labels, return_inverse=True)[1]
        # A truth table of a few rows is no evidence for any structure, and would be shrunk to a constant.
        is_tiny = rows.chosen.size < _FEWEST_ROWS and len(matrices) > 1
        self._range = (_DECAY_RANGE[0], _FOR_TINY_TABLES) if is_tiny else _DECAY_RANGE
        self._decays = np.full(self._groups.max() + 1, min(_FIRST_DECAY, self._range[1]))
        self._residuals = rows.total_weight * architecture.sizes[-1] if architecture.loss == "squared" else None
        self._steps = 0
        self.is_loosening = True  # a minimum under these decays is then not the last
        self.effective_parameters: float | None = None

    def update(self, weights: Doubles, loss: float, inverse_diagonal: Callable[[Doubles], Doubles | None]) -> Doubles:
        """Each weight's decay for the next step."""
        self._steps += 1
        decay = self._decays[self._groups]
        if self._steps < _SETTLING_STEPS or self._steps % _INTERVAL:
            return decay
        variances = inverse_diagonal(decay)
        if variances is None:
            self.is_loosening = False
            return decay
        determined = np.bincount(self._groups, np.clip(1 - decay * variances, 0, 1))
        self.effective_parameters = total = float(determined.sum())
        noise = 1.0 if self._residuals is None else 2 * loss / max(self._residuals - total, 1.0)
        wanted = noise * (determined + 1e-3) / (np.bincount(self._groups, weights**2) + 1e-12)
        limited = np.clip(wanted, self._decays / _LARGEST_CHANGE, self._decays * _LARGEST_CHANGE)
        earlier, self._decays = self._decays, np.clip(limited, *self._range)
        self.is_loosening = bool((self._decays < earlier / 2).any())
        return self._decays[self._groups]

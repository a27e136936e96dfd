"""How much say each family gets, and how sure the committee should sound. Both are fitted on held-out predictions."""

import numpy as np
from scipy.optimize import minimize_scalar, nnls

from netwright.arrays import Doubles
from netwright.model.steps import FUNCTIONS, Function, Step, scale

_RESAMPLES = 48
_TEMPERATURE_PRIOR = 2.0  # the penalty on ln² of the sharpening, in units of one row's loss


def blend_shares(errors: Doubles, weights: Doubles, rng: np.random.Generator) -> Doubles:
    """Shares that are at least 0 and sum to 1, from errors of families x rows x outputs.

    The best shares for one sample of rows are noisy, so these are averaged over Bayesian bootstrap samples.
    """
    count = len(errors)
    products = np.einsum("ark,brk->rab", errors, errors).reshape(-1, count * count)
    total = np.zeros(count)
    for gram in rng.standard_exponential((_RESAMPLES, len(weights))) * weights @ products:
        gram = gram.reshape(count, count)
        sizes = np.sqrt(gram.diagonal() + 1e-300)  # families differ by orders of magnitude on exact data
        values, vectors = np.linalg.eigh(gram / sizes / sizes[:, None])
        root = np.sqrt(np.maximum(values, 0) + 1e-9)[:, None] * vectors.T
        inverse = sizes.min() / sizes
        shares = nnls(np.vstack([root, inverse]), np.r_[np.zeros(count), 1])[0] * inverse
        total += shares / shares.sum()
    return total / _RESAMPLES


def calibration(probabilities: Doubles, truth: np.ndarray, weights: Doubles) -> tuple[Step, ...]:
    """Temperature scaling: steps that raise the probabilities to the one power that validates best."""
    logs = FUNCTIONS["log"](np.maximum(probabilities, 1e-12))

    def loss(log_power: float) -> float:
        errors = FUNCTIONS["softmax"](logs * np.exp(log_power)) - truth
        return float(np.einsum("i,ij,ij->", weights, errors, errors)) + _TEMPERATURE_PRIOR * log_power**2

    power = np.exp(minimize_scalar(loss, bounds=(-1.5, 1.0), method="bounded", options={"xatol": 0.01}).x)
    return Function("log"), scale(logs.shape[1], gain=power), Function("softmax")

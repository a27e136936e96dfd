"""The textbooks' ways to draw a network's first weights, and the user's own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from netwright.arrays import Singles, aligned_zeros
from netwright.engine.network import Architecture
from netwright.errors import InputError

STARTS = ("small", "signs", "nguyen_widrow", "glorot", "he", "zeros")

_SMALL = 0.1


def drawn_weights(name: str | None, architecture: Architecture, inputs: Singles, rng: np.random.Generator) -> Singles:
    if name is None:
        return architecture.initial_weights(rng, output_spread=0.1)
    if name == "zeros" and len(architecture.sizes) > 2:
        raise InputError("initial_weights='zeros' would keep the hidden units alike for ever. Choose a random start.")
    if name in ("signs", "nguyen_widrow") and len(architecture.sizes) == 2:
        raise InputError(f"initial_weights={name!r} is for hidden layers, and there is none. Choose another start.")
    weights = aligned_zeros(architecture.n_weights)
    matrices = architecture.matrices(weights)
    for matrix in matrices if name != "zeros" else ():
        fan_in, fan_out = matrix[:-1].shape
        if name == "glorot":
            matrix[:-1] = rng.uniform(-1, 1, (fan_in, fan_out)) * np.sqrt(6 / (fan_in + fan_out))
        elif name == "he":
            matrix[:-1] = rng.normal(0, np.sqrt(2 / max(fan_in, 1)), (fan_in, fan_out))
        else:
            matrix[:] = rng.uniform(-_SMALL, _SMALL, matrix.shape)
    if name == "signs":
        alternating = np.resize([1, -1], len(matrices[-1]) - 1)
        matrices[-1][:-1] = np.column_stack([rng.permutation(alternating) for _ in range(architecture.sizes[-1])])
    if name == "nguyen_widrow":
        low: np.ndarray = inputs.min(axis=0)
        high: np.ndarray = inputs.max(axis=0)
        for matrix, activation in zip(matrices[:-1], architecture.activations, strict=False):
            _spread_units(matrix, low, high, activation, rng)
            low, high = np.full(matrix.shape[1], -1.0 if activation == "tanh" else 0.0), np.ones(matrix.shape[1])
    return weights


def _spread_units(
    matrix: Singles, low: np.ndarray, high: np.ndarray, activation: str, rng: np.random.Generator
) -> None:
    """Nguyen and Widrow's rule is for tanh units and inputs from −1 to 1, so it is mapped onto the inputs' range."""
    fan_in, units = matrix[:-1].shape
    length = 0.7 * units ** (1 / max(fan_in, 1)) * (2 if activation == "logistic" else 1)
    directions = rng.uniform(-1, 1, (fan_in, units))
    matrix[:-1] = (
        length * directions / np.linalg.norm(directions, axis=0) / np.where(high > low, high - low, 2)[:, None] * 2
    )
    matrix[-1] = rng.uniform(-length, length, units) - (low + high) / 2 @ matrix[:-1]


def given_weights(layers: Any, architecture: Architecture) -> Singles:
    """From a (weights, biases) pair for each layer."""
    weights = aligned_zeros(architecture.n_weights)
    shapes = [(len(matrix) - 1, matrix.shape[1]) for matrix in architecture.matrices(weights)]
    for matrix, (own, biases) in zip(architecture.matrices(weights), checked_layers(layers, shapes), strict=True):
        matrix[:-1], matrix[-1] = own, biases
    return weights


def checked_layers(layers: Any, shapes: Sequence[tuple[int, ...]]) -> list[tuple[np.ndarray, np.ndarray]]:
    try:
        pairs = [(np.array(weights, np.float64), np.array(biases, np.float64).ravel()) for weights, biases in layers]
    except TypeError, ValueError:
        pairs = []
    fits = [(weights.shape, biases.size) for weights, biases in pairs] == [(shape, shape[1]) for shape in shapes]
    if not fits or not all(np.abs(part).max(initial=0) < 1e30 for pair in pairs for part in pair):
        raise InputError(
            "Your own weights (initial_weights, set_weights) must be a (weights, biases) pair of finite numbers for "
            f"each layer, with a row for each input and a column for each unit: here {', '.join(map(str, shapes))}."
        )
    return pairs

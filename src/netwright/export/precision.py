"""Which operations may run in single precision: the networks' own, if the answers stay well within the tolerance."""

from collections.abc import Callable

import numpy as np

from netwright.arrays import Doubles, Singles
from netwright.export.operations import Layer, Operation
from netwright.export.plan import TOLERANCE, Plan

# tanh x is x·P(x²)/Q(x²) up to the limit. A minimax fit, highest power first; in single precision within 4e-7.
TANH_ABOVE = (1.520885e-08, 2.1879483e-05, 0.0035706854, 0.13443732, 1.0)
TANH_BELOW = (8.513749e-07, 0.00034097934, 0.02616098, 0.4677706, 1.0)
TANH_LIMIT = 8.16  # where the ratio comes to exactly 1
SINGLE_LIMIT = 1e30  # a wild input is held there, so that no sum overflows

_MARGIN = 3  # for rows that the probes miss, and for another order of adding


def _tanh(x: Singles) -> Singles:
    x = np.clip(x, -TANH_LIMIT, TANH_LIMIT)
    above, below = (np.polyval(np.array(part, np.float32), x * x) for part in (TANH_ABOVE, TANH_BELOW))
    return np.asarray(x * above / below, np.float32)


def _logistic(x: Singles) -> Singles:
    return 0.5 + 0.5 * _tanh(0.5 * x)


_ACTIVATIONS: dict[str, Callable[[Singles], Singles]] = {
    "tanh": _tanh,
    "logistic": _logistic,
    "relu": lambda x: np.maximum(x, 0),
    "silu": lambda x: x * _logistic(x),
}


def single_precision(plan: Plan) -> set[Operation]:
    """The layers and the activations between them, or nothing. The preparation always keeps double precision."""
    if "sign" in plan.kinds or plan.model.state:  # the least error could turn it over, or grow by feedback
        return set()
    layers = {operation for operation in plan.operations if isinstance(operation.step, Layer)}
    hidden = {source for layer in layers for source in layer.sources if source.kind in _ACTIVATIONS}
    single = layers | {activation for activation in hidden if activation.sources[0] in layers}
    mismatch = plan.mismatch({operation: _in_single_precision(operation) for operation in single})
    return single if mismatch <= TOLERANCE / _MARGIN else set()


def _in_single_precision(operation: Operation) -> Callable[[Doubles], Doubles]:
    def run(x: Doubles) -> Doubles:
        narrow, step = x.astype(np.float32), operation.step
        if isinstance(step, Layer):
            return (narrow @ step.weights.astype(np.float32) + step.bias.astype(np.float32)).astype(np.float64)
        return _ACTIVATIONS[operation.kind](narrow).astype(np.float64)

    return run

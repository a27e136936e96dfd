"""Between prepared data and the engine: rows going in, and a trained network's steps coming out."""

from collections.abc import Iterator

import numpy as np

from netwright.arrays import Doubles, Singles
from netwright.engine.network import Architecture, Rows
from netwright.model.program import evaluate
from netwright.model.steps import Affine, Function, Step
from netwright.prepare.inputs import Coding
from netwright.prepare.targets import TargetCoding


def engine_rows(inputs: Coding, raw: Doubles, targets: TargetCoding, weights: Doubles) -> Rows:
    """The training rows, prepared by the very steps that the model will run."""
    return Rows(evaluate(inputs.node, raw, np.float32), targets.values, weights.astype(np.float32), np.arange(len(raw)))


def architecture_for(n_inputs: int, hidden: tuple[int, ...], activation: str, targets: TargetCoding) -> Architecture:
    sizes = (n_inputs, *hidden, targets.values.shape[1])
    return Architecture(sizes, (*[activation] * len(hidden), targets.activation), targets.loss)


def network_steps(architecture: Architecture, weights: Singles) -> Iterator[Step]:
    """The layers up to the output sums."""
    *hidden, _ = architecture.activations
    for matrix, activation in zip(architecture.matrices(weights.astype(np.float64)), (*hidden, "linear"), strict=True):
        yield Affine(matrix[:-1], matrix[-1])
        if activation != "linear":
            yield Function(activation)

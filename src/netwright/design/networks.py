"""Between prepared data and the engine: rows going in, and a trained network's steps coming out."""

import numpy as np

from netwright.arrays import Doubles, Singles
from netwright.engine.network import CURVES_PER_INPUT, Architecture, Rows
from netwright.model.program import Node, evaluate, joined
from netwright.model.steps import Affine, Function, Interpolate
from netwright.prepare.inputs import Coding
from netwright.prepare.knots import CurveCoding
from netwright.prepare.targets import TargetCoding


def engine_rows(inputs: Singles, targets: Singles, weights: Doubles) -> Rows:
    return Rows(inputs, targets, weights.astype(np.float32), np.arange(len(inputs)))


def coded(inputs: Coding, raw: Doubles) -> Singles:
    """Rows prepared by the very steps that the model will run."""
    return evaluate(inputs.node, raw, np.float32)


def architecture_for(inputs: Coding, hidden: tuple[int, ...], activation: str, targets: TargetCoding) -> Architecture:
    knots = inputs.knots if isinstance(inputs, CurveCoding) else ()
    sizes = (inputs.width + (CURVES_PER_INPUT - 1) * len(knots), *hidden, targets.values.shape[1])
    return Architecture(sizes, (*[activation] * len(hidden), targets.activation), targets.loss, knots)


def network_node(inputs: Coding, architecture: Architecture, weights: Singles) -> Node:
    """The network up to its output sums."""
    node = inputs.node
    if isinstance(inputs, CurveCoding):
        curves = inputs.positions.then(Interpolate(architecture.table(weights).astype(np.float64)))
        node = joined(curves, inputs.plain.node) if inputs.plain.width else curves
    return layers_after(node, architecture, weights)


def layers_after(node: Node, architecture: Architecture, weights: Singles) -> Node:
    *hidden, _ = architecture.activations
    for matrix, activation in zip(architecture.matrices(weights.astype(np.float64)), (*hidden, "linear"), strict=True):
        node = node.then(Affine(matrix[:-1], matrix[-1]), *([] if activation == "linear" else [Function(activation)]))
    return node

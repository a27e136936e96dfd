"""The layers of a model that is one network, to read and to replace."""

from collections.abc import Sequence
from dataclasses import replace

from netwright.arrays import Doubles
from netwright.model.model import Model
from netwright.model.program import Node
from netwright.model.steps import Affine


def layers_of(model: Model) -> list[Affine]:
    return [step for step in model.program.only("prediction").steps if type(step) is Affine]


def network_inputs(model: Model) -> Node:
    """The node that the first layer reads."""
    first, node = layers_of(model)[0], model.program.nodes()["prediction"]
    while node.step is not first:
        node = node.sources[0]
    return node.sources[0]


def with_layers(model: Model, layers: Sequence[tuple[Doubles, Doubles]]) -> Model:
    new = {id(old): Affine(*layer) for old, layer in zip(layers_of(model), layers, strict=True)}
    return replace(model, program=replace(model.program, steps=tuple(new.get(id(s), s) for s in model.program.steps)))

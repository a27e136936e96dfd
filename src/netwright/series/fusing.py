"""A series' program in far fewer steps. With one row at a time, a step costs what it takes to call it.

Linear steps are multiplied out, and the networks' tanh layers become one. The matrices are mostly zeros, so this is no
use for many rows at once, and it is never saved.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netwright.arrays import Doubles
from netwright.model.program import RAW, Node, Program, joined
from netwright.model.steps import Affine, Combine, Function, Join, Scale, Step, scale

_TAME = 1e3  # a larger gain or centre would lose digits if it were multiplied out


@dataclass(frozen=True, eq=False)
class _Linear:
    """The sum of some nodes' values, each times its matrix. The key None stands for 1, and so has the bias."""

    terms: dict[Node | None, Doubles]
    itself: Node | None = None

    @classmethod
    def of(cls, node: Node, width: int) -> _Linear:
        return cls({None: np.zeros((1, width)), node: np.eye(width)}, node)

    @property
    def width(self) -> int:
        return self.terms[None].shape[1]

    @cached_property
    def node(self) -> Node:
        every = {node: own for node, own in self.terms.items() if node}
        used = {node: own for node, own in every.items() if own.any()} or every
        return self.itself or joined(*used).then(Affine(np.vstack(list(used.values())), self.terms[None][0]))


def _through(step: Step, parts: list[_Linear]) -> _Linear | None:
    """None unless the step is linear."""
    heights = {node: len(own) for part in parts for node, own in part.terms.items()}
    each = {node: [one.terms.get(node, np.zeros((rows, one.width))) for one in parts] for node, rows in heights.items()}
    match step:
        case Affine(weights, bias):
            terms = {node: own @ weights for node, (own,) in each.items()}
        case Scale(columns, centre, gain, offset) if np.abs(np.r_[centre, gain, 0]).max() < _TAME:
            terms, bias = {node: own[:, columns] * gain for node, (own,) in each.items()}, offset - centre * gain
        case Combine() | Join():
            terms, bias = {node: step(*own) for node, own in each.items()}, np.zeros(1)
        case _:
            return None
    return _Linear(terms | {None: terms[None] + bias})


def fused(program: Program, given: int, state: int) -> Program:
    """Of the raw inputs, the `given` ones may have gaps, which a matrix would spread. The state has none."""
    probes, depths = [np.zeros((1, given + state))], [0]
    is_layer = [isinstance(step, Function) and step.name == "tanh" for step in program.steps]
    for step, sources, layer in zip(program.steps, program.sources, is_layer, strict=True):
        probes.append(step(*(probes[own] for own in sources)))
        depths.append(max(depths[own] for own in sources) + layer)
    carried, values = _Linear.of(RAW.then(scale(np.arange(given, given + state))), state), dict[int, _Linear]()

    def value(step: Step, sources: tuple[int, ...], width: int) -> _Linear:
        found = None
        if 0 not in sources:
            found = _through(step, [values[own] for own in sources])
        elif isinstance(step, Scale) and (step.columns >= given).all():
            found = _through(Scale(step.columns - given, step.centre, step.gain, step.offset), [carried])
        return found or _Linear.of(Node(step, tuple(values[own].node if own else RAW for own in sources)), width)

    for depth in range(max(depths) + 1):
        places = [at for at in range(len(program.steps)) if depths[at + 1] == depth]
        if layers := [at for at in places if is_layer[at]]:
            sums = _through(Join(), [values[program.sources[at][0]] for at in layers])
            assert sums
            units, first = _Linear.of(sums.node.then(Function("tanh")), sums.width), 0
            for at in layers:
                columns = slice(first, first := first + probes[at + 1].shape[1])
                values[at + 1] = _Linear({node: own[:, columns] for node, own in units.terms.items()})
        for at in places:
            if not is_layer[at]:
                values[at + 1] = value(program.steps[at], program.sources[at], probes[at + 1].shape[1])
    return Program.of({name: values[place].node for name, place in program.outputs.items()})

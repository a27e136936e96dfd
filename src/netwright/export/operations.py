"""A model's steps made ready to translate: each once, none idle or empty, and none but Pick choosing columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.model.program import Program
from netwright.model.steps import Affine, Clip, Fill, Function, Gaps, Join, Locate, Lookup, Scale, Step, scale


@dataclass(frozen=True, eq=False)
class Pick:
    """Some columns."""

    columns: Indices

    def __call__(self, x: Doubles) -> Doubles:
        return x[:, self.columns]


@dataclass(frozen=True, eq=False)
class Layer(Affine):
    """The sums of a network's own layer, which may be taken in lower precision."""


@dataclass(frozen=True, eq=False)
class Choose:
    """The place of the first highest score; or one past the last, where a second source says undecided."""

    def __call__(self, scores: Doubles, undecided: Doubles | None = None) -> Doubles:
        best = scores.argmax(axis=1, keepdims=True).astype(np.float64)
        return best if undecided is None else np.where(undecided > 0, scores.shape[1], best)


Action = Step | Pick | Choose


@dataclass(frozen=True, eq=False)
class Operation:
    """With no step, the raw inputs."""

    step: Action | None
    sources: tuple[Operation, ...]
    width: int

    @property
    def kind(self) -> str:
        if isinstance(self.step, Function):
            return self.step.name
        return "affine" if isinstance(self.step, Affine) else type(self.step).__name__.lower()

    @property
    def constants(self) -> dict[str, Any]:
        """The step's numbers, by name."""
        if self.step is None or isinstance(self.step, Function):
            return {}
        names = [field.name for field in fields(self.step)]
        return {n: getattr(self.step, n) for n in names if isinstance(self.step, Pick) or not n.startswith("column")}


def in_order(ends: Sequence[Operation]) -> list[Operation]:
    """All that these need, each after its sources."""
    placed: dict[Operation, None] = {}

    def place(operation: Operation) -> None:
        if operation not in placed:
            for source in operation.sources:
                place(source)
            placed[operation] = None

    for end in ends:
        place(end)
    return list(placed)


class Simplifier:
    """Builds operations. Asked for the same one again, it gives the one that it has."""

    def __init__(self, n_inputs: int) -> None:
        self.raw = Operation(None, (), n_inputs)
        self._built: dict[tuple[Any, ...], Operation] = {}

    def outputs(self, program: Program) -> dict[str, Operation]:
        layers = {id(step) for step in program.only("prediction", "spread").steps if type(step) is Affine}
        values = [self.raw]
        for step, sources in zip(program.steps, program.sources, strict=True):
            own = Layer(step.weights, step.bias) if isinstance(step, Affine) and id(step) in layers else step
            values.append(self.apply(own, *(values[source] for source in sources)))
        return {name: values[place] for name, place in program.outputs.items()}

    def apply(self, step: Action, *sources: Operation) -> Operation:
        source = sources[0]
        match step:
            case Pick(columns):
                if isinstance(source.step, Pick):
                    return self.apply(Pick(source.step.columns[columns]), *source.sources)
                if np.array_equal(columns, np.arange(source.width)):
                    return source
            case Scale():
                return self._scaled(step, self.apply(Pick(step.columns), source))
            case Fill() | Gaps() | Locate():
                picked = self.apply(Pick(step.columns), source)
                return self._build(replace(step, columns=np.arange(picked.width)), picked)
            case Lookup(column, table):
                return self._build(Lookup(0, table), self.apply(Pick(np.array([column])), source))
            case Clip(low, high) if np.isinf(low).all() and np.isinf(high).all():
                return source
            case Affine(_, bias) if not source.width:  # a constant
                zeros = self.apply(Gaps(np.zeros(bias.size, np.int64)), self.raw)
                return self.apply(scale(bias.size, 0, 0, bias), zeros)
            case Function("softmax") if tempered := self._tempered(source):
                return tempered
            case Join():
                sources = tuple(part for whole in sources for part in _parts(whole) if part.width) or (source,)
                if len(sources) == 1:
                    return sources[0]
        return self._build(step, *sources)

    def _scaled(self, step: Scale, source: Operation) -> Operation:
        centre, gain, offset = step.centre, step.gain, step.offset
        if isinstance(first := source.step, Scale):
            centre, gain, offset = first.centre, first.gain * gain, (first.offset - centre) * gain + offset
            source = source.sources[0]
        if (gain == 1).all() and (centre == offset).all():
            return source
        return self._build(Scale(np.arange(source.width), centre, gain, offset), source)

    def _tempered(self, powers: Operation) -> Operation | None:
        """One network's probabilities to a power are those of its sums times that power."""
        step = powers.step
        if not isinstance(step, Scale) or np.ptp(step.gain) or step.centre.any() or step.offset.any():
            return None
        if (logs := powers.sources[0]).kind != "log":
            return None
        shares = logs.sources[0]
        if shares.kind == "softmax" or (shares.kind == "logistic" and _are_opposite(shares.sources[0])):
            return self._build(Function(shares.kind), self.apply(step, shares.sources[0]))
        return None

    def _build(self, step: Action, *sources: Operation) -> Operation:
        key = (type(step), *sources, *(np.asarray(getattr(step, field.name)).tobytes() for field in fields(step)))
        if key not in self._built:
            empty = not any(source.width for source in sources)
            width = 0 if empty else step(*(np.zeros((1, source.width)) for source in sources)).shape[1]
            self._built[key] = Operation(step, sources, width)
        return self._built[key]


def _parts(whole: Operation) -> Iterator[Operation]:
    yield from whole.sources if isinstance(whole.step, Join) else (whole,)


def _are_opposite(pair: Operation) -> bool:
    step = pair.step
    if not isinstance(step, Scale) or pair.width != 2 or step.gain.sum() or step.centre.any() or step.offset.any():
        return False
    return isinstance(picked := pair.sources[0].step, Pick) and not np.ptp(picked.columns)

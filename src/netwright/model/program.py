"""Steps in order. A model is built as a graph of nodes, then written out as a list."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context, copy_context
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from netwright.arrays import Doubles
from netwright.model.steps import Affine, Combine, Join, Step, count_weights
from netwright.threads import blas_threads, one_blas_thread

_CHUNK_CELLS, _FEWEST_ROWS = 100_000, 512  # keep each step's result in the cache
_FEWEST_CHUNKS, _MOST_THREADS = 8, 8


@dataclass(frozen=True, eq=False)
class Node:
    """A step applied to other nodes' results. With no step, the raw inputs."""

    step: Step | None = None
    sources: tuple[Node, ...] = ()

    def then(self, *steps: Step) -> Node:
        node = self
        for step in steps:
            node = Node(step, (node,))
        return node


RAW = Node()


def joined(*parts: Node) -> Node:
    return parts[0] if len(parts) == 1 else Node(Join(), parts)


@dataclass(frozen=True, eq=False)
class Program:
    """Value 0 is the raw inputs. Step i reads the values in `sources[i]` and gives value i + 1."""

    steps: tuple[Step, ...]
    sources: tuple[tuple[int, ...], ...]
    outputs: dict[str, int]

    @classmethod
    def of(cls, outputs: dict[str, Node]) -> Program:
        """The steps that the outputs need, each once."""
        steps: list[Step] = []
        sources: list[tuple[int, ...]] = []
        placed: dict[Node, int] = {}

        def place(node: Node) -> int:
            if node.step is not None and node not in placed:
                sources.append(tuple(place(source) for source in node.sources))
                steps.append(node.step)
                placed[node] = len(steps)
            return placed.get(node, 0)

        places = {name: place(node) for name, node in outputs.items()}
        return cls(tuple(steps), tuple(sources), places)

    def nodes(self, source: Node = RAW) -> dict[str, Node]:
        """The outputs as a graph again, reading `source` as their raw inputs."""
        nodes = [source]
        for step, sources in zip(self.steps, self.sources, strict=True):
            nodes.append(Node(step, tuple(nodes[place] for place in sources)))
        return {name: nodes[place] for name, place in self.outputs.items()}

    def only(self, *names: str) -> Program:
        """The part that gives these outputs, of those that there are."""
        return Program.of({name: node for name, node in self.nodes().items() if name in names})

    @property
    def n_weights(self) -> int:
        return sum(map(count_weights, self.steps))

    @cached_property
    def _plan(self) -> list[tuple[Step, tuple[int, ...], list[int]]]:
        """Each step with its sources, and those of them that are not needed after it."""
        last = {source: index for index, sources in enumerate(self.sources) for source in sources}
        last |= dict.fromkeys(self.outputs.values(), -1)
        pairs = enumerate(zip(self.steps, self.sources, strict=True))
        return [(step, sources, [own for own in sources if last[own] == index]) for index, (step, sources) in pairs]

    def _outputs_for(self, raw: Doubles) -> dict[str, Doubles]:
        values: list[Any] = [raw]
        for step, sources, spent in self._plan:
            values.append(step(*[values[source] for source in sources]))
            for source in spent:
                values[source] = None
        return {name: values[place] for name, place in self.outputs.items()}

    def run(self, raw: Doubles, dtype: DTypeLike = np.float64) -> dict[str, np.ndarray]:
        """Every output for every row, computed in float64 and then stored as `dtype`."""
        if len(raw) <= _FEWEST_ROWS:
            return {name: np.array(own, dtype, order="C") for name, own in self._outputs_for(raw).items()}
        widths = {name: own.shape[1] for name, own in self._outputs_for(raw[:1]).items()}
        results = {name: np.empty((len(raw), width), dtype) for name, width in widths.items()}
        layers = [side for step in self.steps if isinstance(step, Affine) for side in step.weights.shape]
        count = max(_CHUNK_CELLS // max(raw.shape[1], *widths.values(), *layers, 16), _FEWEST_ROWS)

        def fill(first: int) -> None:
            for name, own in self._outputs_for(raw[first : first + count]).items():
                results[name][first : first + count] = own

        firsts = range(0, len(raw), count)
        if len(firsts) < _FEWEST_CHUNKS or (threads := min(blas_threads(), _MOST_THREADS)) == 1:
            list(map(fill, firsts))
        else:  # most of the work is not BLAS's, so its threads would mostly wait
            with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
                list(pool.map(partial(_in_context, copy_context(), fill), firsts))
        return results


def _in_context(context: Context, work: Callable[[int], None], first: int) -> None:
    """With the caller's settings for NumPy's warnings."""
    context.copy().run(work, first)


def spliced(graph: Node, source: Node) -> Node:
    """A graph that reads `source` in place of the raw inputs."""
    return Program.of({"value": graph}).nodes(source)["value"]


def mean_of(says: Sequence[tuple[Node, float]]) -> Node:
    """The weighted mean of some nodes."""
    nodes, weights = zip(*says, strict=True)
    return nodes[0] if len(nodes) == 1 else Node(Combine(np.array(weights) / sum(weights)), nodes)


def weights_in(*nodes: Node) -> int:
    return Program.of({str(place): node for place, node in enumerate(nodes)}).n_weights


def evaluate(node: Node, raw: Doubles, dtype: DTypeLike = np.float64) -> np.ndarray:
    return Program.of({"value": node}).run(raw, dtype)["value"]

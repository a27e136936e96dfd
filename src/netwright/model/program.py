"""Steps in order. A model is built as a graph of nodes, then written out as a list."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from netwright.arrays import Doubles
from netwright.model.steps import Combine, Join, Step, count_weights

_CHUNK_ROWS = 512  # keeps each step's result in the cache


@dataclass(frozen=True, eq=False)
class Node:
    """A step applied to other nodes' results. With no step, the raw inputs."""

    step: Step | None = None
    sources: tuple["Node", ...] = ()

    def then(self, *steps: Step) -> "Node":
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
    def of(cls, outputs: dict[str, Node]) -> "Program":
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

    def only(self, *names: str) -> "Program":
        """The part that gives these outputs, of those that there are."""
        return Program.of({name: node for name, node in self.nodes().items() if name in names})

    @property
    def n_weights(self) -> int:
        return sum(map(count_weights, self.steps))

    @cached_property
    def _last_reader(self) -> dict[int, int]:
        readers = {source: index for index, sources in enumerate(self.sources) for source in sources}
        return {source: index for source, index in readers.items() if source not in self.outputs.values()}

    def run(self, raw: Doubles, dtype: DTypeLike = np.float64) -> dict[str, np.ndarray]:
        """Every output for every row, computed in float64 and then stored as `dtype`."""
        results: dict[str, np.ndarray] = {}
        for first in range(0, max(len(raw), 1), _CHUNK_ROWS):
            values = {0: raw[first : first + _CHUNK_ROWS]}
            for index, (step, sources) in enumerate(zip(self.steps, self.sources, strict=True)):
                values[index + 1] = step(*(values[source] for source in sources))
                for source in sources:
                    if self._last_reader.get(source) == index:
                        values.pop(source, None)
            for name, place in self.outputs.items():
                if name not in results:
                    results[name] = np.empty((len(raw), values[place].shape[1]), dtype)
                results[name][first : first + _CHUNK_ROWS] = values[place]
        return results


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

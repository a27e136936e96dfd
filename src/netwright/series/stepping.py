"""A committee with feedback as a program of ordinary steps, which takes one step in time.

Its raw inputs are the columns, the targets as measured one step before (NaN if they were not), and the state. Its
outputs are the prediction, the flag and the next state. A state of zeros is the start of a stretch.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from netwright.arrays import Doubles, Indices
from netwright.model.program import RAW, Node, Program, evaluate, joined
from netwright.model.steps import Affine, Clip, Combine, Fill, Function, Gaps, Project, scale
from netwright.notes import Note
from netwright.prepare.inputs import InputCoder
from netwright.prepare.ranges import outside_node
from netwright.prepare.scaling import mean_and_deviation
from netwright.series.recipes import Member
from netwright.series.records import Record, raw_inputs
from netwright.tables.schema import Column, Schema, learn_schema
from netwright.train.through_time import kept_shares, matrices

Key = tuple[Any, ...]

_HUGE = 1e30


@dataclass(frozen=True, eq=False)
class Coder:
    """The preparation of a record. `names` are those of the coded inputs."""

    schema: Schema
    inputs: Node
    names: list[str]
    outside: Node
    centres: Doubles
    spreads: Doubles
    notes: list[Note]

    @classmethod
    def of(cls, record: Record) -> Coder:
        schema, notes = learn_schema(record.table)
        raw = raw_inputs(schema, record)[0]
        coder, count = InputCoder(schema, raw), record.y.shape[1]
        centres, spreads = np.array([mean_and_deviation(own[~np.isnan(own)]) for own in record.y.T]).T
        with_targets = replace(schema, columns=(*schema.columns, *[Column("", True)] * count))
        flag = Program.of({"flag": outside_node(with_targets, np.c_[raw, record.y], coder)})
        outside = flag.nodes(RAW.then(scale(len(with_targets.columns))))["flag"]
        return cls(
            schema, coder.bounded.node, coder.standard_names, outside, centres, np.where(spreads > 0, spreads, 1), notes
        )

    def coded(self, record: Record) -> tuple[Doubles, Doubles]:
        return evaluate(self.inputs, raw_inputs(self.schema, record)[0]), (record.y - self.centres) / self.spreads


@dataclass(frozen=True, eq=False)
class _Row:
    """A node whose columns are known by keys."""

    node: Node
    keys: Sequence[Key]

    @classmethod
    def of(cls, *parts: _Row) -> _Row:
        filled = [part for part in parts if part.keys] or [parts[0]]
        return cls(joined(*(part.node for part in filled)), [key for part in filled for key in part.keys])

    def __getitem__(self, keys: Sequence[Key]) -> Node:
        places = {key: place for place, key in enumerate(self.keys)}
        return self.node.then(scale(np.array([places[key] for key in keys], np.int64)))


def _sum(*parts: tuple[Node, float]) -> Node:
    return Node(Combine(np.array([by for _, by in parts])), tuple(node for node, _ in parts))


def _gated(values: Node, gates: Node, columns: Indices) -> Node:
    """Each value where its gate is 1, and 0 where that is 0. No step multiplies two values, but ReLUs can do this."""
    shut, relu = gates.then(scale(columns, 1, _HUGE)), Function("relu")
    return _sum((_sum((values, 1), (shut, 1)).then(relu), 1), (_sum((values, -1), (shut, 1)).then(relu), -1))


def stepping_program(coder: Coder, members: dict[Member, float], reach: float, limits: Doubles) -> tuple[Program, int]:
    """And the size of its state. Each value has a key, and all that a step knows stand in one row.

    The state is: 1 once started, the earlier inputs, and each network's context and its earlier targets.
    """
    count, columns, width = coder.centres.size, len(coder.schema.columns), len(coder.names)
    shapes = [member.recipe.shape(count) for member in members]
    longest = dict(sorted(term for member in members for term in member.recipe.lags.terms))
    earlier = [("input", place, lag) for place, last in longest.items() for lag in range(1, last + 1)]
    latest = [("target", m, 1, k) for m, shape in enumerate(shapes) if shape.lags for k in range(count)]
    others: list[Key] = [("context", m, unit) for m, shape in enumerate(shapes) for unit in range(shape.context)]
    others += [
        ("target", m, lag, k) for m, own in enumerate(shapes) for lag in range(2, own.lags + 1) for k in range(count)
    ]
    state: list[Key] = [("started",), *earlier, *latest, *others]
    given = _Row(RAW, [*(("raw", place) for place in range(columns + count)), *state])
    before, now = (
        np.arange(columns, columns + count),
        _Row(coder.inputs, [("input", place, 0) for place in range(width)]),
    )
    gaps, of_target = RAW.then(Gaps(before)), np.arange(len(latest)) % count
    # At the start, the earlier inputs are as they are now. A measured target takes the place of a network's own.
    fresh = given[state[:1]].then(scale(1, 1, -1))
    steady = _gated(now[[("input", key[1], 0) for key in earlier]], fresh, np.zeros(len(earlier), np.int64))
    measured = RAW.then(
        Fill(before, coder.centres), scale(of_target, coder.centres[of_target], 1 / coder.spreads[of_target])
    )
    known = _Row.of(
        now,
        _Row(_sum((given[earlier], 1), (steady, 1)), earlier),
        _Row(_sum((measured, 1), (_gated(given[latest], gaps, of_target), 1)), latest),
        _Row(given[others], others),
    )
    units, outputs = zip(*(_network(m, member, known, count) for m, member in enumerate(members)), strict=True)
    bounds = np.full(len(members) * count, reach)
    answers = _Row(
        joined(*outputs).then(Clip(-bounds, bounds)),
        [("target", m, 0, k) for m in range(len(members)) for k in range(count)],
    )
    says = Project(np.kron(np.array([*members.values()])[:, None], np.diag(coder.spreads)), coder.centres)
    after = _Row.of(known, answers, _Row(gaps.then(scale(1, 0, 0, 1)), state[:1]), *units)
    nodes = {
        "prediction": answers.node.then(Clip(*np.tile(limits, len(members))), says),
        "outside": coder.outside,
        "state": after[list(map(_newer, state))],
    }
    return Program.of(nodes), len(state)


def _newer(key: Key) -> Key:
    """What a part of the state is made from."""
    return (
        ("trace", *key[1:]) if key[0] == "context" else key if key[0] == "started" else (*key[:2], key[2] - 1, *key[3:])
    )


def _network(m: int, member: Member, known: _Row, count: int) -> tuple[_Row, Node]:
    """The next context and the outputs of network number m."""
    shape = member.recipe.shape(count)
    reads: list[Key] = [("input", *term) for term in member.recipe.lags.terms]
    reads += [("target", m, lag, k) for lag in range(1, shape.lags + 1) for k in range(count)]
    hidden, last = (own.astype(np.float64) for own in matrices(shape, member.weights))
    context: list[Key] = [("context", m, unit) for unit in range(shape.context)]
    units = known[context + reads].then(Affine(hidden[:-1], hidden[-1]), Function("tanh"))
    sources = joined(known[reads], units) if shape.units else known[reads]
    outputs = sources.then(Affine(np.delete(last, len(reads), axis=0), last[len(reads)]))
    kept = kept_shares(shape)
    traces = _sum(
        (known[context].then(scale(kept.size, gain=kept)), 1), (units.then(scale(kept.size, gain=1 - kept)), 1)
    )
    return _Row(traces, [("trace", m, unit) for unit in range(shape.context)]), outputs

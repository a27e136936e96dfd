"""The whole model as an ONNX graph, with a named input for each column and a named output for each result."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from netwright import __version__
from netwright.export.inputs import GAP_CODE, Input
from netwright.export.operations import Choose, Operation, Pick
from netwright.export.plan import Plan, Result
from netwright.export.precision import SINGLE_LIMIT, single_precision
from netwright.export.seal import UNSEALED
from netwright.export.source_text import SIGNATURE, Export, is_single, quoted
from netwright.model import steps

_OPSETS, _IR_VERSION = {"": 17, "ai.onnx.ml": 2}, 8
_DOUBLE, _FLOAT, _INTEGER, _TEXT, _FLAG = (
    getattr(TensorProto, n) for n in ("DOUBLE", "FLOAT", "INT64", "STRING", "BOOL")
)
_PLAIN = {"tanh": "Tanh", "relu": "Relu", "sin": "Sin", "softmax": "Softmax"}


class _Graph:
    def __init__(self, plan: Plan) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        results = {result.name for result in plan.results}
        self.inputs = [_apart(own.name or "input", results) for own in plan.inputs]
        self._stem = "step"
        while any(name.startswith(self._stem) for name in self.inputs):
            self._stem += "_"
        self._single = single_precision(plan)
        raw = self.node("Concat", *map(self._read, plan.inputs, self.inputs, strict=True), axis=1)
        self._values = {(plan.raw, False): raw}
        for operation in plan.operations:
            single = operation in self._single
            sources = [self._value(source, single) for source in operation.sources]
            self._values[operation, single] = self._translate(operation, single, *sources)
        self.outputs = [self._result(plan, result) for result in plan.results]

    def node(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input that is not a name becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(np.asarray(each)) for each in inputs]
        domain, name = "ai.onnx.ml" if kind == "LabelEncoder" else "", f"{self._stem}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], domain=domain, **attributes))
        return name

    def _constant(self, values: np.ndarray) -> str:
        if values.dtype == np.float64 and values.size > 64 and is_single(values):  # half the file's size
            return self.node("Cast", values.astype(np.float32), to=_DOUBLE)
        self.constants.append(numpy_helper.from_array(values, f"{self._stem}_constant{len(self.constants)}"))
        return self.constants[-1].name

    def _value(self, operation: Operation, single: bool) -> str:
        if (operation, single) not in self._values:
            other = self._values[operation, not single]
            held = self._clip(other, -SINGLE_LIMIT, SINGLE_LIMIT) if single else other
            self._values[operation, single] = self.node("Cast", held, to=_FLOAT if single else _DOUBLE)
        return self._values[operation, single]

    def _read(self, own: Input, name: str) -> str:
        x, gaps = name, own.gap_numbers
        if own.levels:
            codes = own.exact_codes
            x = self.node("LabelEncoder", x, keys_strings=codes.keys(), values_int64s=codes.values(), default_int64=-1)
            x, gaps = self.node("Cast", x, to=_DOUBLE), (float(GAP_CODE),)
        for code in gaps:
            x = self.node("Where", self.node("Equal", x, code), np.nan, x)
        return self.node("Reshape", x, [-1, 1])

    def _clip(self, x: str, low: Any, high: Any) -> str:
        return self.node("Min", self.node("Max", x, low), high)

    def _translate(self, operation: Operation, single: bool, x: str, *others: str) -> str:
        node = self.node
        match operation.step:
            case Pick(columns):
                return node("Gather", x, columns, axis=1)
            case steps.Join():
                return node("Concat", x, *others, axis=1)
            case steps.Fill(_, values):
                return node("Where", node("IsNaN", x), values, x)
            case steps.Gaps():
                return node("Cast", node("IsNaN", x), to=_DOUBLE)
            case steps.Lookup(_, table):
                rows = node("Cast", node("Where", node("IsNaN", x), float(GAP_CODE), x), to=_INTEGER)
                return node("Gather", table, node("Reshape", rows, [-1]))
            case steps.Clip(low, high):
                return self._clip(x, low, high)
            case steps.Outside(low, high):
                beyond = node("Cast", node("Or", node("Less", x, low), node("Greater", x, high)), to=_DOUBLE)
                return node("Min", node("MatMul", beyond, np.ones((low.size, 1))), 1.0)
            case steps.Scale(_, centre, gain, offset):
                return node("Add", node("Mul", node("Sub", x, centre), gain), offset)
            case steps.Affine(weights, bias):
                own = np.float32 if single else np.float64
                return node("Gemm", x, weights.astype(own), bias.astype(own))
            case steps.Power(exponent):
                size = node("Pow", node("Min", node("Abs", x), 1e300 ** min(1 / exponent, 1)), float(exponent))
                return node("Mul", node("Sign", x), size)
            case steps.Combine(weights):
                return node("Sum", *(node("Mul", part, by) for part, by in zip([x, *others], weights, strict=True)))
            case steps.Locate(_, starts, knots):
                return self._locate(x, starts, knots)
            case steps.Interpolate(table):
                below = node("Cast", node("Min", x, len(table) - 2.0), to=_INTEGER)
                share = node("Unsqueeze", node("Sub", x, node("Cast", below, to=_DOUBLE)), [2])
                rise = node("Mul", node("Gather", np.diff(table, axis=0), below), share)
                return node("Flatten", node("Add", node("Gather", table, below), rise))
            case Choose():
                best = node("Cast", node("ArgMax", x, axis=1), to=_DOUBLE)
                count = float(operation.sources[0].width)
                return node("Where", node("Greater", others[0], 0.0), count, best) if others else best
        return self._function(operation, single, x)

    def _locate(self, x: str, starts: np.ndarray, knots: np.ndarray) -> str:
        """A search by halves, for every row and column at once."""
        node = self.node
        first = node("Expand", starts[:-1], node("Shape", x))
        for bit in reversed(range(max(end - start for start, end in pairwise(starts.tolist())).bit_length())):
            further = node("Min", node("Add", first, 2**bit), starts[1:] - 2)
            first = node("Where", node("Less", x, node("Gather", knots, further)), first, further)
        share = node("Div", node("Sub", x, node("Gather", knots, first)), node("Gather", np.diff(knots), first))
        return node("Add", node("Cast", first, to=_DOUBLE), self._clip(share, 0.0, 1.0))

    def _function(self, operation: Operation, single: bool, x: str) -> str:
        node, kind = self.node, operation.kind
        match kind:
            case "logistic" | "silu":
                # In double precision runtimes round a small probability to 0, which a logarithm may follow.
                share = (
                    node("Sigmoid", x) if single else node("Reciprocal", node("Add", self._exp(node("Neg", x)), 1.0))
                )
                return share if kind == "logistic" else node("Mul", x, share)
            case "soft_clip":
                x = self._clip(x, -1e100, 1e100)
                return node("Div", x, node("Sqrt", node("Add", node("Div", node("Mul", x, x), 9.0), 1.0)))
            case "exp":
                return self._exp(x)
            case "log":
                return node("Log", node("Max", x, 1e-300))
            case "sign":
                return node("Where", node("Greater", x, 0.0), 1.0, -1.0)
            case "standardise":
                means = np.full((operation.width, 1), 1 / operation.width)
                x = self._clip(node("Sub", x, node("MatMul", x, means)), -1e150, 1e150)
                return node("Div", x, node("Sqrt", node("Add", node("MatMul", node("Mul", x, x), means), 1e-300)))
        return node(_PLAIN[kind], x)

    def _exp(self, x: str) -> str:
        return self.node("Exp", self.node("Min", x, 700.0))

    def _result(self, plan: Plan, result: Result) -> Any:
        value, kind = self.node("Gather", self._value(result.operation, False), result.column, axis=1), _DOUBLE
        if result.kind == "flag":
            value, kind = self.node("Greater", value, 0.0), _FLAG
        elif result.kind == "label":
            labels = np.array(plan.labels, object if isinstance(plan.labels[0], str) else None)
            value = self.node("Gather", labels, self.node("Cast", value, to=_INTEGER))
            kind = helper.np_dtype_to_tensor_dtype(labels.dtype)
        self.nodes[-1].output[0] = result.name
        return helper.make_tensor_value_info(result.name, kind, ["rows"])


def _apart(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_given"
    taken.add(name)
    return name


def onnx_files(plan: Plan, path: Path) -> Export:
    built = _Graph(plan)
    inputs = [
        helper.make_tensor_value_info(
            name, _TEXT if own.levels else _DOUBLE, ["rows"], quoted(own.levels) if own.levels else own.description
        )
        for own, name in zip(plan.inputs, built.inputs, strict=True)
    ]
    model = helper.make_model(
        helper.make_graph(built.nodes, "netwright", inputs, built.outputs, built.constants),
        opset_imports=[helper.make_opsetid(domain, version) for domain, version in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="Netwright",
        producer_version=__version__,
        doc_string=f"{SIGNATURE} ({UNSEALED})",
    )
    usage = "Give each input by name, as a vector: of doubles with NaN for a gap"
    return Export({path: model.SerializeToString()}, usage + (", or of strings." if "category" in plan.kinds else "."))

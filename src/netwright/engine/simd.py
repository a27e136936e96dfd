"""Vector instructions, written for LLVM directly where no loop vectoriser would find them.

The instructions are portable: the processor decides only how wide a vector is and how large a tile.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, codegen, types

_FEATURES = codegen.get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4
# A tile's sums, one row of the right operand and one scalar must fit the 32 (or on older x86, 16) registers.
WIDEST = 2 if "+sse2" in _FEATURES and LANES < 16 else 4
TALLEST_WIDE, TALLEST_NARROW = 6, 8
ALWAYS_MASKED = LANES == 16  # masks cost nothing there, so whole vectors need no tiles of their own

INDEX, _LANE = ir.IntType(64), ir.IntType(32)
VECTOR = ir.VectorType(ir.FloatType(), LANES)
ZEROS = ir.Constant(VECTOR, None)


class Emitter:
    """Emits vector instructions. A mask of None means every lane."""

    def __init__(self, builder: ir.IRBuilder) -> None:
        self.builder = builder

    def _call(self, name: str, result: ir.Type, *args: ir.Value) -> ir.Value:
        kind = ir.FunctionType(result, [arg.type for arg in args])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), args)

    def shuffle(self, first: ir.Value, second: ir.Value, lanes: list[int]) -> ir.Value:
        return self.builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_LANE, len(lanes)), lanes))

    def spread(self, scalar: ir.Value, count: int = LANES) -> ir.Value:
        empty = ir.Constant(ir.VectorType(scalar.type, count), None)
        return self.shuffle(self.builder.insert_element(empty, scalar, _LANE(0)), empty, [0] * count)

    def first_lanes(self, count: ir.Value) -> ir.Value:
        lanes = ir.Constant(ir.VectorType(_LANE, LANES), list(range(LANES)))
        return self.builder.icmp_signed("<", lanes, self.spread(self.builder.trunc(count, _LANE)))

    @contextmanager
    def vectors(self, count: ir.Value) -> Iterator[tuple[ir.Value, ir.Value]]:
        """A loop over so many numbers, a vector at a time: how many are done, and the mask of those that are left."""
        with cgutils.for_range_slice(self.builder, INDEX(0), count, INDEX(LANES)) as (done, _):
            yield done, self.first_lanes(self.builder.sub(count, done))

    def row(self, base: ir.Value, index: int, rows: ir.Value, stride: ir.Value) -> ir.Value:
        """A row's address. Rows past the end repeat the last, which spares a tile for every height."""
        inside = self.builder.icmp_signed("<", INDEX(index), rows)
        clamped = self.builder.select(inside, INDEX(index), self.builder.sub(rows, INDEX(1)))
        return self.builder.gep(base, [self.builder.mul(clamped, stride)])

    def _address(self, row: ir.Value, vector: int) -> ir.Value:
        return self.builder.bitcast(self.builder.gep(row, [INDEX(vector * LANES)]), VECTOR.as_pointer())

    def load(self, row: ir.Value, vector: int, mask: ir.Value | None) -> ir.Value:
        address = self._address(row, vector)
        if mask is None:
            return self.builder.load(address, align=4, typ=VECTOR)
        return self._call(f"llvm.masked.load.v{LANES}f32.p0", VECTOR, address, _LANE(4), mask, ZEROS)

    def store(self, value: ir.Value, row: ir.Value, vector: int, mask: ir.Value | None) -> None:
        address = self._address(row, vector)
        if mask is None:
            self.builder.store(value, address, align=4)
        else:
            self._call(f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), value, address, _LANE(4), mask)

    def multiply_add(self, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
        return self._call(f"llvm.fmuladd.v{LANES}f32", VECTOR, a, b, c)

    def total(self, vector: ir.Value) -> ir.Value:
        add_up = self._call(f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType(), ir.FloatType()(-0.0), vector)
        add_up.fastmath.add("reassoc")
        return add_up


def operands_of(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> list[Any]:
    """Integers as they are; each (array, offset, *strides) as (address, *strides)."""
    operands = []
    for kind, value in zip(signature.args, args, strict=True):
        if isinstance(kind, types.BaseTuple):
            array, offset, *strides = cgutils.unpack_tuple(builder, value)
            value = (builder.gep(context.make_array(kind[0])(context, builder, array).data, [offset]), *strides)
        operands.append(value)
    return operands

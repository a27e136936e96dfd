"""Matrix tiles held in vector registers, written as LLVM instructions because no loop vectoriser finds them.

The instructions are portable: the processor decides only how wide a vector is and how large a tile.
"""

from itertools import product
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, codegen, types
from numba.extending import intrinsic

_FEATURES = codegen.get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4
# A tile's sums, one row of the right operand and one scalar must fit the 32 (or on older x86, 16) registers.
WIDEST = 2 if "+sse2" in _FEATURES and LANES < 16 else 4
TALLEST_WIDE, TALLEST_NARROW = 6, 8
ALWAYS_MASKED = LANES == 16  # masks cost nothing there, so whole vectors need no tiles of their own

_INDEX, _LANE = ir.IntType(64), ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = ir.Constant(_VECTOR, None)


class _Vectors:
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

    def row(self, base: ir.Value, index: int, rows: ir.Value, stride: ir.Value) -> ir.Value:
        """A row's address. Rows past the end repeat the last, which spares a tile for every height."""
        inside = self.builder.icmp_signed("<", _INDEX(index), rows)
        clamped = self.builder.select(inside, _INDEX(index), self.builder.sub(rows, _INDEX(1)))
        return self.builder.gep(base, [self.builder.mul(clamped, stride)])

    def _address(self, row: ir.Value, vector: int) -> ir.Value:
        return self.builder.bitcast(self.builder.gep(row, [_INDEX(vector * LANES)]), _VECTOR.as_pointer())

    def load(self, row: ir.Value, vector: int, mask: ir.Value | None) -> ir.Value:
        address = self._address(row, vector)
        if mask is None:
            return self.builder.load(address, align=4, typ=_VECTOR)
        return self._call(f"llvm.masked.load.v{LANES}f32.p0", _VECTOR, address, _LANE(4), mask, _ZEROS)

    def store(self, value: ir.Value, row: ir.Value, vector: int, mask: ir.Value | None) -> None:
        address = self._address(row, vector)
        if mask is None:
            self.builder.store(value, address, align=4)
        else:
            self._call(f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), value, address, _LANE(4), mask)

    def multiply_add(self, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
        return self._call(f"llvm.fmuladd.v{LANES}f32", _VECTOR, a, b, c)

    def total(self, vector: ir.Value) -> ir.Value:
        add_up = self._call(f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType(), ir.FloatType()(-0.0), vector)
        add_up.fastmath.add("reassoc")
        return add_up


def _operands(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> list[Any]:
    """Integers as they are; each (array, offset, *strides) as (address, *strides)."""
    operands = []
    for kind, value in zip(signature.args, args, strict=True):
        if isinstance(kind, types.BaseTuple):
            array, offset, *strides = cgutils.unpack_tuple(builder, value)
            value = (builder.gep(context.make_array(kind[0])(context, builder, array).data, [offset]), *strides)
        operands.append(value)
    return operands


def _emit_tile(builder: ir.IRBuilder, height: int, width: int, masked: bool, operands: list[Any]) -> None:
    """One tile of `height` rows and `width` vectors, of which the last may be `masked` to the columns that are left."""
    _, (out, stride), (other, other_stride), (a, a_stride, a_step), (b,), rows, columns, depth, adds, scales = operands
    emit = _Vectors(builder)
    vectors = range(width)
    last_mask = emit.first_lanes(builder.sub(columns, _INDEX((width - 1) * LANES))) if masked else None
    masks = [*[None] * (width - 1), last_mask]
    sums = {(r, v): cgutils.alloca_once(builder, _VECTOR) for r in range(height) for v in vectors}
    for slot in sums.values():
        builder.store(_ZEROS, slot)

    def load_other(r: int, v: int) -> ir.Value:
        return emit.load(emit.row(other, r, rows, other_stride), v, masks[v])

    with builder.if_then(adds):
        for (r, v), slot in sums.items():
            builder.store(load_other(r, v), slot)
    a_rows = [emit.row(a, r, rows, a_stride) for r in range(height)]
    with cgutils.for_range(builder, depth) as loop:
        b_row = builder.gep(b, [builder.mul(loop.index, stride)])
        right = [emit.load(b_row, v, masks[v]) for v in vectors]
        along = builder.mul(loop.index, a_step)
        for r, a_row in enumerate(a_rows):
            left = emit.spread(builder.load(builder.gep(a_row, [along])))
            for v in vectors:
                builder.store(emit.multiply_add(left, right[v], builder.load(sums[r, v])), sums[r, v])
    with builder.if_then(scales):
        for (r, v), slot in sums.items():
            builder.store(builder.fmul(builder.load(slot), load_other(r, v)), slot)
    for (r, v), slot in sums.items():
        emit.store(builder.load(slot), emit.row(out, r, rows, stride), v, masks[v])


@intrinsic
def multiply_tile(
    typing: Any, shape: Any, out: Any, other: Any, a: Any, b: Any, m: Any, n: Any, k: Any, adds: Any, scales: Any
) -> Any:
    """out = a·b on one tile, plus `other` if it `adds` and times it if it `scales`.

    `shape` is 128 if the tile is masked + 16 x its width in vectors + its height.
    """

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        operands = _operands(context, builder, signature, args)
        done = builder.append_basic_block()
        switch = builder.switch(operands[0], done)
        for masked, width in product({True, ALWAYS_MASKED}, range(1, WIDEST + 1)):
            for height in (1, 2, 4, TALLEST_WIDE if width == WIDEST else TALLEST_NARROW):
                case = builder.append_basic_block()
                switch.add_case(128 * masked + 16 * width + height, case)
                builder.position_at_end(case)
                _emit_tile(builder, height, width, masked, operands)
                builder.branch(done)
        builder.position_at_end(done)

    return types.void(types.int64, out, other, a, b, *[types.int64] * 3, types.boolean, types.boolean), generate


@intrinsic
def transpose_tile(typing: Any, out: Any, source: Any, rows: Any, columns: Any) -> Any:
    """Transpose up to LANES x LANES numbers, by zipping the two halves of the rows log₂ LANES times."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        (out, out_stride), (source, stride), rows, columns = _operands(context, builder, signature, args)
        emit, half = _Vectors(builder), LANES // 2
        tile = [emit.load(emit.row(source, r, rows, stride), 0, emit.first_lanes(columns)) for r in range(LANES)]
        zips = [[first + lane // 2 + lane % 2 * LANES for lane in range(LANES)] for first in (0, half)]
        for _ in range(LANES.bit_length() - 1):
            tile = [emit.shuffle(tile[r], tile[r + half], lanes) for r in range(half) for lanes in zips]
        for r in reversed(range(LANES)):  # so the true last row is written after those clamped onto it
            emit.store(tile[r], emit.row(out, r, columns, out_stride), 0, emit.first_lanes(rows))

    return types.void(out, source, types.int64, types.int64), generate


@intrinsic
def dot(typing: Any, a: Any, b: Any, count: Any) -> Any:
    """The sum of `count` products."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        (a,), (b,), count = _operands(context, builder, signature, args)
        emit, sums = _Vectors(builder), cgutils.alloca_once_value(builder, _ZEROS)
        with cgutils.for_range_slice(builder, _INDEX(0), count, _INDEX(LANES)) as (done, _):
            mask = emit.first_lanes(builder.sub(count, done))
            left, right = (emit.load(builder.gep(operand, [done]), 0, mask) for operand in (a, b))
            builder.store(emit.multiply_add(left, right, builder.load(sums)), sums)
        return emit.total(builder.load(sums))

    return types.float32(a, b, types.int64), generate


@intrinsic
def copy_lanes(typing: Any, out: Any, source: Any, count: Any) -> Any:
    """Copy min(count, LANES) numbers."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        (out,), (source,), count = _operands(context, builder, signature, args)
        emit = _Vectors(builder)
        mask = emit.first_lanes(count)
        emit.store(emit.load(source, 0, mask), out, 0, mask)

    return types.void(out, source, types.int64), generate


@intrinsic
def mix_four(typing: Any, out: Any, a: Any, a_share: Any, b: Any, b_share: Any) -> Any:
    """out = a_share·a + b_share·b, on four numbers."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        (out,), (a,), a_share, (b,), b_share = _operands(context, builder, signature, args)
        four = ir.VectorType(ir.FloatType(), 4)

        def scaled(address: ir.Value, share: ir.Value) -> ir.Value:
            values = builder.load(builder.bitcast(address, four.as_pointer()), align=4, typ=four)
            return builder.fmul(values, _Vectors(builder).spread(share, 4), flags=("contract",))

        mixed = builder.fadd(scaled(a, a_share), scaled(b, b_share), flags=("contract",))
        builder.store(mixed, builder.bitcast(out, four.as_pointer()), align=4)

    return types.void(out, a, types.float32, b, types.float32), generate

"""Operations on short rows of numbers, where a compiled loop would spend its time on starting and ending."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from netwright.engine.simd import (
    VECTOR,
    ZEROS,
    Emitter,
    operands_of,
)


@intrinsic
def dot(typing: Any, a: Any, b: Any, count: Any) -> Any:
    """The sum of `count` products."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        (a,), (b,), count = operands_of(context, builder, signature, args)
        emit, sums = Emitter(builder), cgutils.alloca_once_value(builder, ZEROS)
        with emit.vectors(count) as (done, mask):
            left, right = (emit.load(builder.gep(operand, [done]), 0, mask) for operand in (a, b))
            builder.store(emit.multiply_add(left, right, builder.load(sums)), sums)
        return emit.total(builder.load(sums))

    return types.float32(a, b, types.int64), generate


@intrinsic
def copy_lanes(typing: Any, out: Any, source: Any, count: Any) -> Any:
    """Copy min(count, LANES) numbers."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        (out,), (source,), count = operands_of(context, builder, signature, args)
        emit = Emitter(builder)
        mask = emit.first_lanes(count)
        emit.store(emit.load(source, 0, mask), out, 0, mask)

    return types.void(out, source, types.int64), generate


@intrinsic
def mix_four(typing: Any, out: Any, a: Any, a_share: Any, b: Any, b_share: Any) -> Any:
    """out = a_share·a + b_share·b, on four numbers."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        (out,), (a,), a_share, (b,), b_share = operands_of(context, builder, signature, args)
        four = ir.VectorType(ir.FloatType(), 4)

        def scaled(address: ir.Value, share: ir.Value) -> ir.Value:
            values = builder.load(builder.bitcast(address, four.as_pointer()), align=4, typ=four)
            return builder.fmul(values, Emitter(builder).spread(share, 4), flags=("contract",))

        mixed = builder.fadd(scaled(a, a_share), scaled(b, b_share), flags=("contract",))
        builder.store(mixed, builder.bitcast(out, four.as_pointer()), align=4)

    return types.void(out, a, types.float32, b, types.float32), generate


@intrinsic
def add_products(typing: Any, out: Any, row: Any, matrix: Any, m: Any, n: Any) -> Any:
    """out = row · matrix (m x n) + the row that follows the matrix. `out` is filled up with zeros to whole vectors."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        (out,), (row,), (matrix,), m, n = operands_of(context, builder, signature, args)
        emit, sums = Emitter(builder), cgutils.alloca_once(builder, VECTOR)
        with emit.vectors(n) as (done, mask):

            def weights(index: ir.Value) -> ir.Value:
                return emit.load(builder.gep(matrix, [builder.add(builder.mul(index, n), done)]), 0, mask)

            builder.store(weights(m), sums)
            with cgutils.for_range(builder, m) as loop:
                signal = emit.spread(builder.load(builder.gep(row, [loop.index])))
                builder.store(emit.multiply_add(signal, weights(loop.index), builder.load(sums)), sums)
            emit.store(builder.load(sums), builder.gep(out, [done]), 0, None)

    return types.void(out, row, matrix, types.int64, types.int64), generate


@intrinsic
def pass_back(typing: Any, out: Any, weights: Any, slopes: Any, delta: Any, count: Any) -> Any:
    """out = weights · slopes · delta, cell by cell."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        (out,), (weights,), (slopes,), delta, count = operands_of(context, builder, signature, args)
        emit = Emitter(builder)
        with emit.vectors(count) as (done, mask):
            left, right = (emit.load(builder.gep(operand, [done]), 0, mask) for operand in (weights, slopes))
            emit.store(builder.fmul(builder.fmul(left, right), emit.spread(delta)), builder.gep(out, [done]), 0, None)

    return types.void(out, weights, slopes, types.float32, types.int64), generate


@intrinsic
def descend(
    typing: Any,
    weights: Any,
    velocity: Any,
    left: Any,
    right: Any,
    m: Any,
    n: Any,
    rate: Any,
    momentum: Any,
    decay: Any,
) -> Any:
    """A step with momentum for an m x n matrix, whose gradient is the outer product of `left` and `right`."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        (weights,), (velocity,), (left,), (right,), m, n, *rates = operands_of(context, builder, signature, args)
        emit = Emitter(builder)
        rate, momentum, decay = map(emit.spread, rates)
        # It keeps a fading velocity from the slow denormal numbers.
        tiny = builder.fmul(momentum, emit.spread(ir.FloatType()(1e-30)))
        with emit.vectors(n) as (done, mask):
            across = emit.load(builder.gep(right, [done]), 0, mask)
            with cgutils.for_range(builder, m) as loop:
                at = builder.add(builder.mul(loop.index, n), done)
                weight_at, speed_at = builder.gep(weights, [at]), builder.gep(velocity, [at])
                weight, signal = (
                    emit.load(weight_at, 0, mask),
                    emit.spread(builder.load(builder.gep(left, [loop.index]))),
                )
                speed = emit.multiply_add(
                    momentum, emit.load(speed_at, 0, mask), emit.multiply_add(decay, weight, tiny)
                )
                speed = emit.multiply_add(signal, across, speed)
                emit.store(speed, speed_at, 0, mask)
                emit.store(emit.multiply_add(builder.fneg(rate), speed, weight), weight_at, 0, mask)

    return types.void(weights, velocity, left, right, types.int64, types.int64, *[types.float32] * 3), generate

"""Matrix tiles held in vector registers."""

from itertools import product
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from netwright.engine.simd import (
    ALWAYS_MASKED,
    INDEX,
    LANES,
    TALLEST_NARROW,
    TALLEST_WIDE,
    VECTOR,
    WIDEST,
    ZEROS,
    Emitter,
    operands_of,
)


def _emit_tile(builder: ir.IRBuilder, height: int, width: int, masked: bool, operands: list[Any]) -> None:
    """One tile of `height` rows and `width` vectors, of which the last may be `masked` to the columns that are left."""
    _, (out, stride), (other, other_stride), (a, a_stride, a_step), (b,), rows, columns, depth, adds, scales = operands
    emit = Emitter(builder)
    vectors = range(width)
    last_mask = emit.first_lanes(builder.sub(columns, INDEX((width - 1) * LANES))) if masked else None
    masks = [*[None] * (width - 1), last_mask]
    sums = {(r, v): cgutils.alloca_once(builder, VECTOR) for r in range(height) for v in vectors}
    for slot in sums.values():
        builder.store(ZEROS, slot)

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
        operands = operands_of(context, builder, signature, args)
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
        (out, out_stride), (source, stride), rows, columns = operands_of(context, builder, signature, args)
        emit, half = Emitter(builder), LANES // 2
        tile = [emit.load(emit.row(source, r, rows, stride), 0, emit.first_lanes(columns)) for r in range(LANES)]
        zips = [[first + lane // 2 + lane % 2 * LANES for lane in range(LANES)] for first in (0, half)]
        for _ in range(LANES.bit_length() - 1):
            tile = [emit.shuffle(tile[r], tile[r + half], lanes) for r in range(half) for lanes in zips]
        for r in reversed(range(LANES)):  # so the true last row is written after those clamped onto it
            emit.store(tile[r], emit.row(out, r, columns, out_stride), 0, emit.first_lanes(rows))

    return types.void(out, source, types.int64, types.int64), generate

"""Products and transposes of row-major float32 matrices, each given as a flat array and its sizes."""

import numpy as np
from numba import boolean, int64, void

from netwright.arrays import Indices, Singles
from netwright.engine.blas import PLAIN, TRANSPOSED, gemm
from netwright.engine.jit import SINGLES, helper, inlined, shared
from netwright.engine.simd import ALWAYS_MASKED, LANES, TALLEST_NARROW, TALLEST_WIDE, WIDEST
from netwright.engine.tiles import multiply_tile, transpose_tile
from netwright.engine.vectors import copy_lanes, dot

# What a product is added to; or it is SCALED, cell by cell.
NOTHING, EVERY_ROW, OUT, SCALED = range(4)

# BLAS first repacks its operands. That pays once they outgrow the cache; below, register tiles are faster.
BLAS_FROM = 400_000


@shared(void(SINGLES, SINGLES, SINGLES, int64, int64, int64, boolean, int64, SINGLES))
def multiply(
    out: Singles, a: Singles, b: Singles, m: int, n: int, k: int, a_transposed: bool, onto: int, other: Singles
) -> None:
    """out (m x n) = a (m x k, or stored as k x m) · b (k x n).

    It is added `onto` NOTHING, OUT or the row `other` in EVERY_ROW; or SCALED by the matrix `other`.
    """
    adds = onto in (EVERY_ROW, OUT)
    if m > TALLEST_NARROW and n * max(k, m) >= BLAS_FROM:
        if onto == EVERY_ROW:
            for i in range(m):
                copy(out, i * n, other, 0, n)
        form, a_stride = (TRANSPOSED, m) if a_transposed else (PLAIN, k)
        gemm((PLAIN, form, n, m, k, 1.0, b, n, a, a_stride, 1.0 if adds else 0.0, out, n))
        if onto == SCALED:
            for i in range(m * n):
                out[i] *= other[i]
        return
    a_stride, a_step = (1, m) if a_transposed else (k, 1)
    other, other_stride = out if onto == OUT else other, 0 if onto == EVERY_ROW else n
    j = 0
    while j < n:
        left = (n - j + LANES - 1) // LANES
        width = min(left, WIDEST - 1 if left == WIDEST + 1 else WIDEST)  # a lone vector at the end would be slow
        masked = ALWAYS_MASKED or n - j < width * LANES
        tallest = TALLEST_WIDE if width == WIDEST else TALLEST_NARROW
        i = 0
        while i < m:
            rows = min(m - i, tallest)
            height = tallest if rows > 4 else 4 if rows > 2 else rows
            multiply_tile(
                128 * masked + 16 * width + height,
                (out, i * n + j, n),
                (other, i * other_stride + j, other_stride),
                (a, i * a_stride, a_stride, a_step),
                (b, j),
                rows,
                n - j,
                k,
                adds,
                onto == SCALED,
            )
            i += rows
        j += width * LANES


@helper
def multiply_by_column(out: Singles, a: Singles, column: Singles, start: np.float32, k: int) -> None:
    """out = start + a (out.size x k) · column. A tile would use one lane of each vector."""
    for i in range(out.size):
        out[i] = start + dot((a, i * k), (column, 0), k)


@helper
def transpose(out: Singles, source: Singles, m: int, n: int) -> None:
    """out (n x m) = the transpose of source (m x n)."""
    for i in range(0, m, LANES):
        for j in range(0, n, LANES):
            transpose_tile((out, j * m + i, m), (source, i * n + j, n), min(m - i, LANES), min(n - j, LANES))


@inlined
def copy(out: Singles, out_at: int, source: Singles, source_at: int, count: int) -> None:
    done = 0
    while done < count:
        copy_lanes((out, out_at + done), (source, source_at + done), count - done)
        done += LANES


@helper
def gather(out: Singles, matrix: Singles, rows: Indices) -> None:
    """Copy the given rows of a two-dimensional matrix, one after another."""
    width = matrix.shape[1]
    for i in range(rows.size):
        copy(out, i * width, matrix, rows[i] * width, width)

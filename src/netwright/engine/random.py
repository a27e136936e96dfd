"""Random numbers inside kernels. The state is an array that the caller owns, so threads never share it."""

import numpy as np
from numpy.typing import NDArray

from netwright.arrays import Indices, Singles
from netwright.engine.jit import helper, inlined

State = NDArray[np.uint64]


def new_state(rng: np.random.Generator) -> State:
    return rng.integers(2**63, size=1, dtype=np.uint64)


@inlined
def _draw(state: State) -> np.uint64:
    """32 random bits, by SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z >> np.uint64(32)


@helper
def shuffle(order: Indices, strands: int, state: State) -> None:
    """Shuffle each of the interleaved strands among its own places."""
    length = order.size // strands
    for strand in range(strands):
        for turn in range(length - 1, 0, -1):
            other = np.int64((_draw(state) * np.uint64(turn + 1)) >> np.uint64(32))
            i, j = np.uint64(turn * strands + strand), np.uint64(other * strands + strand)
            order[i], order[j] = order[j], order[i]


@inlined
def _hashed(key: np.uint32, place: int) -> np.uint32:
    """32 random bits for a place. Unlike a generator's, they let a loop vectorise."""
    z = np.uint32(np.uint32(key + np.uint32(place)) * np.uint32(0x9E3779B1))
    z = np.uint32(np.uint32(z ^ (z >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    return np.uint32(np.uint32(z ^ (z >> np.uint32(13))) * np.uint32(0xC2B2AE35))


@helper
def drop_out(values: Singles, slopes: Singles, rate: float, state: State) -> None:
    """Silence a share of the values and scale up the rest."""
    key, threshold, gain = np.uint32(_draw(state)), np.uint32(rate * 2.0**32), np.float32(1 / (1 - rate))
    for i in range(values.size):
        kept = gain if _hashed(key, i) >= threshold else np.float32(0)
        values[i] *= kept
        slopes[i] *= kept


@helper
def draw_bits(out: Singles, chances: Singles, state: State) -> None:
    key = np.uint32(_draw(state))
    for i in range(out.size):
        out[i] = np.float32(1) if np.float32(_hashed(key, i)) < chances[i] * np.float32(2.0**32) else np.float32(0)

"""Activations and their slopes, accurate to float32 rounding. libm's exp and tanh would stop loops from vectorising."""

import math

import numpy as np

from netwright.arrays import Singles
from netwright.engine.jit import helper, inlined

ACTIVATIONS = ("linear", "tanh", "logistic", "relu", "silu", "softmax", "sign")
LINEAR, TANH, LOGISTIC, RELU, SILU, SOFTMAX, SIGN = range(len(ACTIVATIONS))

ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)
_LOG2_E = np.float32(1 / math.log(2))
_LN2_HEAD = np.float32(355 / 512)  # few bits, so that its multiples are exact
_LN2_TAIL = np.float32(math.log(2) - 355 / 512)
_ROUNDER = np.float32(1.5 * 2**23 + 127)  # adding it leaves the nearest integer, as an exponent, in the low bits
_C2, _C3, _C4, _C5, _C6, _C7 = (np.float32(1 / math.factorial(n)) for n in range(2, 8))
_LARGEST = np.float32(40)  # e⁻⁴⁰ and its square are still normal numbers; denormal ones are slow


@inlined
def _exp_parts(x: np.float32) -> tuple[np.float32, np.float32]:
    """(s, t) with eˣ = s·(1 + t), s a power of two. NaN stays NaN."""
    x = _LARGEST if x > _LARGEST else x
    x = -_LARGEST if x < -_LARGEST else x
    rounded = np.float32(x * _LOG2_E + _ROUNDER)
    power = rounded - _ROUNDER
    r = x - power * _LN2_HEAD - power * _LN2_TAIL
    series = _C2 + r * (_C3 + r * (_C4 + r * (_C5 + r * (_C6 + r * _C7))))
    return np.int32(rounded.view(np.int32) << 23).view(np.float32), r + r * r * series


@inlined
def exp(x: np.float32) -> np.float32:
    scale, rest = _exp_parts(x)
    return scale * rest + scale


@inlined
def _tanh(x: np.float32) -> np.float32:
    scale, rest = _exp_parts(TWO * x)
    grown = scale * rest + (scale - ONE)  # e²ˣ − 1, which keeps its precision near zero
    return grown / (grown + TWO)


@helper
def activate(activation: int, values: Singles, slopes: Singles) -> None:
    """Apply an elementwise activation in place, and record its slope at each value."""
    if activation == TANH:
        for i in range(values.size):
            y = _tanh(values[i])
            values[i], slopes[i] = y, ONE - y * y
    elif activation == LOGISTIC:
        for i in range(values.size):
            y = ONE / (ONE + exp(-values[i]))
            values[i], slopes[i] = y, y * (ONE - y)
    elif activation == SILU:
        for i in range(values.size):
            gate = ONE / (ONE + exp(-values[i]))
            y = values[i] * gate
            values[i], slopes[i] = y, gate + y * (ONE - gate)
    elif activation == RELU:
        for i in range(values.size):
            x = values[i]
            values[i], slopes[i] = ZERO if x < ZERO else x, ONE if x > ZERO else ZERO
    elif activation == SIGN:  # with this slope, descent on the squared error is Rosenblatt's rule
        for i in range(values.size):
            values[i], slopes[i] = ONE if values[i] > ZERO else -ONE, ONE
    else:
        for i in range(values.size):
            slopes[i] = ONE


@helper
def softmax(values: Singles, width: int, log_sums: Singles) -> None:
    """Turn each row of logits into probabilities, and record its ln Σ exp."""
    for r in range(log_sums.size):
        row = values[r * width : (r + 1) * width]
        largest = row[0]
        for k in range(row.size):
            largest = row[k] if row[k] > largest else largest
        for k in range(row.size):
            row[k] -= largest
        log_sums[r] = largest
    for i in range(values.size):
        values[i] = exp(values[i])
    for r in range(log_sums.size):
        row = values[r * width : (r + 1) * width]
        total = ZERO
        for k in range(row.size):
            total += row[k]
        log_sums[r] += np.log(total)
        share = ONE / total
        for k in range(row.size):
            row[k] *= share

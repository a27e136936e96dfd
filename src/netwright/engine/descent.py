"""Mini-batch updates by Adam (Kingma and Ba), with decoupled weight decay (Loshchilov and Hutter)."""

from typing import NamedTuple

import numpy as np

from netwright.arrays import Singles
from netwright.engine.activations import ONE, ZERO
from netwright.engine.jit import helper, kernel
from netwright.engine.network import FAN_IN, FAN_OUT, WEIGHTS_AT, Rows, Workspace
from netwright.engine.passes import sweep
from netwright.engine.random import State, shuffle

SCHEDULES = ("constant", "linear", "cosine")
CONSTANT, LINEAR_DECAY, COSINE_DECAY = range(len(SCHEDULES))
WARM_UP = 0.05  # the share of the steps over which a decaying schedule first rises

_EPSILON = 1e-8
_TINY = np.float32(1e-30)  # moments stay above this or at zero, because denormal numbers are slow


class AdamPlan(NamedTuple):
    batch_size: int
    total_steps: int
    schedule: int
    learning_rate: float
    beta1: float
    beta2: float
    weight_decay: float
    dropout: float


class AdamState(NamedTuple):
    gradient: Singles
    mean: Singles
    mean_square: Singles
    random: State


@helper
def step_sizes(plan: AdamPlan, step: int, fading1: float, fading2: float) -> tuple[float, float, float]:
    """The scheduled rate; and the stride and epsilon that correct for the moments' start, given each βᵗ."""
    rate, correction = plan.learning_rate, np.sqrt(1 - fading2)
    if plan.schedule != CONSTANT:
        done = step / plan.total_steps
        decay = 1 - done if plan.schedule == LINEAR_DECAY else 0.5 + 0.5 * np.cos(np.pi * done)
        rate *= decay * min(1.0, (step + 1) / (WARM_UP * plan.total_steps))
    return rate, rate * correction / (1 - fading1), _EPSILON * correction


@helper
def adam_update(
    weights: Singles,
    state: AdamState,
    plan: AdamPlan,
    start: int,
    end: int,
    share: float,
    stride: float,
    epsilon: float,
    kept: float,
) -> None:
    weights, gradient = weights[start:end], state.gradient[start:end]
    mean, mean_square = state.mean[start:end], state.mean_square[start:end]
    beta1, beta2 = np.float32(plan.beta1), np.float32(plan.beta2)
    for i in range(weights.size):
        g = gradient[i] * np.float32(share)
        m = beta1 * mean[i] + (ONE - beta1) * g
        v = beta2 * mean_square[i] + ((ONE - beta2) * g * g + _TINY)
        mean[i], mean_square[i] = ZERO if abs(m) < _TINY else m, v
        weights[i] = np.float32(kept) * weights[i] - np.float32(stride) * m / (np.sqrt(v) + np.float32(epsilon))


@kernel
def adam_steps(
    work: Workspace, weights: Singles, rows: Rows, plan: AdamPlan, state: AdamState, first_step: int, steps: int
) -> float:
    """Take some steps within one epoch, reshuffling the rows at its start. Returns the summed loss met on the way."""
    batches = -(-rows.chosen.size // plan.batch_size)
    fading1, fading2 = plan.beta1**first_step, plan.beta2**first_step
    first_batch, total = first_step % batches, 0.0
    if first_batch == 0:
        shuffle(rows.chosen, rows.strands, state.random)
    for step in range(steps):
        first = (first_batch + step) * plan.batch_size
        batch = Rows(rows.inputs, rows.targets, rows.weights, rows.chosen[first : first + plan.batch_size], 1)
        total += sweep(work, weights, batch, state.gradient, weights[:0], plan.dropout, state.random)
        fading1, fading2 = fading1 * plan.beta1 + 1e-300, fading2 * plan.beta2 + 1e-300
        rate, stride, epsilon = step_sizes(plan, first_step + step, fading1, fading2)
        share = 1 / batch.chosen.size
        if plan.weight_decay == 0:
            adam_update(weights, state, plan, 0, weights.size, share, stride, epsilon, 1.0)
            continue
        for layer in range(len(work.layers)):
            start, fan_out = work.layers[layer, WEIGHTS_AT], work.layers[layer, FAN_OUT]
            biases = start + work.layers[layer, FAN_IN] * fan_out
            adam_update(weights, state, plan, start, biases, share, stride, epsilon, 1 - rate * plan.weight_decay)
            adam_update(weights, state, plan, biases, biases + fan_out, share, stride, epsilon, 1.0)
    return total

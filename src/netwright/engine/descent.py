"""Mini-batch updates: plain, with momentum; or by Adam (Kingma and Ba), with decoupled weight decay."""

from typing import NamedTuple

import numpy as np

from netwright.arrays import Singles
from netwright.engine.activations import ONE, ZERO
from netwright.engine.jit import helper, inlined, kernel
from netwright.engine.network import FAN_IN, FAN_OUT, WEIGHTS_AT, Rows, Workspace
from netwright.engine.passes import sweep
from netwright.engine.random import State, shuffle

SCHEDULES = ("constant", "linear", "cosine")
CONSTANT, LINEAR_DECAY, COSINE_DECAY = range(len(SCHEDULES))
WARM_UP = 0.05  # the share of the steps over which a decaying schedule first rises

_EPSILON = 1e-8
_TINY = np.float32(1e-30)  # moments stay above this or at zero, because denormal numbers are slow


class StepPlan(NamedTuple):
    batch_size: int
    total_steps: int
    schedule: int
    learning_rate: float
    beta1: float
    beta2: float
    weight_decay: float
    dropout: float
    adaptive: bool = True  # otherwise `beta1` is the momentum
    shuffles: bool = True
    steps_before: int = 0  # of earlier runs, whose moments these are


class Moments(NamedTuple):
    gradient: Singles
    mean: Singles
    mean_square: Singles
    random: State


@inlined
def scheduled_rate(plan: StepPlan, step: int) -> float:
    if plan.schedule == CONSTANT:
        return plan.learning_rate
    done = step / plan.total_steps
    decay = 1 - done if plan.schedule == LINEAR_DECAY else 0.5 + 0.5 * np.cos(np.pi * done)
    return plan.learning_rate * (decay * min(1.0, (step + 1) / (WARM_UP * plan.total_steps)))


@helper
def step_sizes(plan: StepPlan, step: int, fading1: float, fading2: float) -> tuple[float, float, float]:
    """The scheduled rate; and the stride and epsilon that correct for the moments' start, given each βᵗ."""
    rate, correction = scheduled_rate(plan, step), np.sqrt(1 - fading2)
    return rate, rate * correction / (1 - fading1), _EPSILON * correction


@helper
def begin_epoch(rows: Rows, plan: StepPlan, state: Moments, step: int) -> int:
    """The batch that a step takes. The rows are shuffled before the first."""
    batch = step % -(-rows.chosen.size // plan.batch_size)
    if batch == 0 and plan.shuffles:
        shuffle(rows.chosen, rows.strands, state.random)
    return batch


@helper
def _plain_update(
    weights: Singles, state: Moments, start: int, end: int, share: float, rates: tuple[float, ...]
) -> None:
    weights, gradient, velocity = weights[start:end], state.gradient[start:end], state.mean[start:end]
    rate, momentum, decay = np.float32(rates[0]), np.float32(rates[1]), np.float32(rates[2])
    for i in range(weights.size):
        velocity[i] = momentum * (velocity[i] + _TINY) + decay * weights[i] + gradient[i] * np.float32(share)
        weights[i] -= rate * velocity[i]


@helper
def adam_update(
    weights: Singles,
    state: Moments,
    plan: StepPlan,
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
def descent_steps(
    work: Workspace, weights: Singles, rows: Rows, plan: StepPlan, state: Moments, first_step: int, steps: int
) -> float:
    """Take some steps within one epoch, reshuffling the rows at its start. Returns the summed loss met on the way."""
    fading1, fading2 = plan.beta1 ** (plan.steps_before + first_step), plan.beta2 ** (plan.steps_before + first_step)
    first_batch, total = begin_epoch(rows, plan, state, first_step), 0.0
    for step in range(steps):
        first = (first_batch + step) * plan.batch_size
        batch = Rows(rows.inputs, rows.targets, rows.weights, rows.chosen[first : first + plan.batch_size], 1)
        total += sweep(work, weights, batch, state.gradient, weights[:0], plan.dropout, state.random)
        fading1, fading2 = fading1 * plan.beta1 + 1e-300, fading2 * plan.beta2 + 1e-300
        rate, stride, epsilon = step_sizes(plan, first_step + step, fading1, fading2)
        share = 1 / batch.chosen.size
        if plan.adaptive and plan.weight_decay == 0:
            adam_update(weights, state, plan, 0, weights.size, share, stride, epsilon, 1.0)
            continue
        for layer in range(len(work.layers)):
            start, fan_out = work.layers[layer, WEIGHTS_AT], work.layers[layer, FAN_OUT]
            biases = start + work.layers[layer, FAN_IN] * fan_out
            for begin, end, decay in ((start, biases, plan.weight_decay), (biases, biases + fan_out, 0.0)):
                if plan.adaptive:
                    adam_update(weights, state, plan, begin, end, share, stride, epsilon, 1 - rate * decay)
                else:
                    _plain_update(weights, state, begin, end, share, (rate, plan.beta1, decay))
    return total

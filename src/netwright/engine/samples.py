"""Back-propagation one row at a time. Matrix products would be all overhead here, and no gradient is stored."""

import numpy as np

from netwright.arrays import Singles
from netwright.engine.activations import ZERO, activate
from netwright.engine.descent import Moments, StepPlan, begin_epoch, scheduled_rate
from netwright.engine.jit import kernel
from netwright.engine.network import ACTIVATION, FAN_IN, FAN_OUT, INPUTS_AT, OUTPUTS_AT, WEIGHTS_AT, Rows, Workspace
from netwright.engine.passes import score
from netwright.engine.simd import LANES
from netwright.engine.vectors import add_products, descend, dot, pass_back


@kernel
def sample_steps(
    work: Workspace, weights: Singles, rows: Rows, plan: StepPlan, state: Moments, first_step: int, steps: int
) -> float:
    """As `descent_steps`, for plain descent on batches of one with no dropout."""
    layers, values, slopes, deltas, velocity = work.layers, work.values, work.slopes, work.deltas, state.mean
    first, last, total = begin_epoch(rows, plan, state, first_step), len(layers) - 1, 0.0
    momentum, decay = np.float32(plan.beta1), np.float32(plan.weight_decay)
    for step in range(steps):
        block = rows.chosen[first + step : first + step + 1]
        row = rows.inputs[np.uint64(block[0])]
        for layer in range(last + 1):
            fan_in, fan_out, at = layers[layer, FAN_IN], layers[layer, FAN_OUT], layers[layer, WEIGHTS_AT]
            below, out = values[layers[layer, INPUTS_AT] :] if layer else row, layers[layer, OUTPUTS_AT]
            if fan_out == 1:
                values[np.uint64(out)] = weights[np.uint64(at + fan_in)] + dot((below, 0), (weights, at), fan_in)
            else:
                add_products((values, out), (below, 0), (weights, at), fan_in, fan_out)
            if layer < last:  # on whole vectors, or the loop would not be vectorised
                end = out + (fan_out + LANES - 1) // LANES * LANES if fan_out > 1 else out + 1
                activate(layers[layer, ACTIVATION], values[out:end], slopes[out:end])
        total += score(work, rows.targets, rows.weights, block)
        rate = np.float32(scheduled_rate(plan, first_step + step))
        for layer in range(last, -1, -1):
            fan_in, fan_out, at = layers[layer, FAN_IN], layers[layer, FAN_OUT], layers[layer, WEIGHTS_AT]
            start, out, biases = layers[layer, INPUTS_AT], layers[layer, OUTPUTS_AT], at + fan_in * fan_out
            below = values[start:] if layer else row
            if layer and fan_out == 1:
                pass_back((deltas, start), (weights, at), (slopes, start), deltas[np.uint64(out)], fan_in)
            elif layer:
                for i in range(fan_in):
                    unit = np.uint64(start + i)
                    deltas[unit] = slopes[unit] * dot((deltas, out), (weights, at + i * fan_out), fan_out)
            if fan_out == 1:  # as a row, it fills the vectors
                descend((weights, at), (velocity, at), (deltas, out), (below, 0), 1, fan_in, rate, momentum, decay)
            else:
                descend(
                    (weights, at), (velocity, at), (below, 0), (deltas, out), fan_in, fan_out, rate, momentum, decay
                )
            descend(
                (weights, biases), (velocity, biases), (work.ones, 0), (deltas, out), 1, fan_out, rate, momentum, ZERO
            )
    return total

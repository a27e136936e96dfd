"""Networks with feedback, and back-propagation through time over a batch of windows.

At each step the values stand in one block, with a row for each and a column for each window:

    the units of the step before (Elman's context) | inputs | earlier targets | 1 | the units

The units read all before them, and the outputs all after the context. A window starts from zeros. For its `history`
the measured targets are fed back where there are any, and after that the network's own; only those later steps count.
"""

from typing import NamedTuple

import numpy as np

from netwright.arrays import Indices, Singles
from netwright.engine.activations import ONE, TANH, ZERO, activate
from netwright.engine.descent import StepPlan, step_sizes
from netwright.engine.jit import helper, kernel
from netwright.engine.products import NOTHING, OUT, copy, multiply, transpose
from netwright.engine.soap import SoapState, follow, move_layer, shrink
from netwright.engine.vectors import dot

_LONGEST_GRADIENT, _MEMORY = np.float32(3.0), np.float32(0.05)  # times the usual length, and how fast that is learned


class Shape(NamedTuple):
    """`context` is 0, or the number of units. Its slowest value fades over `memory` steps; 1 is a plain copy."""

    inputs: int
    targets: int
    lags: int
    units: int
    context: int
    memory: int = 1


class Series(NamedTuple):
    """Row by row: a gap in `targets` is NaN, and `ends` has the row after the last of each row's stretch.

    What is fed back stays within ±`reach`. `limits` has a floor and a ceiling for each target: where a measurement
    is at one, an output beyond it is no error.
    """

    inputs: Singles
    targets: Singles
    ends: Indices
    reach: float
    limits: Singles


class Tape(NamedTuple):
    """What a pass keeps of `steps` steps. `passed` is 1 where an output was fed back as it was.

    `kept` is the share of itself that each value of the context keeps, beside its unit's new value.
    """

    steps: int
    history: int
    kept: Singles
    values: Singles
    slopes: Singles
    errors: Singles
    passed: Singles
    deltas: Singles
    spare: Singles


@helper
def _fill(values: Singles, value: np.float32) -> None:
    for i in range(values.size):
        values[i] = value


@helper
def _idle_steps(shape: Shape, series: Series, starts: Indices, history: int) -> int:
    """The first steps, whose outputs nothing reads: there is no context, and every target was measured."""
    idle = 0 if shape.context else history
    for start in starts:
        idle = min(idle, series.ends[start] - start)
        for i in range(idle * shape.targets):
            if np.isnan(series.targets[start * shape.targets + i]):
                idle = i // shape.targets
                break
    return idle


@helper
def _forward(
    shape: Shape, weights: Singles, series: Series, starts: Indices, tape: Tape, idle: int
) -> tuple[float, int]:
    inputs, targets, lags, units, context, _ = shape
    batch, lags_at = starts.size, context + inputs
    reads = lags_at + lags * targets + 1
    block, loss, count, reach = (reads + units) * batch, 0.0, 0, np.float32(series.reach)
    _fill(tape.values[idle * block : (idle + 1) * block], ZERO)
    for lag in range(min(lags, idle)):
        for k in range(targets):
            earlier = tape.values[idle * block + (lags_at + lag * targets + k) * batch :]
            for window in range(batch):
                earlier[window] = series.targets[(starts[window] + idle - 1 - lag) * targets + k]
    for step in range(idle, tape.steps):
        now, after = tape.values[step * block : (step + 1) * block], tape.values[(step + 1) * block :]
        for window in range(batch):
            row = min(starts[window] + step, series.ends[starts[window]] - 1)
            for i in range(inputs):
                now[(context + i) * batch + window] = series.inputs[row * inputs + i]
            now[(reads - 1) * batch + window] = ONE
        hidden, outputs = now[reads * batch :], tape.errors[step * targets * batch :]
        if units:
            multiply(hidden, weights, now, units, batch, reads, True, NOTHING, now)
            activate(TANH, hidden, tape.slopes[step * units * batch :])
        last = weights[reads * units :]
        multiply(outputs, last, now[context * batch :], targets, batch, reads + units - context, True, NOTHING, now)
        for i in range(context * batch):
            after[i] = hidden[i] + tape.kept[i] * (now[i] - hidden[i])
        copy(after, (lags_at + targets) * batch, now, lags_at * batch, (lags - 1) * targets * batch)
        for window in range(batch):
            row = starts[window] + step
            for k in range(targets):
                at, output = k * batch + window, outputs[k * batch + window]
                truth = series.targets[row * targets + k] if row < series.ends[starts[window]] else np.float32(np.nan)
                known, early = truth == truth, step < tape.history
                fed = truth if known and early else min(max(output, -reach), reach)
                is_beyond = output < truth <= series.limits[2 * k] or output > truth >= series.limits[2 * k + 1]
                outputs[at] = output - truth if known and not early and not is_beyond else ZERO
                loss, count = loss + outputs[at] * outputs[at], count + (known and not early)
                tape.passed[step * targets * batch + at] = not (known and early) and fed == output
                if lags:
                    after[lags_at * batch + at] = fed
    return 0.5 * loss, count


@helper
def _backward(shape: Shape, weights: Singles, batch: int, tape: Tape, idle: int, gradient: Singles) -> None:
    inputs, targets, lags, units, context, _ = shape
    lags_at = context + inputs
    reads = lags_at + lags * targets + 1
    block, outputs_read, spare = (reads + units) * batch, reads + units - context, tape.spare
    _fill(gradient, ZERO)
    _fill(tape.deltas, ZERO)
    for step in range(tape.steps - 1, idle - 1, -1):
        now, delta, later = (
            tape.values[step * block :],
            tape.deltas[step % 2 * block :],
            tape.deltas[(1 - step % 2) * block :],
        )
        errors, passed = tape.errors[step * targets * batch :], tape.passed[step * targets * batch :]
        for i in range(targets * batch if lags else 0):
            errors[i] += passed[i] * later[lags_at * batch + i]
        _fill(delta[:block], ZERO)
        for i in range(context * batch):
            delta[i] = tape.kept[i] * later[i]
            delta[reads * batch + i] = later[i] - delta[i]
        copy(delta, lags_at * batch, later, (lags_at + targets) * batch, (lags - 1) * targets * batch)
        multiply(
            delta[context * batch :], weights[reads * units :], errors, outputs_read, batch, targets, False, OUT, spare
        )
        transpose(spare, errors, targets, batch)
        multiply(
            gradient[reads * units :], now[context * batch :], spare, outputs_read, targets, batch, False, OUT, spare
        )
        if units:
            sums, slopes = delta[reads * batch : block], tape.slopes[step * units * batch :]
            for i in range(sums.size):
                sums[i] = sums[i] * slopes[i] if abs(sums[i]) > 1e-20 else ZERO  # denormal products are slow
            multiply(delta, weights, sums, reads, batch, units, False, OUT, spare)
            transpose(spare, sums, units, batch)
            multiply(gradient, now, spare, reads, units, batch, False, OUT, spare)
        for i in range(lags_at * batch, (reads - 1) * batch):
            delta[i] = min(max(delta[i], np.float32(-1e6)), np.float32(1e6)) if abs(delta[i]) > 1e-20 else ZERO


@kernel
def window_loss(
    shape: Shape, weights: Singles, series: Series, starts: Indices, tape: Tape, gradient: Singles
) -> tuple[float, int]:
    """Half the summed squared error of some windows, and how many errors; and its gradient, if that has room."""
    idle = _idle_steps(shape, series, starts, tape.history)
    loss, count = _forward(shape, weights, series, starts, tape, idle)
    if gradient.size:
        _backward(shape, weights, starts.size, tape, idle, gradient)
    return loss, count


@kernel
def window_steps(
    shape: Shape,
    series: Series,
    starts: Indices,
    tape: Tape,
    plan: StepPlan,
    state: SoapState,
    usual: Singles,
    first: int,
    direct_decay: float,
) -> float:
    """A step of SOAP for each batch of `starts`, and their mean loss. `usual` holds the gradient's usual length.

    The weights from the inputs straight to the outputs have a decay of their own.
    """
    inputs, targets, lags, units, context, _ = shape
    reads, batch = context + inputs + lags * targets + 1, plan.batch_size
    weights, gradient, total, counted = state.free, state.adam.gradient, 0.0, 0
    for step in range(first, first + starts.size // batch):
        loss, count = window_loss(shape, weights, series, starts[(step - first) * batch :][:batch], tape, gradient)
        total, counted = total + loss, counted + count
        # Feedback makes cliffs, and one gradient from a cliff would rule Adam's memory.
        length = np.sqrt(dot((gradient, 0), (gradient, 0), gradient.size)) / np.float32(max(count, 1))
        if not 0 < length < 1e30:
            continue
        held = min(length, _LONGEST_GRADIENT * usual[0]) if usual[0] else length
        usual[0] += _MEMORY * (held - usual[0]) if usual[0] else held
        shrink(gradient, held / length * np.float32(batch / count))
        rate, stride, epsilon = step_sizes(plan, step, plan.beta1 ** (step + 1), plan.beta2 ** (step + 1))
        kept, last = np.float32(1 - rate * plan.weight_decay), reads + units - context
        shrink(weights[: (reads - 1) * units], kept)
        shrink(weights[weights.size - units * targets :], kept)
        shrink(weights[reads * units : reads * units + inputs * targets], np.float32(1 - rate * direct_decay))
        for layer in range(0 if units else 1, 2):
            start, m, n = (reads * units, last, targets) if layer else (0, reads, units)
            move_layer(state, plan, state.bases_at[layer], start, m, n, step, stride, epsilon)
        follow(state.average, weights, step)
    return total / max(counted, 1)

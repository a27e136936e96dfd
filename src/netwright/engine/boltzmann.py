"""Contrastive divergence for a restricted Boltzmann machine (Hinton, 2002), whose weights are laid out as a layer's."""

from typing import NamedTuple

import numpy as np

from netwright.arrays import Singles
from netwright.engine.activations import LOGISTIC, activate
from netwright.engine.jit import kernel
from netwright.engine.network import Rows
from netwright.engine.products import EVERY_ROW, OUT, gather, multiply, transpose
from netwright.engine.random import State, draw_bits, shuffle
from netwright.engine.vectors import dot


class Machine(NamedTuple):
    """`visible` and `hidden` hold a batch as the data give it, and then as the chain ends."""

    visible_biases: Singles
    visible: Singles
    hidden: Singles
    spare: Singles
    transposed: Singles
    random: State
    batch_size: int
    chain: int
    gaussian: bool
    learning_rate: float


@kernel
def contrast_steps(machine: Machine, weights: Singles, rows: Rows, first_batch: int, steps: int) -> float:
    """Take some steps within one epoch. Returns the summed squared error of the reconstructions, halved."""
    width, size = rows.inputs.shape[1], machine.batch_size
    units = weights.size // (width + 1)
    biases, spare, total = weights[width * units :], machine.spare, 0.0
    if first_batch == 0:
        shuffle(rows.chosen, 1, machine.random)
    for batch in range(first_batch, first_batch + steps):
        block = rows.chosen[batch * size : (batch + 1) * size]
        n = block.size
        data, dream = machine.visible[: n * width], machine.visible[n * width : 2 * n * width]
        caused, dreamt = machine.hidden[: n * units], machine.hidden[n * units : 2 * n * units]
        gather(data, rows.inputs, block)
        transpose(machine.transposed, weights, width, units)
        multiply(caused, data, weights, n, units, width, False, EVERY_ROW, biases)
        activate(LOGISTIC, caused, spare)
        for link in range(machine.chain):
            draw_bits(spare[: n * units], dreamt if link else caused, machine.random)
            multiply(dream, spare, machine.transposed, n, width, units, False, EVERY_ROW, machine.visible_biases)
            if not machine.gaussian:
                activate(LOGISTIC, dream, spare)
            multiply(dreamt, dream, weights, n, units, width, False, EVERY_ROW, biases)
            activate(LOGISTIC, dreamt, spare)
        rate = np.float32(machine.learning_rate / n)
        for i in range(caused.size):
            caused[i], dreamt[i] = rate * caused[i], -rate * dreamt[i]
        multiply(weights, machine.visible, machine.hidden, width, units, 2 * n, True, OUT, spare)
        for i in range(2 * n):
            spare[i] = 1
        multiply(biases, spare, machine.hidden, 1, units, 2 * n, False, OUT, spare)
        for i in range(data.size):
            data[i] -= dream[i]
        for i in range(n):
            spare[i] = rate
        multiply(machine.visible_biases, spare, data, 1, width, n, False, OUT, spare)
        total += 0.5 * dot((data, 0), (data, 0), data.size)
    return total

"""An epoch of an Elman network of 16 units on sequences of 200, beside PyTorch's `nn.RNN`, on one core.

python benchmarks/recurrent.py
"""

import one_core

# isort: split
import numpy as np
import torch

from netwright.control import Control
from netwright.engine.recurrence import Series, Shape
from netwright.train.through_time import Schedule, Windows, load_kernels, train_through_time

UNITS, LENGTH, SEQUENCES, EPOCHS = 16, 200, 320, 10


def seconds(inputs, batch):
    rng, steps = np.random.default_rng(0), EPOCHS * SEQUENCES // batch
    x = rng.normal(size=(SEQUENCES, LENGTH, inputs)).astype(np.float32)
    y = np.tanh(x.sum(axis=2, keepdims=True).cumsum(axis=1) / 10)
    starts = LENGTH * np.arange(SEQUENCES)
    windows = Windows(
        Series(x.ravel(), y.ravel(), np.repeat(starts + LENGTH, LENGTH), 3.0, np.float32([-9, 9])), starts, 0, LENGTH
    )

    def own():
        train_through_time(Shape(inputs, 1, 0, UNITS, UNITS), Schedule(steps, batch, 0.01, 0), windows, rng, Control())
        return EPOCHS

    def pytorch():
        layer, last = torch.nn.RNN(inputs, UNITS, batch_first=True), torch.nn.Linear(UNITS, 1)
        adam = torch.optim.Adam([*layer.parameters(), *last.parameters()], 0.01)
        for own_x, own_y in zip(torch.from_numpy(x).split(batch), torch.from_numpy(y).split(batch), strict=True):
            adam.zero_grad()
            torch.nn.functional.mse_loss(last(layer(own_x)[0]), own_y).backward()
            adam.step()
        return 1

    return one_core.best_times({"own": own, "pytorch": pytorch}).values()


if __name__ == "__main__":
    torch.set_num_threads(1)
    load_kernels()
    print("| Inputs, batch | An epoch of 320 sequences | Against PyTorch |\n|---|---|---|")
    for inputs, batch in ((1, 1), (1, 16), (4, 32)):
        ours, theirs = seconds(inputs, batch)
        print(f"| {inputs}, {batch} | {1e3 * ours:.1f} ms | {theirs / ours:.0f}x |")

"""Deep belief pre-training: each hidden layer starts as a restricted Boltzmann machine on the one below."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from netwright.arrays import Singles, aligned_zeros
from netwright.control import Control
from netwright.engine.boltzmann import Machine, contrast_steps
from netwright.engine.network import Architecture, Rows
from netwright.engine.random import new_state
from netwright.errors import InputError
from netwright.train.descent import steps_between_pauses
from netwright.train.loop import Epoch, Epochs, EpochTrainer, Problem, train


@dataclass(frozen=True)
class Contrast(EpochTrainer):
    """CD-k for one machine. Its loss is half the squared error of a row's reconstruction."""

    batch_size: int
    k: int
    gaussian: bool
    learning_rate: float

    def epochs(self, problem: Problem) -> Epochs:
        rows, (width, units) = problem.rows, problem.architecture.sizes
        size, means = min(self.batch_size, rows.chosen.size), rows.inputs.mean(axis=0)
        biases = (means if self.gaussian else logit(np.clip(means, 0.01, 0.99))).astype(np.float32)
        buffers = map(aligned_zeros, (2 * size * width, 2 * size * units, 2 * size * max(width, units), width * units))
        machine = Machine(biases, *buffers, new_state(problem.rng), size, self.k, self.gaussian, self.learning_rate)  # type: ignore[call-arg,arg-type]
        batches, stretch = -(-rows.chosen.size // size), steps_between_pauses(size * self.k, problem.weights.size)
        while True:
            loss = 0.0
            for done in range(0, batches, stretch):
                loss += contrast_steps(machine, problem.weights, rows, done, min(stretch, batches - done))
                yield None
            yield Epoch(loss / rows.chosen.size)


@dataclass(frozen=True)
class DeepBelief:
    """None leaves a choice open. `visible` is the kind of the first machine's inputs."""

    epochs: int | None
    learning_rate: float | None
    batch_size: int
    k: int
    visible: str | None

    def pretrain(
        self, architecture: Architecture, weights: Singles, inputs: Singles, rng: np.random.Generator, control: Control
    ) -> list[list[float]]:
        """Set the hidden layers' weights in place, and return each machine's learning curve."""
        hidden = architecture.activations[:-1]
        if not hidden or not set(hidden) <= {"logistic", "tanh"}:
            raise InputError(
                "pretraining is for hidden layers of 'logistic' or 'tanh' units. Set hidden and activation."
            )
        in_range = inputs.min(initial=0) >= -0.5 and inputs.max(initial=0) <= 1.5  # unlabelled rows may stray a little
        if self.visible == "binary" and not in_range:
            raise InputError("pretraining on binary inputs needs them from 0 to 1. Use the scaling 'minmax'.")
        gaussian, curves = self.visible == "gaussian" or not in_range, []
        inputs = inputs if gaussian else np.clip(inputs, 0, 1)
        epochs = self.epochs or int(np.clip(100_000 // len(inputs), 5, 100))
        for layer, matrix in enumerate(architecture.matrices(weights)[:-1]):
            shape = Architecture(architecture.sizes[layer : layer + 2], ("logistic",))
            start = aligned_zeros(matrix.size)
            start[: matrix[:-1].size] = rng.normal(0, 0.01, matrix[:-1].size)
            rate = self.learning_rate or (0.005 if gaussian else 0.1)
            rows = Rows(inputs, inputs[:, :0].copy(), np.ones(len(inputs), np.float32), np.arange(len(inputs)))
            contrast = Contrast(self.batch_size, self.k, gaussian, rate)
            run = train(
                contrast, shape, start, rows, None, max_epochs=epochs, patience=epochs, rng=rng, control=control
            )
            matrix[:] = run.weights.reshape(matrix.shape)
            inputs, gaussian = expit(inputs @ matrix[:-1] + matrix[-1]), False
            curves.append(run.training_curve)
            # logistic(a) = (1 + tanh(a/2))/2, so a tanh layer can stand for a machine exactly.
            if layer and hidden[layer - 1] == "tanh":
                matrix[:-1] /= 2
                matrix[-1] += matrix[:-1].sum(axis=0)
            if hidden[layer] == "tanh":
                matrix /= 2
        return curves

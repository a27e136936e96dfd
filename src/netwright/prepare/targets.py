"""From targets to what a network's outputs learn, and from those outputs back to the user's units."""

from dataclasses import dataclass

import numpy as np

from netwright.arrays import Singles
from netwright.model.steps import Function, Step, scale
from netwright.prepare.inputs import mean_and_deviation
from netwright.tables.dataset import Dataset


@dataclass(frozen=True)
class TargetCoding:
    """`decoding` takes the output layer's sums to real units, or to a probability for each class."""

    values: Singles
    activation: str
    loss: str
    decoding: tuple[Step, ...]


def code_targets(data: Dataset) -> TargetCoding:
    classes = data.target.classes
    if classes is None:
        mean, deviation = np.array([mean_and_deviation(column, data.weights) for column in data.y.T]).T
        values = ((data.y - mean) / np.where(deviation > 0, deviation, 1)).astype(np.float32, order="C")
        return TargetCoding(values, "linear", "squared", (scale(mean.size, gain=deviation, offset=mean),))
    if len(classes) == 2:  # one output is enough: its sum is the second class's logit, and minus the first's
        both = scale(np.zeros(2, np.int64), gain=np.array([-1.0, 1.0]))
        return TargetCoding(
            data.y[:, None].astype(np.float32), "logistic", "cross_entropy", (both, Function("logistic"))
        )
    return TargetCoding(
        np.eye(len(classes), dtype=np.float32)[data.y], "softmax", "cross_entropy", (Function("softmax"),)
    )

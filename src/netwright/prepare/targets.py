"""From targets to what a network's outputs learn, and from those outputs back to the user's units."""

from dataclasses import dataclass, replace

import numpy as np

from netwright.arrays import Doubles, Singles
from netwright.model.steps import Clip, Function, Step, scale
from netwright.prepare.inputs import mean_and_deviation
from netwright.tables.dataset import Dataset

_SKEWED = 1.0


@dataclass(frozen=True, eq=False)
class TargetCoding:
    """`decoding` takes the output layer's sums to real units, or to a probability for each class.

    `first_sums` are those that predict the average. `origin` is the zero of a logarithmic scale.
    """

    values: Singles
    activation: str
    loss: str
    decoding: tuple[Step, ...]
    first_sums: Doubles
    origin: Doubles | None = None

    def decode(self, outputs: Singles) -> Doubles:
        """What a model would predict, from the engine's outputs after their activation."""
        values = outputs.astype(np.float64)
        if self.activation == "logistic":
            return np.hstack([1 - values, values])
        for step in self.decoding if self.activation == "linear" else ():
            values = step(values)
        return values

    def encode(self, predictions: Doubles) -> Singles:
        """Another model's predictions, as targets. It is not for a logarithmic scale."""
        if self.activation == "linear":
            zero, one = (self.decode(np.full((1, predictions.shape[1]), value, np.float32)) for value in (0, 1))
            predictions = (predictions - zero) / np.where(one == zero, 1, one - zero)
        return predictions[:, -self.values.shape[1] :].astype(np.float32)


def code_targets(data: Dataset) -> TargetCoding:
    classes = data.target.classes
    if classes is None:
        return code_numbers(data.y, data.weights)
    logits = np.log(np.bincount(data.y, data.weights, len(classes)) + 0.5)
    if len(classes) == 2:  # one output is enough: its sum is the second class's logit, and minus the first's
        decoding = scale(np.zeros(2, np.int64), gain=np.array([-1.0, 1.0])), Function("logistic")
        return TargetCoding(data.y[:, None].astype(np.float32), "logistic", "cross_entropy", decoding, np.diff(logits))
    values = np.eye(len(classes), dtype=np.float32)[data.y]
    return TargetCoding(values, "softmax", "cross_entropy", (Function("softmax"),), logits - logits.mean())


def code_numbers(y: Doubles, weights: Doubles) -> TargetCoding:
    mean, deviation = np.array([mean_and_deviation(column, weights) for column in y.T]).T
    values = ((y - mean) / np.where(deviation > 0, deviation, 1)).astype(np.float32, order="C")
    return TargetCoding(values, "linear", "squared", (scale(mean.size, 0, deviation, mean),), np.zeros(mean.size))


def bounded(targets: TargetCoding) -> TargetCoding:
    """Numbers held within half a range of the training rows'. Unbounded units can run wild on an odd row."""
    if targets.activation != "linear":
        return targets
    low, high = (ends.astype(np.float64) for ends in (targets.values.min(axis=0), targets.values.max(axis=0)))
    return replace(targets, decoding=(Clip(1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low), *targets.decoding))


def code_logarithms(data: Dataset, plain: TargetCoding) -> TargetCoding | None:
    """The logarithm of the distance from an origin beyond the short tail. None unless some target is skewed."""
    if data.target.classes is not None:
        return None
    skew = np.average(plain.values.astype(np.float64) ** 3, axis=0, weights=data.weights)
    if (np.abs(skew) < _SKEWED).all():
        return None
    sign = np.where(skew <= -_SKEWED, -1.0, 1.0)
    turned = data.y * sign
    low, high = turned.min(axis=0), turned.max(axis=0)
    typical = np.array([np.median(column[column > 0]) if column.any() else 1.0 for column in (turned - low).T])
    # Zero is the origin of a power law. A far origin leaves a target that is not skewed nearly as it is.
    origin = np.where((low > 0) & (low < 3 * typical), 0, low - 0.25 * typical)
    origin = np.where(np.abs(skew) < _SKEWED, low - 10 * (high - low + typical), origin)
    logarithms = np.log(turned - origin)
    coded = code_numbers(logarithms, data.weights)
    ceiling = Clip(np.full(sign.size, -np.inf), logarithms.max(axis=0) + 0.5)  # or one wild output rules a committee
    decoding = (*coded.decoding, ceiling, Function("exp"), scale(sign.size, 0, sign, origin * sign))
    return TargetCoding(coded.values, "linear", "squared", decoding, coded.first_sums, origin * sign)

"""From targets to what a network's outputs learn, and from those outputs back to the user's units."""

from dataclasses import dataclass, field, replace

import numpy as np

from netwright.arrays import Doubles, Singles
from netwright.errors import InputError
from netwright.model.program import RAW, Node, evaluate, joined, spliced
from netwright.model.steps import Clip, Combine, Function, scale
from netwright.notes import Note
from netwright.prepare.recipe import OUTPUT_CODINGS, PLAIN, Recipe
from netwright.prepare.scaling import centre_and_spread, column_wise, mean_and_deviation, skewness
from netwright.prepare.transforms import SKEWED, Transform, Transforms, chosen_transform
from netwright.tables.dataset import Dataset

_LEAST_PROBABILITY = 1e-3  # where outputs can overshoot their codes
_REACH = {
    "tanh": (-1, 1),
    "sign": (-1, 1),
    "logistic": (0, 1),
    "softmax": (0, 1),
    "relu": (0, np.inf),
    "silu": (0, np.inf),
}
_SCALING_FOR = {name: "symmetric" if low else "minmax" for name, (low, _) in _REACH.items()} | {"softmax": "none"}


@dataclass(frozen=True, eq=False)
class TargetCoding:
    """Three graphs, each of which reads RAW.

    `decoding` takes the output layer's sums to real units, or to a probability for each class; `readout` does so for
    the outputs after their activation; and `encoding` is the readout's inverse. `first_sums` predict the average.
    """

    values: Singles
    activation: str
    loss: str
    decoding: Node
    readout: Node
    encoding: Node
    first_sums: Doubles
    transforms: Transforms = field(default_factory=lambda: Transforms(()))

    def decoded(self, sums: Node) -> Node:
        return spliced(self.decoding, sums)

    def decode(self, outputs: Singles) -> Doubles:
        """What a model would predict, from the engine's outputs."""
        return evaluate(self.readout, outputs.astype(np.float64))

    def encode(self, predictions: Doubles) -> Singles:
        """Another model's predictions, as targets."""
        return evaluate(self.encoding, predictions, np.float32)


def code_targets(
    data: Dataset, recipe: Recipe = PLAIN, activation: str | None = None, loss: str | None = None
) -> TargetCoding:
    """The output layer's `activation` and `loss` are the usual ones, unless the user has chosen them."""
    if data.target.classes is not None:
        coding = _code_classes(data, len(data.target.classes), recipe.output_coding, activation, loss)
    else:
        names, usual = data.target.names, _SCALING_FOR.get(activation or "", "zscore")
        wanted = (recipe.target_transforms.get(name, "none") for name in names)
        transforms = Transforms(list(map(chosen_transform, wanted, names, data.y.T, strict=True)))
        coding = code_numbers(data.y, data.weights, transforms, [recipe.target_scalings.get(n, usual) for n in names])
        if activation not in (None, "linear"):
            decoding = spliced(coding.readout, RAW.then(Function(str(activation))))
            coding = replace(coding, activation=str(activation), decoding=decoding)
        coding = replace(coding, loss=loss or "squared")
    low, high = _REACH.get(coding.activation, (-np.inf, np.inf))
    if coding.values.min() < low - 1e-6 or coding.values.max() > high + 1e-6:
        raise InputError(
            f"The output_activation {coding.activation!r} gives {low:g} to {high:g}, which cannot reach the targets. "
            "Choose another, or another target_scaling or output_coding."
        )
    if coding.activation == "softmax" and np.abs(coding.values.sum(axis=1) - 1).max() > 1e-3:
        raise InputError("The output_activation 'softmax' needs targets that sum to 1 in each row. Choose another.")
    if coding.loss == "cross_entropy" and coding.activation not in ("logistic", "softmax"):
        raise InputError("The loss 'cross_entropy' needs the output_activation 'logistic' or 'softmax'. Set that.")
    return coding


def target_notes(data: Dataset, targets: TargetCoding) -> list[Note]:
    reason = "the network learns that; predictions are in its own units again, and corrected to be means"
    return targets.transforms.notes(data.target.names, reason) if targets.transforms else []


def _code_classes(data: Dataset, count: int, codes: str, activation: str | None, loss: str | None) -> TargetCoding:
    off, on = OUTPUT_CODINGS["-1/1" if activation in ("tanh", "sign") and codes == "0/1" else codes]
    activation = activation or ("tanh" if off < 0 else "logistic" if off or count == 2 else "softmax")
    loss = loss or ("cross_entropy" if activation in ("logistic", "softmax") else "squared")
    one_output = count == 2 and activation != "softmax"  # the second class's
    encoding = RAW.then(scale(np.arange(one_output, count), 0, on - off, off))
    values, counts = (
        evaluate(encoding, np.eye(count), np.float32)[data.y],
        np.bincount(data.y, data.weights, count) + 0.5,
    )
    width, means = values.shape[1], evaluate(encoding, counts[None] / counts.sum())[0]
    signs = scale(np.zeros(2, np.int64), gain=np.array([-1.0, 1.0]))
    of_sums = RAW.then(signs, Function("logistic")) if one_output else RAW.then(Function("softmax"))
    both = RAW.then(replace(signs, offset=np.array([1.0, 0.0])))
    if activation == "softmax":
        return TargetCoding(values, activation, loss, of_sums, RAW, encoding, np.log(counts) - np.log(counts).mean())
    if activation == "sign" or (activation == "logistic" and one_output and not off):  # signs alone would tie
        return TargetCoding(values, activation, loss, of_sums, both, encoding, np.diff(np.log(counts)))
    bounds = Clip(np.full(width, _LEAST_PROBABILITY), np.full(width, 1 - _LEAST_PROBABILITY))
    shares = RAW.then(scale(width, off, 1 / (on - off)), bounds)
    readout = spliced(both, shares) if one_output else shares.then(Function("log"), Function("softmax"))
    first_sums = np.arctanh(means) if off < 0 else np.log(means / (1 - means))
    decoding = readout if activation == "linear" else spliced(readout, RAW.then(Function(activation)))
    return TargetCoding(values, activation, loss, decoding, readout, encoding, first_sums)


def code_numbers(
    y: Doubles, weights: Doubles, transforms: Transforms | None = None, scalings: list[str] | None = None
) -> TargetCoding:
    """A robust scaling is not clipped here, since no step could undo that."""
    count = y.shape[1]
    transforms, scalings = transforms or Transforms(()), scalings or ["zscore"] * count
    shaped = transforms.of(y)
    centres, spreads = np.array(
        [
            mean_and_deviation(column, weights) if name == "zscore" else centre_and_spread(name, np.sort(column))
            for name, column in zip(scalings, shaped.T, strict=True)
        ]
    ).T
    linear = transforms.forward(RAW).then(scale(count, centres, 1 / np.where(spreads > 0, spreads, 1)))
    encoding = column_wise(linear, scalings, {"sigmoid": Function("logistic")})
    values = evaluate(encoding, y)
    scores = _logits(np.array(scalings) == "sigmoid", values) if "sigmoid" in scalings else RAW
    decoding = transforms.backward(scores.then(scale(count, 0, spreads, centres)), shaped.max(axis=0))
    means = np.average(values, axis=0, weights=weights).round(9)
    return TargetCoding(values.astype(np.float32), "linear", "squared", decoding, decoding, encoding, means, transforms)


def _logits(squashed: np.ndarray, values: Doubles) -> Node:
    """ln(u/(1 − u)) of the squashed columns, and the others as they are. Outputs can stray beyond 0 and 1."""
    which, count = np.flatnonzero(squashed), squashed.size
    low, high = np.maximum(values.min(axis=0) / 2, 1e-9), np.minimum((1 + values.max(axis=0)) / 2, 1 - 1e-9)
    shares = RAW.then(scale(which), Clip(low[which], high[which]))
    logs = shares.then(Function("log")), shares.then(scale(which.size, 1, -1), Function("log"))
    places = np.where(squashed, count + np.cumsum(squashed) - 1, np.arange(count))
    return joined(RAW, Node(Combine(np.array([1.0, -1.0])), logs)).then(scale(places))


def bounded(targets: TargetCoding) -> TargetCoding:
    """Numbers held within half a range of the training rows'. Unbounded units can run wild on an odd row."""
    if targets.activation != "linear":
        return targets
    low, high = (ends.astype(np.float64) for ends in (targets.values.min(axis=0), targets.values.max(axis=0)))
    decoding = targets.decoded(RAW.then(Clip(1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low)))
    return replace(targets, decoding=decoding, readout=decoding)


def code_logarithms(data: Dataset, recipe: Recipe) -> TargetCoding | None:
    """The logarithm of the distance from an origin beyond the short tail.

    None unless some target is skewed, and the user has left the targets' preparation open.
    """
    if data.target.classes is not None or recipe.target_transforms or recipe.target_scalings:
        return None
    skew = np.array([skewness(column, data.weights) for column in data.y.T])
    if (np.abs(skew) < SKEWED).all():
        return None
    sign = np.where(skew <= -SKEWED, -1.0, 1.0)
    turned = data.y * sign
    low, high = turned.min(axis=0), turned.max(axis=0)
    typical = np.array([np.median(column[column > 0]) if column.any() else 1.0 for column in (turned - low).T])
    # Zero is the origin of a power law. A far origin leaves a target that is not skewed nearly as it is.
    origin = np.where((low > 0) & (low < 3 * typical), 0, low - 0.25 * typical)
    origin = np.where(np.abs(skew) < SKEWED, low - 10 * (high - low + typical), origin)
    each = [Transform("log", float(zero), float(side)) for zero, side in zip(origin * sign, sign, strict=True)]
    return code_numbers(data.y, data.weights, Transforms(each))

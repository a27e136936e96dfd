"""Curves, one a row, as fewer or cleaner samples."""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy import ndimage, signal

from netwright.arrays import Doubles
from netwright.errors import InputError
from netwright.estimators.options import is_auto, number, one_of, whole
from netwright.features.base import RowFeatures, read_matrix

FEWEST_SAMPLES = 4


class CurveFeatures(RowFeatures):
    """A gap is bridged by a straight line, or at an end by the nearest sample. An empty curve's features are gaps."""

    def _read(self, X: Any, reset: bool) -> Doubles:
        curves = read_matrix(self, X, reset)
        if curves.shape[1] < FEWEST_SAMPLES:
            raise InputError(
                f"A curve needs at least {FEWEST_SAMPLES} samples, and these rows have {curves.shape[1]} feature(s). "
                "Give each curve as a row, with a column for each sample."
            )
        gaps = np.isnan(curves)
        mendable = np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1))
        curves = curves.copy() if mendable.size else curves
        for row in mendable:
            known = np.flatnonzero(~gaps[row])
            curves[row] = np.interp(np.arange(curves.shape[1]), known, curves[row, known])
        return curves

    def _features(self, rows: Doubles) -> Doubles:
        empty = np.isnan(rows[:, 0])
        features = self._of_curves(np.nan_to_num(rows))
        features[empty] = np.nan
        return features

    @abstractmethod
    def _of_curves(self, curves: Doubles) -> Doubles: ...

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class EvenSamples(CurveFeatures):
    """Evenly spaced samples, from the first to the last, without the detail that is too fine for their spacing.

    Parameters
    ----------
    points : how many. By default 32, or the curve's own samples if those are fewer.
    """

    def __init__(self, points: int | str = "auto") -> None:
        self.points = points

    def _learn(self, rows: Doubles) -> list[str]:
        self.positions_ = np.linspace(0, rows.shape[1] - 1, _count(self.points, rows))
        return [f"even_{place + 1}" for place in range(self.positions_.size)]

    def _of_curves(self, curves: Doubles) -> Doubles:
        return _sampled(curves, self.positions_)


class UnevenSamples(CurveFeatures):
    """Samples that are dense where the training curves change fast. `positions_` counts the columns from 0.

    Parameters
    ----------
    points : how many. By default 32, or the curve's own samples if those are fewer.
    evenness : the share of them that is spread evenly, so that no flat stretch goes unseen.
    """

    def __init__(self, points: int | str = "auto", evenness: float = 0.25) -> None:
        self.points = points
        self.evenness = evenness

    def _learn(self, rows: Doubles) -> list[str]:
        count, evenness = _count(self.points, rows), number("evenness", self.evenness, positive=True, below=1)
        calm = ndimage.gaussian_filter1d(np.nan_to_num(rows), rows.shape[1] / count / 4, mode="nearest")
        change = np.abs(np.diff(calm)).mean(axis=0)  # of the calmed curves, since noise changes fast everywhere
        density = evenness + (1 - evenness) * change / (change.mean() or 1)
        covered = np.r_[0, np.cumsum(density)]
        self.positions_ = np.interp(np.linspace(0, covered[-1], count), covered, np.arange(rows.shape[1]))
        return [f"uneven_{place + 1}" for place in range(count)]

    def _of_curves(self, curves: Doubles) -> Doubles:
        return _sampled(curves, self.positions_)


class Derivative(CurveFeatures):
    """Savitzky and Golay's smoothing, or its derivative by the sample: the usual cure for a spectrum's baseline.

    Parameters
    ----------
    order : 0 only smooths, 1 also removes an offset, and 2 a slope.
    window : an odd number of samples. By default a twentieth of the curve, from 5 to 15.
    degree : that of the polynomial in each window.
    standardise : first give each curve a mean of 0 and a deviation of 1 (the standard normal variate).
        Its own mean and deviation then follow as two more features, since they may matter too.
    """

    def __init__(self, order: int = 1, window: int | str = "auto", degree: int = 2, standardise: bool = False) -> None:
        self.order = order
        self.window = window
        self.degree = degree
        self.standardise = standardise

    def _learn(self, rows: Doubles) -> list[str]:
        length, order, degree = rows.shape[1], whole("order", self.order, 0), whole("degree", self.degree, 0)
        one_of("standardise", self.standardise, (False, True))
        usual = min(max(length // 20, 5), 15, length - 1) | 1
        self.window_ = usual if is_auto(self.window) else whole("window", self.window)
        if not (order <= degree < self.window_ <= length and self.window_ % 2):
            raise InputError(
                f"order={order}, degree={degree} and window={self.window_} do not fit together. Choose an odd window, "
                f"with order ≤ degree < window ≤ {length}, the curve's length."
            )
        stem = "standard_" * bool(self.standardise) + (f"derivative{order}" if order else "smooth")
        return [f"{stem}_{place + 1}" for place in range(length)] + ["mean", "deviation"] * bool(self.standardise)

    def _of_curves(self, curves: Doubles) -> Doubles:
        if not self.standardise:
            return signal.savgol_filter(curves, self.window_, self.degree, self.order)
        mean, deviation = curves.mean(axis=1, keepdims=True), curves.std(axis=1, keepdims=True)
        shapes = (curves - mean) / np.where(np.ptp(curves, axis=1, keepdims=True) > 0, deviation, 1)
        return np.hstack([signal.savgol_filter(shapes, self.window_, self.degree, self.order), mean, deviation])


def share_one_shape(curves: Doubles) -> bool:
    """As spectra do: nine in ten correlate closely with the mean curve, so that what matters is a faint difference."""
    whole_ones = curves[np.ptp(curves, axis=1) > 0]  # neither flat nor with gaps
    if len(whole_ones) < 5:
        return False
    centred = whole_ones - whole_ones.mean(axis=1, keepdims=True)
    shapes = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    usual = shapes.mean(axis=0)
    return bool(np.quantile(shapes @ usual, 0.1) > 0.95 * np.linalg.norm(usual))


def _count(points: Any, curves: Doubles) -> int:
    length = curves.shape[1]
    count = min(32, length) if is_auto(points) else whole("points", points, 2)
    if count > length:
        raise InputError(f"points is {count:,}, but the curves have only {length:,} samples. Ask for no more.")
    return count


def _sampled(curves: Doubles, positions: Doubles) -> Doubles:
    """Each position through Lanczos's low-pass filter, which is as wide as the spacing there needs."""
    widths = np.maximum(np.gradient(positions), 1)
    margin = int(3 * widths.max()) + 1
    padded = np.pad(curves, ((0, 0), (margin, margin)), mode="symmetric")
    samples = np.empty((len(curves), positions.size))
    for place, (centre, width) in enumerate(zip(positions + margin, widths, strict=True)):
        first, last = int(np.ceil(centre - 3 * width)), int(centre + 3 * width)
        distances = (np.arange(first, last + 1) - centre) / width
        weights = np.sinc(distances) * np.sinc(distances / 3)
        samples[:, place] = np.einsum("ij,j->i", padded[:, first : last + 1], weights) / weights.sum()
    return samples

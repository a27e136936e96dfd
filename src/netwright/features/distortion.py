"""Varied copies of training images."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import ndimage
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from netwright.arrays import Doubles
from netwright.errors import InputError
from netwright.estimators.options import generator, number, whole
from netwright.features.images import Shape, backgrounds, image_shape
from netwright.tables.frames import as_array


@dataclass(frozen=True)
class Distortion:
    """Shifts, turns and adds noise to each image at random. Give it to `Augmentation(function=)` or to `WithCopies`.

    Parameters
    ----------
    shift : the most, as a share of the side.
    rotation : the most, in degrees.
    noise : its deviation, as a share of the image's range.
    shape : for a table of pixels whose images are not square and grey.
    """

    shift: float = 0.05
    rotation: float = 10.0
    noise: float = 0.0
    shape: Shape | None = None

    def __post_init__(self) -> None:
        number("shift", self.shift, below=1)
        number("rotation", self.rotation, below=360)
        number("noise", self.noise)

    def __call__(self, X: Any, y: Any, rng: np.random.Generator) -> tuple[Doubles, Any]:
        given = _pixels(X)
        shape = image_shape(given.shape[1:] if given.ndim > 2 else self.shape, math.prod(given.shape[1:]))
        images, sides = given.reshape(len(given), *shape[:2], -1), np.array(shape[:2])
        varied, centre = np.empty_like(images), (sides - 1) / 2
        angles = np.radians(rng.uniform(-self.rotation, self.rotation, len(images)))
        shifts = rng.uniform(-self.shift, self.shift, (len(images), 2)) * sides
        for channel in range(images.shape[3]):
            planes = images[..., channel]
            for row, (angle, shift, background) in enumerate(zip(angles, shifts, backgrounds(planes), strict=True)):
                turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
                varied[row, ..., channel] = ndimage.affine_transform(
                    planes[row], turn, centre - turn @ centre + shift, order=1, mode="grid-constant", cval=background
                )
        if self.noise:
            varied += self.noise * np.ptp(images, axis=(1, 2, 3), keepdims=True) * rng.standard_normal(images.shape)
        return varied.reshape(given.shape), y


class WithCopies(BaseEstimator):
    """Fits a pipeline on the rows and some varied copies, so that they are varied before their features are taken.

    Only `fit` makes copies. They share a group with their row, so none lands across a validation split from it.

    Parameters
    ----------
    estimator : a pipeline, or a model alone.
    function : as `function(X, y, rng) -> (X, y)`. By default a `Distortion()`.
    copies : how many of each row.
    """

    def __init__(self, estimator: Any, function: Any = None, copies: int = 4, random_state: Any = 0) -> None:
        self.estimator = estimator
        self.function = function
        self.copies = copies
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        vary, rng = self.function or Distortion(), generator(self.random_state)
        rows, targets = _pixels(X), as_array(y)
        copies = (vary(rows.copy(), targets.copy(), rng) for _ in range(whole("copies", self.copies, 0)))
        every_row, every_target = map(np.concatenate, zip((rows, targets), *copies, strict=True))
        model, path = self.estimator, ""
        while isinstance(model, Pipeline):
            model, path = model.steps[-1][1], f"{path}{model.steps[-1][0]}__"
        families = np.tile(np.arange(len(rows)) if groups is None else as_array(groups), self.copies + 1)
        grouping = {f"{path}groups": families} if has_fit_parameter(model, "groups") else {}
        self.estimator_ = clone(self.estimator).fit(every_row, every_target, **grouping)
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator_.classes_

    def predict(self, X: Any) -> np.ndarray:
        return self._fitted().predict(_pixels(X))

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Doubles:
        return self._fitted().predict_proba(_pixels(X))

    def score(self, X: Any, y: Any) -> float:
        return self._fitted().score(_pixels(X), y)

    def _fitted(self) -> Any:
        check_is_fitted(self, "estimator_")
        return self.estimator_

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)


def _pixels(images: Any) -> Doubles:
    array = as_array(images)
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Only numbers can be varied ({error}). Give the columns of pixels alone.") from error

"""Features of small images, which come as a stack or as a table with a column for each pixel."""

import math
from abc import abstractmethod
from typing import Any

import numpy as np
from scipy import ndimage

from netwright.arrays import Doubles
from netwright.errors import InputError
from netwright.estimators.options import whole
from netwright.features.base import RowFeatures, optional, read_matrix

Shape = tuple[int, ...]

_LUMINANCE = np.array([0.299, 0.587, 0.114])
_CENTRAL = [(2, 0), (1, 1), (0, 2), (3, 0), (2, 1), (1, 2), (0, 3)]  # the powers of y and x


def image_shape(shape: Any, pixels: int) -> Shape:
    """(height, width), or with 3 channels after them. With no shape given, images are grey and square."""
    given = (math.isqrt(pixels),) * 2 if shape is None else shape
    sides = tuple(whole("Each side in shape", side) for side in np.atleast_1d(given).tolist())
    if sides[2:] in ((2,), (4,)):
        raise InputError(f"Images of {sides} have {sides[2]} channels. Give 1 or 3: leave out the alpha channel.")
    if len(sides) < 2 or sides[2:] not in ((), (1,), (3,)) or math.prod(sides) != pixels or min(sides[:2]) < 3:
        raise InputError(
            f"Rows of {pixels:,} numbers are not {'square images' if shape is None else f'images of {sides}'} "
            "with at least 3 pixels a side. Give shape=(height, width), or (height, width, 3) for colour."
        )
    return sides


class ImageFeatures(RowFeatures):
    """`shape` is needed only for a table of pixels, row by row, whose images are not square and grey."""

    shape: Shape | None
    shape_: Shape

    def _read(self, X: Any, reset: bool) -> Doubles:
        if isinstance(X, list | tuple) and len({np.shape(image) for image in X}) > 1:
            raise InputError("The images differ in size. Resize them to one size, as `netwright features` does.")
        stack = np.asarray(X) if isinstance(X, list | tuple) else X
        own = stack.shape[1:] if getattr(stack, "ndim", 2) > 2 else None
        pixels = read_matrix(self, stack.reshape(len(stack), math.prod(own)) if own else stack, reset)
        if reset:
            self.shape_ = image_shape(own if self.shape is None else self.shape, pixels.shape[1])
        if own and own != self.shape_:
            raise InputError(f"The images have the shape {own}, but {self.shape_} is expected. Resize them.")
        if np.isnan(pixels).any():
            raise InputError("Some pixels are gaps (NaN). Fill them, or leave those images out.")
        return pixels.reshape(len(pixels), *self.shape_[:2], -1)


class GreyFeatures(ImageFeatures):
    def _features(self, rows: Doubles) -> Doubles:
        return self._of_greys(greys(rows))

    @abstractmethod
    def _of_greys(self, images: Doubles) -> Doubles: ...


class Zones(GreyFeatures):
    """The mean brightness in each cell of a grid with at most `grid` cells a side."""

    def __init__(self, grid: int = 8, shape: Shape | None = None) -> None:
        self.grid = grid
        self.shape = shape

    def _learn(self, rows: Doubles) -> list[str]:
        self.down_, self.across_ = (_shares(side, whole("grid", self.grid)) for side in self.shape_[:2])
        return [f"zone_{y + 1}_{x + 1}" for y, x in np.ndindex(len(self.down_), len(self.across_))]

    def _of_greys(self, images: Doubles) -> Doubles:
        return self.down_ @ images @ self.across_.T


class Projections(GreyFeatures):
    """The mean brightness in at most `strips` horizontal strips, and as many vertical ones."""

    def __init__(self, strips: int = 16, shape: Shape | None = None) -> None:
        self.strips = strips
        self.shape = shape

    def _learn(self, rows: Doubles) -> list[str]:
        self.down_, self.across_ = (_shares(side, whole("strips", self.strips)) for side in self.shape_[:2])
        counts = {"row": len(self.down_), "column": len(self.across_)}
        return [f"projection_{way}{place + 1}" for way, count in counts.items() for place in range(count)]

    def _of_greys(self, images: Doubles) -> Doubles:
        return np.hstack([images.mean(axis=2) @ self.down_.T, images.mean(axis=1) @ self.across_.T])


class Moments(GreyFeatures):
    """The ink's amount and centre, its normalised central moments, and Hu's seven, which a rotation leaves alone.

    Ink is the difference from the border's median, so it may be dark on light or light on dark.
    """

    def __init__(self, shape: Shape | None = None) -> None:
        self.shape = shape

    def _learn(self, rows: Doubles) -> list[str]:
        names = ["ink", "centre_y", "centre_x", *(f"y{y}x{x}" for y, x in _CENTRAL), *(f"hu{n}" for n in range(1, 8))]
        return [f"moment_{name}" for name in names]

    def _of_greys(self, images: Doubles) -> Doubles:
        measure, found = optional("skimage.measure"), np.zeros((len(images), len(self.names_)))
        for own, ink in zip(found, np.abs(images - backgrounds(images)[:, None, None]), strict=True):
            if ink.any():
                central = measure.moments_normalized(measure.moments_central(ink / ink.max()))
                hu = measure.moments_hu(central)
                evened = np.sign(hu) * np.abs(hu) ** (1 / np.array([1, 2, 2, 2, 4, 3, 4]))  # each by its degree
                own[:] = ink.mean(), *measure.centroid(ink) / ink.shape, *(central[at] for at in _CENTRAL), *evened
        return found


class OrientedGradients(GreyFeatures):
    """The strength of the edges that face each of some `directions`, around each point of a `grid`.

    An edge is shared among neighbouring directions and points, so a small shift or turn changes little.
    Brightness and contrast change nothing.
    """

    def __init__(self, grid: int = 4, directions: int = 8, shape: Shape | None = None) -> None:
        self.grid = grid
        self.directions = directions
        self.shape = shape

    def _learn(self, rows: Doubles) -> list[str]:
        self.down_, self.across_ = (_bells(side, whole("grid", self.grid)) for side in self.shape_[:2])
        every = np.ndindex(whole("directions", self.directions, 2), len(self.down_), len(self.across_))
        return [f"gradient_direction{direction + 1}_{y + 1}_{x + 1}" for direction, y, x in every]

    def _of_greys(self, images: Doubles) -> Doubles:
        down, across = (  # Sobel's operator; SciPy's own would also smooth from one image to the next
            ndimage.correlate1d(ndimage.correlate1d(images, [-1, 0, 1], axis), [1, 2, 1], 3 - axis) for axis in (1, 2)
        )
        strength, count = np.hypot(down, across), self.directions
        facing = np.arctan2(down, across) * count / (2 * np.pi)
        shares = ((1 - np.abs((facing - one + count / 2) % count - count / 2)).clip(0) for one in range(count))
        pooled = np.stack([self.down_ @ (strength * share) @ self.across_.T for share in shares], axis=1)
        mean = pooled.mean(axis=(1, 2, 3), keepdims=True)
        return np.sqrt(pooled / np.where(mean > 0, mean, 1))


class Texture(GreyFeatures):
    """The share of each uniform local binary pattern of eight neighbours, at each of some `radii`."""

    def __init__(self, radii: int | tuple[int, ...] = (1, 2), shape: Shape | None = None) -> None:
        self.radii = radii
        self.shape = shape

    def _learn(self, rows: Doubles) -> list[str]:
        self.radii_ = sorted({whole("radii", radius) for radius in np.atleast_1d(self.radii).tolist()}) or [1]
        if 2 * self.radii_[-1] >= min(self.shape_[:2]):
            raise InputError(f"Images of {self.shape_} are too small for a radius of {self.radii_[-1]}. Lower radii.")
        return [f"texture_radius{radius}_pattern{code}" for radius in self.radii_ for code in range(10)]

    def _of_greys(self, images: Doubles) -> Doubles:
        patterns = optional("skimage.feature").local_binary_pattern
        lowest, spans = images.min(axis=(1, 2), keepdims=True), np.ptp(images, axis=(1, 2), keepdims=True)
        levels = np.round(255 * (images - lowest) / np.where(spans > 0, spans, 1)).astype(np.uint8)
        inner = (patterns(image, 8, r, "uniform")[r:-r, r:-r] for image in levels for r in self.radii_)
        return np.array([np.bincount(codes.astype(np.int64).ravel(), minlength=10) / codes.size for codes in inner])


class ColourMoments(ImageFeatures):
    """Each channel's mean, deviation, and the cube root of its third central moment."""

    def __init__(self, shape: Shape | None = None) -> None:
        self.shape = shape

    def _learn(self, rows: Doubles) -> list[str]:
        channels = ("red", "green", "blue") if rows.shape[3] == 3 else ("grey",)
        return [f"{channel}_{figure}" for figure in ("mean", "deviation", "skew") for channel in channels]

    def _features(self, rows: Doubles) -> Doubles:
        means = rows.mean(axis=(1, 2))
        third = ((rows - means[:, None, None]) ** 3).mean(axis=(1, 2))
        return np.hstack([means, rows.std(axis=(1, 2)), np.cbrt(third)])


def greys(images: Doubles) -> Doubles:
    return (images * _LUMINANCE).sum(axis=3) if images.shape[3] == 3 else images[..., 0]


def backgrounds(images: Doubles) -> Doubles:
    """The median of each image's border."""
    return np.median(np.hstack([images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]]), axis=1)


def _shares(pixels: int, most: int) -> Doubles:
    """For each of some equal parts of a side, each pixel's share of it."""
    edges = np.linspace(0, pixels, min(most, pixels) + 1)
    return np.diff((edges[:, None] - np.arange(pixels)).clip(0, 1), axis=0) / edges[1]


def _bells(pixels: int, most: int) -> Doubles:
    """Likewise for overlapping Gaussian windows."""
    count = min(most, pixels)
    distances = (np.arange(pixels) + 0.5) * count / pixels - (np.arange(count)[:, None] + 0.5)
    weights = np.exp(-0.5 * (distances / 0.45) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)

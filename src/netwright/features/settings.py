"""What `netwright features` does to each curve or image, and the JSON file that keeps it."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from netwright.arrays import Doubles
from netwright.errors import InputError, listed
from netwright.features.bands import FourierBands, WaveletBands
from netwright.features.base import RowFeatures
from netwright.features.curves import Derivative, EvenSamples, UnevenSamples, share_one_shape
from netwright.features.images import ColourMoments, Moments, OrientedGradients, Projections, Texture, Zones

Methods = Mapping[str, Callable[..., RowFeatures]]

FORMAT, VERSION = "netwright features", 1
SMALLEST_SIDE, LARGEST_SIDE = 8, 512

# None of these looks at a target, so the table that they make can still be split for an honest score.
CURVE_METHODS: Methods = {
    "even": EvenSamples,
    "uneven": UnevenSamples,
    "fourier": FourierBands,
    "wavelets": WaveletBands,
    "smooth": partial(Derivative, order=0),
    "derivative": partial(Derivative, order=1),
    "second-derivative": partial(Derivative, order=2),
    "spectrum": partial(Derivative, order=1, standardise=True),
}
IMAGE_METHODS: Methods = {
    "gradients": OrientedGradients,
    "zones": Zones,
    "texture": Texture,
    "colour": ColourMoments,
    "moments": Moments,
    "projections": Projections,
}
USUAL_FOR_CURVES, USUAL_FOR_SPECTRA = ("even", "wavelets"), ("smooth",)
USUAL_FOR_IMAGES = ("gradients", "zones", "texture", "colour")

_MOST_BYTES = 20_000_000


@dataclass(frozen=True)
class Extractor:
    """Fitted methods for one curve, which lies in `columns`; or, with no columns, for images."""

    methods: Mapping[str, RowFeatures]
    shape: tuple[int, ...]  # of one curve or image
    columns: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return [name for fitted in self.methods.values() for name in fitted.names_]

    def transform(self, rows: Doubles) -> Doubles:
        return np.hstack([fitted.transform(rows) for fitted in self.methods.values()])


def learn(rows: Doubles, methods: Sequence[str], columns: Sequence[str] = (), points: int | None = None) -> Extractor:
    """With no methods given, the usual ones."""
    if not methods and columns:
        methods = USUAL_FOR_SPECTRA if not points and share_one_shape(rows) else USUAL_FOR_CURVES
    methods = methods or USUAL_FOR_IMAGES
    offered = CURVE_METHODS if columns else IMAGE_METHODS
    if unknown := [method for method in methods if method not in offered]:
        raise InputError(
            f"--use {listed(unknown)} is not for {'curves' if columns else 'images'}. Use {listed(offered)}."
        )
    made = {method: offered[method]() for method in methods}
    samplers = [one for one in made.values() if isinstance(one, EvenSamples | UnevenSamples)]
    if points and not samplers:
        raise InputError("--points is only for --use even and --use uneven. Leave it out.")
    for sampler in samplers:
        sampler.set_params(points=points or "auto")
    return Extractor({method: one.fit(rows) for method, one in made.items()}, rows.shape[1:], columns)


def settings_json(extractors: Sequence[Extractor]) -> bytes:
    def described(method: str, fitted: RowFeatures) -> dict[str, Any]:
        learned = {"positions": fitted.positions_.tolist()} if isinstance(fitted, UnevenSamples) else {}
        return {"method": method, "options": fitted.get_params(), **learned}

    sources = [
        {"shape": one.shape, "methods": [described(*pair) for pair in one.methods.items()], "columns": one.columns}
        for one in extractors
    ]
    return json.dumps({"format": FORMAT, "version": VERSION, "sources": sources}, indent=1).encode()


def load_settings(path: Path) -> list[Extractor]:
    try:
        with path.open("rb") as file:
            content = json.loads(file.read(_MOST_BYTES))
        if content["format"] != FORMAT or not content["sources"]:
            raise ValueError("it is of another kind")
        if content["version"] > VERSION:
            raise InputError(f"{path} is from a later version of Netwright. Upgrade it, or make the settings again.")
        return [_restored(source) for source in content["sources"]]
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path} does not hold the settings of `netwright features`, or is damaged. "
            "Give the .features.json file that it wrote beside its table."
        ) from error


def _restored(source: Mapping[str, Any]) -> Extractor:
    """Fitting on a blank row checks the options, and rebuilds all but what was learned from the data."""
    shape, columns = tuple(source["shape"]), [str(name) for name in source["columns"]]
    sound = shape == (len(columns),) if columns else len(shape) == 3 and math.prod(shape) <= 3 * LARGEST_SIDE**2
    if not sound or not source["methods"]:
        raise ValueError("its shape or its methods are wrong")
    methods = {}
    for entry in source["methods"]:
        fitted = (CURVE_METHODS if columns else IMAGE_METHODS)[entry["method"]](**entry["options"])
        methods[entry["method"]] = fitted.fit(np.zeros((1, *shape)))
        if isinstance(fitted, UnevenSamples):
            fitted.positions_ = np.array(entry["positions"], np.float64).reshape(len(fitted.names_))
            if not (np.diff([0, *fitted.positions_, shape[0] - 1]) >= 0).all():
                raise ValueError("its positions are not along the curve")
    return Extractor(methods, shape, columns)

"""How strong a curve is in each band of frequencies, in each stretch of its length."""

from itertools import product

import numpy as np
from scipy import signal

from netwright.arrays import Doubles
from netwright.errors import InputError
from netwright.estimators.options import is_auto, whole
from netwright.features.base import optional
from netwright.features.curves import CurveFeatures

_MOST_LEVELS = 10


class FourierBands(CurveFeatures):
    """The short-time Fourier transform: the root mean square in bands of equal width, without the curve's mean.

    Parameters
    ----------
    bands : how many, from the lowest frequency to half the sampling rate. By default up to 16.
    frames : how many Hann windows cover the curve, each overlapping the next by half. By default up to 3.
    """

    def __init__(self, bands: int | str = "auto", frames: int | str = "auto") -> None:
        self.bands = bands
        self.frames = frames

    def _learn(self, rows: Doubles) -> list[str]:
        length = rows.shape[1]
        frames = (3 if length >= 32 else 1) if is_auto(self.frames) else whole("frames", self.frames)
        width = 2 * length // (frames + 1)
        self.bands_ = min(16, max(width // 2, 1)) if is_auto(self.bands) else whole("bands", self.bands)
        if self.bands_ > width // 2:
            raise InputError(
                f"Curves of {length:,} samples in {frames:,} frames hold {width // 2:,} frequencies, which is too few "
                f"for {self.bands_:,} bands. Ask for fewer bands or frames."
            )
        self.frames_ = np.linspace(0, length - width, frames).round().astype(np.int64)[:, None] + np.arange(width)
        return [f"fourier_frame{frame + 1}_band{band + 1}" for frame, band in np.ndindex(frames, self.bands_)]

    def _of_curves(self, curves: Doubles) -> Doubles:
        power = signal.periodogram(curves[:, self.frames_], window="hann")[1][..., 1:] / self.frames_.shape[1]
        return np.sqrt(np.stack([band.sum(axis=2) for band in np.array_split(power, self.bands_, axis=2)], axis=2))


class WaveletBands(CurveFeatures):
    """The stationary wavelet transform, which a shift of the curve hardly changes, summed up at each level.

    Each stretch of each level gives its mean size, its highest and lowest values, and its share of positive ones.

    Parameters
    ----------
    wavelets : the name of a discrete wavelet in PyWavelets, or several. Haar's sees slopes, and "db2" sees bends.
    levels : how many octaves, from the finest. By default, up to a scale of a quarter of the curve.
    stretches : into how many equal parts the curve is cut, or several such numbers.
    """

    def __init__(
        self,
        wavelets: str | tuple[str, ...] = ("haar", "db2"),
        levels: int | str = "auto",
        stretches: int | tuple[int, ...] = (1, 2),
    ) -> None:
        self.wavelets = wavelets
        self.levels = levels
        self.stretches = stretches

    def _learn(self, rows: Doubles) -> list[str]:
        length, known = rows.shape[1], optional("pywt").wavelist(kind="discrete")
        self.wavelets_ = list(dict.fromkeys(np.atleast_1d(self.wavelets).tolist()))
        if not self.wavelets_ or not set(self.wavelets_) <= set(known):
            raise InputError(
                f"wavelets must name discrete wavelets, such as 'haar', 'db4' or 'sym8', not {self.wavelets!r}."
            )
        octaves = int(np.log2(length))
        self.levels_ = min(max(octaves - 2, 1), _MOST_LEVELS) if is_auto(self.levels) else whole("levels", self.levels)
        self.stretches_ = sorted({whole("stretches", count) for count in np.atleast_1d(self.stretches).tolist()}) or [1]
        if self.levels_ > octaves or self.stretches_[-1] > length:
            raise InputError(
                f"Curves of {length:,} samples allow at most {octaves} levels and {length:,} stretches. Ask for fewer."
            )
        parts = [f"part{part + 1}of{count}" for count in self.stretches_ for part in range(count)]
        every = product(self.wavelets_, range(1, self.levels_ + 1), parts, ("size", "high", "low", "positive"))
        return [f"{wavelet}_level{level}_{part}_{figure}" for wavelet, level, part, figure in every]

    def _of_curves(self, curves: Doubles) -> Doubles:
        rounding = 1e-9 * np.abs(curves).max(axis=1, keepdims=True)  # so that a flat stretch is never positive
        figures = []
        for wavelet in self.wavelets_:
            for detail, count in product(_details(curves, wavelet, self.levels_), self.stretches_):
                for part in np.array_split(detail, count, axis=1):
                    figures += [np.abs(part).mean(1), part.max(1), part.min(1), (part > rounding).mean(1)]
        return np.stack(figures, axis=1)


def _details(curves: Doubles, wavelet: str, levels: int) -> list[Doubles]:
    """From the finest level. The transform is periodic, so a margin keeps one end from being joined to the other."""
    pywt, length = optional("pywt"), curves.shape[1]
    margin = pywt.Wavelet(wavelet).dec_len * 2 ** (levels - 1)
    padded = np.pad(curves, ((0, 0), (margin, margin + -(length + 2 * margin) % 2**levels)), mode="edge")
    details = pywt.swt(padded, wavelet, levels, axis=1, trim_approx=True)[:0:-1]
    return [detail[:, margin : margin + length] for detail in details]

"""Transformers from curves, images and symbols to the columns of a table."""

from netwright.features.bands import FourierBands, WaveletBands
from netwright.features.curves import Derivative, EvenSamples, UnevenSamples
from netwright.features.distortion import Distortion, WithCopies
from netwright.features.images import ColourMoments, Moments, OrientedGradients, Projections, Texture, Zones
from netwright.features.selection import SelectByContribution
from netwright.features.symbols import SymbolCodes

__all__ = [
    "ColourMoments",
    "Derivative",
    "Distortion",
    "EvenSamples",
    "FourierBands",
    "Moments",
    "OrientedGradients",
    "Projections",
    "SelectByContribution",
    "SymbolCodes",
    "Texture",
    "UnevenSamples",
    "WaveletBands",
    "WithCopies",
    "Zones",
]

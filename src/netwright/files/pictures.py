"""A folder of images, with a sub-folder for each class."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from netwright.arrays import Doubles
from netwright.errors import InputError, counted, listed
from netwright.notes import Note

MAX_FILES, MAX_PIXELS = 200_000, 100_000_000  # in the folder; in one image

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError)  # what Pillow's decoders raise


@dataclass(frozen=True)
class Picture:
    path: Path
    name: str  # from the folder on
    shorter_side: int
    coloured: bool

    @property
    def label(self) -> str | None:
        return self.name.partition("/")[0] if "/" in self.name else None


def find_pictures(folder: Path) -> tuple[list[Picture], list[Note]]:
    """By their headers alone, so that a folder beyond the limits is refused before any work."""
    paths = list(islice(_files(folder), MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise InputError(f"{folder} has more than {MAX_FILES:,} files, which is the limit. Split it, or take a sample.")
    pictures, strays = [], []
    for path in paths:
        name = path.relative_to(folder).as_posix().encode(errors="backslashreplace").decode()
        try:
            with _opened(path) as image:
                pictures.append(Picture(path, name, min(image.size), Image.getmodebase(image.mode) != "L"))
        except InputError:
            raise
        except _DAMAGE:
            strays.append(name)
    formats = ", ".join(_FORMATS)
    if not pictures:
        raise InputError(
            f"{folder} holds no image ({formats}). Give a folder with a sub-folder of them for each class."
        )
    skipped = Note(f"Skipped {counted(len(strays), 'file')}, {listed(strays, 5)}", f"not readable as {formats}", True)
    return pictures, [skipped] if strays else []


def read_pixels(path: Path, side: int) -> Doubles | None:
    """Upright, stretched to a square, and as red, green and blue from 0 to 1. None if the file is damaged."""
    try:
        with _opened(path) as image:
            image.draft(None, (4 * side, 4 * side))  # a large JPEG need not be decoded in full
            upright = ImageOps.exif_transpose(image) or image
            if upright.mode[0] in "IF":  # converting these to RGB would clip them at 255
                levels = np.nan_to_num(np.asarray(upright, np.float32), posinf=0, neginf=0)
                planes, white = [Image.fromarray(levels)] * 3, 1 if upright.mode == "F" else 65_535
            else:
                planes, white = list(_opaque(upright).split()), 255
            small = [np.asarray(plane.resize((side, side), Image.Resampling.BILINEAR), np.float64) for plane in planes]
    except _DAMAGE:
        return None
    return np.stack(small, axis=2) / white


def _opaque(image: Image.Image) -> Image.Image:
    """On white; or on black if all that shows is nearly white, and would vanish."""
    if "A" not in image.mode and "transparency" not in image.info:
        return image.convert("RGB")
    layer = image.convert("RGBA")
    on_white, on_black = (
        Image.alpha_composite(Image.new("RGBA", layer.size, back), layer) for back in ("white", "black")
    )
    return (on_black if np.asarray(on_white.convert("L")).min() > 230 else on_white).convert("RGB")


def _opened(path: Path) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow's own, of size and of odd metadata
            image = Image.open(path, formats=_FORMATS)
        if image.width * image.height <= MAX_PIXELS:
            return image
        image.close()
    except Image.DecompressionBombError:
        pass
    raise InputError(f"{path} has more than {MAX_PIXELS:,} pixels, which is the limit. Shrink it, or move it away.")


def _files(folder: Path) -> Iterator[Path]:
    """In the order of their names. Linked folders are followed, each once."""
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = sorted(one for one in folders if _shown(one) and Path(parent, one).resolve() not in visited)
        yield from filter(Path.is_file, (Path(parent, name) for name in sorted(names) if _shown(name)))


def _shown(name: str) -> bool:
    return not name.startswith(".") and name not in ("__MACOSX", "Thumbs.db", "desktop.ini")


def _refuse(error: OSError) -> None:
    raise error

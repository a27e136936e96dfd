"""Installed fonts for the letters that Matplotlib's own lacks, such as Chinese."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager


def fonts_for(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(font_for, text))))


@cache
def font_for(letter: str) -> str | None:
    """Empty if the usual font has it, and None if no font does."""
    if _has(font_manager.findfont("DejaVu Sans"), letter):
        return ""
    return next((font.name for font in _installed() if _has(font.fname, letter)), None)


def _has(path: str, letter: str) -> bool:
    return bool(font_manager.get_font(path).get_char_index(ord(letter)))


@cache
def _installed() -> list[font_manager.FontEntry]:
    """The likeliest first. Matplotlib's list dates from its first run, so later fonts are added to it."""
    manager = font_manager.fontManager
    for path in sorted(set(font_manager.findSystemFonts()) - {own.fname for own in manager.ttflist}):
        with suppress(OSError, RuntimeError):  # one that it cannot read
            manager.addfont(path)
    regular = [own for own in manager.ttflist if own.style == "normal" and "Last Resort" not in own.name]
    return sorted(regular, key=lambda own: ("CJK" not in own.name, "Sans" not in own.name, own.weight != 400, own.name))

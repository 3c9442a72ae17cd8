"""Measuring and rasterising text."""

import os
from functools import cache, lru_cache
from typing import Any

import font_source_sans_pro
import numpy as np

# Otherwise pygame greets the user on standard output, which --json keeps for JSON.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

CAPITAL_MIDDLE = 0.33  # above the baseline, in font sizes
FONT_FILES = [
    font_source_sans_pro.font_files_ttf[name] for name in ("SourceSansPro", "SourceSansProSemibold")
]


@cache
def _font(pixels: int, bold: bool) -> Any:
    pygame.font.init()
    return pygame.font.Font(FONT_FILES[bold], pixels)


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text) or " "


def font_pixels(size: float, scale: float) -> int:
    return max(1, round(size * scale))


@lru_cache(maxsize=4096)
def text_width(text: str, pixels: int, bold: bool) -> int:
    return int(_font(pixels, bold).size(printable(text))[0])


@lru_cache(maxsize=512)
def rasterise(text: str, pixels: int, bold: bool) -> tuple[np.ndarray, int]:
    """Coverage (rows, columns) from 0 to 255, and the row at the middle of a capital letter."""
    font = _font(pixels, bold)
    if not text_width(text, pixels, bold):  # too small to show, which pygame takes for an error
        return np.zeros((1, 1), np.uint8), 0
    surface = font.render(printable(text), True, "white")
    return pygame.surfarray.array_alpha(surface).T.copy(), round(font.get_ascent() - CAPITAL_MIDDLE * pixels)

"""Marks for a range-bearing sensor, on a robot that faces up the page."""

import math
from functools import lru_cache

import numpy as np

from beliefscope.render.pane import SMALL, length, round_down, unknown
from beliefscope.render.readings import Point
from beliefscope.render.scene import Aim, Box, Camera, Layer, Lines, Mark, Points, Polygon, Text, arc, fit
from beliefscope.render.style import Style, Theme, faded, mix

UP = math.pi / 2


def robot_frame(points: Points) -> np.ndarray:
    """From (ahead, left) to the page."""
    return -np.asarray(points)[..., ::-1]


@lru_cache(maxsize=32)
def range_rings(
    lens: Point,
    reach: float,
    half_view: float,
    box: Box,
    style: Style,
    aim: Aim | None,
    blind: bool = True,
    behind: float = 0.0,
) -> tuple[Camera, tuple[Layer, ...], list[Box]]:
    """A camera on the field of view and `behind` metres more; its layers, with the rest hatched if it is
    known to be `blind`; and the boxes that their text takes up."""

    def fan(radius: float) -> np.ndarray:
        return arc(lens, radius, -UP - half_view, -UP + half_view, 96)

    theme, wedge = style.theme, np.concatenate([[lens], fan(reach)])
    shown = np.concatenate([wedge, [(0, behind)]])
    low, high = shown.min(axis=0) - 0.06 * reach, shown.max(axis=0) + 0.06 * reach
    camera = aim.camera(box) if aim else fit(Box(*low, *(high - low)), box)
    outline = wedge[half_view >= math.pi :]
    marks: list[Mark] = [Polygon(outline, theme.lit, mix(theme.lit, theme.observation, 0.45), 1.2)] * blind
    texts: list[Mark] = []
    taken: list[Box] = []
    step = round_down(reach / 2.4)
    for radius in np.arange(1, int(reach / step + 1e-6) + 1) * step:
        ring = fan(radius)
        marks.append(Lines(ring, mix(theme.lit, theme.observation, 0.18)))
        (x, y), text = camera(*ring[-1]), length(round(radius, 6))
        tag = Box(x + 2, y + 6, style.width(text, SMALL), SMALL)
        tag = tag._replace(x=min(tag.x, box.right - 6 - tag.w), y=tag.y + max(0, tag.right + 6 - box.right))
        if (
            box.y < tag.y < box.bottom - tag.h
            and box.x < x < box.right + 6
            and not any(map(tag.overlap, taken))
        ):
            texts.append(Text((tag.x, tag.centre[1]), text, theme.soft_ink, SMALL))
            taken.append(tag)
    return (
        camera,
        (Layer(box, unknown(box, theme) * blind), Layer(box, tuple(marks), camera), Layer(box, tuple(texts))),
        taken,
    )


def reading(
    lens: Point, distance: float, bearing: float, spread: np.ndarray | None, theme: Theme
) -> list[Mark]:
    """The line of sight, and an ellipse with these half axes along and across it."""
    c, s, color = math.cos(bearing), math.sin(bearing), theme.observation

    def placed(points: Points) -> np.ndarray:
        return np.asarray(robot_frame(np.asarray(points) @ np.array([(c, s), (-s, c)])) + lens)

    marks: list[Mark] = [Lines(placed([(0, 0), (distance, 0)]), faded(color, 0.3))]
    if spread is not None:
        marks.append(
            Polygon(
                placed(arc((distance, 0), spread)), faded(color, 0.14), faded(color, 0.7), name="detection"
            )
        )
    return marks

"""The backdrop. Scenes have y down the page and this world has it up, so every place goes through `page`."""

import math
from functools import lru_cache

import numpy as np

from beliefscope.render.pane import SMALL, round_down
from beliefscope.render.scene import NO_CONTOURS, Box, Camera, Field, Layer, Lines, Mark, Points, Text, fit
from beliefscope.render.style import Style, Theme, mix
from beliefscope.sim.planar.records import FREE, OCCUPIED, Occupancy, Site

FLIP = np.array([1, -1])
AXIS_ROOM = 24  # units under a map, for its coordinates
_CROSS = np.array([[(-1, 0), (1, 0)], [(0, -1), (0, 1)]])


def page(points: Points) -> np.ndarray:
    """From the world to the page, and back."""
    return np.asarray(np.multiply(points, FLIP))


def whole_site(site: Site, box: Box) -> Camera:
    x0, x1, y0, y1 = site.bounds or (-1, 1, -1, 1)
    return fit(
        Box(x0, -y1, x1 - x0, y1 - y0),
        Box(box.x + 16, box.y, max(10, box.w - 16), max(10, box.h - AXIS_ROOM)),
    )


def landmarks(places: Points, theme: Theme, zoom: float) -> Lines:
    crosses = (page(np.reshape(places, (-1, 1, 1, 2))) + 5.5 / zoom * _CROSS).reshape(-1, 2, 2)
    return Lines(crosses, theme.duck, 2.2, name="landmarks")


def ground(site: Site, theme: Theme, box: Box, camera: Camera, scale: float) -> list[Mark]:
    marks = _occupancy(site.occupancy, theme, camera.sees(box), camera.sx * scale) if site.occupancy else []
    marks += [Lines(page(line), theme.thing, 2, name="polyline") for line in site.polylines if line]
    return [*marks, landmarks(site.landmarks, theme, camera.sx)]


@lru_cache(maxsize=64)
def backdrop(site: Site, box: Box, camera: Camera, style: Style) -> tuple[Layer, Layer]:
    """The site on a grid, and the grid's coordinates, which are its scale."""
    theme, seen = style.theme, camera.sees(box)
    widest = style.width(f"{max(map(abs, (seen.x, seen.right))):.0f}.0 m", SMALL)
    step = round_down(max(190, 3 * widest) / camera.sx)
    digits = max(0, -math.floor(math.log10(step) + 1e-9))
    xs, ys = (
        step * np.arange(math.ceil(a / step), b / step)
        for a, b in ((seen.x, seen.right), (seen.y, seen.bottom))
    )
    rules = [[(x, seen.y), (x, seen.bottom)] for x in xs] + [[(seen.x, y), (seen.right, y)] for y in ys]
    marks = [
        Lines(np.reshape(rules, (-1, 2, 2)), mix(theme.well, theme.rule, 0.7)),
        *ground(site, theme, box, camera, style.scale),
    ]
    texts: list[Mark] = []
    for value, x in zip(xs, camera(xs, 0)[0], strict=True):
        text = f"{value + 0:.{digits}f} m".replace("-", "−")
        if box.x + 4 < x - style.width(text, SMALL) / 2 and x + style.width(text, SMALL) / 2 < box.right:
            texts.append(Text((x, box.bottom - 12), text, theme.soft_ink, SMALL - 1, 0.5, name="x"))
    for value, y in zip(-ys, camera(0, ys)[1], strict=True):
        if box.y + 10 < y < box.bottom - AXIS_ROOM - 8:
            texts.append(
                Text(
                    (box.x + 5, y),
                    f"{value + 0:.{digits}f}".replace("-", "−"),
                    theme.soft_ink,
                    SMALL - 1,
                    name="y",
                )
            )
    return Layer(box, tuple(marks), camera), Layer(box, tuple(texts))


def _occupancy(grid: Occupancy, theme: Theme, seen: Box, zoom: float) -> list[Mark]:
    """The part that shows, in blocks of at least a pixel. A block with a wall in it is a wall."""
    block = 2 ** min(20, max(0, math.ceil(-math.log2(zoom * grid.resolution))))
    cells, axes = _pooled(grid, block), block * grid.axes
    places = (page(seen.corners) - grid.origin[:2]) @ np.linalg.inv(axes)
    first = np.floor(places.min(axis=0)).clip(0, 1e6).astype(int)
    last = np.ceil(places.max(axis=0)).clip(0, 1e6).astype(int)
    cells = cells[first[1] : last[1], first[0] : last[0]]
    origin = page(grid.origin[:2] + (first + 0.5) @ axes)
    return [
        Field(
            origin,
            page(axes),
            (cells == state).astype(np.float16),
            1,
            NO_CONTOURS,
            color,
            color,
            False,
            name="occupancy",
        )
        for state, color in ((FREE, mix(theme.road, theme.well, 0.35)), (OCCUPIED, theme.soft_ink))
        if cells.size
    ]


@lru_cache(maxsize=16)
def _pooled(grid: Occupancy, block: int) -> np.ndarray:
    rows, columns = (np.arange(0, side, block) for side in grid.cells.shape)
    return np.asarray(np.maximum.reduceat(np.maximum.reduceat(grid.cells, rows, 0), columns, 1))

"""The map: tiles, road markings and the objects that stay put."""

from collections import defaultdict
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from beliefscope.render.duckietown.figures import fixture
from beliefscope.render.pane import scale_bar
from beliefscope.render.scene import Box, Camera, Layer, Lines, Mark, Rectangles, arc, fit
from beliefscope.render.style import Style, Theme, mix
from beliefscope.sim.duckietown.geometry import LANES, tile_lanes
from beliefscope.sim.duckietown.maps import Town

EDGE = 0.44  # tiles from the road's centre to the middle of its edge line
SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))
SCALE_ROOM = 22  # units under a map, for its scale bar


@cache
def muted(theme: Theme) -> Theme:
    """For a map that lies behind a belief."""
    quiet = {
        "road": 0.35,
        "ground": 0.4,
        "grass": 0.5,
        "paint": 0.7,
        "centre_paint": 0.6,
        "thing": 0.5,
        "tree": 0.5,
    }
    paler: Any = {name: mix(getattr(theme, name), theme.card, share) for name, share in quiet.items()}
    return replace(theme, **paler)


@lru_cache(maxsize=16)
def whole_map(town: Town, box: Box) -> Camera:
    """A camera on the tiles and on the objects that stand near them."""
    margin, size = 0.05, np.array(town.size)
    corners = np.concatenate([[(0, 0), size], *(thing.corners for thing in town.objects)])
    low = corners.min(axis=0).clip(-town.tile_size) - margin
    high = corners.max(axis=0).clip(max=size + town.tile_size) + margin
    return fit(Box(*low, *(high - low)), box._replace(h=max(10, box.h - SCALE_ROOM)))


@lru_cache(maxsize=64)
def backdrop(town: Town, box: Box, camera: Camera, style: Style, theme: Theme) -> tuple[Layer, Layer]:
    tiles = Layer(box, ground(town, theme, camera.sees(box)), camera, name="ground")
    return tiles, Layer(box, scale_bar(box, style, camera.sx))


def beneath_search(context: Any, box: Box, camera: Camera, style: Style) -> tuple[Layer, Layer]:
    return backdrop(context.map, box, camera, style, muted(style.theme))


def ground(town: Town, theme: Theme, seen: Box) -> tuple[Mark, ...]:
    """All of the map that can show in an area."""
    i0, j0, i1, j1 = (int(v // town.tile_size) for v in (seen.x, seen.y, seen.right, seen.bottom))
    return _ground(town, theme, i0, j0, i1 + 1, j1 + 1)


@lru_cache(maxsize=64)
def _ground(town: Town, theme: Theme, i0: int, j0: int, i1: int, j1: int) -> tuple[Mark, ...]:
    area = Box(*np.multiply((i0, j0, i1 - i0, j1 - j0), town.tile_size))
    marks = list(roads(town, theme, i0, j0, i1, j1))
    for thing in town.objects:
        reach = 2 * max(map(abs, thing.extents[:4]))
        if not thing.moves and area.overlap(Box(thing.x, thing.z, 0, 0).inset(-reach, -reach)):
            marks += fixture(thing, (thing.x, thing.z, thing.heading), theme)
    return tuple(marks)


def roads(town: Town, theme: Theme, i0: int, j0: int, i1: int, j1: int) -> tuple[Mark, ...]:
    """The tiles in a range of columns and rows, and their markings."""
    size, (columns, rows) = town.tile_size, town.shape
    centres = defaultdict(list)
    for j in range(max(0, j0), min(rows, j1)):
        for i in range(max(0, i0), min(columns, i1)):
            centres[town.tiles[j][i]].append((i + 0.5, j + 0.5))
    tiles = defaultdict(list)  # by colour, or a vector file would show seams
    paint: list[Mark] = []
    for (kind, turns), found in centres.items():
        at = np.array(found)[:, None]
        color = theme.road if kind in LANES else theme.grass if kind == "grass" else theme.ground
        tiles[color].append((at + np.array([(-0.5, -0.5), (0.5, 0.5)])) * size)
        if kind in LANES:
            edges, dashes = (
                ((at[:, None] + lines) * size).reshape(-1, 2, 2) for lines in _markings(kind, turns)
            )
            paint += [
                Lines(edges, theme.paint, 0, 0.026 * size),
                Lines(dashes, theme.centre_paint, 0, 0.022 * size),
            ]
    return (*(Rectangles(np.concatenate(each), color) for color, each in tiles.items()), *paint)


@cache
def _markings(kind: str, turns: int) -> tuple[np.ndarray, np.ndarray]:
    """A tile's edge lines and centre dashes, as segments. They follow from the sides that its lanes reach."""
    ends = tile_lanes(kind, turns)[:, 0]
    opening = [bool((ends @ side == 0.5).any()) for side in SIDES]
    edges, centre = [], np.empty((0, 2))
    for k, side in enumerate(np.array(SIDES)):
        after = np.array(SIDES[(k + 1) % 4])
        if opening[k] and opening[(k + 1) % 4]:
            corner, start = (side + after) / 2, (k + 2) * np.pi / 2
            edges.append(arc(corner, 0.5 - EDGE, start, start + np.pi / 2, 6))
            if sum(opening) == 2:
                edges.append(arc(corner, 0.5 + EDGE, start, start + np.pi / 2, 24))
                centre = arc(corner, 0.5, start, start + np.pi / 2, 16)
        if not opening[k] and opening[k - 1] and opening[(k + 1) % 4]:
            edges.append(np.array([EDGE * side - after / 2, EDGE * side + after / 2]))
            if sum(opening) == 2:
                centre = np.linspace(-after / 2, after / 2, 21)
    dashes = np.stack([centre[1::4], centre[3::4]], axis=1)
    return np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in edges]), dashes


def extent(town: Town) -> Box:
    return Box(0, 0, len(town.tiles[0]) * town.tile_size, len(town.tiles) * town.tile_size).inset(-0.1, -0.1)

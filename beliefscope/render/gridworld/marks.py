"""Boards, cells and agents. Cell (x, y) is the unit square centred on that point."""

from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from beliefscope.render.pane import SMALL, round_down
from beliefscope.render.scene import (
    Aim,
    Box,
    Camera,
    Color,
    Dots,
    Layer,
    Lines,
    Mark,
    Polygon,
    Rectangles,
    Text,
)
from beliefscope.render.style import Style, Theme, mix
from beliefscope.sim.gridworld.records import Board, Cell, is_predator

AXIS_ROOM = 30  # units, left of a board and under it
_DIAMOND = np.array([(-1, 0), (0, -1), (1, 0), (0, 1)])
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def squares(cells: Any, color: Color, half: float = 0.5, name: str = "") -> Rectangles:
    return Rectangles(np.reshape(cells, (-1, 1, 2)) + np.array([(-half, -half), (half, half)]), color, name)


def cells_of(mask: np.ndarray) -> np.ndarray:
    return np.argwhere(mask)[:, ::-1]


def outline(mask: np.ndarray, color: Color, width: float, name: str = "") -> Lines:
    """The edges between the cells of a mask and the rest."""
    padded = np.pad(mask, 1)
    across = cells_of(padded[1:, 1:-1] != padded[:-1, 1:-1])[:, None] + np.array([(-0.5, -0.5), (0.5, -0.5)])
    down = cells_of(padded[1:-1, 1:] != padded[1:-1, :-1])[:, None] + np.array([(-0.5, -0.5), (-0.5, 0.5)])
    return Lines(np.concatenate([across, down]), color, width, name=name)


def rulings(size: int, zoom: float, color: Color) -> list[Mark]:
    """Lines between cells, where there is room for them."""
    ends = np.array([[(k - 0.5, -0.5), (k - 0.5, size - 0.5)] for k in range(size + 1)])
    return [Lines(np.concatenate([ends, ends[..., ::-1]]), color)] if zoom >= 9 else []


def board_camera(size: int, box: Box, style: Style, aim: Aim | None = None) -> Camera:
    if aim:
        return aim.camera(box)
    room = Box(box.x + AXIS_ROOM, box.y + 10, max(10, box.w - AXIS_ROOM - 10), max(10, box.h - AXIS_ROOM - 6))
    zoom = min(room.w, room.h) / size
    # Cell edges fall on odd sixteenths of a pixel. On a pixel's centre, heat and obstacles would disagree.
    eighth = 1 / (8 * style.scale)
    zoom = zoom // eighth * eighth or zoom
    x, y = ((middle - zoom * size / 2) // eighth * eighth + (eighth + zoom) / 2 for middle in room.centre)
    return Camera(zoom, zoom, x, y)


@lru_cache(maxsize=64)
def backdrop(board: Board, box: Box, camera: Camera, style: Style, quiet: bool) -> tuple[Layer, Layer]:
    """The board with its obstacles, and its coordinates, which are its scale."""
    theme, size = style.theme, board.size
    floor, wall = theme.ground, theme.page if quiet else mix(theme.thing, theme.ground, 0.25)
    marks = [
        squares([(size - 1) / 2] * 2, floor, size / 2),
        *rulings(size, camera.sx, mix(floor, theme.thing, 0.2)),
    ]
    marks.append(squares(board.obstacles, wall, name="obstacles"))
    if quiet and camera.sx >= 9:  # on heat, a plain square would pass for a probability
        marks.append(squares(board.obstacles, mix(theme.thing, theme.page, 0.2), 0.3))
    texts: list[Mark] = []
    for n in range(0, size, int(round_down(max(1, 100 / camera.sx)))):
        (x, bottom), (left, y) = camera(n, size - 0.5), camera(-0.5, n)
        # Where the board's edge is out of sight, they keep to the pane's.
        left, bottom = max(left, box.x + AXIS_ROOM), min(bottom, box.bottom - 22)
        if box.y + 7 < y < bottom + 1:
            texts.append(Text((left - 5, y), str(n), theme.soft_ink, SMALL - 2, 1))
        if left - 1 < x < box.right - 14:
            texts.append(Text((x, bottom + 13), str(n), theme.soft_ink, SMALL - 2, 0.5))
    return Layer(box, tuple(marks), camera), Layer(box, tuple(texts))


def beneath_search(context: Any, box: Box, camera: Camera, style: Style) -> tuple[Layer, Layer]:
    return backdrop(context.map, box, camera, style, False)


class Token(NamedTuple):
    name: str
    cell: Cell
    color: Color
    captured: bool = False


def agents(tokens: list[Token], theme: Theme, zoom: float) -> list[Mark]:
    """Agents that share a cell are drawn one inside another, the first outermost, with crosses on top."""
    marks: list[Mark] = []
    sharing = Counter(token.cell for token in tokens)
    beneath: Counter[Cell] = Counter()
    for token in sorted(tokens, key=lambda token: token.captured):
        alone = sharing[token.cell] == 1
        marks += _agent(token, theme, zoom, 1 if alone else 1.15 * 0.6 ** beneath[token.cell], alone)
        beneath[token.cell] += 1
    return marks


def _agent(token: Token, theme: Theme, zoom: float, shrink: float, numbered: bool) -> list[Mark]:
    """A diamond for a predator, a disc for a prey and a cross for a captured one. On a big board they are
    larger than a cell, so that they can be found."""
    name, cell, color, captured = token
    radius = shrink * max(5.5, 0.38 * zoom)
    if captured:
        cross = cell + 0.62 * radius / zoom * _SQUARE[[[0, 2], [1, 3]]]
        width = max(2, 0.22 * radius)
        return [Lines(cross, theme.well, width + 3), Lines(cross, color, width, name=name)]
    marks: list[Mark]
    if is_predator(name):
        marks = [Polygon(cell + 1.25 * radius / zoom * _DIAMOND, color, theme.well, 1.2, name=name)]
    else:
        marks = [Dots(cell, theme.well, 0.9 * radius + 1.2), Dots(cell, color, 0.9 * radius, name=name)]
    if zoom >= 18 and numbered:
        marks.append(
            Text(cell, name.split("_")[1], theme.well, round(min(26, max(11, 0.4 * zoom))), 0.5, bold=True)
        )
    return marks


def frame_cell(cell: Cell, theme: Theme, zoom: float) -> list[Mark]:
    """Edged, so that it shows on the brightest heat."""
    square = cell + max(0.45, 5.5 / zoom) * _SQUARE
    return [
        Polygon(square, None, theme.well, 4.5, name="true place"),
        Polygon(square, None, theme.truth, 2.2, name="true pose"),
    ]


def extent(board: Any) -> Box:
    return Box(-0.5, -0.5, board.size, board.size).inset(-0.3, -0.3)

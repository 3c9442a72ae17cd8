"""The robot, ducks, signs and other objects as low-polygon models.

Each is built with x (ahead) and z (right) from -1 to 1 and y (up) from 0 to 1, then fitted to its real size.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from beliefscope.render.scene import Color, Mesh
from beliefscope.render.solids import ball, block, disc, fitted, hull, prism, turned
from beliefscope.render.style import Theme, color, mix
from beliefscope.sim.duckietown.geometry import BODY_LENGTH, BODY_SETBACK, BODY_WIDTH
from beliefscope.sim.duckietown.maps import Thing

Parts = Iterator[np.ndarray]
WHITE, BLACK, STEEL, GLASS = map(color, ("f4f5f7", "1d2026", "8d96a3", "9cc4de"))
ORANGE, BRICK, BLUE, BARK = map(color, ("f07a22", "b5563f", "2f66c8", "6e5138"))
WALL, LEAF, AMBER = map(color, ("e6dcc6", "4c9a58", "f2b632"))
ROBOT_HEIGHT = 0.12  # m
# Strokes on a grid 2 wide and 4 high.
LETTERS = (
    [(2, 4), (0, 4), (0, 2), (2, 2), (2, 0), (0, 0)],
    [(0, 4), (2, 4), (1, 4), (1, 0)],
    [(0, 0), (0, 4), (2, 4), (2, 0), (0, 0)],
    [(0, 0), (0, 4), (2, 4), (2, 2), (0, 2)],
)


def _wheels(x: float, radius: tuple[float, float], inner: float) -> Parts:
    for side in (-1, 1):
        yield prism(disc((x, radius[1]), radius), 2, (side * inner, side * 0.99), BLACK)
        yield prism(disc((x, radius[1]), np.multiply(radius, 0.5)), 2, (side * 0.9, side), STEEL)


def _robot(paint: Color) -> Parts:
    yield prism([(-1, 0.2), (0.85, 0.2), (1, 0.3), (1, 0.46), (-1, 0.46)], 2, (-0.62, 0.62), paint)
    yield block((-0.75, 0.35), (0.46, 0.62), (-0.45, 0.45), mix(paint, BLACK, 0.45))
    yield block((0.78, 0.9), (0.46, 0.85), (-0.16, 0.16), paint)
    yield prism([(0.7, 0.84), (0.94, 0.76), (1, 0.92), (0.76, 1)], 2, (-0.2, 0.2), BLACK)
    yield ball((-0.72, 0.1, 0), (0.13, 0.1, 0.16), STEEL)
    yield from _wheels(0.27, (0.36, 0.27), 0.68)


def _duck(paint: Color) -> Parts:
    yield ball((-0.12, 0.28, 0), (0.8, 0.29, 1), paint)
    yield hull([[(-0.55, 0.2, -0.5), (-0.55, 0.2, 0.5), (-0.4, 0.52, 0)], [(-1, 0.62, 0)] * 3], paint)
    yield ball((0.28, 0.74, 0), (0.45, 0.265, 0.66), paint)
    yield prism([(0.6, 0.62), (1, 0.66), (1, 0.7), (0.6, 0.76)], 2, (-0.28, 0.28), ORANGE)
    for side in (-1, 1):
        yield ball((0.56, 0.83, side * 0.36), (0.07, 0.04, 0.1), BLACK)


def _sign(paint: Color, stop: bool) -> Parts:
    yield block((-1, 1), (0, 0.04), (-0.8, 0.8), STEEL)
    yield block((-0.16, 0.04), (0.04, 0.8), (-0.1, 0.1), STEEL)
    sides, size = (8, 1.08) if stop else (4, 1.41)
    for shrink, depth, shade in (1, (0.04, 0.08), STEEL), (1, (0.08, 0.1), WHITE), (0.9, (0.1, 0.13), paint):
        yield prism(disc((0.8, 0), (0.2 * size * shrink, size * shrink), sides), 0, depth, shade)
    if not stop:
        yield prism(disc((0.8, 0), (0.09, 0.45), 4), 0, (0.13, 0.15), WHITE)
        return
    for n, strokes in enumerate(LETTERS):  # seen from in front, the sign's right is the reader's left
        points = [(0.752 + 0.024 * y, 0.68 - 0.38 * n - 0.11 * x) for x, y in strokes]
        for ys, zs in (zip(a, b, strict=True) for a, b in pairwise(points)):
            yield block(
                (0.13, 0.15), (min(ys) - 0.008, max(ys) + 0.008), (min(zs) - 0.04, max(zs) + 0.04), WHITE
            )


def _windows(y: tuple[float, float], count: int, reach: float) -> Parts:
    """A row all the way round walls that stand `reach` from the middle."""
    through, half = (-reach - 0.01, reach + 0.01), 0.45 * reach / count
    for middle in np.linspace(-reach, reach, 2 * count + 1)[1::2]:
        yield block((middle - half, middle + half), y, through, GLASS)
        yield block(through, y, (middle - half, middle + half), GLASS)


def _house() -> Parts:
    yield block((-0.92, 0.92), (0, 0.58), (-0.92, 0.92), WALL)
    eaves = [(-1, 0.58, -1), (1, 0.58, -1), (1, 0.58, 1), (-1, 0.58, 1)]
    yield hull([eaves, [(0, 1, -0.3), (0, 1, -0.3), (0, 1, 0.3), (0, 1, 0.3)]], BRICK)
    yield block((0.9, 0.935), (0, 0.42), (-0.14, 0.14), BARK)
    yield from _windows((0.22, 0.44), 2, 0.92)


def _building() -> Parts:
    yield block((-0.96, 0.96), (0, 0.95), (-0.96, 0.96), mix(WALL, BRICK, 0.45))
    yield block((-1, 1), (0.95, 1), (-1, 1), STEEL)
    for floor in (0.14, 0.42, 0.7):
        yield from _windows((floor, floor + 0.15), 3, 0.96)


def _tree() -> Parts:
    yield turned([(0, 0.2), (0.3, 0.14)], BARK, sides=6)
    for y, radius in (0.18, 1), (0.42, 0.76), (0.64, 0.52):
        yield turned([(y, radius), (y + 0.36, 0)], LEAF, sides=8)


def _cone() -> Parts:
    yield block((-1, 1), (0, 0.07), (-1, 1), ORANGE)
    for low, high, paint in (0.07, 0.45, ORANGE), (0.45, 0.68, WHITE), (0.68, 1, ORANGE):
        yield turned([(y, 0.8 - 0.68 * y) for y in (low, high)], paint)


def _barrier() -> Parts:
    for n, ends in enumerate(pairwise(np.linspace(-1, 1, 8))):
        yield prism([(0, -1), (0, 1), (1, 0.35), (1, -0.35)], 0, ends, WHITE if n % 2 else ORANGE)


def _truck() -> Parts:
    yield block((-1, 0.42), (0.2, 1), (-0.96, 0.96), WHITE)
    yield prism([(0.45, 0.12), (1, 0.12), (1, 0.45), (0.88, 0.74), (0.45, 0.74)], 2, (-0.92, 0.92), BLUE)
    yield prism([(0.6, 0.48), (0.995, 0.48), (0.91, 0.68), (0.6, 0.68)], 2, (-0.93, 0.93), GLASS)
    yield block((-0.98, 0.45), (0.1, 0.2), (-0.7, 0.7), BLACK)
    for x in (-0.6, 0.7):
        yield from _wheels(x, (0.15, 0.135), 0.7)


def _bus() -> Parts:
    yield block((-0.99, 0.99), (0.12, 1), (-0.96, 0.96), AMBER)
    yield block((-1, 1), (0.52, 0.86), (-0.8, 0.8), GLASS)
    for x in np.linspace(-0.8, 0.8, 6).tolist():
        yield block((x - 0.12, x + 0.12), (0.55, 0.86), (-0.97, 0.97), GLASS)
    for x in (-0.6, 0.6):
        yield from _wheels(x, (0.09, 0.165), 0.7)


def _gantry() -> Parts:
    for side in (-1, 1):
        yield block((-0.12, 0.12), (0, 1), (side * 0.95, side), STEEL)
    yield block((-0.12, 0.12), (0.96, 1), (-1, 1), STEEL)
    yield block((-0.6, 0.6), (0.82, 0.96), (-0.1, 0.1), BLACK)


def _board() -> Parts:
    for i, j in np.ndindex(4, 4):
        yield block((-1, 1), (i / 4, i / 4 + 0.25), (j / 2 - 1, j / 2 - 0.5), BLACK if (i + j) % 2 else WHITE)


_SCENERY = {
    "house": _house,
    "building": _building,
    "tree": _tree,
    "cone": _cone,
    "barrier": _barrier,
    "truck": _truck,
    "bus": _bus,
    "trafficlight": _gantry,
    "checkerboard": _board,
    "duckiebot": lambda: _robot(BLUE),
}


def model(thing: Thing, theme: Theme) -> Mesh:
    """At the origin, facing along x."""
    return _model(thing.kind, thing.extents, theme)


@lru_cache(maxsize=256)
def _model(kind: str, extents: tuple[float, ...], theme: Theme) -> Mesh:
    x0, x1, z0, z1, height = extents
    if kind in _SCENERY:
        parts = _SCENERY[kind]()
    else:
        stop = kind == "sign_stop"
        parts = _duck(theme.duck) if kind == "duckie" else _sign(theme.stop if stop else BLUE, stop)
    corners = fitted(parts, ((x1 - x0) / 2, height, (z1 - z0) / 2), ((x0 + x1) / 2, 0, (z0 + z1) / 2))
    if kind in _SCENERY:  # it takes on the light of its surroundings, so that a dark picture stays dark
        corners[:, 6:] += 0.42 * (1 - theme.page[2]) * (np.array(theme.ground) - corners[:, 6:])
    return Mesh(corners, kind)


@lru_cache(maxsize=16)
def robot(paint: Color) -> Mesh:
    size = BODY_LENGTH / 2, ROBOT_HEIGHT, BODY_WIDTH / 2
    corners = fitted(_robot(paint), size, (-BODY_SETBACK, 0, 0))
    corners[:, 6:] += 0.35 * (np.array(paint) - corners[:, 6:])  # black parts would vanish against the road
    return Mesh(corners, "robot")

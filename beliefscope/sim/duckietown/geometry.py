"""The task's fixed dimensions, shared by the simulator and the views.

The ground plane is (x, z), with z down the page. Heading a faces (cos a, -sin a), and the right of a
direction (fx, fz) is (-fz, fx). Lengths are in metres and angles in radians.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

TICK = 1 / 30  # s
BODY_LENGTH, BODY_WIDTH = 0.18, 0.15
BODY_SETBACK = 0.024  # from the pose back to the body's centre
CAMERA_AHEAD, CAMERA_HEIGHT = 0.066, 0.108
CAMERA_PITCH_DEG, CAMERA_UPRIGHT_FOV_DEG = 19.15, 75
CAMERA_PIXELS = 640, 480
# From side to side.
CAMERA_FOV_DEG = math.degrees(2 * math.atan(math.tan(math.radians(CAMERA_UPRIGHT_FOV_DEG / 2)) * 4 / 3))
LANE_WIDTH = 0.4  # tiles

# Cubic Bezier control points, in tiles from the tile's centre.
_DOWN = ((-0.2, -0.5), (-0.2, -0.25), (-0.2, 0.25), (-0.2, 0.5))
_UP = ((0.2, 0.5), (0.2, 0.25), (0.2, -0.25), (0.2, -0.5))
_WIDE = ((-0.2, -0.5), (-0.2, 0.0), (0.0, 0.2), (0.5, 0.2))
_TIGHT = ((-0.2, -0.5), (-0.2, -0.2), (-0.3, -0.2), (-0.5, -0.2))
_THREE_WAY = (
    _DOWN,
    _WIDE,
    _UP,
    ((0.5, -0.2), (0.3, -0.2), (0.2, -0.2), (0.2, -0.5)),
    ((0.2, 0.5), (0.2, 0.2), (0.3, 0.2), (0.5, 0.2)),
    ((0.5, -0.2), (0.3, -0.2), (-0.2, 0.0), (-0.2, 0.5)),
)
LANES = {
    "straight": (_DOWN, _UP),
    "curve_left": (_WIDE, ((0.5, -0.2), (0.3, -0.2), (0.2, -0.3), (0.2, -0.5))),
    "curve_right": (_TIGHT, ((-0.5, 0.2), (-0.3, 0.2), (0.3, 0.0), (0.2, -0.5))),
    "3way_left": _THREE_WAY,
    "3way_right": _THREE_WAY,
    "4way": (_WIDE, _DOWN, _TIGHT),  # at each quarter turn
}

# Unscaled extents of each kind of object: x from, x to, z from, z to, height.
EXTENTS = {
    "duckie": (-0.8244785, 0.8303055, -0.562172, 0.58813, 1.518421),
    "sign_*": (-0.0254, 0.0254, -0.0325, 0.0325, 0.1651),
    "cone": (-10.0, 10.0, -10.0, 10.0, 31.5229),
    "barrier": (-2.032784, 2.032784, -0.4064, 0.4064, 1.143),
    "duckiebot": (-0.100465, 0.100465, -0.0735915, 0.0735915, 0.134701),
    "tree": (-0.985484, 1.012857, -0.70779, 1.290254, 3.564538),
    "house": (-3.2575765, 3.2575765, -4.237041, 4.237041, 4.817894),
    "building": (-1.84, 1.84, -1.22, 1.22, 3.45),
    "bus": (-8.07154, 8.07154, -2.51831, 2.51831, 4.411619),
    "truck": (-4.699833, 4.699833, -2.01845, 2.01845, 5.187868),
    "trafficlight": (-0.056487, 0.056487, -0.291709, 0.291709, 0.365458),
    "checkerboard": (-10.06, 10.06, -10.06, 10.06, 20.12),
}


def place(offsets: ArrayLike, x: float, z: float, heading: float) -> np.ndarray:
    """Points given as (ahead, right) of a pose, as (x, z)."""
    c, s = math.cos(heading), math.sin(heading)
    return np.asarray(offsets) @ np.array(((c, -s), (s, c))) + (x, z)


def rectangle(x0: float, x1: float, z0: float, z1: float) -> np.ndarray:
    return np.array(((x0, z0), (x1, z0), (x1, z1), (x0, z1)))


BODY = rectangle(-BODY_LENGTH / 2, BODY_LENGTH / 2, -BODY_WIDTH / 2, BODY_WIDTH / 2) - (BODY_SETBACK, 0)


def tile_lanes(kind: str, turns: int) -> np.ndarray:
    """A tile's lanes in lookup order, as control points (lanes, 4, 2) in tiles from its centre."""
    quarters = range(4) if kind == "4way" else (turns,)
    # Whole-number matrices keep ties between lanes exact.
    turn = np.array(((0, -1), (1, 0)))
    return np.concatenate([np.array(LANES[kind]) @ np.linalg.matrix_power(turn, n) for n in quarters])

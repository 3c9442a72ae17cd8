"""Building meshes and perspective cameras. A part is an array of corners, as a Mesh holds them."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from beliefscope.render.pipeline.batches import ROUND, TRIANGLE, shape_rows
from beliefscope.render.scene import Color, Mark, Mesh, Points, Shape, arc

NEAR, FAR = 0.01, 100.0  # m
Range = tuple[float, float]


def perspective(
    position: Points, heading: float, pitch_deg: float, fov_deg: float, aspect: float
) -> np.ndarray:
    """A camera at (x, y, z) that is pitched down. Its field of view is from top to bottom."""
    c, s, pitch = math.cos(heading), math.sin(heading), math.radians(pitch_deg)
    level, rise, zoom = math.cos(pitch), math.sin(pitch), 1 / math.tan(math.radians(fov_deg) / 2)
    axes = np.array([(s, 0, c), (c * rise, level, -s * rise), (c * level, -rise, -s * level)])
    right, up, ahead = np.column_stack([axes, -axes @ position])
    depth = (ahead * (FAR + NEAR) - (0, 0, 0, 2 * FAR * NEAR)) / (FAR - NEAR)
    return np.array([right * zoom / aspect, up * zoom, depth, ahead])


def _corners(triangles: np.ndarray, normals: Any, colors: Any) -> np.ndarray:
    corners = np.empty((len(triangles), 3, 10), np.float32)
    corners[..., :3], corners[..., 3:6], corners[..., 6:] = triangles, normals, colors
    return corners.reshape(-1, 10)


def hull(rings: Points, color: Color) -> np.ndarray:
    """A convex solid, stretched over rings (count, corners, 3) and capped at both ends."""
    rings = np.asarray(rings, float)
    turned, count = np.roll(rings, 1, axis=1), rings.shape[1]
    walls = [(rings[:-1], turned[:-1], turned[1:]), (rings[:-1], turned[1:], rings[1:])]
    caps = [(ring[[0] * (count - 2)], ring[1:-1], ring[2:]) for ring in rings[[0, -1]]]
    triangles = np.concatenate([np.stack(each, axis=-2).reshape(-1, 3, 3) for each in walls + caps])
    normals = _normals(triangles)
    inward = np.einsum("ij,ij->i", normals, triangles[:, 0] - rings.mean(axis=(0, 1))) < 0
    triangles[inward] = triangles[inward, ::-1]
    return _corners(triangles[normals.any(axis=1)], 0, color)


def _normals(triangles: np.ndarray) -> np.ndarray:
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def prism(outline: Points, axis: int, ends: Range, color: Color) -> np.ndarray:
    """A convex outline in the other two axes, drawn out along one."""
    return hull([np.insert(np.asarray(outline, float), axis, end, axis=1) for end in ends], color)


def block(x: Range, y: Range, z: Range, color: Color) -> np.ndarray:
    return prism([(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])], 2, z, color)


def disc(centre: Points, radius: Any, sides: int = 12) -> np.ndarray:
    return arc(centre, radius, np.pi / sides, np.pi / sides + 2 * np.pi, sides)[:-1]


def turned(
    profile: Iterable[tuple[float, Any]], color: Color, centre: Points = (0, 0), sides: int = 10
) -> np.ndarray:
    """An upright round solid, from (height, radius) pairs."""
    return hull([np.insert(disc(centre, radius, sides), 1, y, axis=1) for y, radius in profile], color)


def ball(centre: Points, radii: Points, color: Color) -> np.ndarray:
    angles = np.linspace(-1.35, 1.35, 6)
    profile = [(centre[1] + radii[1] * math.sin(a), np.multiply(radii[::2], math.cos(a))) for a in angles]
    return turned(profile, color, centre[::2])


def fitted(parts: Iterable[np.ndarray], scale: Points, shift: Points) -> np.ndarray:
    """Parts as one, stretched and moved, and ready to be shaded."""
    corners = np.concatenate(list(parts))
    triangles = (corners[:, :3] * scale + shift).reshape(-1, 3, 3)
    normals = _normals(triangles)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)
    return _corners(triangles, normals[:, None], corners[:, 6:].reshape(-1, 3, 4))


def placed(part: np.ndarray, x: float, z: float, heading: float) -> np.ndarray:
    c, s = math.cos(heading), math.sin(heading)
    turn = np.array([(c, 0, -s), (0, 1, 0), (s, 0, c)])
    return np.hstack([part[:, :3] @ turn + (x, 0, z), part[:, 3:6] @ turn, part[:, 6:]], dtype=np.float32)


def painted(marks: Iterable[Mark], pen: float, name: str = "") -> Mesh:
    """A flat view's shapes, in opaque paint on the ground. `pen` is the metres in a layout unit of width."""
    rows = np.concatenate(
        [np.empty((0, 11)), *(shape_rows(mark) for mark in marks if isinstance(mark, Shape))]
    )
    a, b, c, kind = rows[:, 0:2], rows[:, 2:4], rows[:, 4:6], rows[:, 6:7]
    length = np.hypot(*(b - a).T)[:, None]
    half = np.where(length > 0, (b - a) / length.clip(1e-12), (1, 0)) * (c[:, :1] * pen + c[:, 1:]) / 2
    # Strokes run on a little, to close the gaps at bends.
    side, more = half[:, ::-1] * (-1, 1), half * (kind == ROUND) * np.where(length > 0, 0.3, 1)
    quad = np.stack([a - more - side, b + more - side, b + more + side, a - more + side], axis=1)
    first = np.where((kind == TRIANGLE)[..., None], np.stack([a, b, c], axis=1), quad[:, :3])
    wanted = np.column_stack([np.ones(len(rows), bool), kind != TRIANGLE]).ravel()
    flat = np.stack([first, quad[:, [0, 2, 3]]], axis=1).reshape(-1, 3, 2)[wanted]
    return Mesh(_corners(np.insert(flat, 1, 0, axis=2), 0, rows[:, None, 7:].repeat(2, axis=0)[wanted]), name)

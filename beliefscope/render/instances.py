"""Shapes as the rows that the shape shader draws: a, b, c (two numbers each), kind and colour."""

from functools import singledispatch
from typing import Any

import numpy as np

from beliefscope.render.scene import Dots, Lines, Polygon, Rectangles

LAYOUT = "2f 2f 2f 1f 4f/i", "a", "b", "c", "kind", "color"
ROUND, FLAT, TRIANGLE = range(3)


def _rows(a: np.ndarray, b: Any, c: Any, kind: int, color: Any) -> np.ndarray:
    rows = np.empty((len(a), 11), np.float32)
    rows[:, 0:2], rows[:, 2:4], rows[:, 4:6], rows[:, 6], rows[:, 7:] = a, b, c, kind, color
    return rows


@singledispatch
def instances(shape: object) -> np.ndarray:
    raise TypeError(f"{shape!r} is not a shape")


@instances.register
def _lines(shape: Lines) -> np.ndarray:
    points = np.asarray(shape.points)
    a, b = (points[:, 0], points[:, 1]) if points.ndim == 3 else (points[:-1], points[1:])
    return _rows(a, b, (shape.width, shape.true_width), ROUND if shape.round else FLAT, shape.color)


@instances.register
def _dots(shape: Dots) -> np.ndarray:
    points = np.reshape(shape.points, (-1, 2))
    return _rows(points, points, (2 * shape.radius, 0), ROUND, shape.color)


@instances.register
def _polygon(shape: Polygon) -> np.ndarray:
    # Triangles have hard edges, so a stroke always covers the outline.
    points = np.asarray(shape.points)
    following = np.concatenate([points[1:], points[:1]])
    edge = _rows(points, following, (shape.width, 0), ROUND, shape.edge or shape.fill)
    if shape.fill is None:
        return edge
    return np.concatenate([_rows(points[1:-1], points[2:], points[0], TRIANGLE, shape.fill), edge])


@instances.register
def _rectangles(shape: Rectangles) -> np.ndarray:
    corners = np.reshape(shape.points, (-1, 4))
    a, b = corners[:, :2], corners[:, 2:]
    return np.concatenate(
        [_rows(a, b, corners[:, third], TRIANGLE, shape.color) for third in ([0, 3], [2, 1])]
    )

"""A layer as the pipeline draws it: a few batches, in pixels, and the area that they touch."""

import itertools
from functools import lru_cache, singledispatch
from typing import Any, NamedTuple

import numpy as np

from beliefscope.render.scene import (
    Box,
    Camera,
    Dots,
    Field,
    Layer,
    Lines,
    Polygon,
    Rectangles,
    Shape,
    Stage,
    Text,
)
from beliefscope.render.style import Style
from beliefscope.render.text import font_pixels, rasterise

# A row of the shape shader's input: points a, b and c, its kind and its colour.
ROW_LAYOUT = "2f 2f 2f 1f 4f/i", "a", "b", "c", "kind", "color"
ROUND, FLAT, TRIANGLE = range(3)
BLOCK = 16  # pixels. Areas are whole blocks, so that an encoder meets few sizes of patch.


class Image(NamedTuple):
    """A texture on a parallelogram."""

    shader: str
    texels: np.ndarray | Stage
    origin: tuple[float, float]
    sides: tuple[float, ...]  # x and y along its rows, then down its columns
    uniforms: dict[str, Any]
    smooth: bool = False


class Batches(NamedTuple):
    camera: Camera  # to pixels
    parts: list[np.ndarray | Image]  # an array is rows for the shape shader
    area: Box | None  # None if nothing shows


def batches(layer: Layer, style: Style) -> Batches:
    camera = Camera(*(style.scale * number for number in layer.camera))
    parts: list[Any] = []
    for are_shapes, marks in itertools.groupby(layer.marks, lambda mark: isinstance(mark, Shape)):
        if not are_shapes:
            parts += [_image(mark, camera, style) for mark in marks]
        else:
            rows = np.concatenate([shape_rows(mark) for mark in marks])
            rows = rows if np.isfinite(rows.sum()) else rows[np.isfinite(rows).all(axis=1)]  # a gap in a log
            parts += [rows] * bool(len(rows))
    clip = Box(*style.pixels(layer.box)).overlap(Box(0, 0, *style.size))
    if not (parts and clip and clip.w and clip.h):
        return Batches(camera, parts, None)
    xs, ys = zip(*(corner for part in parts for corner in _corners(part, camera, style)), strict=True)
    x, y = (int(min(values) // BLOCK) * BLOCK for values in (xs, ys))
    right, bottom = (int(max(values) // BLOCK + 1) * BLOCK for values in (xs, ys))
    # Shaders work in single precision, which far from the origin is too coarse. So shapes are measured from
    # the page's corner.
    camera, origin = camera._replace(dx=0, dy=0), np.array(camera.sees(Box(0, 0, 0, 0))[:2])
    parts = [part if isinstance(part, Image) else _from(origin, part) for part in parts]
    return Batches(camera, parts, clip.overlap(Box(x, y, right - x, bottom - y)))


def _from(origin: np.ndarray, rows: np.ndarray) -> np.ndarray:
    rows[:, :2] -= origin
    rows[:, 2:4] -= origin
    rows[:, 4:6] -= origin * (rows[:, 6:7] == TRIANGLE)
    return rows.astype(np.float32)


def _corners(part: np.ndarray | Image, camera: Camera, style: Style) -> list[tuple[float, float]]:
    """Points whose bounding box holds all that a part draws."""
    if isinstance(part, Image):
        (x, y), (ax, ay, bx, by) = part.origin, part.sides
        return [(x, y), (x + ax, y + ay), (x + bx, y + by), (x + ax + bx, y + ay + by)]
    # A triangle's third point is its polygon's first, or shares its coordinates with the other two.
    points = part[:, :4].reshape(-1, 2).T.copy()
    (x0, y0), (x1, y1) = camera(*points.min(axis=1).tolist()), camera(*points.max(axis=1).tolist())
    widths = (part[:, 4] * style.scale + part[:, 5] * abs(camera.sx)) * (part[:, 6] != TRIANGLE)
    reach = float(widths.max()) / 2 + 2
    return [(min(x0, x1) - reach, min(y0, y1) - reach), (max(x0, x1) + reach, max(y0, y1) + reach)]


def _image(mark: Any, camera: Camera, style: Style) -> Image:
    if isinstance(mark, Text):
        coverage, middle = rasterise(mark.text, font_pixels(mark.size, style.scale), mark.bold)
        (x, y), (h, w) = camera(*mark.at), coverage.shape
        # On whole pixels, so that glyphs stay as crisp as they were rasterised.
        return Image(
            "text",
            coverage,
            (round(x - mark.align * w), round(y) - middle),
            (w, 0, 0, h),
            {"color": mark.color},
        )
    if isinstance(mark, Stage):
        x, y, w, h = style.pixels(mark.box)
        return Image("stage", mark, (x, y), (max(2, w), 0, 0, max(2, h)), {"unit": style.scale})
    return field_image(mark, camera, style.scale)


def field_image(mark: Field, camera: Camera, unit: float) -> Image:
    origin = camera(*(mark.origin - 0.5 * mark.axes.sum(axis=0)))  # nodes are the centres of texels
    sides = tuple((mark.axes * np.c_[list(mark.values.shape[::-1])] * camera[:2]).ravel())
    uniforms = {name: getattr(mark, name) for name in ("color", "bright", "levels", "gain")}
    return Image(
        "field",
        np.ascontiguousarray(mark.values),
        origin,
        sides,
        {**uniforms, "unit": unit},
        mark.smooth,
    )


def _stack(a: np.ndarray, b: Any, c: Any, kind: int, color: Any) -> np.ndarray:
    rows = np.empty((len(a), 11))
    rows[:, 0:2], rows[:, 2:4], rows[:, 4:6], rows[:, 6], rows[:, 7:] = a, b, c, kind, color
    return rows


@singledispatch
def _rows(shape: object) -> np.ndarray:
    raise TypeError(f"{shape!r} is not a shape")


# A map's shapes come back frame after frame under a camera that follows the robot.
shape_rows = lru_cache(maxsize=1024)(_rows)


@_rows.register
def _lines(shape: Lines) -> np.ndarray:
    points = np.asarray(shape.points)
    a, b = (points[:, 0], points[:, 1]) if points.ndim == 3 else (points[:-1], points[1:])
    return _stack(a, b, (shape.width, shape.true_width), ROUND if shape.round else FLAT, shape.color)


@_rows.register
def _dots(shape: Dots) -> np.ndarray:
    points = np.reshape(shape.points, (-1, 2))
    return _stack(points, points, (2 * shape.radius, 0), ROUND, shape.color)


@_rows.register
def _polygon(shape: Polygon) -> np.ndarray:
    # Triangles have hard edges, so a stroke always covers the outline.
    points = np.asarray(shape.points)
    following = np.concatenate([points[1:], points[:1]])
    edge = _stack(points, following, (shape.width, 0), ROUND, shape.edge or shape.fill)
    if shape.fill is None:
        return edge
    return np.concatenate([_stack(points[1:-1], points[2:], points[0], TRIANGLE, shape.fill), edge])


@_rows.register
def _rectangles(shape: Rectangles) -> np.ndarray:
    corners = np.reshape(shape.points, (-1, 4))
    a, b = corners[:, :2], corners[:, 2:]
    return np.concatenate(
        [_stack(a, b, corners[:, third], TRIANGLE, shape.color) for third in ([0, 3], [2, 1])]
    )

"""A scene is plain data: layers of marks, each seen through a camera and clipped to a box.

Boxes and sizes are in layout units, with y down. At 1920x1080 a unit is a pixel.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

Color = tuple[float, float, float, float]
NO_CONTOURS = (1e9, 1e9)  # as a Field's levels
Points = Any  # anything that NumPy reads as an array whose last axis is (x, y)


class Box(NamedTuple):
    x: float
    y: float
    w: float
    h: float

    @property
    def right(self) -> float:
        return self.x + self.w

    @property
    def bottom(self) -> float:
        return self.y + self.h

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def corners(self) -> list[tuple[float, float]]:
        return [(self.x, self.y), (self.right, self.y), (self.right, self.bottom), (self.x, self.bottom)]

    def inset(self, dx: float, dy: float) -> "Box":
        return Box(self.x + dx, self.y + dy, self.w - 2 * dx, self.h - 2 * dy)

    def overlap(self, other: "Box") -> "Box | None":
        (ax, ay, aw, ah), (bx, by, bw, bh) = self, other
        if ax >= bx + bw or bx >= ax + aw or ay >= by + bh or by >= ay + ah:
            return None
        x, y = max(ax, bx), max(ay, by)
        return Box(x, y, min(ax + aw, bx + bw) - x, min(ay + ah, by + bh) - y)

    def union(self, other: "Box") -> "Box":
        x, y = min(self.x, other.x), min(self.y, other.y)
        return Box(x, y, max(self.right, other.right) - x, max(self.bottom, other.bottom) - y)

    def grid(self, columns: int, rows: int, gap: float) -> list["Box"]:
        w, h = (self.w + gap) / columns, (self.h + gap) / rows
        return [
            Box(self.x + i * w, self.y + j * h, w - gap, h - gap) for j in range(rows) for i in range(columns)
        ]

    def rows(self, count: int, columns: int, gap: float) -> list["Box"]:
        """That many boxes in rows. A short last row is stretched to leave no hole."""
        rows = enumerate(self.grid(1, -(-count // columns), gap))
        return [cell for n, row in rows for cell in row.grid(min(columns, count - n * columns), 1, gap)]


class Camera(NamedTuple):
    """Takes (x, y) to (x sx + dx, y sy + dy) in layout units."""

    sx: float = 1.0
    sy: float = 1.0
    dx: float = 0.0
    dy: float = 0.0

    def __call__(self, x: Any, y: Any) -> tuple[Any, Any]:
        return x * self.sx + self.dx, y * self.sy + self.dy

    def sees(self, box: Box) -> Box:
        """What fills a box."""
        return Box((box.x - self.dx) / self.sx, (box.y - self.dy) / self.sy, box.w / self.sx, box.h / self.sy)


def look_at(centre: Points, zoom: float, box: Box) -> Camera:
    return Camera(zoom, zoom, box.centre[0] - zoom * centre[0], box.centre[1] - zoom * centre[1])


def fit(subject: Box, box: Box) -> Camera:
    return look_at(subject.centre, min(box.w / subject.w, box.h / subject.h), box)


class Aim(NamedTuple):
    """Where a user has pointed a view's camera. It means the same in a pane of any size."""

    centre: tuple[float, float]
    span: float  # across the pane's shorter side

    @classmethod
    def of(cls, camera: Camera, box: Box) -> "Aim":
        return cls(camera.sees(box).centre, min(box.w, box.h) / camera.sx)

    def camera(self, box: Box) -> Camera:
        return look_at(self.centre, min(box.w, box.h) / self.span, box)


@dataclass(frozen=True, eq=False)
class Lines:
    """Segments (n, 2, 2) or a path (n, 2), as wide as `width` units plus `true_width` before the camera."""

    points: Points
    color: Color | np.ndarray  # or one for each segment
    width: float = 1.0
    true_width: float = 0.0
    round: bool = True  # its ends
    name: str = ""


@dataclass(frozen=True, eq=False)
class Dots:
    points: Points
    color: Color
    radius: float
    name: str = ""


@dataclass(frozen=True, eq=False)
class Polygon:
    """Every corner must be in plain view of the first, as in any convex shape."""

    points: Points
    fill: Color | None
    edge: Color | None = None
    width: float = 1.0
    name: str = ""


@dataclass(frozen=True, eq=False)
class Rectangles:
    """Upright rectangles (n, 2, 2), each by two opposite corners. Their edges are hard, so they tile."""

    points: Points
    color: Color
    name: str = ""


@dataclass(frozen=True, eq=False)
class Text:
    """One line, centred vertically on `at`. `align` is 0 to start there, 0.5 to centre and 1 to end."""

    at: tuple[float, float]
    text: str
    color: Color
    size: float
    align: float = 0.0
    bold: bool = False
    name: str = ""


@dataclass(frozen=True, eq=False)
class Field:
    """A density on a grid whose node [row, column] lies at origin + (column, row) @ axes."""

    origin: Points
    axes: Points
    values: np.ndarray  # float16
    gain: float  # values times this are 1 at full colour
    levels: tuple[float, float]  # the inner and outer contour, in the same terms as `values`
    color: Color
    bright: Color
    smooth: bool = True  # or in blocks
    name: str = ""


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles in space: x and z as on the map, and y up. A corner is ten float32: its position, its face's
    normal (zero if it is not to be shaded) and its colour."""

    corners: np.ndarray
    name: str = ""


class Solid(NamedTuple):
    mesh: Mesh
    at: tuple[float, float, float] = (0.0, 0.0, 0.0)  # x, z, heading
    alpha: float = 1.0


@dataclass(frozen=True, eq=False)
class Stage:
    """A picture in perspective, which fills a box."""

    box: Box
    eye: np.ndarray  # (4, 4), from the world to OpenGL's clip space
    sky: Color
    ground: tuple[Mesh | Field, ...]  # flat, each over the last
    solids: tuple[Solid, ...]  # any that are translucent come last
    name: str = ""


Shape = Lines | Dots | Polygon | Rectangles
Mark = Shape | Text | Field | Stage


@dataclass(frozen=True, eq=False)
class Layer:
    box: Box
    marks: tuple[Mark, ...]
    camera: Camera = Camera()  # noqa: RUF009
    name: str = ""


@dataclass(frozen=True)
class Scene:
    """`still` lies under `layers`. The pipeline redraws a layer only when it is given a different
    layer object, and everything only when `still` changes, so builders cache what they can."""

    still: tuple[Layer, ...] = ()
    layers: tuple[Layer, ...] = ()

    def find(self, name: str) -> list[Any]:
        return [mark for layer in self.still + self.layers for mark in layer.marks if mark.name == name]


def over(card: Layer, backdrop: Iterable[Layer], layers: Iterable[Layer], moving: bool) -> Scene:
    """A pane. A backdrop that may move is kept out of `still`, or each move would redraw the whole frame."""
    return Scene((card,), (*backdrop, *layers)) if moving else Scene((card, *backdrop), tuple(layers))


def text_last(marks: Iterable[Mark]) -> tuple[Mark, ...]:
    """So that nothing covers the text, and the shapes go in one draw call."""
    return tuple(sorted(marks, key=lambda mark: isinstance(mark, Text)))


def combine(scenes: Iterable[Scene]) -> Scene:
    scenes = list(scenes)
    return Scene(sum((scene.still for scene in scenes), ()), sum((scene.layers for scene in scenes), ()))


def arc(
    centre: Points, radius: Any, start: float = 0.0, end: float = 2 * np.pi, count: int = 48
) -> np.ndarray:
    """Points along a circle, or an ellipse if `radius` is a pair."""
    angles = np.linspace(start, end, count + 1)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1) * radius + centre


def rounded(box: Box, radius: float) -> np.ndarray:
    centres = np.roll(box.inset(radius, radius).corners, 2, axis=0)
    return np.concatenate(
        [arc(c, radius, k * np.pi / 2, (k + 1) * np.pi / 2, 5) for k, c in enumerate(centres)]
    )

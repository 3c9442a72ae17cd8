"""What a step of this world shows to policies, recordings and views. Plain data, with no kernels.

The frame is the usual one: x to the right, y up, and angles counter-clockwise from x.
"""

import base64
import bisect
import zlib
from functools import cached_property

import numpy as np

from beliefscope.files import Data

BELIEF = "whole cloud"
ACTIONS = {  # as shares of the top speed and turn rate
    "forward": (1, 0),
    "forward_left": (1, 1),
    "forward_right": (1, -1),
    "left": (0, 1),
    "right": (0, -1),
    "stop": (0, 0),
}
UNKNOWN, FREE, OCCUPIED = range(3)

Point = tuple[float, float]
Bounds = tuple[float, float, float, float]  # x from, x to, y from, y to


class Occupancy(Data):
    origin: tuple[float, float, float]  # the pose of the lower left corner
    resolution: float  # m per cell
    columns: int
    packed: str  # a byte for each cell, bottom row first, deflated and in base 64

    def __hash__(self) -> int:
        return hash(self.packed)

    def __eq__(self, other: object) -> bool:  # the usual one would compare the cached arrays
        return isinstance(other, Occupancy) and self.model_dump() == other.model_dump()

    @classmethod
    def of(cls, cells: np.ndarray, resolution: float, origin: tuple[float, float, float]) -> "Occupancy":
        packed = base64.b64encode(zlib.compress(cells.astype(np.uint8).tobytes())).decode()
        return cls(origin=origin, resolution=resolution, columns=cells.shape[1], packed=packed)

    @cached_property
    def cells(self) -> np.ndarray:
        unpacked = zlib.decompressobj().decompress(base64.b64decode(self.packed), 2**28)
        return np.frombuffer(unpacked, np.uint8).reshape(-1, self.columns)

    @property
    def axes(self) -> np.ndarray:
        """The step to the next column, and to the next row."""
        c, s = np.cos(self.origin[2]), np.sin(self.origin[2])
        return self.resolution * np.array([(c, s), (-s, c)])

    @cached_property
    def corners(self) -> np.ndarray:
        """Of the part that is known. A ROS map is often mostly margin."""
        known = self.cells != UNKNOWN
        xs, ys = (np.flatnonzero(known.any(axis) | ~known.any())[[0, -1]] + (0, 1) for axis in (0, 1))
        return np.asarray(np.array([(x, y) for x in xs for y in ys]) @ self.axes + self.origin[:2])


class Site(Data):
    """The backdrop."""

    landmarks: tuple[Point, ...] = ()
    polylines: tuple[tuple[Point, ...], ...] = ()
    occupancy: Occupancy | None = None
    bounds: Bounds | None = None  # what a view shows; None to take in the backdrop and the run

    def __hash__(self) -> int:
        return hash((len(self.landmarks), len(self.polylines), self.bounds))  # views look it up every frame

    def same_place(self, other: "Site") -> bool:
        return self.model_copy(update={"bounds": other.bounds}) == other

    @property
    def points(self) -> np.ndarray:
        parts = [self.landmarks, *self.polylines, self.occupancy.corners if self.occupancy else ()]
        return np.concatenate([np.reshape(part, (-1, 2)) for part in parts])

    def describe(self) -> dict[str, int]:
        return {"landmarks": len(self.landmarks)}


class Pose(Data):
    x: float
    y: float
    heading: float | None


class Truth(Data):
    pose: Pose
    # Poses on the way here, each as its share of the time since the last step, x, y and heading.
    ticks: tuple[tuple[float, float, float, float | None], ...] = ()
    goal: Point | None = None

    @property
    def position(self) -> Point:
        return self.pose.x, self.pose.y

    def towards(self, later: "Truth", fraction: float) -> "Truth":
        """The truth at the last tick within that fraction of the next step."""
        passed = bisect.bisect(later.ticks, fraction + 1e-7, key=lambda tick: tick[0])
        if not passed:
            return self
        _, x, y, heading = later.ticks[passed - 1]
        return self.model_copy(update={"pose": Pose(x=x, y=y, heading=heading)})


class Observation(Data):
    sightings: tuple[tuple[float, float], ...] = ()  # range, and bearing to the left
    landmarks: tuple[int, ...] = ()  # the number of each, if that is known
    points: tuple[Point, ...] = ()  # ahead of the robot, and to its left


class Estimates(Data):
    """The form in which the belief was given, with a Gaussian's own numbers."""

    form: str = "particles"
    weights: tuple[float, ...] = ()
    means: tuple[tuple[float, ...], ...] = ()
    covariances: tuple[tuple[tuple[float, ...], ...], ...] = ()

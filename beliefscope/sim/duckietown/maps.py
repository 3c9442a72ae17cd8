"""Duckietown map files (format 1), and the resolved map that the simulator and the views share."""

import logging
import math
from collections import Counter
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from beliefscope.errors import InputError, suggest
from beliefscope.files import Data, Section, read_yaml, validate
from beliefscope.sim.duckietown.geometry import EXTENTS, LANES, place, rectangle

BUNDLED = Path(__file__).parents[2] / "assets" / "maps"
MAX_SIDE = 200  # tiles
MAX_OBJECTS = 5000
ORIENTATIONS = "SENW"

_LONG, _SHORT = 0.09, 0.035
_SLOTS = [(_LONG, _SHORT), (_SHORT, _LONG), (-_SHORT, _LONG), (-_LONG, _SHORT)]
_SLOTS += [(-a, -b) for a, b in _SLOTS]

Number = Annotated[float, Field(ge=-1e6, le=1e6)]
Index = Annotated[int, Field(ge=-(10**6), le=10**6)]
Size = Annotated[float, Field(ge=1e-6, le=1e3)]


def _extents(kind: str) -> tuple[float, float, float, float, float]:
    return EXTENTS["sign_*" if kind.startswith("sign_") else kind]


class Thing(Data):
    """An object on the map, where it starts."""

    kind: str
    x: float
    z: float
    heading: float
    scale: float
    drives: bool = False

    @property
    def extents(self) -> tuple[float, ...]:
        return tuple(self.scale * extent for extent in _extents(self.kind))

    @property
    def outline(self) -> np.ndarray:
        """The footprint's corners, as (ahead, right) of the object."""
        return rectangle(*self.extents[:4])

    @property
    def corners(self) -> np.ndarray:
        return place(self.outline, self.x, self.z, self.heading)

    @property
    def is_sign(self) -> bool:
        return self.kind.startswith("sign_")

    @property
    def is_duck(self) -> bool:
        return self.kind == "duckie"

    @property
    def moves(self) -> bool:
        """Whether its pose is part of the state."""
        return self.is_duck or self.drives

    @property
    def solid(self) -> bool:
        return self.kind != "trafficlight"

    @property
    def opaque(self) -> bool:
        """Whether it hides what is behind it. Signs and ducks are too slight to."""
        return self.solid and not (self.is_sign or self.is_duck)


class Town(Data):
    tile_size: float
    tiles: tuple[tuple[tuple[str, int], ...], ...]  # rows of (kind, quarter turns)
    objects: tuple[Thing, ...] = ()
    start_tile: tuple[int, int] | None = None
    start_pose: tuple[float, float, float] | None = None  # from the start tile's corner

    def __hash__(self) -> int:
        # Views look a map up every frame; hashing all of it is slow.
        return hash((self.shape, len(self.objects)))

    @property
    def shape(self) -> tuple[int, int]:
        """Columns and rows."""
        return len(self.tiles[0]), len(self.tiles)

    @property
    def size(self) -> tuple[float, float]:
        return self.shape[0] * self.tile_size, self.shape[1] * self.tile_size

    @property
    def movers(self) -> list[Thing]:
        return [thing for thing in self.objects if thing.moves]

    def describe(self) -> dict[str, Any]:
        kinds = Counter(thing.kind for thing in self.objects)
        return {"map": "{} by {} tiles".format(*self.shape), "objects": dict(kinds)}

    def drivable(self) -> list[tuple[int, int]]:
        """The (column, row) of each road tile, in row order."""
        return [(i, j) for j, row in enumerate(self.tiles) for i, tile in enumerate(row) if tile[0] in LANES]

    def with_objects(self, *entries: "ObjectEntry") -> "Town":
        placed = tuple(entry.placed(self) for entry in entries)
        return self.model_copy(update={"objects": self.objects + placed})


class _Transform(Section):
    p: tuple[Number, Number] = (0.0, 0.0)
    theta: Number | None = None
    theta_deg: Number = 0.0

    @property
    def heading(self) -> float:
        return math.radians(self.theta_deg) if self.theta is None else self.theta


class _Pose(Data):
    transform: _Transform = Field(alias="~SE2Transform")


class _Place(Section):
    tile: tuple[Index, Index]
    relative: _Pose | None = None


class _Attach(Section):
    tile: tuple[Index, Index]
    slot: Annotated[int, Field(ge=0, le=7)]


class ObjectEntry(Section):
    kind: str
    pos: Annotated[list[Number], Field(min_length=2, max_length=3)] | None = None  # a third is a height
    rotate: Number = 0.0
    pose: _Pose | None = None
    place: _Place | None = None
    attach: _Attach | None = None
    height: Size | None = None
    scale: Size = 1.0
    static: bool = True
    optional: Any = None  # these three are for looks
    tag: Any = None
    color: Any = None

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        kind = kind.strip()
        if kind.lower() not in (*EXTENTS, "floor_tag") and not kind.lower().startswith("sign_"):
            raise ValueError(f"unknown kind {kind!r}. {suggest(kind, [*EXTENTS, 'sign_stop'])}")
        return kind if kind.startswith("sign_") and kind.lower() != "sign_stop" else kind.lower()

    def placed(self, town: Town) -> Thing:
        ts, (columns, rows) = town.tile_size, town.shape
        if self.pos is not None:
            # The reference counts from the number of columns here, not of rows.
            u, w, heading = self.pos[0] * ts, (columns - 1 - self.pos[1]) * ts, -math.radians(self.rotate)
        elif self.pose is not None:
            (u, w), heading = self.pose.transform.p, self.pose.transform.heading
        elif self.place is not None:
            offset = self.place.relative.transform if self.place.relative else _Transform()
            u, w = ((index + 0.5) * ts + p for index, p in zip(self.place.tile, offset.p, strict=True))
            heading = offset.heading
        elif self.attach is not None:
            u, w = ((i + s) * ts for i, s in zip(self.attach.tile, _SLOTS[self.attach.slot], strict=True))
            heading = math.radians(self.rotate)
        else:
            raise InputError(f"a {self.kind} has no placement. Give it one of pos, pose, place or attach.")
        scale = self.scale if self.height is None else self.height / _extents(self.kind)[4]
        drives = self.kind == "duckiebot" and not self.static
        return Thing(kind=self.kind, x=u, z=rows * ts - w, heading=heading, scale=scale, drives=drives)


class _MapFile(Section):
    tile_size: Annotated[float, Field(ge=0.05, le=100)]
    tiles: Annotated[
        list[Annotated[list[str], Field(min_length=1, max_length=MAX_SIDE)]], Field(min_length=1)
    ]
    objects: Annotated[dict[Any, ObjectEntry], Field(max_length=MAX_OBJECTS, default_factory=dict)]
    start_tile: tuple[int, int] | None = None
    start_pose: tuple[tuple[Number, Number, Number], Number] | None = None
    version: Any = None

    @field_validator("objects", mode="before")
    @classmethod
    def _by_name(cls, objects: Any) -> Any:
        return dict(enumerate(objects)) if isinstance(objects, list) else objects or {}

    @field_validator("tiles")
    @classmethod
    def _a_grid(cls, rows: list[list[str]]) -> list[list[str]]:
        if len(rows) > MAX_SIDE:
            raise ValueError(f"has {len(rows)} rows; the limit is {MAX_SIDE}.")
        for number, row in enumerate(rows, 1):
            if len(row) != len(rows[0]):
                raise ValueError(f"row {number} has {len(row)} tiles, but row 1 has {len(rows[0])}.")
            for text in row:
                _tile(text)
        return rows


def _tile(text: str) -> tuple[str, int]:
    kind, slash, facing = (piece.strip() for piece in text.partition("/"))
    facing = facing.upper() if slash else "E"
    if facing not in tuple(ORIENTATIONS):
        raise ValueError(f"{text!r} should end in /S, /E, /N or /W.")
    return kind.lower(), ORIENTATIONS.index(facing)


def bundled_maps() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.yaml"))


def find_map(name: str, *folders: Path) -> Path:
    """A bundled map's name, or a path from one of `folders`, with or without its extension."""
    if name in bundled_maps():
        return BUNDLED / f"{name}.yaml"
    for path in (folder / (name + suffix) for folder in folders for suffix in ("", ".yaml", ".yml")):
        if path.is_file():
            return path
    where = folders[0].resolve()
    raise InputError(f"no file {name!r} in {where}, and no such bundled map. {suggest(name, bundled_maps())}")


def load_map(path: Path) -> Town:
    # Published maps repeat object names, and the reference keeps the last of each.
    file = validate(_MapFile, read_yaml(path, repeats=True), path)
    start = file.start_pose and (file.start_pose[0][0], file.start_pose[0][2], file.start_pose[1])
    tiles = tuple(tuple(map(_tile, row)) for row in file.tiles)
    for kind in sorted({kind for row in tiles for kind, _ in row} - set(LANES)):
        if close := get_close_matches(kind, LANES, n=1, cutoff=0.75):  # the format allows any name
            logging.getLogger("beliefscope").warning(
                f"{path}: {kind!r} is not a road tile. Did you mean {close[0]!r}?"
            )
    town = Town(tile_size=file.tile_size, tiles=tiles, start_tile=file.start_tile, start_pose=start)
    try:
        return town.with_objects(*(entry for entry in file.objects.values() if entry.kind != "floor_tag"))
    except InputError as error:
        raise InputError(f"{path}: objects: {error}") from None

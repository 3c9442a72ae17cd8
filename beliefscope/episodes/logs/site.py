"""A log's backdrop, from what a user gives."""

from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from beliefscope.episodes.logs.entry import MAX_DISTANCE, rows_of
from beliefscope.errors import InputError
from beliefscope.files import Data, read_yaml, validate
from beliefscope.sim.planar.records import FREE, OCCUPIED, UNKNOWN, Occupancy, Site

MAX_POINTS, MAX_SIDE = 200_000, 10_000
Distance = Annotated[float, Field(ge=-MAX_DISTANCE, le=MAX_DISTANCE)]
Share = Annotated[float, Field(ge=0, le=1)]


class _RosMap(Data):
    image: str
    resolution: Annotated[float, Field(ge=1e-6, le=1e6)]
    origin: tuple[Distance, Distance, float]
    negate: bool = False
    occupied_thresh: Share = 0.65
    free_thresh: Share = 0.196
    mode: Literal["trinary", "scale", "raw"] = "trinary"


def read_occupancy(path: Path) -> Occupancy:
    """A map as ROS's map server saves it: a YAML file that names an image."""
    from PIL import Image

    about = validate(_RosMap, read_yaml(path), path)
    # A map that was copied from the robot may still name its image by the path there.
    file = next(
        filter(Path.is_file, (path.parent / about.image, path.parent / Path(about.image).name)),
        path.parent / about.image,
    )
    try:
        with Image.open(file) as image:
            if max(image.size) > MAX_SIDE:
                raise InputError(
                    f"{file}: is {image.width} by {image.height}; the limit is {MAX_SIDE:,} a side."
                )
            pixels = np.asarray(image.convert("RGBA"))[::-1]
    except InputError:
        raise
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{path}: image: cannot read {file}: {getattr(error, 'strerror', None) or error}."
        ) from None
    shades = np.arange(3 * 255 + 1) / 3
    chance = shades / 100 if about.mode == "raw" else shades / 255 if about.negate else 1 - shades / 255
    states = np.select(
        [chance > 1, chance > about.occupied_thresh, chance < about.free_thresh],
        [UNKNOWN, OCCUPIED, FREE],
        UNKNOWN,
    )
    cells = states.astype(np.uint8)[pixels[..., :3].sum(axis=2, dtype=np.uint16)]
    cells[pixels[..., 3] < 255] = UNKNOWN
    return Occupancy.of(cells, about.resolution, about.origin)


def site_of(landmarks: Any = (), polylines: Any = (), occupancy: str | Path | None = None) -> Site:
    def points(name: str, value: Any) -> Any:
        rows = rows_of(name, value, (2,), "rows of x and y", MAX_POINTS)
        if not (abs(rows) <= MAX_DISTANCE).all():
            raise InputError(f"{name}: holds a number that is not finite, or is beyond ±{MAX_DISTANCE:g}.")
        return rows.tolist()

    # One line may be given in place of a list of them.
    lines = [polylines] if len(polylines) and np.ndim(polylines[0]) == 1 else polylines
    grid = read_occupancy(Path(occupancy)) if occupancy else None
    return Site(
        landmarks=points("landmarks", landmarks),
        polylines=tuple(points("polylines", line) for line in lines),
        occupancy=grid,
    )

"""What a user logs at one moment, checked for shape. This much runs in the user's process, so it is light."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from beliefscope.errors import InputError
from beliefscope.sim.scenario import MAX_PARTICLES

MAX_DISTANCE = 1e10  # from the origin, which is enough for UTM in millimetres
MAX_COMPONENTS, MAX_READINGS = 200, 100_000
# Columns that a recording has of its own.
RESERVED = {
    *("step", "time", "x", "y", "heading", "action", "events", "reason"),
    *("furthest_reading", "observation_age", "belief_age", "belief_x", "belief_y", "belief_heading"),
    *("position_error", "heading_error", "radius90", "inside50", "inside90", "lost", "log_score", "nees"),
    *("entropy", "effective_size", "modes", "mode_mass"),
}


@dataclass
class Entry:
    time: float
    pose: np.ndarray | None = None  # x, y, and a heading or nan
    readings: dict[str, np.ndarray] = field(default_factory=dict)  # "sightings" and "points"
    belief: Any = None  # arrays by name, or a belief that is already summarised
    scalars: dict[str, float] = field(default_factory=dict)
    events: list[str] = field(default_factory=list)
    # Rows of time and pose since the last entry, which get no step of their own.
    passing: np.ndarray | None = None

    def merge(self, later: "Entry") -> None:
        """Take in more about the same moment."""
        self.pose = self.pose if later.pose is None else later.pose
        self.belief = self.belief if later.belief is None else later.belief
        for name, rows in later.readings.items():
            self.readings[name] = np.concatenate([self.readings.get(name, rows[:0]), rows])
        self.scalars |= later.scalars
        self.events += later.events


def _numbers(name: str, value: Any) -> np.ndarray:
    try:
        return np.asarray(value, float)
    except (TypeError, ValueError):
        raise InputError(f"{name}: should be an array of numbers, not this {type(value).__name__}.") from None


def rows_of(name: str, value: Any, widths: tuple[int, ...], meaning: str, limit: int) -> np.ndarray:
    """As rows. A flat list or a column is one row."""
    rows = _numbers(name, value)
    shape = rows.shape
    if not rows.size:
        return rows.reshape(0, widths[0])
    if rows.ndim == 1 or shape[1:] == (1,):
        rows = rows.reshape(1, -1)
    if rows.ndim != 2 or rows.shape[1] not in widths:
        hint = " Transpose it, or pick those columns." if rows.ndim == 2 and min(rows.shape) > 1 else ""
        raise InputError(f"{name}: should be {meaning}, but its shape is {shape}.{hint}")
    if len(rows) > limit:
        raise InputError(f"{name}: has {len(rows):,} rows; the limit is {limit:,}.")
    return rows


def _weights(value: Any, count: int, of: str) -> np.ndarray:
    weights = np.ones(count) if value is None else _numbers("weights", value).ravel()
    if len(weights) != count:
        raise InputError(f"weights: there are {len(weights):,} of them for {count:,} {of}.")
    return weights


def belief_of(
    particles: Any, weights: Any, mean: Any, covariance: Any, grid: Any, extent: Any
) -> dict[str, np.ndarray] | None:
    given = {"particles": particles, "mean": mean, "grid": grid}
    forms = [name for name, value in given.items() if value is not None]
    if len(forms) > 1:
        raise InputError(f"Give the belief in one form, not as both {forms[0]} and {forms[1]}.")
    if (mean is None) != (covariance is None) or (grid is None) != (extent is None):
        raise InputError("mean and covariance go together, and so do grid and extent.")
    if weights is not None and particles is None and mean is None:
        raise InputError("weights: belong to particles, or to the means of a mixture.")
    if particles is not None:
        particles = rows_of(
            "particles", particles, (2, 3), "rows of x, y and perhaps a heading", MAX_PARTICLES
        )
        return {"particles": particles, "weights": _weights(weights, len(particles), "particles")}
    if mean is not None:
        means = rows_of("mean", mean, (2, 3), "x, y and perhaps a heading, or rows of those", MAX_COMPONENTS)
        covariances, (count, size) = _numbers("covariance", covariance), means.shape
        if covariances.shape not in ((size, size), (count, size, size)):
            raise InputError(
                f"covariance: should be {size} by {size}, as the mean is, "
                f"but its shape is {covariances.shape}."
            )
        covariances = np.broadcast_to(covariances, (count, size, size))
        return {"means": means, "covariances": covariances, "weights": _weights(weights, count, "means")}
    if grid is None:
        return None
    grid, extent = _numbers("grid", grid), _numbers("extent", extent)
    if grid.ndim != 2 or not 0 < grid.size <= MAX_PARTICLES:
        raise InputError(
            f"grid: should have rows and columns, {MAX_PARTICLES:,} cells at most, "
            f"but its shape is {grid.shape}."
        )
    if extent.shape != (4,) or not (np.isfinite(extent).all() and (extent[::2] < extent[1::2]).all()):
        raise InputError("extent: should be the grid's edges, as (left, right, bottom, top).")
    return {"weights": grid, "extent": extent}


def entry_of(
    time: Any, pose: Any, readings: Mapping[str, Any], belief: Any, scalars: Any, events: str | Iterable[str]
) -> Entry:
    if np.ndim(moment := _numbers("time", time)) or not math.isfinite(moment):
        raise InputError(f"time: should be a finite number of seconds, not {time!r}.")
    if abs(moment) > 1e11:
        raise InputError(f"time: {time} is too large for seconds. Is it in milliseconds or nanoseconds?")
    entry = Entry(
        float(moment), belief=belief, events=[events] if isinstance(events, str) else list(map(str, events))
    )
    if pose is not None:
        row = rows_of("pose", pose, (2, 3), "x, y and perhaps a heading", 1).ravel()
        entry.pose = np.append(row, math.nan)[:3] if len(row) and np.isfinite(row[:2]).all() else None
        if entry.pose is not None and abs(row[:2]).max() > MAX_DISTANCE:
            raise InputError(f"pose: should be within ±{MAX_DISTANCE:g}, not {row[:2].tolist()}.")
    for name, (key, meaning) in {
        "range_bearing": ("sightings", "range and bearing"),
        "points": ("points", "x and y"),
    }.items():
        if readings[name] is not None:
            rows = rows_of(name, readings[name], (2,), f"rows of {meaning}", MAX_READINGS)
            # A scanner says "nothing" with inf or nan.
            entry.readings[key] = rows[np.isfinite(rows).all(axis=1)]
    if not isinstance(scalars or {}, Mapping):
        raise InputError("scalars: should be a dictionary from names to numbers.")
    for name, value in (scalars or {}).items():
        if name in RESERVED:
            raise InputError(
                f"scalars: the recording has its own {name!r}. Use another name, such as 'my_{name}'."
            )
        if (number := _numbers(f"scalars: {name}", value)).size != 1:
            raise InputError(f"scalars: {name} should be one number, but its shape is {number.shape}.")
        entry.scalars[str(name)] = number.item()
    return entry

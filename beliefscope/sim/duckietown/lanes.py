"""Finding the road and the lane under a point."""

import math

from beliefscope.jit import kernel
from beliefscope.sim.duckietown.model import Model
from beliefscope.sim.records import Record


@kernel
def lanes_under(model: Model, x: float, z: float) -> tuple[int, int]:
    """The range of `model.lanes` on the tile under a point. It is empty off the road."""
    size = model.rules[0]["tile_size"]
    i, j = x / size, z / size
    if 0 <= i < model.tiles.shape[1] and 0 <= j < model.tiles.shape[0]:
        return model.tiles[int(j), int(i), 0], model.tiles[int(j), int(i), 1]
    return 0, 0


@kernel
def on_road(model: Model, x: float, z: float) -> bool:
    first, last = lanes_under(model, x, z)
    return first < last


@kernel
def lane_towards(model: Model, x: float, z: float, fx: float, fz: float, unit: int) -> int:
    """The lane here whose chord best follows a direction, or -1. With `unit` 1, chords are normalised."""
    first, last = lanes_under(model, x, z)
    best, best_dot = -1, -math.inf
    for k in range(first, last):
        chord = model.lanes[k]["chord"]
        dot = chord[unit, 0] * fx + chord[unit, 1] * fz
        if dot > best_dot:
            best, best_dot = k, dot
    return best


@kernel
def _offset(lane: Record, t: float, x: float, z: float) -> tuple[float, float]:
    """From the lane's point at parameter t to (x, z), given from the tile's centre."""
    c = lane["curve"]
    square = t * t
    return (
        (x - c[0, 0] - c[1, 0] * t) - (c[2, 0] + c[3, 0] * t) * square,
        (z - c[0, 1] - c[1, 1] * t) - (c[2, 1] + c[3, 1] * t) * square,
    )


@kernel
def _gap(lane: Record, t: float, x: float, z: float) -> float:
    dx, dz = _offset(lane, t, x, z)
    return dx * dx + dz * dz


@kernel
def beside_lane(model: Model, k: int, x: float, z: float) -> tuple[float, float, float, float]:
    """The offset of (x, z) from lane k of its tile, and the lane's unit tangent there.

    The point on the lane comes from the reference's bisection, which is near but not at the closest one.
    """
    size, lane = model.rules[0]["tile_size"], model.lanes[k]
    x, z = x - (int(x / size) + 0.5) * size, z - (int(z / size) + 0.5) * size
    low, high = 0.0, 1.0
    at_low, at_high = _gap(lane, low, x, z), _gap(lane, high, x, z)
    for _ in range(8):
        middle = 0.5 * (low + high)
        at_middle = _gap(lane, middle, x, z)
        if at_low < at_high:
            high, at_high = middle, at_middle
        else:
            low, at_low = middle, at_middle
    t, c = 0.5 * (low + high), lane["curve"]
    dx, dz = _offset(lane, t, x, z)
    tx = c[1, 0] + t * (2 * c[2, 0] + 3 * t * c[3, 0])
    tz = c[1, 1] + t * (2 * c[2, 1] + 3 * t * c[3, 1])
    length = math.sqrt(tx * tx + tz * tz)
    return dx, dz, tx / length, tz / length


@kernel
def lane_pose(
    model: Model, x: float, z: float, fx: float, fz: float
) -> tuple[bool, float, float, float, float]:
    """Whether a pose is on the road; its offset and angle to the right of its lane; the lane's tangent.

    Off the road the tangent is the pose's own forward direction.
    """
    k = lane_towards(model, x, z, fx, fz, 0)
    if k < 0:
        return False, 0.0, 0.0, fx, fz
    dx, dz, tx, tz = beside_lane(model, k, x, z)
    angle = math.acos(min(1.0, max(-1.0, fx * tx + fz * tz)))
    return True, dz * tx - dx * tz, -angle if fz * tx - fx * tz < 0 else angle, tx, tz


@kernel
def forward(heading: float) -> tuple[float, float]:
    return math.cos(heading), -math.sin(heading)

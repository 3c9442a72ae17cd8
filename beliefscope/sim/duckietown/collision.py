"""What the robot's body touches, and what a line of sight crosses."""

import math

import numpy as np

from beliefscope.jit import kernel
from beliefscope.sim.duckietown.geometry import BODY_LENGTH, BODY_SETBACK, BODY_WIDTH
from beliefscope.sim.duckietown.lanes import on_road
from beliefscope.sim.duckietown.model import Model
from beliefscope.sim.duckietown.names import DUCK
from beliefscope.sim.records import Record

HALF_LENGTH, HALF_WIDTH = BODY_LENGTH / 2, BODY_WIDTH / 2


@kernel
def pose_of(model: Model, movers: np.ndarray, k: int) -> tuple[float, float, float, float]:
    """Where object k is now, and the way it faces."""
    if k < len(movers):
        return movers[k]["x"], movers[k]["z"], movers[k]["fx"], movers[k]["fz"]
    thing = model.things[k]
    return thing["x"], thing["z"], thing["fx"], thing["fz"]


@kernel
def _touches(
    thing: Record,
    pose: tuple[float, float, float, float],
    box: tuple[float, float, float, float, float, float],
) -> bool:
    """The separating-axis test against a box (centre, forward, half length, half width)."""
    x, z, fx, fz, length, width = box
    dx, dz, gx, gz = pose[0] - x, pose[1] - z, pose[2], pose[3]
    reach = thing["reach"] + length + width
    if dx * dx + dz * dz > reach * reach:
        return False
    dx += thing["ahead"] * gx - thing["right"] * gz
    dz += thing["ahead"] * gz + thing["right"] * gx
    cos, sin = abs(fx * gx + fz * gz), abs(fx * gz - fz * gx)
    its_length, its_width = thing["half_length"], thing["half_width"]
    return bool(
        abs(dx * fx + dz * fz) <= length + its_length * cos + its_width * sin
        and abs(dz * fx - dx * fz) <= width + its_length * sin + its_width * cos
        and abs(dx * gx + dz * gz) <= its_length + length * cos + width * sin
        and abs(dz * gx - dx * gz) <= its_width + length * sin + width * cos
    )


@kernel
def body_hits(
    model: Model, movers: np.ndarray, x: float, z: float, fx: float, fz: float
) -> tuple[bool, bool]:
    """Whether the body at this pose touches anything, and whether it touches a shown duck."""
    body = x - BODY_SETBACK * fx, z - BODY_SETBACK * fz, fx, fz, HALF_LENGTH, HALF_WIDTH
    anything = duck = False
    for k in range(len(model.things)):
        thing = model.things[k]
        if thing["solid"] and _touches(thing, pose_of(model, movers, k), body):
            anything = True
            duck = duck or (thing["label"] == DUCK and movers[k]["shown"])
    return anything, duck


@kernel
def valid_pose(
    model: Model, movers: np.ndarray, x: float, z: float, fx: float, fz: float, margin: float
) -> bool:
    x, z = x - BODY_SETBACK * fx, z - BODY_SETBACK * fz
    side, front = margin * HALF_WIDTH, margin * HALF_LENGTH
    return (
        on_road(model, x, z)
        and on_road(model, x - side * fz, z + side * fx)
        and on_road(model, x + side * fz, z - side * fx)
        and on_road(model, x + front * fx, z + front * fz)
        and not body_hits(model, movers, x, z, fx, fz)[0]  # set back twice, as in the reference
    )


@kernel
def hidden(model: Model, movers: np.ndarray, x: float, z: float, dx: float, dz: float) -> bool:
    """Whether an opaque object lies between (x, z) and that point plus (dx, dz)."""
    length = max(math.sqrt(dx * dx + dz * dz), 1e-12)
    line = x + dx / 2, z + dz / 2, dx / length, dz / length, length / 2, 0.0
    for k in range(len(model.things)):
        if model.things[k]["opaque"] and _touches(model.things[k], pose_of(model, movers, k), line):
            return True
    return False

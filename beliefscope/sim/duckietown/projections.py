"""Reading the raw state, table index and features from a state, and the stop tracker between them.

From the true state these are privileged. An agent gets them from its estimates, through the same kernels.
"""

import math

import numpy as np

from beliefscope.jit import kernel
from beliefscope.sim.duckietown.lanes import lane_pose, lane_towards
from beliefscope.sim.duckietown.model import Model
from beliefscope.sim.duckietown.motion import may_cross
from beliefscope.sim.duckietown.names import DUCK, FULL_STOP, PASSED_STOP, STOP_SIGN, STOP_VIOLATION
from beliefscope.sim.records import Record

MAX_D, MAX_PHI = 0.25, math.pi / 2


@kernel
def note_lane(robot: Record, out: Record, on_road: bool, dist: float, angle: float) -> None:
    """Begin a projection: the lane pose and speed, with no bend, sign or duck as yet."""
    if on_road:
        robot["last_dist"], robot["last_angle"] = dist, angle
        out["d"], out["phi"] = min(MAX_D, max(-MAX_D, dist)), min(MAX_PHI, max(-MAX_PHI, angle))
    else:
        dist, angle = robot["last_dist"], robot["last_angle"]
        out["d"] = -MAX_D if (dist if abs(dist) > 1e-9 else angle) < 0 else MAX_D
        out["phi"] = -MAX_PHI if (angle if abs(angle) > 1e-9 else dist) < 0 else MAX_PHI
    out["on_road"], out["dist"], out["v"] = on_road, dist, robot["speed"]
    out["tile"], out["kappa"], out["sign"], out["duck"] = 0, 0.0, -1, 0
    out["d_stop"] = out["line"] = out["duck_distance"] = math.inf
    _no_duck(out["quantities"])


@kernel
def _no_duck(q: np.ndarray) -> None:
    q[7], q[8], q[9], q[10], q[11], q[12], q[13] = 0.0, math.inf, 0.0, 0.0, 0.0, 0.0, 0.0


@kernel
def note_stop_sign(rules: Record, out: Record, sign: int, ahead: float, right: float) -> None:
    """Consider a stop sign that faces the robot, given in the lane frame."""
    line = ahead - rules["sign_to_line_offset"]
    d_stop = max(0.0, line)
    in_reach = (
        ahead > 0 and abs(right) <= rules["stop_lateral_limit"] and d_stop <= rules["stop_max_distance"]
    )
    if in_reach and d_stop < out["d_stop"]:
        out["d_stop"], out["line"], out["sign"] = d_stop, line, sign


@kernel
def note_duck(
    rules: Record,
    out: Record,
    at: tuple[float, float],
    step: tuple[float, float],
    active: bool,
    available: bool,
) -> None:
    """Consider a shown duck, whose position and step per tick are (ahead, right) in the lane frame."""
    ahead, right = at
    distance = math.sqrt(ahead * ahead + right * right)
    if ahead >= 0 and abs(right) <= rules["duck_corridor_width"] and distance <= rules["duck_max_distance"]:
        out["duck"] = max(out["duck"], 1 + 2 * active + (distance <= rules["duck_near_distance"]))
    if distance >= out["duck_distance"]:
        return
    out["duck_distance"], q = distance, out["quantities"]
    behind = rules["duck_detection_forward_only"] != 0 and ahead < 0
    if (
        behind
        or abs(right) > rules["duck_detection_corridor_width"]
        or distance > rules["duck_detection_range"]
    ):
        _no_duck(q)
    else:  # metres per tick minus metres per second, as in the reference
        q[7], q[8], q[9], q[10], q[11] = 1.0, ahead, right, step[0] - out["v"], step[1]
        q[12], q[13] = active, available


@kernel
def project(model: Model, robot: Record, movers: np.ndarray, fx: float, fz: float, out: Record) -> None:
    """Read all that depends on where things are."""
    rules, x, z = model.rules[0], robot["x"], robot["z"]
    on_road, dist, angle, tx, tz = lane_pose(model, x, z, fx, fz)
    note_lane(robot, out, on_road, dist, angle)
    out["tx"], out["tz"] = tx, tz
    lane = lane_towards(model, x + rules["tile_lookahead"] * tx, z + rules["tile_lookahead"] * tz, tx, tz, 1)
    if lane < 0:
        lane = lane_towards(model, x, z, tx, tz, 1)
    if lane >= 0:
        out["tile"], out["kappa"] = model.lanes[lane]["bend"], model.lanes[lane]["kappa"]
    for k in range(len(model.things)):
        thing = model.things[k]
        if thing["label"] == DUCK and movers[k]["shown"]:
            duck = movers[k]
            step = duck["step"] * duck["active"]
            at = _in_frame(duck["x"] - x, duck["z"] - z, tx, tz)
            moving = _in_frame(step * duck["fx"], step * duck["fz"], tx, tz)
            note_duck(rules, out, at, moving, duck["active"], may_cross(rules, duck))
        elif (
            thing["label"] == STOP_SIGN
            and thing["fx"] * tx + thing["fz"] * tz <= -rules["stop_orientation_cos"]
        ):
            ahead, right = _in_frame(thing["x"] - x, thing["z"] - z, tx, tz)
            note_stop_sign(rules, out, k, ahead, right)


@kernel
def _in_frame(dx: float, dz: float, tx: float, tz: float) -> tuple[float, float]:
    return dx * tx + dz * tz, dz * tx - dx * tz


@kernel
def track_stop(rules: Record, robot: Record, out: Record) -> int:
    """Update the stop memory after a decision, and return the events that it raises."""
    if robot["sign"] >= 0 and robot["sign"] != out["sign"]:
        served, robot["sigma_stop"], robot["hold"] = robot["sigma_stop"], False, 0
        if robot["d_stop"] <= max(rules["stop_zone"], rules["stop_pass_distance"]):
            return PASSED_STOP if served else PASSED_STOP | STOP_VIOLATION
    if robot["sigma_stop"]:
        return 0
    standing = out["d_stop"] <= rules["stop_zone"] and out["v"] < rules["stop_speed"]
    robot["hold"] = robot["hold"] + 1 if standing else 0
    robot["sigma_stop"] = robot["hold"] >= max(1.0, rules["stop_hold_steps"])
    return FULL_STOP if robot["sigma_stop"] else 0


@kernel
def encode(rules: Record, robot: Record, out: Record) -> None:
    """Finish a projection: the table index, the features, and what the next decision needs to remember."""
    d, error, v, d_stop, sigma = out["d"], out["phi"] + out["d"], out["v"], out["d_stop"], robot["sigma_stop"]
    robot["sign"], robot["d_stop"], robot["kappa"] = out["sign"], d_stop, out["kappa"]
    index, q = out["index"], out["quantities"]
    index[0] = (d >= -0.15) + (d >= -0.05) + (d >= 0.05) + (d >= 0.15)
    index[1] = (error >= -0.5) + (error >= -0.1) + (error >= 0.1) + (error >= 0.5)
    index[2] = (v >= 0.04) + (v >= 0.16)
    index[3], index[5], index[6] = out["tile"], sigma, out["duck"]
    index[4] = (d_stop < math.inf) + (d_stop <= 1.0) + (d_stop < 0.3)
    q[0], q[1], q[2], q[3] = d, out["phi"], v, out["kappa"]
    q[4], q[5], q[6] = d_stop < math.inf, d_stop, sigma
    q[14] = 1.0 if sigma else robot["hold"] / max(1.0, rules["stop_hold_steps"])
    for k in range(len(q)):
        out["features"][k] = min(1.0, max(-1.0, q[k] / rules["feature_scales"][k]))

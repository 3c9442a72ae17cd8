"""How the robot, the ducks and other Duckiebots move. Kernels here change their records in place."""

import math

import numpy as np

from beliefscope.jit import kernel
from beliefscope.sim.duckietown.geometry import TICK
from beliefscope.sim.duckietown.lanes import beside_lane, forward, lane_pose, lane_towards
from beliefscope.sim.duckietown.model import Model
from beliefscope.sim.duckietown.names import DUCK
from beliefscope.sim.random import normals, uniform
from beliefscope.sim.records import Record

MOTOR_DELAY = 0.15  # s
BOT_SPEED, BOT_AIM = 0.1, 0.3  # m/s, m

# What a transition takes for its randomness: an episode's sequential duck draws, and a key for all else.
# Where the array is empty, the ducks draw from the key too.
Luck = tuple[np.ndarray, int]


@kernel
def wrap(angle: float) -> float:
    return angle if abs(angle) <= math.pi else angle - 2 * math.pi * math.floor(angle / (2 * math.pi) + 0.5)


@kernel
def may_cross(rules: Record, duck: Record) -> bool:
    """Whether it is armed and under the limit on crossings."""
    limit = rules["max_crossings_per_episode"]
    return bool(duck["armed"] and not 0 < limit <= duck["crossings"])


@kernel
def set_off(rules: Record, duck: Record) -> None:
    duck["active"] = True
    duck["crossings"] += 1
    duck["armed"] = rules["repeat_rearm_distance"] <= 0


@kernel
def _prompt_ducks(model: Model, robot: Record, movers: np.ndarray, fx: float, fz: float, luck: Luck) -> None:
    """Each waiting duck decides whether to appear, or to cross."""
    rules, (tape, key) = model.rules[0], luck
    for k in range(len(movers)):
        duck = movers[k]
        if duck["step"] == 0 or duck["active"] or 0 < rules["max_crossings_per_episode"] <= duck["crossings"]:
            continue
        halfway = math.copysign(0.5 * rules["walk_distance"], duck["step"])
        dx = duck["start_x"] + halfway * duck["fx"] - robot["x"]
        dz = duck["start_z"] + halfway * duck["fz"] - robot["z"]
        distance = math.sqrt(dx * dx + dz * dz)
        duck["armed"] |= distance >= rules["repeat_rearm_distance"]
        if not (
            duck["armed"]
            and rules["trigger_min_ego_distance"] <= distance <= rules["trigger_max_ego_distance"]
        ):
            continue
        on_road, _, _, tx, tz = lane_pose(model, robot["x"], robot["z"], fx, fz)
        if not on_road or dx * tx + dz * tz <= 0:
            continue
        if not duck["shown"]:
            duck["shown"] = True
            continue
        draw = tape[robot["draws"]] if len(tape) else uniform(key, 1 + k)
        robot["draws"] += 1
        if draw < rules["p_cross"]:
            set_off(rules, duck)


@kernel
def _wheels(rules: Record, v: float, omega: float, key: int) -> tuple[float, float]:
    """Left and right commands. Slip scales each before it reaches the motors."""
    left, right = v - 0.5 * rules["wheel_base"] * omega, v + 0.5 * rules["wheel_base"] * omega
    if rules["wheel_slip"] > 0:
        a, b = normals(key, 0)
        left, right = left * (1 + rules["wheel_slip"] * a), right * (1 + rules["wheel_slip"] * b)
    return min(1.0, max(-1.0, left)), min(1.0, max(-1.0, right))


@kernel
def _arc(body: Record, fx: float, fz: float, u: float, w: float) -> tuple[float, float, float]:
    """Move along an arc for one tick. Returns the new forward direction and the chord's signed length."""
    # Half a tick's turn is at most 0.125 rad, where these series are exact to rounding and far cheaper.
    half = 0.5 * TICK * w
    h2 = half * half
    sinc = 1 + h2 * (-1 / 6 + h2 * (1 / 120 + h2 * (-1 / 5040 + h2 * (1 / 362880))))
    cos = 1 + h2 * (-1 / 2 + h2 * (1 / 24 + h2 * (-1 / 720 + h2 * (1 / 40320 - h2 * (1 / 3628800)))))
    sin, chord = sinc * half, sinc * u * TICK
    fx, fz = fx * cos + fz * sin, fz * cos - fx * sin
    body["x"] += chord * fx
    body["z"] += chord * fz
    return fx * cos + fz * sin, fz * cos - fx * sin, chord


@kernel
def _run_motors(robot: Record, left: float, right: float) -> None:
    """Queue this tick's command, and apply the one that arrives now."""
    tick, commands = robot["ticks"], robot["commands"]
    robot["ticks"] += 1
    robot["clock"] += TICK
    arrived_left = arrived_right = 0.0
    if tick >= 4:
        # The delay is 4.5 ticks, so rounding in the two clocks decides which command is nearer.
        due, older = robot["clock"] - MOTOR_DELAY, robot["late_clock"]
        robot["late_clock"] += TICK
        slot = (tick + (abs(due - older) >= abs(due - robot["late_clock"]))) & 3
        arrived_left, arrived_right = np.float64(commands[slot, 0]), np.float64(commands[slot, 1])
    commands[tick & 3, 0], commands[tick & 3, 1] = left, right
    robot["u"] += TICK * (-5 * robot["u"] + 1.5 * arrived_right + 1.5 * arrived_left)
    robot["w"] += TICK * (-4 * robot["w"] + 15 * arrived_right - 15 * arrived_left)


@kernel
def _walk(rules: Record, duck: Record) -> None:
    duck["x"] += duck["step"] * duck["fx"]
    duck["z"] += duck["step"] * duck["fz"]
    dx, dz = duck["x"] - duck["start_x"], duck["z"] - duck["start_z"]
    if math.sqrt(dx * dx + dz * dz) > rules["walk_distance"]:
        duck["start_x"], duck["start_z"] = duck["x"], duck["z"]
        duck["step"], duck["active"] = -duck["step"], False


@kernel
def _follow_lane(model: Model, bot: Record) -> None:
    """Steer for the lane a little way ahead. A Duckiebot with no road ahead or beneath it stands still."""
    x, z, fx, fz = bot["x"], bot["z"], bot["fx"], bot["fz"]
    on_road, dist, _, tx, tz = lane_pose(model, x, z, fx, fz)
    for halvings in range(4 if on_road else 0):
        ahead = BOT_AIM / (1 << halvings)
        aim_x, aim_z = x + dist * tz + ahead * tx, z - dist * tx + ahead * tz
        k = lane_towards(model, aim_x, aim_z, fx, fz, 1)
        if k >= 0:
            off_x, off_z, _, _ = beside_lane(model, k, aim_x, aim_z)
            dx, dz = aim_x - off_x - x, aim_z - off_z - z
            curvature = 2 * (dx * fz - dz * fx) / max(dx * dx + dz * dz, 0.01)  # of the arc that meets it
            bot["fx"], bot["fz"], _ = _arc(bot, fx, fz, BOT_SPEED, BOT_SPEED * curvature)
            return


@kernel
def advance(
    model: Model, robot: Record, movers: np.ndarray, v: float, omega: float, luck: Luck, path: np.ndarray
) -> tuple[float, float]:
    """Move everything through one decision, and return the robot's forward direction.

    `path`, unless empty, receives (x, z, fx, fz) for each tick and body, the robot first.
    """
    rules = model.rules[0]
    fx, fz = forward(robot["heading"])
    _prompt_ducks(model, robot, movers, fx, fz, luck)
    left, right = _wheels(rules, v, omega, luck[1])
    travelled = turned = chord = 0.0
    for tick in range(int(rules["frame_skip"])):
        _run_motors(robot, left, right)
        fx, fz, chord = _arc(robot, fx, fz, robot["u"], robot["w"])
        travelled, turned = travelled + TICK * robot["u"], turned + TICK * robot["w"]
        for k in range(len(movers)):
            if model.things[k]["label"] != DUCK:
                _follow_lane(model, movers[k])
            elif movers[k]["active"]:
                _walk(rules, movers[k])
        if len(path):
            _note(path[tick, 0], robot["x"], robot["z"], fx, fz)
            for k in range(len(movers)):
                _note(path[tick, 1 + k], movers[k]["x"], movers[k]["z"], movers[k]["fx"], movers[k]["fz"])
    robot["speed"], robot["travelled"], robot["turned"] = abs(chord) / TICK, travelled, turned
    robot["heading"] = wrap(robot["heading"] + turned)
    return fx, fz


@kernel
def _note(row: np.ndarray, x: float, z: float, fx: float, fz: float) -> None:
    row[0], row[1], row[2], row[3] = x, z, fx, fz

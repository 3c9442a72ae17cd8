"""One decision: move, read the new state, judge it and reward it."""

import math

import numpy as np

from beliefscope.jit import entry, kernel
from beliefscope.sim.duckietown import names
from beliefscope.sim.duckietown.collision import body_hits, valid_pose
from beliefscope.sim.duckietown.lanes import forward
from beliefscope.sim.duckietown.model import Model, States
from beliefscope.sim.duckietown.motion import Luck, advance
from beliefscope.sim.duckietown.projections import encode, project, track_stop
from beliefscope.sim.random import fold
from beliefscope.sim.records import Record


@kernel
def _ending(model: Model, robot: Record, movers: np.ndarray, fx: float, fz: float) -> int:
    """The event that ends the episode here, or 0."""
    rules, x, z = model.rules[0], robot["x"], robot["z"]
    out_of_time = robot["ticks"] >= rules["max_steps"]
    if out_of_time or not valid_pose(model, movers, x, z, fx, fz, 1.0):
        anything, duck = body_hits(model, movers, x, z, fx, fz)
        if anything:
            return names.HIT_DUCK if duck else names.HIT_OTHER
        return names.TIMEOUT if out_of_time else names.OFFROAD
    i, j = math.floor(x / rules["tile_size"]), math.floor(z / rules["tile_size"])
    return names.GOAL if i == rules["goal_i"] and j == rules["goal_j"] else 0


@kernel
def _reward(rules: Record, robot: Record, out: Record, steering: float) -> None:
    """Fill in the terms, in the order of REWARD_TERMS. `steering` is the turn rate to penalise."""
    terms, v, events = out["reward"], out["v"], out["events"]
    duck_crossing = out["duck"] >= 3
    unserved = math.inf if robot["sigma_stop"] else out["d_stop"]
    approach = rules["stop_approach_distance"]
    terms[0] = rules["alpha_progress"] * v * math.cos(out["phi"])
    terms[1] = -rules["alpha_lateral"] * out["d"] * out["d"]
    terms[2] = -rules["alpha_heading"] * out["phi"] * out["phi"]
    terms[3] = -rules["step_cost"]
    terms[4] = terms[5] = terms[6] = 0.0
    if duck_crossing:
        terms[4] = rules["duck_yield"] if v < rules["duck_yield_speed"] else rules["duck_unsafe"]
    elif v < rules["idle_speed"] and unserved > max(rules["stop_exemption_distance"], approach):
        terms[5] = rules["unnecessary_stop"]
    if approach > 0 and unserved <= approach:
        slow = v < rules["stop_approach_speed"]
        terms[6] = rules["stop_approach_yield"] if slow else rules["stop_approach_unsafe"]
    effort = min(1.0, abs(steering) / rules["max_steer_command"])
    terms[7] = 0.0 - abs(rules["straight_steer_penalty"]) * effort * effort
    terms[8] = (
        rules["collision_duck"] * (events & names.HIT_DUCK != 0)
        + rules["other_collision"] * (events & names.HIT_OTHER != 0)
        + rules["offroad"] * (events & names.OFFROAD != 0)
        + rules["stop_violation"] * (events & names.STOP_VIOLATION != 0)
        + rules["full_stop"] * (events & names.FULL_STOP != 0)
        + rules["goal"] * (events & names.GOAL != 0)
        + 0.0  # never a negative zero
    )
    terms[9] = (
        terms[0] + terms[1] + terms[2] + terms[3] + terms[4] + terms[5] + terms[6] + terms[7] + terms[8]
    )


@kernel
def transition(
    model: Model,
    robot: Record,
    movers: np.ndarray,
    command: np.ndarray,
    luck: Luck,
    path: np.ndarray,
    out: Record,
) -> None:
    """Take one state through one decision, in place. `command` is (v, omega, 1 if continuous else 0)."""
    rules, v, omega = model.rules[0], command[0], command[1]
    was_straight = abs(robot["kappa"]) <= rules["straight_curvature_threshold"]
    fx, fz = advance(model, robot, movers, v, omega, luck, path)
    project(model, robot, movers, fx, fz, out)
    out["events"] = track_stop(rules, robot, out) | _ending(model, robot, movers, fx, fz)
    encode(rules, robot, out)
    _reward(rules, robot, out, omega if command[2] != 0 and was_straight else 0.0)


@entry
def step_all(
    model: Model, states: States, commands: np.ndarray, luck: Luck, path: np.ndarray, outcomes: np.ndarray
) -> None:
    """Step each state in place. State i's keyed draws depend on the key, on i and on its own tick."""
    tape, key = luck
    for i in range(len(states.robots)):
        robot = states.robots[i]
        own = fold(fold(key, i), robot["ticks"])
        transition(model, robot, states.movers[i], commands[i], (tape, own), path, outcomes[i])


@entry
def read_state(model: Model, states: States, decided: bool, outcomes: np.ndarray) -> None:
    """Project states that no transition produced: a start, or after a decision an agent's estimates."""
    for i in range(len(outcomes)):
        robot, out = states.robots[i], outcomes[i]
        fx, fz = forward(robot["heading"])
        project(model, robot, states.movers[i], fx, fz, out)
        out["events"] = track_stop(model.rules[0], robot, out) if decided else 0
        encode(model.rules[0], robot, out)

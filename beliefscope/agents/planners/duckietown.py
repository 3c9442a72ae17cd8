"""The search, on Duckietown's transition."""

import math
from typing import Any, NamedTuple

import numpy as np

from beliefscope.agents.planners.planner import Binding
from beliefscope.agents.planners.search import OVER, TIME_UP, search
from beliefscope.belief.duckietown import assumed_model
from beliefscope.jit import entry, kernel
from beliefscope.sim.duckietown import names, sensors
from beliefscope.sim.duckietown.lanes import forward
from beliefscope.sim.duckietown.model import MOVER, OUTCOME, ROBOT, Model, States
from beliefscope.sim.duckietown.teaching import rule_of_thumb
from beliefscope.sim.duckietown.transition import read_state, transition
from beliefscope.sim.duckietown.world import NO_PATH, NO_TAPE, World
from beliefscope.sim.random import normals, uniform
from beliefscope.sim.scenario import Scenario

DEFAULTS = {"budget": 20_000, "depth": 25, "discount": 0.92, "exploration": 0.5}
DEFAULTS |= {"action_k": 2.0, "action_alpha": 0.3, "outcome_k": 1.0, "outcome_alpha": 0.3}
DETECTIONS = 4  # that an imagined observation can hold


class Setup(NamedTuple):
    model: Model
    commands: np.ndarray  # by action number
    continuous: bool
    no_tape: np.ndarray
    no_path: np.ndarray


class Pool(NamedTuple):
    robots: np.ndarray
    movers: np.ndarray
    outcomes: np.ndarray


@kernel
def _copy(pool: Pool, to: int, source: int) -> None:
    pool.robots[to], pool.outcomes[to] = pool.robots[source], pool.outcomes[source]
    for k in range(pool.movers.shape[1]):
        pool.movers[to, k] = pool.movers[source, k]


@kernel
def _step(setup: Setup, pool: Pool, i: int, action: np.ndarray, key: int) -> tuple[float, int]:
    out = pool.outcomes[i]
    transition(setup.model, pool.robots[i], pool.movers[i], action, (setup.no_tape, key), setup.no_path, out)
    ended = OVER if out["events"] & names.TERMINAL else TIME_UP * (out["events"] & names.TIMEOUT != 0)
    return out["reward"][-1], ended


@kernel
def _guide(setup: Setup, pool: Pool, i: int, key: int, action: np.ndarray) -> None:
    v, omega, number = rule_of_thumb(setup.model.rules[0], pool.robots[i], pool.outcomes[i])
    action[0], action[1], action[2] = (
        (v, omega, 1.0) if setup.continuous else (setup.commands[number, 0], setup.commands[number, 1], 0.0)
    )


@kernel
def _propose(setup: Setup, pool: Pool, i: int, n: int, key: int, action: np.ndarray) -> None:
    """A continuous choice is first the default policy's, then the brake, then in turn near the first or
    anywhere."""
    rules, (a, b) = setup.model.rules[0], normals(key, 0)
    v, omega, _ = rule_of_thumb(rules, pool.robots[i], pool.outcomes[i])
    if not setup.continuous:
        v, omega = setup.commands[n, 0], setup.commands[n, 1]
    elif n == 1:
        v = omega = 0.0
    elif n % 2:
        v, omega = rules["v_fast"] * uniform(key, 1), rules["w0"] * (2 * uniform(key, 2) - 1)
    elif n:
        v, omega = v + 0.3 * rules["v_fast"] * a, omega + 0.35 * rules["w0"] * b
    action[0], action[1], action[2] = v, omega, setup.continuous
    if setup.continuous:
        action[0], action[1] = min(rules["v_fast"], max(0.0, v)), min(rules["w0"], max(-rules["w0"], omega))


@kernel
def _sense(setup: Setup, pool: Pool, i: int, key: int, seen: np.ndarray) -> None:
    """A packed observation, with its length in the spare place. It has no noise or false alarms, which would
    only scatter the tree, but it can miss."""
    model, robot, out, count = setup.model, pool.robots[i], pool.outcomes[i], 2
    seen[0, 0], seen[0, 1], seen[0, 2] = out["on_road"], out["dist"], out["phi"]
    fx, fz = forward(robot["heading"])
    for k in range(len(model.things)):
        if model.things[k]["label"] >= 0 and count < len(seen) and uniform(key, k) >= model.rules[0]["miss"]:
            distance, ahead, left = sensors.sight(model, robot, pool.movers[i], fx, fz, k)
            seen[count, 0] = model.things[k]["label"]
            seen[count, 1] = distance
            seen[count, 2] = math.atan2(left, ahead)
            count += distance >= 0
    seen[1, 0], seen[1, 1], seen[1, 2] = robot["travelled"], robot["turned"], count


@kernel
def _fit(setup: Setup, pool: Pool, i: int, seen: np.ndarray) -> float:
    fx, fz = forward(pool.robots[i]["heading"])
    return sensors.log_likelihood(
        setup.model, pool.robots[i], pool.movers[i], fx, fz, seen[: int(seen[1, 2])]
    )


@kernel
def _place(setup: Setup, pool: Pool, i: int) -> tuple[float, float]:
    return pool.robots[i]["x"], pool.robots[i]["z"]


@entry
def _search(setup: Any, pool: Any, tree: Any, knobs: Any, key: int) -> None:
    search(_copy, _step, _guide, _propose, _sense, _fit, _place, setup, pool, tree, knobs[0], key)


def bind(scenario: Scenario, kind: str) -> Binding:
    world, continuous = World(scenario), kind == "mcts-dpw"
    model = assumed_model(scenario) if kind == "pomcpow" else world.model

    def allocate(count: int) -> Pool:
        return Pool(
            np.zeros(count, ROBOT), np.zeros((count, len(model.movers)), MOVER), np.zeros(count, OUTCOME)
        )

    def load(pool: Pool, states: States) -> tuple[float, float]:
        robots, movers, outcomes = (array[1 : 1 + len(states.robots)] for array in pool)
        robots[:], movers[:] = states
        read_state(model, States(robots, movers), False, outcomes)
        return np.median(robots["x"]), np.median(robots["z"])

    def action(row: np.ndarray) -> tuple[Any, str]:
        if continuous:
            return tuple(row[:2].tolist()), f"v {row[0]:.2f}, ω {row[1]:+.2f}"
        number = world.commands.tolist().index(row.tolist())
        return number, names.ACTIONS[number]

    ducks = scenario.settings.duck_controller
    random = bool(model.rules["wheel_slip"][0] > 0 or (0 < ducks.p_cross < 1 and model.movers["step"].any()))
    setup = Setup(model, world.commands, continuous, NO_TAPE, NO_PATH)
    count = 10**9 if continuous else len(names.ACTIONS)
    return Binding(setup, allocate, load, _search, count, action, (2 + DETECTIONS, 3), random, DEFAULTS)

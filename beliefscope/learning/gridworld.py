"""PPAGE's independent, centralised and mixed Q-learners. They differ only in which agents share a table."""

from typing import Annotated, Any, Literal

import numpy as np
from numba.np.random.random_methods import random_interval
from pydantic import Field

from beliefscope.agents.tables.core import best_value, find, greedy, learn, own_values, state_key
from beliefscope.agents.weights import Weights
from beliefscope.envs.gridworld import SoloEnv
from beliefscope.episodes.steps import Progress
from beliefscope.errors import InputError
from beliefscope.files import Section, validate
from beliefscope.jit import entry, kernel
from beliefscope.sim.gridworld.model import NO_PATH, NO_TERMS, TERMINATED
from beliefscope.sim.gridworld.records import is_predator
from beliefscope.sim.gridworld.scenario import deal
from beliefscope.sim.gridworld.transition import transition
from beliefscope.sim.gridworld.vectors import encode
from beliefscope.sim.gridworld.world import World
from beliefscope.sim.scenario import Chance, Scenario

TABULAR, NEURAL = ("iql", "cql", "mixed"), ("dqn", "a2c")
MAX_BYTES, MAX_JOINT = 8e9, 5**6
CENTRAL = {"epsilon": 1.0, "epsilon_decay": 0.995, "min_epsilon": 0.05}  # the defaults of cql and mixed


class Learner(Section):
    tolerant = True
    ignored = ("action_dim", "cql_alpha", "episodes")
    alpha: Chance = 0.1
    gamma: Chance = 0.99
    epsilon: Chance = 0.1
    epsilon_decay: Chance = 1.0
    min_epsilon: Chance = 0.01
    predator_algo: Literal["iql", "cql"] = "cql"
    prey_algo: Literal["iql", "cql"] = "iql"
    seed: Annotated[int, Field(ge=0)] | None = None


PLAN = np.dtype(
    [
        (name, "f8")
        for name in ("alpha", "gamma", "epsilon", "epsilon_decay", "min_epsilon", "horizon", "used", "steps")
    ]
)


def plan(scenario: Scenario) -> tuple[str, int | None, dict[str, Any]]:
    algorithm = scenario.settings.experiment.algorithm
    return algorithm.name, algorithm.params.get("episodes"), algorithm.params


def environment(scenario: Scenario, learner: str) -> tuple[Any, dict[str, Any]]:
    name, _, params = plan(scenario)
    return SoloEnv(scenario), params if name == learner else {}


@entry
def _deal(rng: Any, state: Any, fresh: np.ndarray, cells: np.ndarray) -> None:
    """The draws of `scenario.deal`, one for one."""
    clocks, agents, obstacles, obstacle_at = state
    size, count, clock = len(obstacle_at), len(agents), clocks[0]
    clock["ticks"] = clock["captures"] = clock["ending"] = 0
    for n in range(len(cells)):
        cells[n] = n
    _shuffle(rng, cells)
    obstacle_at[:] = -1
    for k in range(count):
        agents[k] = fresh[k]
        agents[k]["x"], agents[k]["y"] = divmod(cells[k], size)
        obstacle_at[agents[k]["y"], agents[k]["x"]] = -2
    free = 0
    for x in range(size):
        for y in range(size):
            cells[free], free, obstacle_at[y, x] = x * size + y, free + (obstacle_at[y, x] == -1), -1
    _shuffle(rng, cells[:free])
    for k in range(len(obstacles)):
        obstacles[k, 0], obstacles[k, 1] = divmod(cells[k], size)
        obstacle_at[obstacles[k, 1], obstacles[k, 0]] = k


@entry
def _shuffle(rng: Any, cells: np.ndarray) -> None:
    """As `rng.shuffle`, which in Numba allocates for every swap."""
    for i in range(len(cells) - 1, 0, -1):
        j = np.int64(random_interval(rng.bit_generator, i))
        cells[i], cells[j] = cells[j], cells[i]


@kernel
def _look_up(
    model: Any, state: Any, vectors: Any, teams: np.ndarray, keys: np.ndarray, places: np.ndarray
) -> int:
    """Find each team's row for what it now sees. Returns how many are new."""
    floats, bits = vectors
    for n in range(floats.size):
        floats.flat[n] = 0
    encode(model[0][0], model[1], state[1], (state[2], state[3]), floats)
    added = 0
    for team in range(len(places)):
        key = state_key(bits, teams, team)
        places[team] = find(keys, key)
        added, keys[places[team]] = added + (keys[places[team]] == 0), key
    return added


@entry
def _train(
    model: Any,
    state: Any,
    layout: Any,
    keys: Any,
    values: Any,
    plans: Any,
    rngs: Any,
    vectors: Any,
    returns: Any,
) -> int:
    """Play episodes until the table may fill up, and return how many."""
    (teams, strides, joints, fresh, no_path, no_terms), (dealer, rng), plan = layout, rngs, plans[0]
    count, moves, every = len(teams), np.arange(model[0][0]["actions"]), np.arange(joints.max())
    actions = np.zeros(count, np.int64)
    rewards = np.zeros(count)
    own = np.zeros(len(moves))
    cells = np.arange(state[3].size)
    before, after, clock = np.zeros(len(joints), np.int64), np.zeros(len(joints), np.int64), state[0][0]
    for episode in range(len(returns)):
        if plan["used"] + (plan["horizon"] + 1) * len(joints) > 0.7 * len(keys):
            return episode
        _deal(dealer, state, fresh, cells)
        plan["used"] += _look_up(model, state, vectors, teams, keys, after)
        for _ in range(int(plan["horizon"])):
            before, after = after, before
            for k in range(count):
                if rng.random() < plan["epsilon"]:
                    actions[k] = rng.integers(0, len(moves))
                else:
                    own_values(values[before[teams[k]]], joints[teams[k]], strides[k], own)
                    actions[k] = greedy(own, moves)
            transition(
                model[0][0], model[1], (clock, state[1], state[3]), actions, rewards, (no_path, no_terms)
            )
            plan["used"] += _look_up(model, state, vectors, teams, keys, after)
            for team in range(len(joints)):
                joint, reward = 0, 0.0
                for k in range(count):
                    joint += (teams[k] == team) * strides[k] * actions[k]
                    reward += (teams[k] == team) * rewards[k]
                following = (
                    0.0
                    if clock["ending"] & TERMINATED
                    else best_value(values[after[team]], every[: joints[team]])
                )
                learn(values[before[team]], joint, reward, following, plan["alpha"], plan["gamma"])
            for k in range(count):
                returns[episode, k] += rewards[k]
            plan["steps"] += 1
            if clock["ending"]:
                break
        plan["epsilon"] = max(plan["min_epsilon"], plan["epsilon"] * plan["epsilon_decay"])
    return len(returns)


@entry
def _rehash(keys: np.ndarray, values: np.ndarray, new_keys: np.ndarray, new_values: np.ndarray) -> None:
    for old in range(len(keys)):
        if keys[old]:
            place = find(new_keys, keys[old])
            new_keys[place], new_values[place] = keys[old], values[old]


def _teams(names: tuple[str, ...], learner: str, own: Learner) -> np.ndarray:
    """The number of each agent's table."""
    central = {True: own.predator_algo == "cql", False: own.prey_algo == "cql"}
    mixed = [str(is_predator(name)) if central[is_predator(name)] else name for name in names]
    labels = {"iql": list(names), "cql": [""] * len(names), "mixed": mixed}[learner]
    return np.array([list(dict.fromkeys(labels)).index(label) for label in labels])


def tabular(
    scenario: Scenario, learner: str, episodes: int | None, progress: Progress
) -> tuple[Weights, dict[str, np.ndarray], int]:
    settings, world, (named, _, params) = scenario.settings, World(scenario), plan(scenario)
    own = validate(
        Learner,
        (CENTRAL if learner != "iql" else {}) | (params if named in TABULAR else {}),
        f"{scenario.name}: experiment",
    )
    episodes, teams = episodes or (500 if learner == "iql" else 1000), _teams(world.names, learner, own)
    if world.actions ** int(np.bincount(teams).max()) > MAX_JOINT:
        raise InputError(
            f"{learner}: {np.bincount(teams).max()} agents on one table have too many joint actions. Use iql."
        )
    joints = world.actions ** np.bincount(teams)
    strides = np.array([world.actions ** np.sum(teams[k + 1 :] == team) for k, team in enumerate(teams)])
    dealer = np.random.default_rng(settings.seed)
    # As in PPAGE, training begins on the second layout.
    bodies = world.state_of(*deal(settings, dealer)).bodies
    state = bodies.clocks, bodies.agents[0], bodies.obstacles[0], bodies.obstacle_at[0]
    layout = teams, strides, joints, bodies.agents[0].copy(), NO_PATH, NO_TERMS
    plans = np.array(
        [(own.alpha, own.gamma, own.epsilon, own.epsilon_decay, own.min_epsilon, settings.horizon, 0, 0)],
        PLAN,
    )
    rngs = (dealer, np.random.default_rng(settings.seed if own.seed is None else own.seed))
    floats = np.zeros((len(teams), world.width), np.float32)
    keys, values = np.zeros(1 << 12, np.int64), np.zeros((1 << 12, joints.max()))
    returns, done = np.zeros((episodes, len(teams))), 0
    while done < episodes:
        chunk = returns[done : done + 2000]
        played = _train(
            tuple(world.model),
            state,
            layout,
            keys,
            values,
            plans,
            rngs,
            (floats, floats.view(np.int32)),
            chunk,
        )
        progress(done := done + played, episodes)
        if played < len(chunk):
            if 5 * values.nbytes > MAX_BYTES:
                raise InputError(
                    f"episodes: after {done:,} the tables fill {MAX_BYTES / 1e9:g} GB. "
                    "Train for no more than that."
                )
            old, keys, values = (
                (keys, values),
                np.zeros(4 * len(keys), np.int64),
                np.zeros((4 * len(keys), joints.max())),
            )
            _rehash(*old, keys, values)
    kept = np.flatnonzero(keys)
    kept = kept[np.argsort(keys[kept])]
    arrays = {"keys": keys[kept], "values": values[kept], "teams": teams, "names": np.array(world.names)}
    arrays |= {"observations": np.array(settings.observations.type), "width": np.array(world.width)}
    arrays["actions"] = np.array(settings.actions.type)
    return (
        Weights("", "grid tables", arrays),
        dict(zip(world.names, returns.T, strict=True)),
        int(plans["steps"][0]),
    )

"""The search, on the grid's transition. The other agents are imagined to behave as the filter assumes."""

from typing import Any, NamedTuple

import numpy as np

from beliefscope.agents.planners.planner import Binding
from beliefscope.agents.planners.search import OVER, TIME_UP, search
from beliefscope.errors import InputError
from beliefscope.jit import entry, kernel
from beliefscope.sim.gridworld.model import AGENT, CLOCK, NO_PATH, NO_TERMS, TERMINATED, States
from beliefscope.sim.gridworld.paths import PURPOSE, apart, best_moves, neighbours
from beliefscope.sim.gridworld.transition import transition
from beliefscope.sim.gridworld.world import World
from beliefscope.sim.random import fold, uniform
from beliefscope.sim.scenario import Scenario

DEFAULTS = {"budget": 20_000, "depth": 20, "discount": 0.95, "exploration": 60.0}
DEFAULTS |= {"action_k": 2.0, "action_alpha": 0.3, "outcome_k": 2.0, "outcome_alpha": 0.3}


class Setup(NamedTuple):
    rules: np.ndarray
    roster: np.ndarray
    obstacle_at: np.ndarray
    table: np.ndarray  # see `neighbours`
    reach: np.ndarray  # by agent: within what distance it heeds an opponent
    sight: int  # within what distance the planner's agent locates another
    me: int
    actions: np.ndarray  # this and the next two are scratch
    rewards: np.ndarray
    target: np.ndarray
    no_path: np.ndarray
    no_terms: np.ndarray


class Pool(NamedTuple):
    clocks: np.ndarray
    agents: np.ndarray


@kernel
def _copy(pool: Pool, to: int, source: int) -> None:
    pool.clocks[to] = pool.clocks[source]
    for k in range(pool.agents.shape[1]):
        pool.agents[to, k] = pool.agents[source, k]


@kernel
def _cell(setup: Setup, agent: Any) -> int:
    return int(agent["y"] * setup.rules[0]["size"] + agent["x"])


@kernel
def _habit(setup: Setup, agents: np.ndarray, k: int, reach: int, key: int) -> int:
    """Mostly towards or away from the nearest free opponent within reach; otherwise at random."""
    size, here, best = setup.rules[0]["size"], _cell(setup, agents[k]), -1
    for other in range(len(agents)):
        gap = apart(size, here, _cell(setup, agents[other]))
        if (
            setup.roster[other]["is_prey"] != setup.roster[k]["is_prey"]
            and not agents[other]["captured"]
            and gap <= reach
        ):
            reach, setup.target[0], best = gap, _cell(setup, agents[other]), 0
    if best == 0 and uniform(key, 0) < PURPOSE:
        best = best_moves(setup.table, size, here, setup.target, 1 if setup.roster[k]["is_prey"] else -1)
    while True:
        key = fold(key, 1)
        action = int(uniform(key, 0) * setup.table.shape[1])
        if best <= 0 or best >> action & 1:
            return action


@kernel
def _step(setup: Setup, pool: Pool, i: int, action: np.ndarray, key: int) -> tuple[float, int]:
    for k in range(len(setup.actions)):
        setup.actions[k] = (
            int(action[0])
            if k == setup.me
            else _habit(setup, pool.agents[i], k, setup.reach[k], fold(key, k))
        )
    state, notes = (pool.clocks[i], pool.agents[i], setup.obstacle_at), (setup.no_path, setup.no_terms)
    transition(setup.rules[0], setup.roster, state, setup.actions, setup.rewards, notes)
    ending = pool.clocks[i]["ending"]
    return setup.rewards[setup.me], OVER if ending & TERMINATED else TIME_UP * (ending != 0)


@kernel
def _guide(setup: Setup, pool: Pool, i: int, key: int, action: np.ndarray) -> None:
    action[0] = _habit(setup, pool.agents[i], setup.me, 2 * setup.rules[0]["size"], key)


@kernel
def _propose(setup: Setup, pool: Pool, i: int, n: int, key: int, action: np.ndarray) -> None:
    action[0] = n


@kernel
def _located(setup: Setup, agents: np.ndarray, k: int) -> int:
    cell = _cell(setup, agents[k])
    return (
        cell
        if apart(setup.rules[0]["size"], cell, _cell(setup, agents[setup.me])) <= max(0, setup.sight)
        else -1
    )


@kernel
def _sense(setup: Setup, pool: Pool, i: int, key: int, seen: np.ndarray) -> None:
    for k in range(len(seen)):
        seen[k] = _located(setup, pool.agents[i], k)


@kernel
def _fit(setup: Setup, pool: Pool, i: int, seen: np.ndarray) -> float:
    wrong = 0
    for k in range(len(seen)):
        wrong += seen[k] != _located(setup, pool.agents[i], k)
    return -20.0 * wrong


@kernel
def _place(setup: Setup, pool: Pool, i: int) -> tuple[float, float]:
    return pool.agents[i, setup.me]["x"], pool.agents[i, setup.me]["y"]


@entry
def _search(setup: Any, pool: Any, tree: Any, knobs: Any, key: int) -> None:
    search(_copy, _step, _guide, _propose, _sense, _fit, _place, setup, pool, tree, knobs[0], key)


@entry
def survivals(setup: Any, pool: Any, count: int, action: np.ndarray, key: int) -> int:
    """In how many of the loaded states the agent is still free after an action."""
    free = 0
    for i in range(1, count + 1):
        _copy(pool, 0, i)
        _step(setup, pool, 0, action, fold(key, i))
        free += not pool.agents[0, setup.me]["captured"]
    return free


def bind(scenario: Scenario, kind: str) -> Binding:
    if kind == "mcts-dpw":
        raise InputError("mcts-dpw is for continuous actions, and the grid has none. Use mcts.")
    world, settings, board = World(scenario), scenario.settings, scenario.map
    count, me, sight = len(world.names), world.names.index(settings.subject), settings.sensors
    radius = sight.radius if sight.agents else -1
    reach = np.array([-1 if settings.policy_of(name) == "random" else radius for name in world.names])
    scratch = np.zeros(count, np.int64), np.zeros(count), np.zeros(1, np.int64), NO_PATH, NO_TERMS
    table = neighbours(world.model.rules, board.blocked())
    setup = Setup(*world.model, board.blocked().astype(np.int32) - 1, table, reach, radius, me, *scratch)

    def load(pool: Pool, states: States) -> tuple[float, float]:
        pool.clocks[1 : 1 + len(states.clocks)], pool.agents[1 : 1 + len(states.clocks)] = states[:2]
        return states.agents[0, me]["x"], states.agents[0, me]["y"]

    def allocate(slots: int) -> Pool:
        return Pool(np.zeros(slots, CLOCK), np.zeros((slots, count), AGENT))

    def action(row: np.ndarray) -> tuple[int, str]:
        return int(row[0]), world.action_names[int(row[0])]

    return Binding(setup, allocate, load, _search, world.actions, action, (count,), count > 1, DEFAULTS)

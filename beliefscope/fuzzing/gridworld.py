"""What fuzzing needs to know about the grid."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from beliefscope.agents.policy import Percept
from beliefscope.belief.grid import GridBelief
from beliefscope.belief.measures import with_modes
from beliefscope.episodes.steps import Record
from beliefscope.fuzzing.arena import Result
from beliefscope.fuzzing.records import Point
from beliefscope.sim.gridworld.model import States
from beliefscope.sim.gridworld.records import is_predator
from beliefscope.sim.gridworld.world import State, World
from beliefscope.sim.scenario import MAX_DECISIONS, Scenario

# Only an episode's end says who won. Another seed would be another board.
HORIZON, HOLD, EPISODES = MAX_DECISIONS, 1, 1
ERROR_BIN = 2  # cells


def _me(scenario: Scenario) -> int:
    return int(scenario.settings.names.index(scenario.settings.subject))


def action_count(scenario: Scenario) -> int:
    return World(scenario).actions


def rival(scenario: Scenario) -> str:
    return "hunter" if is_predator(scenario.settings.subject) else "flee"


def failure(scenario: Scenario, record: Record) -> str:
    if is_predator(scenario.settings.subject):
        return "runs out of time" * (record.row.truncated and not record.row.terminated)
    return "is caught" * bool(record.truth.agents[_me(scenario)].captured)


def travelled(state: State) -> float:
    return 0


def completes(witness: Result, own: Result) -> bool:
    return True


def place(scenario: Scenario, state: State) -> Point:
    me = state.bodies.agents[0, _me(scenario)]
    return float(me["x"]), float(me["y"])


def suppose(world: World, state: State, drawn: States, k: int) -> State:
    """The state, had the truth been number k of those drawn."""
    bodies = state.bodies._replace(clocks=drawn.clocks[k : k + 1], agents=drawn.agents[k : k + 1])
    return replace(state, bodies=bodies.copy())


def flawless(scenario: Scenario) -> Callable[[Percept], Percept]:
    """For a percept of the truth. Observations here have no noise to remove."""

    def sense(percept: Percept) -> Percept:
        belief, agents = percept.belief, {agent.name: agent for agent in percept.truth.agents}
        others = [agents[name] for name in belief.summary.names]
        grids = np.zeros((len(others), scenario.map.size**2), np.float32)
        grids[range(len(others)), [scenario.map.number(agent.cell) for agent in others]] = 1
        captured = np.array([agent.captured for agent in others], np.float32)
        estimates = belief.estimates.model_copy(update={"captured": tuple(captured.tolist())})
        certain = GridBelief(belief.summary, grids.ravel(), captured @ grids, estimates)
        return replace(percept, belief=with_modes(certain))

    return sense


def _in_sight(scenario: Scenario, state: State) -> bool:
    (x, y), agents, names = place(scenario, state), state.bodies.agents[0], scenario.settings.names
    others = agents[[is_predator(name) != is_predator(scenario.settings.subject) for name in names]]
    return bool((abs(others["x"] - x) + abs(others["y"] - y) <= scenario.settings.sensors.radius).any())


def facts(scenario: Scenario, state: State) -> tuple[Any, ...]:
    return *state.bodies.agents[0][["x", "y", "captured"]].tolist(), _in_sight(scenario, state)


def situation(scenario: Scenario, state: State, own: Result) -> str:
    return f"from a state with {'an' if _in_sight(scenario, state) else 'no'} opponent in view"


def faster(scenario: Scenario, policy: Any, fed: str) -> None:
    return None

"""What fuzzing needs to know about the grid."""

from dataclasses import replace
from typing import Any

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

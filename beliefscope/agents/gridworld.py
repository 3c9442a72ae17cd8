"""The gridworld's built-in policies, and the agents that act beside the watched one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from beliefscope.agents.policy import Percept
from beliefscope.agents.tables.gridworld import Teams
from beliefscope.agents.weights import Network, Weights
from beliefscope.belief.gridworld import Tracker
from beliefscope.errors import InputError
from beliefscope.sim.gridworld.model import build_model
from beliefscope.sim.gridworld.paths import PURPOSE, best_moves, neighbours, pull
from beliefscope.sim.gridworld.records import Cell, is_predator
from beliefscope.sim.gridworld.world import State, World
from beliefscope.sim.random import Stream, generator
from beliefscope.sim.scenario import Scenario


@dataclass(frozen=True, eq=False)
class GridPercept(Percept):
    @property
    def features(self) -> np.ndarray:
        """The observation as PPAGE encodes it, whatever the input."""
        return np.asarray(self.observation.vector)


class _OnBoard:
    """A policy that knows where the obstacles are."""

    def __init__(self, scenario: Scenario) -> None:
        self._settings, self._size = scenario.settings, scenario.map.size
        self._number = scenario.map.number
        self._table = neighbours(build_model(self._settings).rules, scenario.map.blocked())

    def _numbers(self, cells: list[Cell]) -> np.ndarray:
        return np.array([self._number(cell) for cell in cells], np.int64)

    def _in_sight(self, percept: Percept) -> dict[str, Cell]:
        seen = percept.observation
        return {
            o.name: o.cell for o in seen.others if o.cell and is_predator(o.name) != is_predator(seen.name)
        }


class Flee(_OnBoard):
    """Wanders at random. On seeing opponents it mostly moves away from the nearest."""

    def __call__(self, percept: Percept) -> int:
        choices, threats = list(range(self._table.shape[1])), list(self._in_sight(percept).values())
        if threats and percept.rng.random() < PURPOSE:
            here = self._number(percept.observation.cell)
            best = best_moves(self._table, self._size, here, self._numbers(threats), 1)
            choices = [action for action in choices if best >> action & 1]
        return choices[percept.rng.integers(len(choices))]


class Hunter(_OnBoard):
    """Heads for the cell that best combines being near and likely to hold a free opponent.

    Fed from the observation it has no heat map: it chases what it sees, and otherwise tours random cells.
    """

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._caught: set[str] = set()
        self._waypoint = -1

    def __call__(self, percept: Percept) -> int:
        here = self._number(percept.observation.cell)
        speed = max(1, self._settings.sides[self._settings.names.index(percept.observation.name)].speed)
        walks = [self._table[here]]
        for _ in range(speed - 1):  # a capture can happen on any tick
            walks.append(self._table[walks[-1], np.arange(len(walks[0]))])
        wanted = self._wanted(percept, here)
        scores = np.array([pull(self._table, walk, wanted) for walk in np.stack(walks, axis=1)])
        if not scores.any():  # walled off from it
            self._waypoint = -1
        return int(percept.rng.choice(np.flatnonzero(scores >= scores.max() * (1 - 1e-12))))

    def _wanted(self, percept: Percept, here: int) -> np.ndarray:
        side, wanted = is_predator(percept.observation.name), np.zeros(self._size**2)
        if percept.truth:
            cells = [a.cell for a in percept.truth.agents if is_predator(a.name) != side and not a.captured]
        elif percept.belief:
            opponents = (grid for name, grid in percept.belief.grids.items() if is_predator(name) != side)
            return np.maximum(
                0, sum((grid.ravel() for grid in opponents), wanted) - side * percept.belief.captured
            )
        else:
            seen = self._in_sight(percept)
            self._caught |= {name for name, cell in seen.items() if cell == percept.observation.cell}
            cells = [cell for name, cell in seen.items() if name not in self._caught]
            if self._waypoint in (-1, here):
                self._waypoint = int(percept.rng.integers(len(wanted)))
            wanted[self._waypoint] = not cells
        np.add.at(wanted, self._numbers(cells), 1)
        return wanted


def random(scenario: Scenario) -> Callable[[Percept], Any]:
    actions = build_model(scenario.settings).rules["actions"][0]
    return lambda percept: percept.rng.integers(actions)


POLICIES: dict[str, Callable[[Scenario], Any]] = {"hunter": Hunter, "flee": Flee, "random": random}
PLANNERS = "mcts", "pomcpow"
WEIGHTS_INPUT = "observation"  # all that tables and networks read


def from_weights(weights: Weights, scenario: Scenario) -> Any:
    world, subject = World(scenario), scenario.settings.subject
    if is_predator(trained := str(weights.arrays.get("agent", subject))) != is_predator(subject):
        raise InputError(f"{weights.name}: was trained as {trained}, so it cannot play {subject}.")
    return (
        Network(weights, world.width, tuple(world.action_names), False)
        if weights.kind == "network"
        else Teams(weights, scenario)
    )


def tally(settings: Any, steps: list[tuple[Any, Any]]) -> dict[str, tuple[float, float]]:
    """A predator succeeds if the episode ends in capture, and a prey if it stays free."""
    (last, end), me = steps[-1], settings.names.index(settings.subject)
    success = last.terminated if is_predator(settings.subject) else not end.agents[me].captured
    returns = {
        f"return_{name}": (sum(truth.agents[k].reward for _, truth in steps), 1)
        for k, name in enumerate(settings.names)
    }
    return {"success": (success, 1), **returns}


def observability(records: list[Any]) -> dict[str, str]:
    table = {records[0].observation.name: "its own cell, always"}
    for sightings in zip(*(record.observation.others for record in records), strict=True):
        located, ranged = np.mean(
            [(each.cell is not None, each.distance is not None) for each in sightings], axis=0
        )
        table[sightings[0].name] = (
            f"its distance in {ranged:.0%} of steps" if ranged else f"its cell in {located:.0%} of steps"
        )
    return table


class Cast:
    """Who acts in an episode. Each agent has its own random stream and, if it hunts, its own exact belief, so
    the episode is the same whichever of them is watched."""

    def __init__(self, scenario: Scenario, world: World) -> None:
        settings, self._world = scenario.settings, world
        self._exact = scenario.changed({"filter.particles": None})
        self.reseed(settings.seed)
        # A side can share one policy: of the built-in ones, only an observation-fed hunter has a memory.
        built = {kind: POLICIES[kind](scenario) for kind in {settings.policy_of(name) for name in self._rngs}}
        self._policies = {name: built[settings.policy_of(name)] for name in self._rngs}
        self._trackers: dict[str, Tracker] = {}
        self._actions: dict[str, Any] = {}

    def reseed(self, seed: int) -> None:
        self._rngs = {name: generator(seed, Stream.POLICY, k) for k, name in enumerate(self._world.names)}
        self.rng = self._rngs.pop(self._exact.settings.subject)

    def percept(self, given: Percept) -> GridPercept:
        return GridPercept(**vars(given))

    def everyones(self, state: State, action: Any) -> list[Any]:
        """All actions in agent order, given the watched agent's."""
        for seen in self._world.observe_all(state, list(self._policies)):
            name, belief = seen.name, None
            if isinstance(self._policies[name], Hunter):
                if name in self._trackers:
                    self._trackers[name].update(self._actions[name], seen)
                else:
                    self._trackers[name] = Tracker(self._exact, 0, seen)
                belief = self._trackers[name].grids()
            self._actions[name] = self._policies[name](
                Percept(state.steps, self._rngs[name], seen, belief, None)
            )
        return [self._actions.get(name, action) for name in self._world.names]

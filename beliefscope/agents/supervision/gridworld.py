"""The supervisor on the grid. A move is supported where it does not get the agent captured."""

from typing import Any

import numpy as np

from beliefscope.agents.planners.gridworld import bind, survivals
from beliefscope.agents.supervision.records import Required
from beliefscope.agents.supervision.supervisor import Appraisal
from beliefscope.files import Shared
from beliefscope.sim.gridworld.model import States
from beliefscope.sim.gridworld.records import Observation, is_predator
from beliefscope.sim.gridworld.world import World
from beliefscope.sim.scenario import Scenario

RIVAL = "a predator is next to that cell"


class Profile(Shared):
    def __init__(self, scenario: Scenario) -> None:
        self._world, self._board, self._search = World(scenario), scenario.map, bind(scenario, "mcts")
        self._pool = self._search.allocate(scenario.settings.supervisor.samples + 1)
        self._hunts = is_predator(scenario.settings.subject)
        self._predators = [is_predator(name) for name in self._world.names]
        self.actions, self.bounds = tuple(self._world.action_names), dict[str, Any]()
        self._stay = self.actions[self._world.stay]
        self.exempt = (self._stay,) * self._hunts
        self.required = {
            axis: Required(unit="cell", low=0, high=self._board.size - 1, whole=True) for axis in "xy"
        }

    def read(self, seen: Observation) -> dict[str, tuple[str, float]]:
        in_view = sum(other.cell is not None for other in seen.others)
        return {"x": ("cell", seen.cell[0]), "y": ("cell", seen.cell[1]), "in_view": ("agents", in_view)}

    def name(self, action: Any) -> tuple[str, dict[str, float]]:
        return self.actions[self._world.command(action)], {}

    def appraise(
        self, states: States, seen: Observation, parameters: dict[str, float], key: int
    ) -> Appraisal:
        self._search.load(self._pool, states)
        count = len(states.clocks)
        here = self._board.number(seen.cell)
        predators = states.agents[:, self._predators]
        scores, rivals, blocked = {}, {}, []
        for number, name in enumerate(self.actions):
            y, x = divmod(target := self._search.model.table[here, number], self._board.size)
            scores[name] = (
                survivals(self._search.model, self._pool, count, np.full(1, float(number)), key) / count
            )
            near = (abs(predators["x"] - x) + abs(predators["y"] - y) <= 1).any(axis=1).mean()
            rivals[name] = {} if self._hunts else {RIVAL: float(near)}
            blocked += [name] * bool(target == here and name != self._stay)
        legal = [name for name in self.actions if name not in blocked]
        best = max(legal, key=lambda name: (scores[name], -rivals[name].get(RIVAL, 0)))
        choices: dict[str, dict[str, float]] = {name: {} for name in self.actions}
        return Appraisal(choices, scores, rivals, tuple(blocked), self._stay if self._hunts else best)

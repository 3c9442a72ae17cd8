"""The grid's trained tables as a policy. They play the watched agent and its side."""

from typing import Any

import numpy as np

from beliefscope.agents.decision import Decision, Reasons
from beliefscope.agents.tables.core import state_key
from beliefscope.agents.weights import Weights, options
from beliefscope.errors import InputError
from beliefscope.files import Shared
from beliefscope.sim.gridworld.records import is_predator
from beliefscope.sim.gridworld.world import State, World
from beliefscope.sim.scenario import Scenario


class Teams(Shared):
    def __init__(self, weights: Weights, scenario: Scenario) -> None:
        self._world, arrays = World(scenario), weights.arrays
        names, self._me = self._world.names, self._world.names.index(scenario.settings.subject)
        trained = [np.asarray(arrays.get(key, ())).tolist() for key in ("names", "observations", "width")]
        if weights.kind != "grid tables" or trained != [
            list(names),
            scenario.settings.observations.type,
            self._world.width,
        ]:
            raise InputError(
                f"{weights.name}: was not trained for this scenario's agents, board and observations."
            )
        wanted = scenario.settings.actions.type
        if (moves := str(arrays.get("actions", wanted))) != wanted:
            raise InputError(f"{weights.name}: was trained with actions.type {moves}, which are other moves.")
        self._keys = arrays["keys"]
        self._values = arrays["values"]
        self._teams = arrays["teams"].astype(np.int64)
        self._side = [k for k, name in enumerate(names) if is_predator(name) == is_predator(names[self._me])]
        self._own: dict[int, np.ndarray] = {}

    def watch(self, state: State) -> dict[int, int]:
        """The side's actions by agent. A centralised table reads all its members' observations."""
        vectors, count = self._world.vectors(state.bodies)[0].view(np.int32), self._world.actions
        for k in self._side:
            members = np.flatnonzero(self._teams == self._teams[k])
            key = state_key(vectors, self._teams, self._teams[k])
            place, joint = self._keys.searchsorted(key), count ** len(members)
            row = self._values[place, :joint] if key in self._keys[place : place + 1] else np.zeros(joint)
            self._own[k] = (
                np.moveaxis(row.reshape([count] * len(members)), members.searchsorted(k), 0)
                .reshape(count, -1)
                .mean(axis=1)
            )
        return {k: int(values.argmax()) for k, values in self._own.items() if k != self._me}

    def __call__(self, percept: Any) -> Decision:
        values = self._own[self._me]
        best = int(values.argmax())
        return Decision(
            best,
            Reasons(options=options(self._world.action_names, values, best)) if percept.explain else None,
        )

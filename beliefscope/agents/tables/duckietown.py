"""A driving policy that is a table of action values."""

from typing import Any

import numpy as np

from beliefscope.agents.decision import Decision, Reasons, Slice
from beliefscope.agents.weights import Weights, options
from beliefscope.errors import InputError
from beliefscope.files import Shared
from beliefscope.jit import entry
from beliefscope.sim.duckietown.names import ACTIONS, INDEX, TABLE_SHAPE, TERMINAL, TIMEOUT
from beliefscope.sim.duckietown.transition import step_all
from beliefscope.sim.scenario import Scenario


def allowed_actions(scenario: Scenario, section: str | None = None) -> list[int]:
    settings = scenario.settings
    section = section or ("sarsa" if settings.algorithm == "sarsa" else "q_learning")
    allowed = getattr(settings, section).get("allowed_actions", range(len(ACTIONS)))
    if not (
        isinstance(allowed, range | list | tuple) and allowed and set(allowed) <= set(range(len(ACTIONS)))
    ):
        raise InputError(
            f"{scenario.name}: {section}.allowed_actions: should list some of the numbers 0 to 6."
        )
    return sorted(set(map(int, allowed)))


def table_of(weights: Weights) -> np.ndarray:
    values = weights.arrays.get("values", np.empty(0))
    if weights.kind != "table" or values.shape != TABLE_SHAPE or values.dtype.kind not in "fiu":
        raise InputError(
            f"{weights.name}: a driving table holds numbers in the shape {TABLE_SHAPE}, not {values.shape}."
        )
    if not np.isfinite(values).all():
        raise InputError(f"{weights.name}: holds values that are not finite.")
    return np.array(values, float)


class Table(Shared):
    """Greedy over the scenario's allowed actions. A tie goes to the lowest number."""

    def __init__(self, weights: Weights, scenario: Scenario) -> None:
        self._allowed = allowed_actions(scenario)
        self._values, self._names = table_of(weights)[..., self._allowed], np.array(ACTIONS)[self._allowed]
        self._axes = [list(INDEX).index(name) for name in scenario.settings.agent.slice]

    def __call__(self, percept: Any) -> Decision:
        values = self._values[percept.index]
        best = int(values.argmax())
        reasons = (
            Reasons(options=options(self._names, values, best), slice=self._slice(percept.index))
            if percept.explain
            else None
        )
        return Decision(self._allowed[best], reasons)

    def best(self) -> np.ndarray:
        """The action for every index."""
        return np.array(self._allowed)[self._values.argmax(axis=-1)]

    def _slice(self, index: tuple[int, ...]) -> Slice:
        (across, down), variables = self._axes, list(INDEX.items())
        rest = [k for k in range(len(index)) if k not in self._axes]
        cells = self._values.transpose(*rest, down, across, -1)[tuple(index[k] for k in rest)]
        return Slice(
            across=variables[across][0],
            down=variables[down][0],
            columns=variables[across][1],
            rows=variables[down][1],
            fixed={variables[k][0]: variables[k][1][index[k]] for k in rest},
            here=(index[down], index[across]),
            actions=self._names[cells.argmax(axis=2)].tolist(),
            values=cells.max(axis=2).tolist(),
            ties=(cells == cells.max(axis=2, keepdims=True)).sum(axis=2).tolist(),
        )


@entry
def play(
    world: Any, state: Any, luck: Any, actions: np.ndarray, forced: int, stop: int
) -> tuple[int, float, float]:
    """Play a truth-fed table without leaving Numba: the first `forced` of `actions`, then its own, until an
    event in `stop`. Returns how many were taken, their reward and the distance travelled."""
    (model, commands, best, no_path), (bodies, outcomes) = world, state
    total, distance, out = 0.0, 0.0, outcomes[0]
    for n in range(len(actions)):
        if n >= forced:
            i = out["index"]
            actions[n] = best[i[0], i[1], i[2], i[3], i[4], i[5], i[6]]
        step_all(model, bodies, commands[actions[n] : actions[n] + 1], luck, no_path, outcomes)
        total, distance = total + out["reward"][-1], distance + bodies.robots[0]["travelled"]
        if out["events"] & (stop | TERMINAL | TIMEOUT):
            return n + 1, total, distance
    return len(actions), total, distance

"""A planner as a policy: it sets the search up, and reads the decision and its reasons off the tree."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from beliefscope.agents.decision import Cost, Decision, Option, Reasons
from beliefscope.agents.planners.search import KNOBS, MEMBER, NODE, Tree
from beliefscope.agents.policy import Percept
from beliefscope.errors import InputError
from beliefscope.files import Shared
from beliefscope.sim.scenario import Scenario
from beliefscope.worlds import part

ROOTS = 500  # particles that POMCPOW starts from
KEPT_ROLLOUTS, KEPT_EDGES, KEPT_OPTIONS = 40, 300, 12
MAX_BYTES = 4e9


@dataclass(frozen=True)
class Binding:
    """A world's side of the search."""

    model: Any
    allocate: Callable[[int], Any]  # a pool with that many slots
    load: Callable[[Any, Any], tuple[float, float]]  # put states in a pool from slot 1; returns their place
    search: Callable[..., None]  # the driver, with its kernels bound
    actions: int  # how many choices a position can have
    action: Callable[[np.ndarray], tuple[Any, str]]  # a choice as an action, and its name
    observation: tuple[int, ...]  # the shape of one
    random: bool  # whether a choice can have more than one outcome
    defaults: dict[str, float]  # for the `planner` settings that a scenario leaves out


class Planner(Shared):
    def __init__(self, kind: str, scenario: Scenario) -> None:
        self._kind = kind
        world = self._world = part("agents", "planners", scenario.world).bind(scenario, kind)
        given = world.defaults | scenario.settings.planner.model_dump(exclude_none=True)
        if given["budget"] < 2 * given["depth"]:
            raise InputError(
                f"planner.budget: should be at least twice planner.depth, which is {given['depth']}."
            )
        budget, depth, observed = int(given["budget"]), int(given["depth"]), kind == "pomcpow"
        slot = (
            sum(array.nbytes for array in world.allocate(2)) / 2
            + 2 * NODE.itemsize
            + 16 * observed * np.prod(world.observation)
        )
        if budget * slot > MAX_BYTES:
            raise InputError(
                f"planner.budget: at most {MAX_BYTES / slot:,.0f} calls fit in memory on this map."
            )
        self._knobs = np.zeros(1, KNOBS)
        widening = {"action_k": given["action_k"] if kind == "mcts-dpw" else 1e9}
        widening |= {
            "outcome_k": given["outcome_k"] if world.random or observed else 0,
            "actions": world.actions,
            "observed": observed,
        }
        for name, value in (given | widening).items():
            self._knobs[name] = value
        self._pool, nodes = world.allocate(budget + ROOTS + 2), 2 * budget + 3
        self._tree = Tree(
            np.zeros(nodes, NODE),
            np.zeros(budget + ROOTS + 2, MEMBER),
            np.zeros((nodes * observed, *world.observation)),
            np.zeros((depth, 2)),
            np.zeros((KEPT_ROLLOUTS, depth + 2, 2)),
            np.zeros(5, np.int64),
        )
        self._ready = False

    def __call__(self, percept: Percept) -> Decision:
        key = int(percept.rng.integers(2**62))
        if not self._ready:  # so that loading or compiling the kernel is not counted as thinking
            self._tree.counts[:], self._ready = 2**40, True
            self._world.search(self._world.model, self._pool, self._tree, self._knobs, 0)
        started, tree = time.perf_counter(), self._tree
        states = percept.states(ROOTS if self._kind == "pomcpow" else 0)
        start = self._world.load(self._pool, states)
        self._knobs["roots"] = len(states[0])
        tree.nodes[0], tree.counts[:] = 0, (1, 1 + len(states[0]), 0, 0, 0)
        self._world.search(self._world.model, self._pool, tree, self._knobs, key)

        count, _, calls, simulations, deepest = tree.counts.tolist()
        nodes = tree.nodes[:count]
        choices = nodes[1:][nodes["parent"][1:] == 0]
        best = int(np.lexsort((choices["value"], choices["visits"]))[-1])
        extras = {
            "simulations": simulations,
            "tree_nodes": count,
            "tree_depth": deepest,
            "root_value": choices["value"][best],
        }
        cost = Cost(seconds=time.perf_counter() - started, calls=calls, extras=extras)
        action = self._world.action(choices["action"][best])[0]
        return Decision(action, self._reasons(nodes, choices, best, start) if percept.explain else None, cost)

    def _reasons(
        self, nodes: np.ndarray, choices: np.ndarray, best: int, start: tuple[float, float]
    ) -> Reasons:
        listed = np.sort(np.lexsort((choices["value"], choices["visits"]))[-KEPT_OPTIONS:]).tolist()
        options = tuple(
            Option(
                name=self._world.action(choices["action"][k])[1],
                value=choices["value"][k],
                visits=choices["visits"][k],
                chosen=k == best,
            )
            for k in listed
        )
        members = self._tree.members[nodes["member"]]
        places = np.transpose([members["x"], members["y"]]).round(4)
        places[0] = start
        positions = np.flatnonzero(nodes["member"])
        positions = positions[np.argsort(-nodes["visits"][positions], kind="stable")[:KEPT_EDGES]]
        above = places[nodes["parent"][nodes["parent"][positions]]]
        edges = np.column_stack([above, places[positions], 1 + nodes["visits"][positions]])
        paths = self._tree.rollouts[: self._tree.counts[3]]
        return Reasons(
            options=options,
            tree=edges.tolist(),
            rollouts=tuple(path[1 : 1 + int(path[0, 0])].round(4).tolist() for path in paths),
            failed=(paths[:, 0, 1] < 0).tolist(),
        )

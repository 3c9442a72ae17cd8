"""The arrays that kernels work on: a scenario's unchanging Model, and the States that evolve."""

from typing import NamedTuple

import numpy as np

from beliefscope.sim.gridworld import plugins
from beliefscope.sim.gridworld.scenario import Settings
from beliefscope.sim.records import copy_records

TERMINATED, TRUNCATED = 1, 2
NO_PATH, NO_TERMS = np.empty((0, 0, 3), np.int32), np.empty((0, len(plugins.TERMS)))

_NUMBERS = (
    "size",
    "predators",
    "ticks_per_step",
    "threshold",
    "max_ticks",
    "actions",
    "terms",
    "builder",
    "radius",
)
_SWITCHES = ("sharing", "blocking", "with_agents", "with_obstacles", "with_walls", "manhattan")
RULES = np.dtype(
    [
        *((name, "i8") for name in _NUMBERS),
        ("moves", "i8", (plugins.MAX_ACTIONS, 2)),
        ("term_kinds", "i8", (plugins.MAX_TERMS,)),
        ("term_weights", "f8", (plugins.MAX_TERMS,)),
        *((name, "?") for name in _SWITCHES),
    ],
    align=True,
)
# `by_name` is the agent at this place when the names are sorted as strings.
ROSTER = np.dtype([("speed", "i8"), ("is_prey", "i8"), ("index", "i8"), ("by_name", "i8")])
# `ran` and `ending` are about the last step: its count of ticks, and TERMINATED plus TRUNCATED.
CLOCK = np.dtype([(name, "i4") for name in ("ticks", "captures", "board", "ran", "ending")])
# `scored` is about the last tick: a predator captured, or a prey was.
AGENT = np.dtype(
    [("x", "i4"), ("y", "i4"), ("stamina", "i4"), ("captured", "?"), ("scored", "?")], align=True
)


class Model(NamedTuple):
    rules: np.ndarray  # RULES, one
    roster: np.ndarray  # ROSTER, in agent order


class States(NamedTuple):
    """A batch of states. Obstacles never move, so states share boards and copies do not repeat them."""

    clocks: np.ndarray  # CLOCK (n,)
    agents: np.ndarray  # AGENT (n, agents)
    obstacles: np.ndarray  # (boards, obstacles, 2)
    obstacle_at: np.ndarray  # (boards, y, x): its index, or -1

    def copy(self) -> "States":
        return self._replace(clocks=copy_records(self.clocks), agents=copy_records(self.agents))


def build_model(settings: Settings) -> Model:
    rules, env, seeing = np.zeros(1, RULES), settings.env, settings.observations
    moves = plugins.ACTIONS.get(settings.actions.type) or list(plugins.MOVES[settings.actions.type].values())
    terms = [(plugins.TERMS.index(name), w) for name, w in settings.rewards.terms if name in plugins.TERMS]
    rules["size"], rules["predators"] = env.size, settings.agents.predators.count
    rules["ticks_per_step"], rules["threshold"] = settings.ticks_per_step, env.termination.capture_threshold
    rules["max_ticks"] = env.termination.max_steps or 2**62
    rules["sharing"] = env.dynamics.allow_cell_sharing
    rules["blocking"] = env.dynamics.block_agents_by_obstacles
    rules["actions"], rules["moves"][0, : len(moves)] = len(moves), moves
    rules["terms"] = len(terms)
    for k, (kind, weight) in enumerate(terms):
        rules["term_kinds"][0, k], rules["term_weights"][0, k] = kind, weight
    if seeing.type in plugins.BUILDERS:  # for a user's own, kernels build the shortest
        params = seeing.params
        rules["builder"], rules["radius"] = plugins.BUILDERS.index(seeing.type), int(params["radius"])
        for what in ("agents", "obstacles", "walls"):
            rules[f"with_{what}"] = params[f"include_{what}"]
        usual = "manhattan" if seeing.type == "relative" else "euclidean"
        rules["manhattan"] = (params["distance_type"] or usual) == "manhattan"

    names = settings.names
    roster = [
        (side.speed, name.startswith("prey"), int(name.split("_")[1]), by_name)
        for name, side, by_name in zip(names, settings.sides, np.argsort(names), strict=True)
    ]
    return Model(rules, np.array(roster, ROSTER))
